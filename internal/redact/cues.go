package redact

import (
	"encoding/binary"
	"maps"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// A cue is a word that makes the text around it worth a closer look, where no separator or long run would.
type cue struct {
	text string
	// offset is where in text the four bytes stand that it is filed under.
	offset int
	rule   func(sc *scanner, s string, start, end int)
}

// cues finds any of a few hundred words, in any case, at the cost of one multiplication for two bytes of text.
// Each word is filed under the four bytes at both an even and an odd offset, so every other position can be passed over.
type cues struct {
	filter [1 << 16]uint8
	byGram map[uint32][]cue
}

// shortCueEnds may follow a cue that is too short to be filed alone.
const shortCueEnds = " \t\r\n\"'`,;|<(\\"

func newCues(extraKeys []string) *cues {
	c := &cues{byGram: map[uint32][]cue{}}
	names := strings.Fields(`secret token apikey api_key api-key credential authorization cookie requirepass masterauth rootpw bindpw mnemonic
		_key -key .key _pass -pass _pwd _auth`)
	for _, w := range slices.Concat(names, []string{" key", " pwd", `"pwd`, "'pwd", ",pwd", ";pwd", "\tpwd", "rpwd", "pwd ", "totp", "skey", "ekey", "pass", "auth"}, passwordWords, extraKeys) {
		c.add(w, (*scanner).mention)
	}
	for last := 'a'; last <= 'z'; last++ { // _pw is too short to be filed alone
		c.add(string(last)+"_pw", (*scanner).mention)
	}
	for _, w := range slices.Sorted(maps.Keys(passwordArguments)) {
		c.add(w+"(", func(sc *scanner, s string, _, end int) { sc.argument(s, end-1, passwordArguments[w], certain) })
	}
	for _, w := range flaglessCommands {
		c.add(w, func(sc *scanner, s string, start, _ int) { sc.command(s, start) })
	}
	for _, w := range generators {
		c.add(w, (*scanner).request)
	}
	c.add("userlist.txt", (*scanner).userList)
	c.add("bearer ", (*scanner).bearer)
	c.add("identified ", (*scanner).identified)
	for _, w := range secretFlags {
		c.add(w, (*scanner).flagged)
	}
	c.add("securestring", (*scanner).mention)
	return c
}

func (c *cues) add(text string, rule func(*scanner, string, int, int)) {
	const gramLen = 4
	if len(text) == gramLen {
		for _, end := range shortCueEnds {
			c.add(text+string(end), func(sc *scanner, s string, start, end int) { rule(sc, s, start, end-1) })
		}
	}
	if len(text) <= gramLen {
		return
	}
	first, size := utf8.DecodeRuneInString(text)
	for _, form := range [...]string{text, strings.ToUpper(text), string(unicode.ToUpper(first)) + text[size:]} {
		from := 0
		if strings.HasSuffix(form, "(") { // a function's name may start with a common word
			from = max(len(form)-gramLen-1, 0)
		}
		for offset := from; offset < from+2 && offset+gramLen <= len(form); offset++ {
			g := gramAt(form, offset)
			if !slices.ContainsFunc(c.byGram[g], func(o cue) bool { return o.offset == offset && strings.EqualFold(o.text, form) }) {
				c.byGram[g] = append(c.byGram[g], cue{form, offset, rule})
				c.filter[gramHash(g)] = 1
			}
		}
	}
}

// gramAt reads four bytes, with ASCII letters in lower case.
func gramAt(s string, i int) uint32 {
	return binary.LittleEndian.Uint32([]byte(s[i:i+4])) | 0x20202020
}

func gramHash(g uint32) uint32 { return g * 0x9E3779B1 >> 16 }

// next returns the next position from i, in steps of two, that may be in a cue.
func (c *cues) next(s string, i int) int {
	filter := &c.filter
	for ; i <= len(s)-10; i += 8 {
		b := s[i : i+10]
		if filter[gramHash(gramAt(b, 0))]|filter[gramHash(gramAt(b, 2))]|filter[gramHash(gramAt(b, 4))]|filter[gramHash(gramAt(b, 6))] != 0 {
			break
		}
	}
	for ; i <= len(s)-4; i += 2 {
		if filter[gramHash(gramAt(s, i))] != 0 {
			return i
		}
	}
	return len(s)
}

// followCues applies the rule of each cue in s.
func (sc *scanner) followCues(s string) {
	for i := sc.cues.next(s, 0); i < len(s); i = sc.cues.next(s, i+2) {
		for _, c := range sc.cues.byGram[gramAt(s, i)] {
			if start := i - c.offset; start >= 0 && strings.EqualFold(clip(s, start, len(c.text))[start:], c.text) {
				c.rule(sc, s, start, start+len(c.text))
			}
		}
	}
}
