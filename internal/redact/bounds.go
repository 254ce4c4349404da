package redact

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// quotedValue finds the inside of a quoted value at i. The quote may be escaped
// any number of times over, tripled, or follow a prefix such as Python's b or T-SQL's N.
func quotedValue(s string, i int) (start, end int, ok bool) {
	if among(s, i, "bfruNEL@") {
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
	if !closed && strings.Trim(s[start:end], ")]},; ") == "" || among(s, start, " ,)+;.%]}") && closesString(s, i, s[i:start]) {
		end = start // the quote closed a string that ends in the name, as in input("Password: ")
	}
	return start, end, true
}

// closesString reports whether a quote at i would close a string: whether the last one before it, on its line, stands where strings open.
func closesString(s string, i int, mark string) bool {
	before := s[max(i-maxJudged, 0):i]
	open := strings.LastIndex(before, mark)
	if open < 0 || strings.Contains(before[open:], "\n") {
		return false
	}
	open += i - len(before)
	if among(s, open-1, "bfru") {
		open--
	}
	return open == 0 || among(s, open-1, "([{,=:+. \t\n")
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

// bareEnd finds the end of an unquoted value. Punctuation ends it only where
// what follows shows that it is not part of a password.
func bareEnd(s string, start int, n name) int {
	depth := 0
	for i := start; i < len(s); i++ {
		switch c := s[i]; {
		case c == '(' || c == '[' || c == '{':
			depth++
		case depth > 0 && (c == ')' || c == ']' || c == '}'):
			depth--
		case depth > 0 && !is(s, i, newline) && among(s, start, "$({[<%#"): // $(cat file), {{ name }}
		case endsValue(s, i), n.quote != "" && (c == ',' || c == '}' || c == ']'):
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
	if !is(s, i, wide) || !utf8.RuneStart(s[i]) {
		return false
	}
	r, _ := utf8.DecodeRuneInString(s[i:])
	return unicode.IsPunct(r) && r != '…' && r != '§' || unicode.IsSpace(r) || isUnspaced(r) && is(s, i-1, alnum)
}

// isAssignment reports whether name= stands at i, and is not base64 with its padding.
func isAssignment(s string, i int) bool {
	end := skip(clip(s, i, maxKeyLen), i, keyChar)
	return end > i && byteAt(s, end) == '=' && end+1 < len(s) && !is(s, end+1, equals|space)
}

// listEnd finds the end of "a=1; b=2" or `a="1", b="2"`, as cookies and digests are written.
func listEnd(s string, i int, n name) int {
	for {
		end := bareEnd(s, i, n)
		if isAssignment(s, i) {
			if _, inner, ok := quotedValue(s, skip(s, i, keyChar)+1); ok {
				end = max(end, skip(clip(s, inner, 1), inner, quote))
			}
		}
		if c := byteAt(s, end); c != ';' && c != ',' {
			return end
		}
		i = skip(s, end+1, blank)
		if !isAssignment(s, i) {
			return end
		}
	}
}

// blockAt finds the text of a YAML block scalar whose | or > is at i.
func blockAt(s string, i int) (start, end int, ok bool) {
	eol := skip(clip(s, i, 3), i+1, dash|plusSlash)
	if !among(s, i, "|>") || !is(s, eol, newline) {
		return 0, 0, false
	}
	indent := lineAround(s, i).indent()
	for l, more := (line{end: eol}).next(s); more && (l.indent() > indent || l.body == l.end); l, more = l.next(s) {
		if start == 0 && l.body < l.end {
			start = skip(s, l.margin+1, blank)
		}
		if l.body < l.end {
			end = l.end
		}
	}
	return start, end, start < end
}
