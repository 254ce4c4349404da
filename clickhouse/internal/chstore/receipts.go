package chstore

import (
	"maps"
	"slices"

	"github.com/agentcol/agentcol/internal/place"
	"github.com/agentcol/agentcol/internal/query"
)

// countImports tells the receipts of imports what became of those of their records that are in the family.
func (t *settling) countImports() {
	var copies map[int64][]*stored
	for _, j := range t.jobs {
		if len(j.uncounted) > 0 && copies == nil {
			copies = map[int64][]*stored{}
			for _, r := range t.records {
				copies[r.key] = append(copies[r.key], r)
			}
		}
		for i := 0; i < len(j.entries) && len(j.uncounted) > 0; i++ {
			e := &j.entries[i]
			id := place.BundleID(e.bundle)
			if _, fetched := t.leaders[id]; fetched && j.uncounted[id] {
				run, outcome := t.outcomeOf(e, copies[e.Key])
				j.receipt.Count(place.Ref(run), e.Facts, outcome)
			}
		}
		maps.DeleteFunc(j.uncounted, func(id uint64, _ bool) bool { _, fetched := t.leaders[id]; return fetched })
	}
}

// outcomeOf judges an entry by the records that have its key. Its first copy is in its own bundle, or else in its trace.
func (t *settling) outcomeOf(e *entry, copies []*stored) (run string, outcome query.Outcome) {
	held := func(r *stored) bool { return t.RunOf(&r.Facts) != "" }
	if i := slices.IndexFunc(copies, func(r *stored) bool { return r.Seq == e.Seq && held(r) }); i >= 0 {
		return t.RunOf(&copies[i].Facts), query.New
	}
	if slices.ContainsFunc(copies, func(r *stored) bool { return r.Run == e.bundle && r.buried }) {
		return "", query.Deleted
	}
	for _, r := range copies {
		if held(r) && (r.Run == e.bundle || (run == "" && r.Trace == e.Trace)) {
			run = t.RunOf(&r.Facts)
		}
	}
	return run, query.Known
}
