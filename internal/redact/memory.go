package redact

import (
	"go.opentelemetry.io/collector/pdata/pcommon"

	"github.com/agentcol/agentcol/internal/history"
)

// An agent sends its whole history with every model call. What an item of a list or a string
// cleans to depends only on its text, its place and the Redactor's rules, which never change,
// so each Redactor remembers the results, apart for each place, by the whole text.
type memory struct {
	// texts are a record's own attributes.
	texts *history.Cache[result]
	// items are the objects in the lists of a JSON text, by the depth of the list: a
	// record's attribute may be the list itself, or hold it in one or two maps.
	items [4]*history.Cache[result]
}

// A result is what cleaning made of a text.
type result struct {
	// done is nil if the text stayed as it was.
	done  *tally
	text  string
	notes notes
	// broken says that what looked like an item is not JSON.
	broken bool
}

// memoryBytes bounds each of the caches, which take memory only while they are in use.
const memoryBytes = history.DefaultBytes / 2

func newMemory(r *Redactor) (m memory) {
	m.texts = history.New(memoryBytes, func(text string) (result, int) {
		return r.remember(text, func(c *cleaner) (string, bool) { return c.clean(text, place{depth: 1, remembered: true}), true })
	})
	for depth := range m.items {
		at := place{depth: int32(depth + 1), remembered: true}
		m.items[depth] = history.New(memoryBytes, func(text string) (result, int) {
			return r.remember(text, func(c *cleaner) (string, bool) { return c.docs[0].clean(c, text, at) })
		})
	}
	return m
}

// remember cleans a text with a cleaner of its own, so that the result holds only that text's counts.
func (r *Redactor) remember(text string, clean func(*cleaner) (string, bool)) (result, int) {
	const tallyBytes = 160
	c := r.cleaner()
	defer c.release()
	out, ok := clean(c)
	if !ok || out == text {
		return result{broken: !ok, notes: c.notes}, 0
	}
	done := c.tally
	return result{done: &done, text: out}, len(out) + tallyBytes
}

// recall returns what text cleans to, and counts what was done as if it were done now.
func (c *cleaner) recall(r result, text string) string {
	if r.done == nil {
		c.notes |= r.notes
		return text
	}
	c.add(r.done)
	return r.text
}

// isResent reports whether an attribute is a long text, such as a system prompt, which is likely to come again. Remembering
// short ones would cost more than it saves, and JSON is remembered by its items.
func (c *cleaner) isResent(text string) bool {
	return len(text) >= history.Worthwhile && !opensJSON(text) && !c.dependsOnRecord()
}

// flattenedValue cleans v if it is a string of a flattened history, which a record of so many attributes holds.
func (c *cleaner) flattenedValue(v pcommon.Value, attributes int) bool {
	const leastAttributes = 40
	text := v.Str()
	if text == "" || attributes < leastAttributes || c.dependsOnRecord() {
		return false
	}
	if !c.isOneWord(text) || c.tooLong(text, place{}) {
		setStr(v, c.recall(c.memory.texts.Get(text), text))
	}
	return true
}

// itemsAt starts on a list whose elements are at the place, in a document of the size, if they are worth remembering.
func (c *cleaner) itemsAt(at place, size int) (items history.Cursor[result], ok bool) {
	if size < history.Worthwhile || c.dependsOnRecord() || at != (place{depth: at.depth, encodings: 1}) || int(at.depth) > len(c.memory.items) {
		return items, false
	}
	return c.memory.items[at.depth-1].Cursor(), true
}

// item cleans the object at i, or recalls it.
func (d *document) item(i int, items *history.Cursor[result]) (end int) {
	n, r := items.Next(d.s[i:], history.ValueLen)
	if r.broken {
		return invalid
	}
	d.notes |= r.notes
	if r.done != nil {
		d.edits = append(d.edits, span{start: i, end: i + n, with: d.recall(r, "")})
	}
	return i + n
}
