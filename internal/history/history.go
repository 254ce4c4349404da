// Package history spares work on text that agents send again. Every model call
// repeats its conversation's messages, so whatever is worked out from one
// message need be worked out only once.
//
// A Cache compares whole texts, never only their hashes, so a value is reused
// for exactly the text that it was made from. Each item remembers the one that
// followed it, so reading a known history costs one comparison a message and no
// parsing.
package history

import (
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

const (
	// Worthwhile is the length below which a document is too short to be a
	// history: remembering its items would cost more than reading them again.
	Worthwhile = 2048
	// DefaultBytes holds the histories of some hundreds of conversations at a time.
	DefaultBytes = 32 << 20
	// entryBytes is about what an entry takes besides its text.
	entryBytes = 128
	// lifetime is how long a cache keeps anything, so that an idle process gives the memory back.
	lifetime = 5 * time.Minute
)

// Cache remembers the values of one pure function of text. It is emptied when
// it is full, and after a few minutes. It is safe for concurrent use.
type Cache[T any] struct {
	limit   int
	compute func(text string) (value T, bytes int)
	current atomic.Pointer[generation[T]]
}

// A generation is what a cache has held since it was last emptied. Entries
// point only within their generation, so dropping it frees them all.
type generation[T any] struct {
	mu      sync.RWMutex
	entries map[string]*entry[T]
	bytes   int
	// last leads to the first item of the latest list.
	last   entry[T]
	expiry *time.Timer
}

type entry[T any] struct {
	text  string
	value T
	next  atomic.Pointer[entry[T]]
}

// New makes a cache of about limit bytes. compute gives a text's value, and the
// bytes that the value holds besides that text, which it may keep. Values are
// shared between goroutines, and must not be changed.
func New[T any](limit int, compute func(text string) (value T, bytes int)) *Cache[T] {
	return &Cache[T]{limit: limit, compute: compute}
}

// Get gives the value of any text.
func (c *Cache[T]) Get(text string) T { return c.find(c.generation(), text).value }

// Items visits, in order, the objects in doc that are items of a list, such as
// the messages in [{…}, {…}] and in {"messages": [{…}]}. It does not look inside
// an item. doc need not be valid JSON: an item is then whatever lies between matching brackets.
func (c *Cache[T]) Items(doc string, visit func(start, end int, value T)) {
	cursor := c.Cursor()
	for at := NextItem(doc, 0); at < len(doc); {
		n, value := cursor.Next(doc[at:], ValueLen)
		visit(at, at+n, value)
		at = NextItem(doc, at+n)
	}
}

// Hollow gives a long doc with {} in the place of each item of its histories, which is
// all that is left to read of it. It fails if there is no such item, or accept refuses one.
func (c *Cache[T]) Hollow(doc string, accept func(T) bool) (frame string, ok bool) {
	if len(doc) < Worthwhile {
		return "", false
	}
	var hollow []byte
	cursor, copied := c.Cursor(), 0
	for at := NextItem(doc, 0); at < len(doc); {
		if follows := copied > 0 && strings.Trim(doc[copied:at], ", \n\r\t") == ""; !follows && !StartsHistory(doc[at:]) {
			at = NextItem(doc, at+ValueLen(doc[at:]))
			continue
		}
		n, value := cursor.Next(doc[at:], ValueLen)
		if !accept(value) {
			return "", false
		}
		hollow, copied = append(append(hollow, doc[copied:at]...), "{}"...), at+n
		at = NextItem(doc, copied)
	}
	if copied == 0 {
		return "", false
	}
	return string(append(hollow, doc[copied:]...)), true
}

// StartsHistory reports whether the object that text starts with is a message,
// or large. Lists of other small objects seldom come twice.
func StartsHistory(text string) bool {
	const large = 256
	head := text[:min(len(text), large)]
	head = head[:ValueLen(head)]
	return len(head) == large || strings.Contains(head, `"role"`)
}

// Cursor reads the items of one list in turn.
type Cursor[T any] struct {
	cache      *Cache[T]
	generation *generation[T]
	previous   *entry[T]
}

// Cursor starts on a list.
func (c *Cache[T]) Cursor() Cursor[T] {
	g := c.generation()
	return Cursor[T]{c, g, &g.last}
}

// Next gives the length and value of the item at the start of text. It calls
// measure for the length, unless text starts with the item that came next last time.
func (c *Cursor[T]) Next(text string, measure func(text string) int) (length int, value T) {
	e := c.previous.next.Load()
	if e == nil || !strings.HasPrefix(text, e.text) {
		if c.generation != c.cache.current.Load() {
			*c = c.cache.Cursor()
		}
		item := text[:measure(text)]
		e = c.cache.find(c.generation, item)
		// An item that runs to the end may be cut off, and so be only the start of a later one.
		if len(item) == len(text) || !c.cache.keeps(item) {
			return len(item), e.value
		}
		c.previous.next.Store(e)
	}
	c.previous = e
	return len(e.text), e.value
}

func (c *Cache[T]) generation() *generation[T] {
	for {
		if g := c.current.Load(); g != nil {
			return g
		}
		g := &generation[T]{entries: map[string]*entry[T]{}}
		g.expiry = time.AfterFunc(lifetime, func() { c.current.CompareAndSwap(g, nil) })
		if c.current.CompareAndSwap(nil, g) {
			return g
		}
		g.expiry.Stop()
	}
}

// keeps reports whether text is small enough not to push much else out.
func (c *Cache[T]) keeps(text string) bool { return len(text) <= c.limit/8 }

func (c *Cache[T]) find(g *generation[T], text string) *entry[T] {
	g.mu.RLock()
	e := g.entries[text]
	g.mu.RUnlock()
	if e != nil {
		return e
	}
	// The caller's text is part of a request, or of a buffer that it will reuse.
	e = &entry[T]{text: strings.Clone(text)}
	var bytes int
	e.value, bytes = c.compute(e.text)
	if !c.keeps(text) {
		return e
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	g.entries[e.text] = e
	g.bytes += len(text) + bytes + entryBytes
	if g.bytes > c.limit {
		g.expiry.Stop()
		c.current.CompareAndSwap(g, nil)
	}
	return e
}
