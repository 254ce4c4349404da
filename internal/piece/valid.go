package piece

import (
	"strings"
	"unicode/utf8"

	"github.com/tidwall/gjson"

	"github.com/agentcol/agentcol/internal/history"
)

// maxDepth keeps a row within the nesting that SQLite's JSON functions take.
const maxDepth = 500

// IsDocument reports whether s is exactly one JSON object or array of modest depth.
func IsDocument(s string) bool { return isDocument(s, maxDepth) }

// IsHistory is IsDocument for text that may hold messages, each of which it reads only once.
func IsHistory(s string) bool {
	if len(s) < history.Worthwhile || !bracketed(s) {
		return IsDocument(s)
	}
	// frame is s with nothing in its messages.
	var frame []byte
	cursor, copied := items.Cursor(), 0
	for at := history.NextItem(s, 0); at < len(s); {
		if inHistory := copied > 0 && strings.Trim(s[copied:at], ", \n\r\t") == ""; !inHistory && !startsHistory(s[at:]) {
			at = history.NextItem(s, at+history.ValueLen(s[at:]))
			continue
		}
		n, it := cursor.Next(s[at:], history.ValueLen)
		if !it.valid {
			return IsDocument(s)
		}
		frame, copied = append(append(frame, s[copied:at]...), "{}"...), at+n
		at = history.NextItem(s, copied)
	}
	return (copied > 0 && isDocument(string(append(frame, s[copied:]...)), maxDepth/2)) || IsDocument(s)
}

func bracketed(s string) bool {
	return s != "" && (s[0] == '{' || s[0] == '[') && (s[len(s)-1] == '}' || s[len(s)-1] == ']')
}

func isDocument(s string, depth int) bool {
	return bracketed(s) && !deeperThan(s, depth) && gjson.Valid(s) && utf8.ValidString(s)
}

// deeperThan bounds the recursion of the validator.
func deeperThan(s string, limit int) bool {
	if len(s) <= limit || strings.Count(s, "{")+strings.Count(s, "[") <= limit {
		return false
	}
	depth, inString := 0, false
	for i := 0; i < len(s); i++ {
		switch c := s[i]; {
		case c == '"':
			inString = !inString
		case inString && c == '\\':
			i++
		case inString:
		case c == '{' || c == '[':
			if depth++; depth > limit {
				return true
			}
		case c == '}' || c == ']':
			depth--
		}
	}
	return false
}
