package place_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/agentcol/agentcol/internal/assemble"
	"github.com/agentcol/agentcol/internal/attr"
	"github.com/agentcol/agentcol/internal/model"
	"github.com/agentcol/agentcol/internal/place"
	"github.com/agentcol/agentcol/internal/record"
	"github.com/agentcol/agentcol/internal/spantest"
)

// bundles holds records as an engine with no transactions does.
type bundles map[string][]record.Facts

func bundle(spans []spantest.Span) bundles {
	all := bundles{}
	for i, rec := range record.FromTraces(spantest.Traces(spans...)).Records {
		name := place.Bundle(rec.Facts)
		if name == "" {
			name = place.FirstPage
		}
		rec.Seq, rec.Run = int64(i+1), name
		all[name] = append(all[name], *rec.Facts)
	}
	return all
}

// tied reports whether some record of one bundle seeks a tie that a record of another has.
func (b bundles) tied(from, to string) (tied bool) {
	held := map[place.Tie][]place.Report{{Kind: place.TieBundle, Key: place.BundleID(to)}: {{}}}
	for _, f := range b[to] {
		place.Ties(to, &f, func(t place.Tie, r place.Report) { held[t] = append(held[t], r) }, nil)
	}
	for _, f := range b[from] {
		place.Ties(from, &f, nil, func(t place.Tie, r place.Report) {
			tied = tied || slices.ContainsFunc(held[t], func(other place.Report) bool { return t.Links(r, other) })
		})
	}
	return tied
}

func (b bundles) family(name string) []string {
	family := []string{name}
	for i := 0; i < len(family); i++ {
		for other := range b {
			if !slices.Contains(family, other) && b.tied(family[i], other) {
				family = append(family, other)
			}
		}
	}
	slices.Sort(family)
	return family
}

func (b bundles) place(family []string) (*place.Memory, []*record.Facts) {
	var facts []*record.Facts
	for _, name := range family {
		for _, f := range b[name] {
			facts = append(facts, &f)
		}
	}
	slices.SortFunc(facts, func(a, b *record.Facts) int { return int(a.Seq - b.Seq) })
	return place.All(facts, func(i int) string { return facts[i].Run }, func(int, string) bool { return true }), facts
}

// A tie that is missing, or that leads only one way, would give a run other figures on ClickHouse than on SQLite.
func TestTies_LeadToAllThatDecidesARun(t *testing.T) {
	spans, want := spantest.Placements()
	for seed := range uint64(10) {
		all := bundle(spantest.Jumble(rand.New(rand.NewPCG(seed, 0)), spans))
		var got []string
		largest := 0
		for name := range all {
			family := all.family(name)
			if !slices.Equal(family, all.family(family[0])) {
				t.Fatalf("seed %d: %q leads to %q, which does not lead back", seed, name, family[0])
			}
			memory, facts := all.place(family)
			for _, f := range facts {
				if run := memory.RunOf(f); run != "" && !slices.Contains(family, run) {
					t.Fatalf("seed %d: the run %q is named as no bundle of %q", seed, run, family)
				}
			}
			if facts := memory.Run(name); slices.ContainsFunc(facts, (*record.Facts).IsAgent) {
				r := assemble.Run(facts, assemble.Options{})
				got = append(got, spantest.DescribeRun(place.Ref(name), r.Session, r.Run.Steps, r.Run.TotalTokens))
			}
			largest = max(largest, len(family))
		}
		slices.Sort(got)
		if !slices.Equal(got, want) {
			t.Fatalf("seed %d:\ngot  %q\nwant %q", seed, got, want)
		}
		if largest > 10 {
			t.Errorf("seed %d: a family has %d of the %d bundles, so the cases are not kept apart", seed, largest, len(all))
		}
	}
}

// Settling reads a whole family, so what needs no tie must have none.
func TestTies_KeepApartWhatCannotMove(t *testing.T) {
	const llm = model.KindLLM
	all := bundle([]spantest.Span{
		// Runs that are named on every span, in one endless trace.
		spantest.New(llm, 2, 1, 0, 9).With(attr.RunID, "a"), spantest.New(llm, 3, 1, 10, 19).With(attr.RunID, "b"),
		// The turns of an ordinary session.
		spantest.New(llm, 2, 1, 0, 9).In(2).With(attr.SessionID, "s"), spantest.New(llm, 2, 1, 10, 19).In(3).With(attr.SessionID, "s"),
		// One instrumentation's lone calls, which are alike.
		spantest.New(llm, 1, 0, 0, 9).In(4).Tokens(5, 5).With(attr.Preferred, true), spantest.New(llm, 1, 0, 1, 9).In(5).Tokens(5, 5).With(attr.Preferred, true),
	})
	for name := range all {
		if family := all.family(name); len(family) > 1 {
			t.Errorf("%q are one family", family)
		}
	}
}
