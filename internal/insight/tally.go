package insight

import (
	"cmp"
	"time"

	"github.com/agentcol/agentcol/internal/assemble"
	"github.com/agentcol/agentcol/internal/model"
	"github.com/agentcol/agentcol/internal/query"
	"github.com/agentcol/agentcol/internal/trait"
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

// share is what one run adds to a Stat.
type share struct {
	// runs is 0 for the events that have no run id.
	runs, calls, failed, activeMicros int64
	sums                              assemble.Sums
}

// shareOf gives the run's figures. With the field of a model or tool, its failures are those of the calls to name.
func shareOf(p *query.Profile, field query.Field, name string) (s share) {
	for i := range p.Buckets {
		b := &p.Buckets[i]
		if b.Group == "run" {
			s.runs, s.activeMicros = 1, b.Micros
			continue
		}
		called := b.Group == string(field) && b.Name == name
		if called && b.LLMCalls+b.ToolCalls > 0 {
			s.calls, s.failed = s.calls+b.LLMCalls+b.ToolCalls, s.failed+b.Failures
		}
		if called || field != query.Model {
			s.sums.Add(&b.Sums, 1)
		}
	}
	if !ofCalls(field) && p.Status == model.RunFailed {
		s.failed = 1
	}
	return s
}

func ofCalls(field query.Field) bool { return field == query.Model || field == query.Tool }

// tally adds up a Stat.
type tally struct {
	share
	withErrors, good, bad int64
	first, last           int64
	micros                spread
	scores                capped[moments]
}

func (t *tally) add(p *query.Profile, s *share, field query.Field, name string) {
	one := tally{share: *s, first: p.Start, last: p.Start}
	for _, code := range p.Findings {
		if model.Severities[code] == model.SeverityError {
			one.withErrors = s.runs
		}
	}
	for _, l := range p.Labels {
		switch {
		case l.IsNumber:
			score, _ := trait.Number(l.Value)
			t.scores.of(l.Name).add(score)
		case l.Name == model.Outcome && l.Value == model.Good:
			one.good = 1
		case l.Name == model.Outcome && l.Value == model.Bad:
			one.bad = 1
		}
	}
	t.addCounts(&one)
	if !ofCalls(field) && s.runs > 0 {
		t.micros.add(s.activeMicros)
	}
	for _, timing := range p.Timings {
		if timing.Group == string(field) && timing.Name == name {
			for micros := range timing.Micros() {
				t.micros.add(micros)
			}
		}
	}
}

func (t *tally) addCounts(other *tally) {
	t.runs, t.calls, t.failed = t.runs+other.runs, t.calls+other.calls, t.failed+other.failed
	t.withErrors, t.good, t.bad = t.withErrors+other.withErrors, t.good+other.good, t.bad+other.bad
	t.first, t.last = min(cmp.Or(t.first, other.first), other.first), max(t.last, other.last)
	t.sums.Add(&other.sums, 1)
}

func (t *tally) merge(other *tally) {
	t.addCounts(other)
	t.micros.merge(&other.micros)
	for name, score := range other.scores.all() {
		t.scores.of(name).merge(*score)
	}
}

// judged is what Failed is a part of.
func (t *tally) judged(field query.Field) int64 {
	if ofCalls(field) {
		return t.calls
	}
	return t.runs
}

func (t *tally) stat(field query.Field, value string) Stat {
	s := Stat{
		Key: value, Runs: t.runs, Failed: t.failed, FailureRate: ratio(t.failed, t.judged(field)), WithErrors: t.withErrors,
		P50MS: t.micros.millis(50), P95MS: t.micros.millis(95), Totals: t.sums.Totals(), CacheRate: ratio(t.sums.CacheRead, t.sums.Input),
		Good: t.good, Bad: t.bad, Scores: map[string]Score{}, FirstRun: timeOf(t.first), LastRun: timeOf(t.last),
	}
	if ofCalls(field) {
		s.Calls = new(t.calls)
	}
	for name, score := range t.scores.all() {
		s.Scores[name] = Score{*score.mean(), int64(score.n)}
	}
	return s
}

func timeOf(nanos int64) time.Time {
	if nanos == 0 {
		return time.Time{}
	}
	return time.Unix(0, nanos).UTC()
}
