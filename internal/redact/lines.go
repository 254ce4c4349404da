package redact

import "strings"

// maxLine bounds the look along a line from a word on it.
const maxLine = 1024

// A line is one of a file as a tool shows it, perhaps numbered, in a diff or among grep's results.
type line struct {
	// start is where the line starts, margin where its number ends, and body where
	// the text starts after a diff's sign, the indentation and a list's dash.
	start, margin, body, end int
	// item says that a dash opens an item of a list.
	item bool
}

func (l line) indent() int { return l.body - l.margin }

// lineAround returns the line that holds i, or the part of it within maxLine.
func lineAround(s string, i int) line {
	from := max(i-maxLine, 0)
	return lineFrom(s, from+strings.LastIndexByte(s[from:i], '\n')+1)
}

func lineFrom(s string, start int) line {
	l := line{start: start, end: lineEnd(clip(s, start, 8*maxLine), start)}
	s = s[:l.end]
	l.margin = marginEnd(s, start)
	l.body = skipAny(s, l.margin, " \t+-")
	if byteAt(s, l.body-1) == '-' && l.body > l.margin+1 { // the dashes of an option
		l.body = max(backAny(s, l.body, "-"), l.margin)
	}
	l.item = strings.HasSuffix(s[l.margin:l.body], "- ")
	return l
}

func lineEnd(s string, i int) int {
	n := strings.IndexByte(s[i:], '\n')
	if n < 0 {
		return len(s)
	}
	return i + len(strings.TrimSuffix(s[i:i+n], "\r"))
}

// next returns the line below.
func (l line) next(s string) (line, bool) {
	i := skip(clip(s, l.end, 1), l.end, newline)
	if i > l.end && s[l.end] == '\r' {
		i++
	}
	if i >= len(s) {
		return line{}, false
	}
	return lineFrom(s, i), true
}

// previous returns the line above.
func (l line) previous(s string) (line, bool) {
	if byteAt(s, l.start-1) != '\n' {
		return line{}, false
	}
	return lineAround(s, l.start-1), true
}

// skipLines passes white space and, if that leads to another line, what a tool has put before the line's text.
func skipLines(s string, i int) int {
	next := skip(s, i, space)
	if n := strings.LastIndexByte(s[i:next], '\n'); n >= 0 {
		return lineFrom(s, i+n+1).body
	}
	return next
}

// marginEnd passes what cat -n, grep -n and the file tools of coding agents put before a line.
func marginEnd(s string, start int) int {
	i := skip(s, start, blank)
	if path := skip(clip(s, i, maxJudged), i, runChar); strings.ContainsAny(s[i:path], "./") && !is(s, i, digit|dash) && s[i] != '+' {
		if byteAt(s, path) == ':' && is(s, path+1, digit) {
			i = path + 1
		} else if n := strings.LastIndexByte(strings.TrimRight(s[i:path], "-"), '-'); n > 0 && s[path-1] == '-' {
			i += n + 1
		}
	}
	end := skip(s, i, digit)
	for _, mark := range [...]string{"\t", "→", ":", "|", "-", " |", " │"} {
		if end > i && strings.HasPrefix(s[end:], mark) {
			return end + len(mark)
		}
	}
	return start
}

// opensLine reports whether nothing but a margin, indentation and a bullet or comment sign precedes i.
func opensLine(s string, i int) bool {
	i = backAny(s, i, " \t+-*#>")
	if i == 0 || is(s, i-1, newline) || hasAnySuffix(s[:i], `\n`, `:"`, `: "`) {
		return true
	}
	from := max(i-maxJudged, 0)
	start := from + strings.LastIndexByte(s[from:i], '\n') + 1
	return marginEnd(clip(s, i, 1), start) >= i
}

// endsLine reports whether only blanks or a comment follow i.
func endsLine(s string, i int) bool {
	j := skipAny(s, i, " \t")
	return j >= len(s) || is(s, j, newline) || hasAnyPrefix(s[j:], `\n`, `\r`) || j > i && hasAnyPrefix(s[j:], "#", "//")
}
