package redact

import (
	"strconv"
	"strings"

	"github.com/cespare/xxhash/v2"
)

// keyInfo is all that cleaning needs to know of a map key.
type keyInfo struct {
	name  string // the key as it is to be stored
	class class
	duty  duty
}

// keyCache remembers clean keys, each in the slot of its hash. A few hundred
// keys make up nearly all traffic, and a flood of others costs only misses.
type keyCache [4096]keyInfo

const (
	maxCachedKey = 128
	// twinOpen begins the suffix that tells apart keys which were cleaned to the same text.
	twinOpen = " ("
)

// key cleans and classifies a map key.
func (c *cleaner) key(k string) keyInfo {
	slot := &c.keys[xxhash.Sum64String(k)%uint64(len(c.keys))]
	if slot.name == k {
		return *slot
	}
	base, _ := splitCount(k, twinOpen)
	// A key is text even where it looks like JSON, so its cleaning never needs another key's.
	name := c.clean(base, place{label: true, role: roleKey})
	info := keyInfo{name: k}
	if c.mask {
		info.class = c.classify(base)
	}
	if name != base {
		info.name = name
		if twin, _ := splitCount(name, twinOpen); c.mask {
			info.class = max(info.class, c.classify(twin))
		}
		return info
	}
	info.duty = c.dutyOf(k, info.class)
	if len(k) <= maxCachedKey {
		info.name = strings.Clone(k) // k may point into a buffer or a large payload
		*slot = info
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
