package history

import "strings"

// These find the bounds of JSON values without checking what is between them.

// NextItem gives the position of the next object in doc that is an item of a
// list, or len(doc). from must be outside any string.
func NextItem(doc string, from int) int {
	inList := false
	for i := from; i < len(doc); i++ {
		switch doc[i] {
		case ' ', '\n', '\r', '\t':
		case '[', ',':
			inList = true
		case '{':
			if inList {
				return i
			}
		case '"':
			i += StringLen(doc[i:]) - 1
			inList = false
		default:
			inList = false
		}
	}
	return len(doc)
}

// ValueLen gives the length of the value that text starts with, or of all text if that has no end.
func ValueLen(text string) int {
	depth := 0
	for i := 0; i < len(text); i++ {
		switch text[i] {
		case '"':
			i += StringLen(text[i:]) - 1
			if depth == 0 {
				return i + 1
			}
		case '{', '[':
			depth++
		case '}', ']':
			if depth == 0 {
				return i
			}
			depth--
			if depth == 0 {
				return i + 1
			}
		case ',':
			if depth == 0 {
				return i
			}
		}
	}
	return len(text)
}

// StringLen is ValueLen for text that starts with a quote.
func StringLen(text string) int {
	for i := 1; ; i++ {
		n := strings.IndexByte(text[i:], '"')
		if n < 0 {
			return len(text)
		}
		i += n
		slashes := 0
		for text[i-1-slashes] == '\\' {
			slashes++
		}
		if slashes%2 == 0 {
			return i + 1
		}
	}
}
