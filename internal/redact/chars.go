package redact

import (
	"strings"
	"unicode/utf8"
)

// A charset is a set of bytes, as a union of the bits below.
type charset uint16

const (
	lower charset = 1 << iota
	upper
	digit
	hexLetter
	dash // '-' and '_'
	dot
	plusSlash
	equals
	tilde
	blank // space and tab
	newline
	quote
	wide // any byte of a character outside ASCII

	letter  = lower | upper
	alnum   = letter | digit
	hexChar = digit | hexLetter
	word    = alnum | dash
	keyChar = word | dot
	b64Char = alnum | plusSlash
	runChar = word | dot | plusSlash | tilde
	space   = blank | newline
)

var charsets = func() (t [256]charset) {
	const letters = "abcdefghijklmnopqrstuvwxyz"
	for set, chars := range map[charset]string{
		lower: letters, upper: strings.ToUpper(letters), digit: "0123456789", hexLetter: "abcdefABCDEF",
		dash: "-_", dot: ".", plusSlash: "+/", equals: "=", tilde: "~", blank: " \t", newline: "\r\n", quote: "\"'`",
	} {
		for _, c := range []byte(chars) {
			t[c] |= set
		}
	}
	for c := utf8.RuneSelf; c < len(t); c++ {
		t[c] = wide
	}
	return t
}()

// is reports whether s has a character of the set at i, which may be out of range.
func is(s string, i int, set charset) bool {
	return uint(i) < uint(len(s)) && charsets[s[i]]&set != 0
}

// byteAt returns s[i], or 0 out of range.
func byteAt(s string, i int) byte {
	if uint(i) < uint(len(s)) {
		return s[i]
	}
	return 0
}

// skip returns the first index from i whose character is outside the set.
func skip(s string, i int, set charset) int {
	for i < len(s) && charsets[s[i]]&set != 0 {
		i++
	}
	return i
}

// back returns where the characters of the set that end at i begin, looking at no more than limit.
func back(s string, i int, set charset, limit int) int {
	for stop := max(i-limit, 0); i > stop && charsets[s[i-1]]&set != 0; {
		i--
	}
	return i
}

// only reports whether s is made of the set, and not empty.
func only(s string, set charset) bool { return s != "" && skip(s, 0, set) == len(s) }

// setsIn returns the union of the sets of the characters of s.
func setsIn(s string) (sets charset) {
	for i := range len(s) {
		sets |= charsets[s[i]]
	}
	return sets
}

// clip returns s up to n bytes past i, to bound a look ahead.
func clip(s string, i, n int) string { return s[:min(i+n, len(s))] }

// isMask reports whether s is already masked, by us or by the client.
func isMask(s string) bool { return strings.TrimLeft(s, "*") == "" }

// A wordSet holds lower-case words of up to 32 bytes.
type wordSet map[string]bool

func words(list string) wordSet {
	set := wordSet{}
	for _, w := range strings.Fields(list) {
		set[w] = true
	}
	return set
}

// has ignores case and separators.
func (ws wordSet) has(s string) bool {
	var buf [32]byte
	return len(s) <= len(buf) && ws[string(fold(buf[:0], s))]
}

func hasAnyPrefix(s string, prefixes ...string) bool {
	for _, p := range prefixes {
		if strings.HasPrefix(s, p) {
			return true
		}
	}
	return false
}

func hasAnySuffix(s string, suffixes ...string) bool {
	for _, p := range suffixes {
		if strings.HasSuffix(s, p) {
			return true
		}
	}
	return false
}

// among reports whether s has one of the characters at i, which may be out of range.
func among(s string, i int, chars string) bool {
	return uint(i) < uint(len(s)) && strings.IndexByte(chars, s[i]) >= 0
}

// skipAny and backAny are skip and back for a list of characters. They pass no more than maxGap.
func skipAny(s string, i int, chars string) int {
	for stop := i + maxGap; i < stop && among(s, i, chars); {
		i++
	}
	return i
}

func backAny(s string, i int, chars string) int {
	for stop := i - maxGap; i > stop && among(s, i-1, chars); {
		i--
	}
	return i
}

// maxGap is the most padding and punctuation that a rule passes between two words.
const maxGap = 64

// wordBefore returns the name that ends before i, past any of the characters of gap.
func wordBefore(s string, i int, gap string) string {
	end := backAny(s, i, gap)
	start := back(s, end, keyChar, maxKeyLen)
	return s[min(start+escapeTail(s, start), end):end]
}
