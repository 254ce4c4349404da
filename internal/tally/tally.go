// Package tally adds up figures of many runs, in bounded memory, with the same result in any order.
package tally

import (
	"cmp"

	"github.com/agentcol/agentcol/internal/assemble"
)

// Share is the counts of one run, or of many.
type Share struct {
	// Runs is 0 for the events that have no run id.
	Runs int64
	// Calls are those of a model or tool, in its own group. Failed then counts calls, and otherwise runs.
	Calls, Failed int64
	// WithErrors counts the runs with a finding that is an error, and Good and Bad those with that outcome.
	WithErrors, Good, Bad int64
	Sums                  assemble.Sums
}

// Add adds other.
func (s *Share) Add(other *Share) {
	s.Runs, s.Calls, s.Failed = s.Runs+other.Runs, s.Calls+other.Calls, s.Failed+other.Failed
	s.WithErrors, s.Good, s.Bad = s.WithErrors+other.WithErrors, s.Good+other.Good, s.Bad+other.Bad
	s.Sums.Add(&other.Sums, 1)
}

// Tally is all the figures of a group of runs.
type Tally struct {
	Share
	// First and Last are starts, in Unix nanoseconds.
	First, Last int64
	// Micros are the runs' active times, or in the group of a model or tool, the durations of its calls.
	Micros Spread
	// Scores are the labels that are numbers.
	Scores Capped[Moments]
	// Series has a Share for each period, if any were asked for.
	Series []Share
}

// Cover widens First and Last.
func (t *Tally) Cover(first, last int64) {
	t.First, t.Last = min(cmp.Or(t.First, first), first), max(t.Last, last)
}

// AddPoint adds to one of so many periods.
func (t *Tally) AddPoint(period, periods int, s *Share) {
	if t.Series == nil {
		t.Series = make([]Share, periods)
	}
	t.Series[period].Add(s)
}

// Merge adds another group.
func (t *Tally) Merge(other *Tally) {
	t.Add(&other.Share)
	t.Cover(other.First, other.Last)
	t.Micros.Merge(&other.Micros)
	for name, score := range other.Scores.All() {
		t.Scores.Of(name).Merge(*score)
	}
	for period := range other.Series {
		t.AddPoint(period, len(other.Series), &other.Series[period])
	}
}
