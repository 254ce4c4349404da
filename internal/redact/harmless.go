package redact

import "github.com/cespare/xxhash/v2"

// harmlessCache remembers, whole, strings in which no rule found anything.
type harmlessCache struct {
	// short is for the names of models, tools and sessions, which come with every record.
	short [256]struct {
		text [maxShort]byte
		size uint8
	}
	// latest is for a message's text, which a record holds in its client's form and in ours.
	latest [8][]byte
	added  int
}

const (
	maxShort  = 31
	maxLatest = 16 << 10
)

func (cache *harmlessCache) has(s string) bool {
	if len(s) <= maxShort {
		slot := &cache.short[xxhash.Sum64String(s)%uint64(len(cache.short))]
		return string(slot.text[:slot.size]) == s
	}
	for _, text := range cache.latest {
		if string(text) == s {
			return true
		}
	}
	return false
}

func (cache *harmlessCache) add(s string) {
	switch {
	case len(s) <= maxShort:
		slot := &cache.short[xxhash.Sum64String(s)%uint64(len(cache.short))]
		slot.size = uint8(copy(slot.text[:], s))
	case len(s) <= maxLatest:
		slot := &cache.latest[cache.added%len(cache.latest)]
		*slot = append((*slot)[:0], s...)
		cache.added++
	}
}
