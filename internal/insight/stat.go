// Package insight answers questions about many runs: figures by any key, the
// issues among their failures, and how two sets of them differ.
//
// It works on the query.Profile of each run, in bounded memory, and gives the
// same answers in whatever order those come. It knows no engine.
package insight

import (
	"time"

	"github.com/agentcol/agentcol/internal/model"
	"github.com/agentcol/agentcol/internal/query"
	"github.com/agentcol/agentcol/internal/tally"
)

// Stat is the figures of the runs that have one value of a key.
type Stat struct {
	// Key is the value. It is empty for the runs that have none, and model.Others for the groups past a limit.
	Key string `json:"key"`
	// Where is the condition that selects the runs, if one does.
	Where string `json:"where,omitempty"`
	Runs  int64  `json:"runs"`
	// Calls is set by model or tool. Failed, FailureRate and the times are then those of the calls.
	Calls       *int64   `json:"calls,omitzero"`
	Failed      int64    `json:"failed"`
	FailureRate *float64 `json:"failure_rate"`
	// WithErrors counts the runs with a finding that is an error, whether or not they failed.
	WithErrors int64    `json:"runs_with_errors"`
	P50MS      *float64 `json:"p50_ms"`
	P95MS      *float64 `json:"p95_ms"`
	// Totals are those of the runs, or by model, of its calls.
	model.Totals
	// CacheRate is the share of the input tokens that were read from a cache.
	CacheRate *float64 `json:"cache_rate"`
	// Good and Bad count the runs with that outcome label.
	Good int64 `json:"good"`
	Bad  int64 `json:"bad"`
	// Scores are the labels that are numbers, by name.
	Scores map[string]Score `json:"scores"`
	// FirstRun and LastRun are the first and last start.
	FirstRun time.Time `json:"first_run,omitzero"`
	LastRun  time.Time `json:"last_run,omitzero"`
	// Series has a point for each period that was asked for.
	Series []Point `json:"series,omitempty"`
}

// Score is the mean of a label over the runs that have it.
type Score struct {
	Mean float64 `json:"mean"`
	Runs int64   `json:"runs"`
}

// Point is the part of a Stat that falls in one period.
type Point struct {
	Runs    int64   `json:"runs"`
	Failed  int64   `json:"failed"`
	Tokens  int64   `json:"total_tokens"`
	CostUSD float64 `json:"cost_usd"`
}

func statOf(t *tally.Tally, field query.Field, value string) Stat {
	s := Stat{
		Key: value, Runs: t.Runs, Failed: t.Failed, FailureRate: ratio(t.Failed, t.Runs), WithErrors: t.WithErrors,
		P50MS: t.Micros.Millis(50), P95MS: t.Micros.Millis(95), Totals: t.Sums.Totals(), CacheRate: ratio(t.Sums.CacheRead, t.Sums.Input),
		Good: t.Good, Bad: t.Bad, Scores: map[string]Score{}, FirstRun: timeOf(t.First), LastRun: timeOf(t.Last),
	}
	if field.OfCalls() {
		s.Calls, s.FailureRate = new(t.Calls), ratio(t.Failed, t.Calls)
	}
	for name, score := range t.Scores.All() {
		s.Scores[name] = Score{*score.Mean(), int64(score.N)}
	}
	for _, point := range t.Series {
		s.Series = append(s.Series, Point{Runs: point.Runs, Failed: point.Failed, Tokens: point.Sums.Input + point.Sums.Output, CostUSD: float64(point.Sums.CostNano) / 1e9})
	}
	return s
}

// ratio gives nil for a share of nothing.
func ratio(part, whole int64) *float64 {
	if whole == 0 {
		return nil
	}
	return new(float64(part) / float64(whole))
}

func timeOf(nanos int64) time.Time {
	if nanos == 0 {
		return time.Time{}
	}
	return time.Unix(0, nanos).UTC()
}
