package tally

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/cespare/xxhash/v2"
)

// MaxGroups is how many groups are held whole. It is a variable only so that a test can pass it.
var MaxGroups = 20_000

// Gathering sorts runs, or parts of them, of type R into groups of type T, of which it keeps the heaviest.
// With too many it holds only each one's weight, and then reads the runs again.
type Gathering[R, T any] struct {
	// Scan visits every run. It may be called twice.
	Scan func(visit func(*R)) error
	// Keys appends those of the groups that a run is in.
	Keys   func(keys []string, p *R) []string
	Weight func(p *R, key string) int64
	Add    func(group *T, p *R, key string)
	// AddRest, if not nil, is told of each run in a group that is left out, and Merge of each such group.
	AddRest func(p *R, key string)
	Merge   func(group *T)
}

// Group is one that a Gathering has kept.
type Group[T any] struct {
	Key    string
	Value  T
	weight int64
}

// Top gives the heaviest groups, heaviest first, and whether there are others.
func (g Gathering[R, T]) Top(limit int) (kept []*Group[T], more bool, err error) {
	groups := map[string]*Group[T]{}
	add := func(p *R, key string) {
		found := groups[key]
		if found == nil {
			found = &Group[T]{Key: strings.Clone(key)}
			groups[found.Key] = found
		}
		found.weight += g.Weight(p, key)
		g.Add(&found.Value, p, key)
	}
	var weights map[uint64]int64
	err = g.each(func(p *R, key string) {
		if weights != nil {
			weights[xxhash.Sum64String(key)] += g.Weight(p, key)
			return
		}
		add(p, key)
		if len(groups) > MaxGroups {
			weights = map[uint64]int64{}
			for key, found := range groups {
				weights[xxhash.Sum64String(key)] = found.weight
			}
			clear(groups)
		}
	})
	if weights != nil && err == nil {
		chosen := heaviest(weights, limit)
		err = g.each(func(p *R, key string) {
			if _, ok := chosen[xxhash.Sum64String(key)]; ok {
				add(p, key)
			} else if g.AddRest != nil {
				g.AddRest(p, key)
			}
		})
	}
	kept = slices.SortedFunc(maps.Values(groups), func(a, b *Group[T]) int { return cmp.Or(cmp.Compare(b.weight, a.weight), cmp.Compare(a.Key, b.Key)) })
	kept, rest := kept[:min(limit, len(kept))], kept[min(limit, len(kept)):]
	for _, left := range rest {
		if g.Merge != nil {
			g.Merge(&left.Value)
		}
	}
	return kept, len(rest) > 0 || len(weights) > limit, err
}

func (g Gathering[R, T]) each(visit func(p *R, key string)) error {
	var keys []string
	return g.Scan(func(p *R) {
		keys = g.Keys(keys[:0], p)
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
