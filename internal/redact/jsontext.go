package redact

import (
	"strings"
	"unsafe"

	"github.com/go-json-experiment/json/jsontext"
)

// text decodes the string at i. The result is valid until the next call.
func (d *document) text(i int) (text string, end int) {
	if byteAt(d.s, i) != '"' {
		return "", invalid
	}
	end = stringEnd(d.s, i)
	if end == invalid {
		return "", invalid
	}
	text = d.s[i+1 : end-1]
	if strings.IndexByte(text, '\\') < 0 {
		return text, end
	}
	var simple bool
	d.decoded, simple = appendUnescaped(d.decoded[:0], text)
	if simple {
		return view(d.decoded), end
	}
	raw := unsafe.Slice(unsafe.StringData(d.s[i:]), end-i) // only read
	var err error
	// A lone surrogate is an error too, but decodes to U+FFFD.
	d.decoded, err = jsontext.AppendUnquote(d.decoded[:0], raw)
	if err != nil && !jsontext.Value(raw).IsValid(jsontext.AllowInvalidUTF8(true)) {
		return "", invalid
	}
	return view(d.decoded), end
}

// appendUnescaped decodes the inside of a string whose escapes all have one letter, as most have, and else reports false.
// It is several times faster than the library, which checks the text's UTF-8 once more.
func appendUnescaped(dst []byte, text string) ([]byte, bool) {
	for {
		plain, rest, escaped := strings.Cut(text, `\`)
		dst = append(dst, plain...)
		if !escaped {
			return dst, true
		}
		n := strings.IndexByte(`n"\tr/`, byteAt(rest, 0))
		if n < 0 {
			return dst, false
		}
		dst, text = append(dst, "\n\"\\\t\r/"[n]), rest[1:]
	}
}

// literal passes a number or a bare word.
func (d *document) literal(i int) int {
	end := skip(d.s, i, runChar)
	switch text := d.s[i:end]; text {
	case "true", "false", "null", "NaN", "Infinity", "-Infinity":
		return end
	default:
		if !isNumber(text) {
			return invalid
		}
	}
	return end
}

func isNumber(s string) bool {
	s = strings.TrimPrefix(s, "-")
	i := skip(s, 0, digit)
	if i > 0 && byteAt(s, i) == '.' {
		i = skip(s, i+1, digit)
	}
	if i > 0 && byteAt(s, i)|0x20 == 'e' {
		return only(strings.TrimLeft(s[i+1:], "+-"), digit)
	}
	return i > 0 && i == len(s)
}

// skipNested passes an object or array of any depth without recursion.
func (d *document) skipNested(i int) int {
	for depth := 0; i < len(d.s); i++ {
		switch d.s[i] {
		case '"':
			i = stringEnd(d.s, i) - 1
			if i < 0 {
				return invalid
			}
		case '{', '[':
			depth++
		case '}', ']':
			depth--
			if depth == 0 {
				return i + 1
			}
		}
	}
	return invalid
}

// stringEnd returns the index after the string that opens at i.
func stringEnd(s string, i int) int {
	for {
		n := strings.IndexByte(s[i+1:], '"')
		if n < 0 {
			return invalid
		}
		i += n + 1
		escaped := false
		for j := i - 1; s[j] == '\\'; j-- {
			escaped = !escaped
		}
		if !escaped {
			return i + 1
		}
	}
}

func quoteJSON(text string) string {
	quoted, _ := jsontext.AppendQuote(nil, text) // an error only reports the invalid UTF-8 it replaced
	return view(quoted)
}
