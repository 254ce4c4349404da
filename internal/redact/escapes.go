package redact

import (
	"strconv"
	"strings"
	"unicode/utf8"
	"unsafe"
)

// maxKeptBuffer is the largest buffer that a cleaner keeps between strings.
const maxKeptBuffer = 1 << 20

// noteEscape takes note of an escape at i, if there is one.
func (sc *scanner) noteEscape(s string, i int) {
	r, n := escapeAt(s, i)
	switch {
	case n == 0:
	case s[i] != '\\' || r >= ' ' && r != '"' || r == '\x1b':
		sc.escaped = true
	case sc.stringQuote == 0:
		sc.stringQuote = '\''
		if r == '"' || closesString(s, i, `"`) {
			sc.stringQuote = '"'
		}
	}
}

// endsLinesWithCR reports whether a line ends in a carriage return alone, as Excel for the Mac writes them.
func endsLinesWithCR(s string) bool { return strings.Count(s, "\r") > strings.Count(s, "\r\n") }

// scanUnescaped scans s as it reads once its escapes are decoded and its lines end in line feeds.
// Such text is a URL, HTML, terminal output, or a string of JSON or of a program within other text.
// The quotes around such strings read as line breaks, so each stands alone.
func (sc *scanner) scanUnescaped(s string) {
	plain, origins := sc.plain[:0], sc.origins[:0]
	for i := 0; i < len(s); {
		r, n := escapeAt(s, i)
		switch {
		case n == 0 && s[i] == sc.stringQuote && s[i] != 0 && (!is(s, i-1, alnum) || !is(s, i+1, alnum)): // and no apostrophe
			plain, n = append(plain, '\n'), 1
		case n == 0:
			plain, n = append(plain, s[i]), 1
		case s[i] == '%':
			plain = append(plain, byte(r))
		default:
			plain = utf8.AppendRune(plain, r)
		}
		for len(origins) < len(plain) {
			origins = append(origins, int32(i))
		}
		i += n
	}
	origins = append(origins, int32(len(s)))

	for i, c := range plain {
		if c == '\r' && byteAt(view(plain), i+1) != '\n' {
			plain[i] = '\n'
		}
	}
	first := len(sc.spans)
	sc.scan(view(plain))
	for i := first; i < len(sc.spans); i++ {
		sp := &sc.spans[i]
		sp.start, sp.end = int(origins[sp.start]), int(origins[sp.end])
	}
	if len(s) <= maxKeptBuffer {
		sc.plain, sc.origins = plain, origins
	}
}

var entities = [...]struct {
	name string
	char rune
}{{"&quot;", '"'}, {"&#34;", '"'}, {"&apos;", '\''}, {"&#39;", '\''}, {"&#x27;", '\''}, {"&lt;", '<'}, {"&gt;", '>'}, {"&amp;", '&'}}

// escapeAt decodes %41, &quot;, or \x41, \u0041, \n or \/ after up to 8 backslashes, at i, and
// gives its length, or 0. A terminal's colour code reads as a space.
func escapeAt(s string, i int) (r rune, n int) {
	j, digits := i+1, 0
	switch s[i] {
	case '\x1b':
		r = '\x1b'
	case '&':
		for _, e := range entities {
			if strings.HasPrefix(s[i:], e.name) {
				return e.char, len(e.name)
			}
		}
		return 0, 0
	case '%':
		if end := skip(clip(s, i, maxGap), i+1, upper|dash); byteAt(s, end) == '%' && end-i > 4 { // %DEPLOY_KEY%
			return 0, 0
		}
		digits = 2
	case '\\':
		for j < i+8 && byteAt(s, j) == '\\' {
			j++
		}
		switch byteAt(s, j) {
		case '/', '"':
			return rune(s[j]), j + 1 - i
		case 'n', 'r', 't':
			return rune("\n\r\t"[strings.IndexByte("nrt", s[j])]), j + 1 - i
		case 'x':
			digits = 2
		case 'u':
			digits = 4
		default:
			return 0, 0
		}
		j++
	default:
		return 0, 0
	}
	if digits > 0 {
		if skip(clip(s, j, digits), j, hexChar) < j+digits {
			return 0, 0
		}
		code, _ := strconv.ParseUint(s[j:j+digits], 16, 16)
		r, j = rune(code), j+digits
	}
	if r == '\x1b' && byteAt(s, j) == '[' {
		end := j + 1
		for end < j+32 && (is(s, end, digit) || byteAt(s, end) == ';') {
			end++
		}
		if is(s, end, letter) {
			return ' ', end + 1 - i
		}
	}
	return r, j - i
}

// escapeTail returns how many characters at i end an escape that began just before, as the n of \n does.
func escapeTail(s string, i int) int {
	before := byteAt(s, i-1)
	if before != '\\' && before != '%' {
		return 0
	}
	if _, n := escapeAt(s, i-1); n > 0 && is(s, i, alnum) {
		return n - 1
	}
	return 0
}

// view reads a buffer as a string without a copy. The string must not outlive the buffer's contents.
func view(b []byte) string { return unsafe.String(unsafe.SliceData(b), len(b)) }
