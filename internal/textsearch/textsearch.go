// Package textsearch finds text inside stored JSON, ignoring case and however
// the JSON escapes it.
package textsearch

import (
	"fmt"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/tidwall/gjson"
)

// Pattern is a compiled query. It is safe for concurrent use.
type Pattern struct {
	exact *regexp.Regexp
	// One of the probes is in any JSON that holds the query. With none, all JSON may.
	probes []probe
}

// probe is text to find whatever the case of its ASCII letters, by its rarest byte.
type probe struct {
	text string
	at   int
}

// neverEscaped matches the characters that no JSON encoder escapes.
var neverEscaped = regexp.MustCompile(`[\w .,:;!?@#$%*()-]+`)

// Compile prepares a search for query, which is plain text.
func Compile(query string) *Pattern {
	query = strings.ToValidUTF8(query, "\uFFFD")
	p := &Pattern{exact: regexp.MustCompile("(?i)" + regexp.QuoteMeta(query))}
	longest := ""
	for _, run := range neverEscaped.FindAllString(query, -1) {
		if len(run) > len(longest) {
			longest = run
		}
	}
	wide := strings.IndexFunc(query, func(r rune) bool { return r >= utf8.RuneSelf })
	switch {
	case wide >= 0 && len(longest) < 4:
		first, _ := utf8.DecodeRuneInString(query[wide:])
		for r := unicode.SimpleFold(first); ; r = unicode.SimpleFold(r) {
			units := utf16.AppendRune(nil, r)
			p.probes = append(p.probes, newProbe(string(r)), newProbe(fmt.Sprintf(`\u%04x`, units[len(units)-1])))
			if r == first {
				break
			}
		}
	case longest != "":
		p.probes = []probe{newProbe(longest)}
	}
	return p
}

func newProbe(text string) probe {
	// The bytes of English in JSON, from the commonest. Any other is rarer.
	const common = ` "etaonisr:,_l.cdumpgh0123456789fywb-vk\xjqz`
	rarity := func(i int) int { return int(uint(strings.IndexByte(common, lower(text[i]))) % 256) }
	p := probe{text: text}
	for i := range len(text) {
		if rarity(i) >= rarity(p.at) {
			p.at = i
		}
	}
	return p
}

func lower(c byte) byte {
	if 'A' <= c && c <= 'Z' {
		return c + 'a' - 'A'
	}
	return c
}

// MayBeIn is a quick test of raw JSON: false means that the query is not in it.
func (p *Pattern) MayBeIn(raw string) bool {
	for _, probe := range p.probes {
		pivot := lower(probe.text[probe.at])
		if probe.in(raw, pivot) || ('a' <= pivot && pivot <= 'z' && probe.in(raw, pivot-'a'+'A')) {
			return true
		}
	}
	return len(p.probes) == 0
}

func (p probe) in(raw string, pivot byte) bool {
	for from := p.at; from < len(raw); from++ {
		i := strings.IndexByte(raw[from:], pivot)
		if i < 0 {
			break
		}
		from += i
		if rest := raw[from-p.at:]; len(rest) >= len(p.text) && lower(rest[0]) == lower(p.text[0]) && strings.EqualFold(rest[:len(p.text)], p.text) {
			return true
		}
	}
	return false
}

// FindInJSON looks in the strings and numbers of a JSON value, and in JSON
// inside its strings. It gives the first match with some text on each side.
func (p *Pattern) FindInJSON(raw string) (before, match, after string, ok bool) {
	text, at := p.find(gjson.Parse(raw), 0)
	if at == nil {
		return "", "", "", false
	}
	const context = 80
	before, after = text[max(0, at[0]-context):at[0]], text[at[1]:min(len(text), at[1]+context)]
	return strings.ToValidUTF8(before, ""), text[at[0]:at[1]], strings.ToValidUTF8(after, ""), true
}

func (p *Pattern) find(value gjson.Result, depth int) (text string, at []int) {
	// Each level reads its value again, so depth is what bounds the time.
	const maxDepth = 32
	if !p.MayBeIn(value.Raw) {
		return "", nil
	}
	if value.Type == gjson.JSON && depth < maxDepth {
		value.ForEach(func(key, item gjson.Result) bool {
			// A message's role and a part's type are form, not content.
			if key.Str != "role" && key.Str != "type" {
				text, at = p.find(item, depth+1)
			}
			return at == nil
		})
		if at != nil || depth > 0 || value.IsArray() {
			return text, at
		}
	}
	if text = value.Raw; value.Type == gjson.String {
		text = value.Str
	}
	if at = p.exact.FindStringIndex(text); at == nil && value.Type == gjson.String && depth < maxDepth && strings.Contains(text, `\`) {
		if inner := gjson.Parse(text); inner.Type == gjson.JSON {
			return p.find(inner, depth+1)
		}
	}
	return text, at
}
