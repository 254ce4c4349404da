package redact

import (
	"strconv"
	"strings"

	"github.com/cespare/xxhash/v2"
)

// keyInfo is all that cleaning needs to know of a map key.
type keyInfo struct {
	name string // the key as it is to be stored
	// changed says that name is not the key as it came.
	changed bool
	class   class
	duty    duty
	// needs says what the key's value takes from the other members of its map.
	needs need
	// flattened says that the key is an ordinary one with an index in it, as llm.input_messages.3.message.content is.
	flattened bool
	// next is the cached key that came after this one last time, which mostly spares a look-up.
	next *keyInfo
}

// keyCache remembers clean keys. A few hundred make up nearly all traffic, or some
// thousands where long histories are flattened. A flood of others costs only misses.
type keyCache map[string]*keyInfo

const (
	maxCachedKey  = 128
	maxCachedKeys = 1 << 14
	// twinOpen begins the suffix that tells apart keys which were cleaned to the same text.
	twinOpen = " ("
)

// key cleans and classifies a map key.
func (c *cleaner) key(k string) *keyInfo {
	if next := c.lastKey.next; next != nil && next.name == k {
		c.lastKey = next
		return next
	}
	if info := c.keys[k]; info != nil {
		c.lastKey.next, c.lastKey = info, info
		return info
	}
	base, _ := splitCount(k, twinOpen)
	// A key is text even where it looks like JSON, so its cleaning never needs another key's.
	name := c.clean(base, place{label: true, role: roleKey})
	info := &keyInfo{name: strings.Clone(k)} // k may point into a buffer or a large payload
	if c.mask {
		info.class, info.needs = c.classify(base), needOf(base)
	}
	if name != base {
		info.name, info.changed = strings.Clone(name), true
		if twin, _ := splitCount(name, twinOpen); c.mask {
			info.class = max(info.class, c.classify(twin))
		}
		return info
	}
	info.duty = c.dutyOf(k, info.class)
	for segment := range strings.SplitSeq(k, ".") {
		info.flattened = info.flattened || only(segment, digit) && info.class == ordinary && info.duty == dutyNone
	}
	if len(c.keys) == maxCachedKeys {
		clear(c.keys)
		c.lastKey = &keyInfo{}
	}
	if len(k) <= maxCachedKey {
		c.keys[info.name] = info
	}
	return info
}

// classCache remembers the classes of short names met in text. It holds them in place, so a miss allocates nothing.
type classCache [1024]struct {
	name  [30]byte
	size  uint8
	class class
}

func (cache *classCache) of(r *Redactor, name string) class {
	slot := &cache[xxhash.Sum64String(name)%uint64(len(cache))]
	if len(name) > len(slot.name) {
		return r.classify(name)
	}
	if string(slot.name[:slot.size]) != name {
		slot.size, slot.class = uint8(copy(slot.name[:], name)), r.classify(name)
	}
	return slot.class
}

// keyNames hands out the names of one map's changed keys, so that none takes another's place.
type keyNames map[string]int

func (taken keyNames) reserve(name string) { taken[name] = 1 }

func (taken keyNames) unique(name string) string {
	candidate := name
	if taken[name] > 0 {
		base, _ := splitCount(name, twinOpen)
		for taken[candidate] > 0 {
			taken[name]++
			candidate = base + twinOpen + strconv.Itoa(taken[name]) + ")"
		}
	}
	taken.reserve(candidate)
	return candidate
}
