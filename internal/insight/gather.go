// Package insight answers questions about many runs: figures by any key, the
// issues among their failures, and how two sets of them differ.
//
// It works on the query.Profile of each run, in bounded memory, and gives the
// same answers in whatever order those come. It knows no engine.
package insight

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/cespare/xxhash/v2"

	"github.com/agentcol/agentcol/internal/query"
)

// maxGroups is how many groups are held whole. It is a variable only so that a test can pass it.
var maxGroups = 20_000

// gathering sorts runs into groups of type T, of which it keeps the heaviest.
// With too many it holds only each one's weight, and then reads the runs again.
type gathering[T any] struct {
	// scan visits every run. It may be called twice.
	scan func(visit func(*query.Profile)) error
	// keys appends those of the groups that a run is in.
	keys   func(keys []string, p *query.Profile) []string
	weight func(p *query.Profile, key string) int64
	add    func(group *T, p *query.Profile, key string)
	// addRest, if not nil, is told of each run in a group that is left out, and merge of each such group.
	addRest func(p *query.Profile, key string)
	merge   func(group *T)
}

type group[T any] struct {
	key    string
	weight int64
	value  T
}

// top gives the heaviest groups, heaviest first, and whether there are others.
func (g gathering[T]) top(limit int) (kept []*group[T], more bool, err error) {
	groups := map[string]*group[T]{}
	add := func(p *query.Profile, key string) {
		found := groups[key]
		if found == nil {
			found = &group[T]{key: strings.Clone(key)}
			groups[found.key] = found
		}
		found.weight += g.weight(p, key)
		g.add(&found.value, p, key)
	}
	var weights map[uint64]int64
	err = g.each(func(p *query.Profile, key string) {
		if weights != nil {
			weights[xxhash.Sum64String(key)] += g.weight(p, key)
			return
		}
		add(p, key)
		if len(groups) > maxGroups {
			weights = map[uint64]int64{}
			for key, found := range groups {
				weights[xxhash.Sum64String(key)] = found.weight
			}
			clear(groups)
		}
	})
	if weights != nil && err == nil {
		chosen := heaviest(weights, limit)
		err = g.each(func(p *query.Profile, key string) {
			if _, ok := chosen[xxhash.Sum64String(key)]; ok {
				add(p, key)
			} else if g.addRest != nil {
				g.addRest(p, key)
			}
		})
	}
	kept = slices.SortedFunc(maps.Values(groups), func(a, b *group[T]) int { return cmp.Or(cmp.Compare(b.weight, a.weight), cmp.Compare(a.key, b.key)) })
	kept, rest := kept[:min(limit, len(kept))], kept[min(limit, len(kept)):]
	for _, left := range rest {
		if g.merge != nil {
			g.merge(&left.value)
		}
	}
	return kept, len(rest) > 0 || len(weights) > limit, err
}

func (g gathering[T]) each(visit func(p *query.Profile, key string)) error {
	var keys []string
	return g.scan(func(p *query.Profile) {
		keys = g.keys(keys[:0], p)
		for _, key := range keys {
			visit(p, key)
		}
	})
}

func heaviest(weights map[uint64]int64, limit int) map[uint64]struct{} {
	type entry struct {
		hash   uint64
		weight int64
	}
	var best []entry
	trim := func() {
		slices.SortFunc(best, func(a, b entry) int { return cmp.Or(cmp.Compare(b.weight, a.weight), cmp.Compare(a.hash, b.hash)) })
		best = best[:min(limit, len(best))]
	}
	for hash, weight := range weights {
		best = append(best, entry{hash, weight})
		if len(best) > 2*limit {
			trim()
		}
	}
	trim()
	chosen := make(map[uint64]struct{}, len(best))
	for _, e := range best {
		chosen[e.hash] = struct{}{}
	}
	return chosen
}

// maxCapped is far above the versions, prompts or scores that an agent really has.
const maxCapped = 1000

// capped is a map that keeps only its greatest keys, once it has too many. What it has for those
// is whole, whatever the order of their arrival. The zero value is ready to use.
type capped[T any] struct {
	items map[string]*T
	// floor is the least key that is still taken.
	floor string
}

// of gives the item for a key, or one that is not kept.
func (c *capped[T]) of(key string) *T {
	if item := c.items[key]; item != nil {
		return item
	}
	if len(c.items) >= 2*maxCapped {
		c.all()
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

func (c *capped[T]) all() map[string]*T {
	if len(c.items) > maxCapped {
		c.floor = slices.Sorted(maps.Keys(c.items))[len(c.items)-maxCapped]
		maps.DeleteFunc(c.items, func(key string, _ *T) bool { return key < c.floor })
	}
	return c.items
}
