package tally

import (
	"maps"
	"slices"
	"strings"
)

// maxCapped is far above the versions, prompts or scores that an agent really has.
const maxCapped = 1000

// Capped is a map that keeps only its greatest keys, once it has too many. What it has for those
// is whole, whatever the order of their arrival. The zero value is ready to use.
type Capped[T any] struct {
	items map[string]*T
	// floor is the least key that is still taken.
	floor string
}

// Of gives the item for a key, or one that is not kept.
func (c *Capped[T]) Of(key string) *T {
	if item := c.items[key]; item != nil {
		return item
	}
	if len(c.items) >= 2*maxCapped {
		c.All()
	}
	item := new(T)
	if key >= c.floor {
		if c.items == nil {
			c.items = map[string]*T{}
		}
		c.items[strings.Clone(key)] = item
	}
	return item
}

// All gives the items that are kept.
func (c *Capped[T]) All() map[string]*T {
	if len(c.items) > maxCapped {
		c.floor = slices.Sorted(maps.Keys(c.items))[len(c.items)-maxCapped]
		maps.DeleteFunc(c.items, func(key string, _ *T) bool { return key < c.floor })
	}
	return c.items
}
