package record

import (
	"regexp"
	"strings"
)

var (
	colorCode  = regexp.MustCompile("\x1b\\[[0-9;]*m")
	stackFrame = regexp.MustCompile(`\n[ \t]+at \S`)
)

// note is the start of a failure's text. A Python traceback has its cause at the
// end; other languages put their stack after it.
func note(text string) string {
	text = strings.TrimSpace(text)
	if strings.HasPrefix(text, traceback) {
		text = text[strings.LastIndexByte(text, '\n')+1:]
	}
	text = text[:min(len(text), 4*maxNote)]
	if frame := stackFrame.FindStringIndex(text); frame != nil {
		text = text[:frame[0]]
	}
	return Clip(colorCode.ReplaceAllLiteralString(text, ""), maxNote)
}

// Clip gives the start of s on one line, in about limit bytes.
func Clip(s string, limit int) string {
	s = strings.TrimSpace(s)
	more := ""
	if len(s) > limit {
		s, more = strings.ToValidUTF8(s[:limit], ""), "…"
	}
	if strings.ContainsAny(s, "\n\r\t") || strings.Contains(s, "  ") {
		s = strings.Join(strings.Fields(s), " ")
	}
	return s + more
}
