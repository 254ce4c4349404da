// Package textsearch finds text inside stored JSON, ignoring case and however
// the JSON escapes it.
package textsearch

import (
	"fmt"
	"iter"
	"regexp"
	"slices"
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

// Match is the text found, with some of what is on each side.
type Match struct{ Before, Text, After string }

// FindInJSON gives the first match in each string or number of a JSON value, and of JSON
// inside its strings. A document with no such match is read as text, names and all. If the value
// may be messages, their roles and their parts' types are form, and not searched.
func (p *Pattern) FindInJSON(raw string, mayBeMessages bool) iter.Seq[Match] {
	return func(yield func(Match) bool) {
		w, value := walk{Pattern: p, yield: yield}, gjson.Parse(raw)
		if mayBeMessages && value.IsArray() && isMessage(value.Get("0")) {
			w.items(value, w.message)
		} else {
			w.document(value, 0)
		}
	}
}

func isMessage(v gjson.Result) bool {
	return v.Get("role").Type == gjson.String && (v.Get("parts").IsArray() || v.Get("content").Exists())
}

// maxDepth bounds the time, since each level reads its value again.
const maxDepth = 32

type walk struct {
	*Pattern
	yield   func(Match) bool
	matches int
	stopped bool
}

// items visits those members of a list or object that may hold the text, but for the one named.
func (w *walk) items(of gjson.Result, visit func(gjson.Result), except ...string) {
	of.ForEach(func(key, item gjson.Result) bool {
		if !slices.Contains(except, key.Str) && w.MayBeIn(item.Raw) {
			visit(item)
		}
		return !w.stopped
	})
}

func (w *walk) message(message gjson.Result) {
	content := func(v gjson.Result) { w.document(v, 1) }
	w.items(message, func(field gjson.Result) {
		if !field.IsArray() {
			content(field)
			return
		}
		w.items(field, func(part gjson.Result) { w.items(part, content, "type") })
	}, "role")
}

func (w *walk) document(value gjson.Result, depth int) {
	before := w.matches
	w.value(value, depth)
	if w.matches == before && value.Type == gjson.JSON {
		w.text(value.Raw)
	}
}

func (w *walk) value(value gjson.Result, depth int) {
	switch {
	case value.Type == gjson.JSON && depth < maxDepth:
		w.items(value, func(item gjson.Result) { w.value(item, depth+1) })
	case value.Type != gjson.String:
		w.text(value.Raw)
	case depth < maxDepth && gjson.Parse(value.Str).Type == gjson.JSON && gjson.Valid(value.Str):
		w.document(gjson.Parse(value.Str), depth+1)
	default:
		w.text(value.Str)
	}
}

func (w *walk) text(text string) {
	at := w.exact.FindStringIndex(text)
	if at == nil || w.stopped {
		return
	}
	const context = 80
	// The copies let go of a text that may be very long.
	own := func(part string) string { return strings.Clone(strings.ToValidUTF8(part, "")) }
	w.matches++
	w.stopped = !w.yield(Match{own(text[max(0, at[0]-context):at[0]]), own(text[at[0]:at[1]]), own(text[at[1]:min(len(text), at[1]+context)])})
}
