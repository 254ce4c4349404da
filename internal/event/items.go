package event

import (
	"errors"
	"unsafe"

	"github.com/agentcol/agentcol/internal/history"
)

// itemDepth is the nesting at which a cached item is parsed, and so the deepest at which it may stand.
const itemDepth = 8

// compactItems holds the compact form of objects met in long lists, such as
// the messages that every model call repeats. It is "" for what does not parse.
var compactItems *history.Cache[string]

// The parser uses the cache, so it cannot be named in the declaration.
func init() {
	compactItems = history.New(history.DefaultBytes, func(text string) (string, int) {
		p := parser{in: []byte(text), uncached: true}
		if p.value(itemDepth) != nil || p.pos != len(text) {
			return "", 0
		}
		if string(p.out) == text {
			return text, 0
		}
		return string(p.out), len(p.out)
	})
}

// items follows one list through the cache.
type items struct {
	// start is where the list starts in the input.
	start  int
	cursor history.Cursor[string]
	begun  bool
}

// item is value for an item of a list.
func (p *parser) item(list *items, depth int) error {
	if p.pos-list.start < history.Worthwhile || p.uncached || p.unquoteNumbers || depth > itemDepth || p.peek() != '{' {
		return p.value(depth)
	}
	if !list.begun {
		list.cursor, list.begun = compactItems.Cursor(), true
	}
	rest := p.in[p.pos:]
	// The cache copies what it keeps.
	if n, compact := list.cursor.Next(unsafe.String(&rest[0], len(rest)), history.ValueLen); compact != "" {
		p.pos, p.out = p.pos+n, append(p.out, compact...)
		return nil
	}
	err := p.value(depth)
	// A broken item may seem to run to the end of the input, which must not be searched for each.
	p.uncached = err != nil && !errors.Is(err, errShort)
	return err
}
