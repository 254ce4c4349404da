package redact

import "strings"

// quotedValue finds the inside of a quoted value at i. The quote may be escaped
// any number of times over, tripled, or follow a Python prefix such as b or r.
func quotedValue(s string, i int) (start, end int, ok bool) {
	if strings.IndexByte("bfru", byteAt(s, i)) >= 0 {
		i++
	}
	q := i
	for byteAt(s, q) == '\\' {
		q++
	}
	if !is(s, q, quote) {
		return 0, 0, false
	}
	start = q + 1
	if byteAt(s, q+1) == s[q] && byteAt(s, q+2) == s[q] {
		start += 2
		if n := strings.Index(s[start:], s[q:start]); n >= 0 {
			return start, start + n, true
		}
		return start, len(s), true
	}
	end, closed := quotedEnd(s, start, s[q], q-i)
	if !closed && strings.Trim(s[start:end], ")]},; ") == "" {
		end = start // the quote closed a string that ends in the key, as in input("Password: ")
	}
	return start, end, true
}

// quotedEnd finds the quote that closes one opened after so many backslashes, or else the end of the line.
func quotedEnd(s string, i int, q byte, backslashes int) (end int, closed bool) {
	run := 0
	for ; i < len(s) && !is(s, i, newline); i++ {
		switch {
		case s[i] == '\\':
			run++
			continue
		// Each level of encoding doubles the backslashes and adds one before a quote.
		case s[i] == q && run%(2*backslashes+2) == backslashes:
			return i - backslashes, true
		}
		run = 0
	}
	return i, false
}

// bareValue finds an unquoted value at i. It is empty if what follows the key is no value.
func bareValue(s string, i int, key pairKey) (start, end int) {
	if end := blockEnd(s, i); end > i && key.spaced {
		return skip(s, skip(s, i+1, dash|plusSlash), space), end
	}
	if key.quote != "" && opensSchema(s, i) {
		return i, i
	}
	first := skip(clip(s, i, 32), i, word)
	if next := skip(s, first, blank); next > first && authSchemes.has(s[i:first]) && isAuthKey(key.name) {
		if bearerProse.has(s[next:skip(clip(s, next, 32), next, letter)]) && !isAssignment(s, next) {
			return i, i
		}
		return next, listEnd(s, next, key)
	}
	if _, last := splitLastWord(key.name); strings.EqualFold(last, "cookie") && isAssignment(s, i) {
		return i, listEnd(s, i, key)
	}
	end = bareEnd(s, i, key)
	value := strings.TrimRight(s[i:end], ".")
	sentence := key.spaced && only(value, letter) && byteAt(s, end) == ' ' && is(s, end+1, alnum)
	switch {
	case only(value, letter) && (nonValues.has(value) || key.spaced && proseWords.has(value)), key.spaced && setsIn(value)&alnum == 0 && len(value) < 3:
		return i, i
	case !sentence:
	case key.class != certain && (len(value) < 6 || isWords(value[1:])):
		return i, i
	case key.opensLine && key.class == certain: // a passphrase in YAML
		for end < len(s) && !is(s, end, newline) {
			end++
		}
	}
	return i, end
}

func isAuthKey(name string) bool {
	_, last := splitLastWord(name)
	return strings.EqualFold(last, "authorization") || strings.EqualFold(last, "auth") || strings.EqualFold(last, "token")
}

// bareEnd finds the end of an unquoted value. Punctuation ends it only where
// what follows shows that it is not part of a password.
func bareEnd(s string, start int, key pairKey) int {
	depth := 0
	// A map or list under a quoted key is data, and may go on over several lines.
	multiline := key.quote != "" && strings.IndexByte("{[(", byteAt(s, start)) >= 0
	for i := start; i < len(s); i++ {
		switch c := s[i]; {
		case c == '(' || c == '[' || c == '{':
			depth++
		case depth > 0:
			switch {
			case c == ')' || c == ']' || c == '}':
				if depth--; depth == 0 && multiline {
					return i + 1
				}
			case is(s, i, newline) && !multiline:
				return i
			case is(s, i, quote) && s[i-1] != '\\':
				if end, closed := quotedEnd(s, i+1, c, 0); closed {
					i = end
				} else {
					i = end - 1
				}
			}
		case endsValue(s, i), key.quote != "" && (c == ',' || c == '}' || c == ']'):
			return i
		}
	}
	return len(s)
}

func endsValue(s string, i int) bool {
	switch s[i] {
	case ' ', '\t', '\r', '\n':
		return true
	case '&', ';', ',':
		return i+1 == len(s) || is(s, i+1, space|quote) || isAssignment(s, i+1)
	case ')', ']', '}', '"', '\'', '`':
		return !is(s, i+1, alnum) && strings.IndexByte("!@#$%^*", byteAt(s, i+1)) < 0
	case '<':
		return byteAt(s, i+1) == '/'
	case '\\':
		return is(s, i+1, quote) || byteAt(s, i+1) == 'n' || byteAt(s, i+1) == 'r'
	}
	return s[i] >= 0x80 && hasAnyPrefix(s[i:], "，", "。", "；", "、", "）")
}

// isAssignment reports whether name= stands at i, and is not base64 with its padding.
func isAssignment(s string, i int) bool {
	end := skip(clip(s, i, maxKeyLen), i, keyChar)
	return end > i && byteAt(s, end) == '=' && end+1 < len(s) && !is(s, end+1, equals|space)
}

// listEnd finds the end of "a=1; b=2" or `a="1", b="2"`, as cookies and digests are written.
func listEnd(s string, i int, key pairKey) int {
	for {
		end := bareEnd(s, i, key)
		if isAssignment(s, i) {
			if _, inner, ok := quotedValue(s, skip(s, i, keyChar)+1); ok {
				end = max(end, skip(clip(s, inner, 1), inner, quote))
			}
		}
		if c := byteAt(s, end); c != ';' && c != ',' {
			return end
		}
		if i = skip(s, end+1, blank); !isAssignment(s, i) {
			return end
		}
	}
}

// blockEnd returns the end of a YAML block scalar whose | or > is at i, or i.
func blockEnd(s string, i int) int {
	if c := byteAt(s, i); c != '|' && c != '>' {
		return i
	}
	end, indent := i, 0
	for eol := skip(s, i+1, dash|plusSlash); is(s, eol, newline); end = eol {
		line := skip(s, eol, newline)
		eol = skip(s, line, blank)
		if eol == line || eol-line < indent || eol == len(s) || is(s, eol, newline) {
			break
		}
		if indent == 0 {
			indent = eol - line
		}
		for eol < len(s) && !is(s, eol, newline) {
			eol++
		}
	}
	return end
}

var (
	schemaOpeners = words("description title anyof oneof")
	schemaTypes   = words("string integer number boolean object array")
)

// opensSchema reports whether the text at i declares a field, as {'type': 'string'} does.
func opensSchema(s string, i int) bool {
	if byteAt(s, i) != '{' {
		return false
	}
	s = clip(s, i, 128)
	nextWord := func() string {
		for i++; i < len(s) && !is(s, i, letter); {
			i++
		}
		start := min(i, len(s))
		i = skip(s, start, word)
		return s[start:i]
	}
	first := nextWord()
	return schemaOpeners.has(first) || first == "type" && schemaTypes.has(nextWord())
}
