package redact

import (
	"strings"
	"unsafe"

	"github.com/go-json-experiment/json/jsontext"
)

// A document cleans JSON text by editing it in place, so that whatever it does
// not mask or cut keeps its bytes: order, spacing and the digits of numbers.
// It also reads the NaN and Infinity that Python writes.
//
// Its methods take the index of a value and return the index after it, or
// invalid if the text turns out not to be JSON.
type document struct {
	*cleaner
	s       string
	edits   []span
	members []member // of the objects that are open
	decoded []byte   // the latest string that had escapes
}

const invalid = -1

// A member is the key of an object.
type member struct {
	start, end int
	edit       int // the index in edits of its new name, or invalid
}

func opensJSON(s string) bool {
	c := byteAt(s, skip(s, 0, space))
	return c == '{' || c == '[' || c == '"'
}

// clean reports false, having counted nothing, if s is not JSON.
func (d *document) clean(c *cleaner, s string, at place) (string, bool) {
	d.cleaner, d.s, d.edits, d.members = c, s, d.edits[:0], d.members[:0]
	before := c.stats
	at.encodings++
	end := d.value(skip(s, 0, space), at)
	d.s = ""
	if cap(d.decoded) > maxKeptBuffer {
		d.decoded = nil
	}
	if end == invalid || skip(s, end, space) < len(s) {
		c.stats = before
		return "", false
	}
	if len(d.edits) > 0 {
		s = replace(s, d.edits)
		clear(d.edits)
	}
	return s, true
}

// edit replaces the value from start to end with a string.
func (d *document) edit(start, end int, text string) {
	d.edits = append(d.edits, span{start: start, end: end, with: quoteJSON(text)})
}

func (d *document) value(i int, at place) (end int) {
	switch c := byteAt(d.s, i); {
	case c == '"':
		var text string
		if text, end = d.text(i); end != invalid {
			if out := d.once(text, at); out != text {
				d.edit(i, end, out)
			}
		}
	case c != '{' && c != '[':
		end = d.literal(i)
		if end != invalid && d.mask && len(d.patterns) > 0 && !is(d.s, i, letter) {
			if len(d.findSecrets(d.s[i:end], rules{patterns: true})) > 0 {
				d.stats.Masked[Pattern]++
				d.edit(i, end, Mask)
			}
		}
	case at.depth >= MaxDepth:
		if end = d.skipNested(i); end != invalid {
			d.edit(i, end, d.drop(TooDeep))
		}
	case c == '{':
		end = d.object(i, at)
	default:
		end = d.array(i, at.element())
	}
	return end
}

func (d *document) array(i int, at place) int {
	if i = skip(d.s, i+1, space); byteAt(d.s, i) == ']' {
		return i + 1
	}
	for more := true; more; {
		i, more = d.after(d.value(i, at), ']')
	}
	return i
}

func (d *document) object(i int, at place) int {
	if i = skip(d.s, i+1, space); byteAt(d.s, i) == '}' {
		return i + 1
	}
	first, renamed := len(d.members), false
	var named namedValue
	for more := true; more; {
		name, end := d.text(i)
		if end == invalid {
			return invalid
		}
		key, m := d.key(name), member{i, end, invalid}
		if key.name != name {
			m.edit, renamed = len(d.edits), true
			d.edits = append(d.edits, span{start: i, end: end, with: strings.Clone(key.name)})
		}
		d.members = append(d.members, m)
		if i = skip(d.s, end, space); byteAt(d.s, i) != ':' {
			return invalid
		}
		i = skip(d.s, i+1, space)
		inner, cl := at.member(key, byteAt(d.s, i) == '{')
		if cl = named.see(d.cleaner, key.name, cl, d.plainText(i, key.name)); cl > allowed {
			end = d.secret(i, inner, cl)
		} else {
			end = d.value(i, inner)
		}
		i, more = d.after(end, '}')
	}
	if renamed {
		d.rename(d.members[first:])
	}
	d.members = d.members[:first]
	return i
}

// plainText returns the string at i if it could be the name in a namedValue.
func (d *document) plainText(i int, key string) string {
	if len(key) > len("name") || byteAt(d.s, i) != '"' {
		return ""
	}
	if end := skip(clip(d.s, i, maxKeyLen), i+1, keyChar); byteAt(d.s, end) == '"' {
		return d.s[i+1 : end]
	}
	return ""
}

// after passes what follows an element that ends at i, and reports whether another comes.
func (d *document) after(i int, closer byte) (next int, more bool) {
	if i == invalid {
		return invalid, false
	}
	switch i = skip(d.s, i, space); byteAt(d.s, i) {
	case ',':
		return skip(d.s, i+1, space), true
	case closer:
		return i + 1, false
	}
	return invalid, false
}

// rename quotes the new names of an object's keys, keeping them apart from each other and the rest.
func (d *document) rename(members []member) {
	taken := keyNames{}
	for _, m := range members {
		if m.edit == invalid {
			name, _ := d.text(m.start)
			taken.reserve(strings.Clone(name))
		}
	}
	for _, m := range members {
		if m.edit != invalid {
			e := &d.edits[m.edit]
			e.with = quoteJSON(taken.unique(e.with))
		}
	}
}

// secret masks the value of a secret-like key. True, false, null and empty values tell nothing, and stay.
func (d *document) secret(i int, at place, cl class) (end int) {
	var text string
	switch byteAt(d.s, i) {
	case '"':
		text, end = d.text(i)
	case '{', '[':
		if end = d.skipNested(i); end != invalid {
			text = strings.TrimSpace(d.s[i+1 : end-1])
		}
		if text != "" {
			text = d.s[i:end]
		}
	default:
		if end = d.literal(i); end != invalid && !is(d.s, i, letter) {
			text = d.s[i:end]
		}
	}
	if end == invalid {
		return invalid
	}
	if kind, ok := cl.hides(text); ok {
		d.stats.Masked[kind]++
		d.edit(i, end, Mask)
		return end
	}
	return d.value(i, at)
}

// text decodes the string at i. The result is valid until the next call.
func (d *document) text(i int) (text string, end int) {
	if byteAt(d.s, i) != '"' {
		return "", invalid
	}
	if end = stringEnd(d.s, i); end == invalid {
		return "", invalid
	}
	if text = d.s[i+1 : end-1]; strings.IndexByte(text, '\\') < 0 {
		return text, end
	}
	raw := unsafe.Slice(unsafe.StringData(d.s[i:]), end-i) // only read
	var err error
	// A lone surrogate is an error too, but decodes to U+FFFD.
	if d.decoded, err = jsontext.AppendUnquote(d.decoded[:0], raw); err != nil && !jsontext.Value(raw).IsValid(jsontext.AllowInvalidUTF8(true)) {
		return "", invalid
	}
	return view(d.decoded), end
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
			if i = stringEnd(d.s, i) - 1; i < 0 {
				return invalid
			}
		case '{', '[':
			depth++
		case '}', ']':
			if depth--; depth == 0 {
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
