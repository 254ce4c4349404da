package query

import (
	"context"
	"sort"
	"time"

	"github.com/agentcol/agentcol/internal/tally"
)

// What makes a group great.
const (
	ByRuns   = "runs"
	ByFailed = "failed"
	ByTokens = "tokens"
	ByCost   = "cost"
)

// Grouping asks for the figures of runs by their values of a key.
type Grouping struct {
	// Filter selects the runs. Its Limit is how many groups are kept apart, and its Sort which, by default ByRuns.
	Filter
	// Key is zero for the Day of a run's start.
	Key  Key
	Zone *time.Location
	// Edges, if any, are the starts of the periods of each group's Series.
	Edges []time.Time
}

// Group is the figures of one value.
type Group = tally.Group[tally.Tally]

// Day names the day of a time in Unix nanoseconds.
func (g Grouping) Day(at int64) string { return time.Unix(0, at).In(g.Zone).Format(time.DateOnly) }

// Period gives the place in a Series of a time in Unix nanoseconds. The first period also has all that is earlier.
func (g Grouping) Period(at int64) int {
	return max(0, sort.Search(len(g.Edges), func(i int) bool { return g.Edges[i].UnixNano() > at })-1)
}

func (g Grouping) weight(part *Part, _ string) int64 {
	switch g.Sort {
	case ByFailed:
		return part.Failed
	case ByTokens:
		return part.Sums.Input + part.Sums.Output
	case ByCost:
		return part.Sums.CostNano
	}
	return 1
}

// PartsFor says what must be loaded of a Profile to group it by a key.
func PartsFor(key Key) Parts {
	switch {
	case key.Field.OfCalls():
		return WithFigures | WithTimings
	case key.Name != "":
		return WithFigures | NeedingContent
	}
	return WithFigures
}

// TallyProfiles is Tallies for a Reader that has no better way than its Profiles.
func TallyProfiles(ctx context.Context, db Reader, g Grouping) (greatest []*Group, rest *tally.Tally, err error) {
	rest = &tally.Tally{}
	add := func(t *tally.Tally, part *Part, _ string) {
		part.AddTo(t)
		if len(g.Edges) > 0 {
			t.AddPoint(g.Period(part.run.Start), len(g.Edges), &part.Share)
		}
	}
	var parts []Part
	greatest, more, err := tally.Gathering[Part, tally.Tally]{
		Scan: func(visit func(*Part)) error {
			return db.Profiles(ctx, g.Filter, PartsFor(g.Key), func(p *Profile) {
				parts = p.AppendParts(parts[:0], g.Key)
				if g.Key.Field == "" {
					parts[0].Value = g.Day(p.Start)
				}
				for i := range parts {
					visit(&parts[i])
				}
			})
		},
		Keys:    func(keys []string, part *Part) []string { return append(keys, part.Value) },
		Weight:  g.weight,
		Add:     add,
		AddRest: func(part *Part, value string) { add(rest, part, value) },
		Merge:   rest.Merge,
	}.Top(g.Limit)
	if !more {
		rest = nil
	}
	return greatest, rest, err
}
