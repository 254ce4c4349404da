package redact

import (
	"strings"

	"github.com/agentcol/agentcol/internal/history"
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
	before := c.tally
	at.encodings++
	end := d.value(skip(s, 0, space), at, ordinary)
	d.s = ""
	if cap(d.decoded) > maxKeptBuffer {
		d.decoded = nil
	}
	if end == invalid || skip(s, end, space) < len(s) {
		c.tally = before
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

// value cleans the value at i, which stands under a key of the given class.
func (d *document) value(i int, at place, cl class) (end int) {
	switch c := byteAt(d.s, i); c {
	case '"':
		var text string
		text, end = d.text(i)
		if end != invalid {
			d.string(i, end, text, at, cl)
		}
	case '{', '[':
		end = d.container(i, at, cl)
	default:
		// True, false and null tell nothing, and stay.
		end = d.literal(i)
		if end != invalid && !is(d.s, i, letter) && d.hidesNumber(d.s[i:end], cl, rules{patterns: true, pii: d.pii}) {
			d.edit(i, end, Mask)
		}
	}
	return end
}

// string cleans the string from start to end, which reads as text.
func (d *document) string(start, end int, text string, at place, cl class) {
	if d.hides(text, cl) {
		d.edit(start, end, Mask)
	} else if out := d.once(text, at.holding(cl, text)); out != text {
		d.edit(start, end, out)
	}
}

func (d *document) container(i int, at place, cl class) (end int) {
	isMap, inside := d.s[i] == '{', skip(d.s, i+1, space)
	whole, first := false, ""
	if cl > allowed {
		first, _ = d.text(inside)
		at, whole = at.under(cl, isMap, first)
	}
	switch {
	case at.depth < MaxDepth && byteAt(d.s, inside) == d.s[i]+2: // the closing bracket
		return inside + 1
	case whole || at.depth >= MaxDepth:
		end = d.skipNested(i)
		if end != invalid && whole {
			d.Masked[cl.kindOf("")]++
			d.edit(i, end, Mask)
		} else if end != invalid {
			d.edit(i, end, d.drop(TooDeep))
		}
		return end
	case isMap:
		return d.object(inside, at)
	}
	return d.array(inside, at)
}

// array cleans the elements of a list, of which the first is at i.
func (d *document) array(i int, at place) int {
	list := newElements(at)
	items, remembered := d.itemsAt(list.at, len(d.s))
	for more := true; more; {
		var end int
		switch c := byteAt(d.s, i); {
		case c == '{' && remembered:
			end = d.item(i, &items)
		case c == '"':
			end = d.word(i, &list)
		default:
			end = d.value(i, list.at, at.inherited)
		}
		list.passed(d.cleaner, byteAt(d.s, i) == '[')
		i, more = d.after(end, ']')
	}
	d.heading = list.heading
	return i
}

// word cleans a string in a list.
func (d *document) word(i int, list *elements) (end int) {
	text, end := d.text(i)
	if end == invalid {
		return invalid
	}
	if len(text) != end-i-2 && len(text) <= maxLine { // the list keeps it, and decoding reuses its buffer
		text = strings.Clone(text)
	}
	if out := list.mask(d.cleaner, text, byteAt(d.s, skip(d.s, end, space)) == ']'); out != text {
		d.edit(i, end, out)
	} else {
		d.string(i, end, text, list.at, list.at.inherited)
	}
	return end
}

// object cleans the members of a map, of which the first is at i.
func (d *document) object(i int, at place) int {
	start, first, renamed := i, len(d.members), false
	var others siblings
	for more := true; more; {
		name, end := d.text(i)
		if end == invalid {
			return invalid
		}
		key, m := d.key(name), member{i, end, invalid}
		if key.changed {
			m.edit, renamed = len(d.edits), true
			d.edits = append(d.edits, span{start: i, end: end, with: key.name})
		}
		d.members = append(d.members, m)
		i = skip(d.s, end, space)
		if byteAt(d.s, i) != ':' {
			return invalid
		}
		i = skip(d.s, i+1, space)
		if key.needs != needsNothing && !others.read && at.peeks < maxPeeks {
			others = d.siblingsAt(start)
		}
		inner, cl := at.member(key, byteAt(d.s, i) == '{')
		if others.read {
			inner.peeks++
			inner, cl = others.apply(key, inner, cl, d.rawText(i))
		}
		i, more = d.after(d.value(i, inner, cl), '}')
	}
	if renamed {
		d.rename(d.members[first:])
	}
	d.members = d.members[:first]
	return i
}

// maxPeeks bounds how many maps, one inside another, are read ahead, since each such reading passes all inside it.
const maxPeeks = 8

// siblingsAt reads ahead through the members of a map, of which the first is at i.
func (d *document) siblingsAt(i int) siblings {
	others := siblings{read: true}
	for more := true; more && byteAt(d.s, i) == '"'; {
		key := d.rawText(i)
		i = skip(d.s, min(skip(d.s, i+len(key)+2, space)+1, len(d.s)), space)
		text := d.rawText(i)
		if strings.HasPrefix(d.s[i:], "true") {
			text = "true"
		}
		others.see(d.cleaner, key, text, 0)
		for e, n := skip(d.s, i+1, space), 1; byteAt(d.s, i) == '[' && byteAt(d.s, e) == '"'; n++ {
			text := d.rawText(e)
			others.see(d.cleaner, key, text, n)
			e = skipAny(d.s, e+len(text)+2, ", \t\r\n")
		}
		i, more = d.after(i+history.ValueLen(d.s[i:]), '}')
	}
	return others
}

// rawText returns the inside of the string at i, with its escapes, or nothing.
func (d *document) rawText(i int) string {
	if byteAt(d.s, i) != '"' {
		return ""
	}
	return d.s[i+1 : max(i+1, i+history.StringLen(d.s[i:])-1)]
}

// after passes what follows an element that ends at i, and reports whether another comes.
func (d *document) after(i int, closer byte) (next int, more bool) {
	if i == invalid {
		return invalid, false
	}
	i = skip(d.s, i, space)
	switch byteAt(d.s, i) {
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
