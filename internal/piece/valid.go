package piece

import (
	"strings"
	"unicode/utf8"

	"github.com/tidwall/gjson"
)

// maxDepth keeps a row within the nesting that SQLite's JSON functions take.
const maxDepth = 500

// IsDocument reports whether s is exactly one JSON object or array of modest depth.
func IsDocument(s string) bool { return isDocument(s, maxDepth) }

// IsHistory is IsDocument for text that may hold messages, each of which it reads only once.
func IsHistory(s string) bool {
	if !bracketed(s) {
		return false
	}
	frame, ok := items.Hollow(s, func(it item) bool { return it.valid })
	return (ok && isDocument(frame, maxDepth/2)) || IsDocument(s)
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
			depth++
			if depth > limit {
				return true
			}
		case c == '}' || c == ']':
			depth--
		}
	}
	return false
}
