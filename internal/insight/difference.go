package insight

import (
	"cmp"
	"maps"
	"slices"

	"github.com/agentcol/agentcol/internal/model"
	"github.com/agentcol/agentcol/internal/query"
	"github.com/agentcol/agentcol/internal/tally"
)

// A difference is within noise unless chance alone would give it less often than this. Failures are what a
// comparison is made for. The other figures are many, so that by the same bar some would often pass it by luck.
const (
	noiseOfFailures = 0.05
	noiseOfOthers   = 0.01
)

// Difference is one figure of two sets of runs.
type Difference struct {
	// Metric is its name, Title that for people, and Unit share, ms, usd or number.
	Metric string  `json:"metric"`
	Title  string  `json:"title"`
	Unit   string  `json:"unit"`
	A      float64 `json:"a"`
	B      float64 `json:"b"`
	// OfA and OfB count the runs or calls that each rests on.
	OfA int64 `json:"of_a"`
	OfB int64 `json:"of_b"`
	// PValue is the chance of so large a difference between two samples of the same thing.
	PValue      float64 `json:"p_value"`
	WithinNoise bool    `json:"within_noise"`
	// Direction is better or worse, or empty within noise and for a figure that is neither.
	Direction string `json:"direction"`
}

// perRun holds the figures whose means are compared. A run whose tokens or cost are only a lower bound has no say in those.
type perRun struct {
	tokens, cost, cacheRate, modelCalls, toolCalls tally.Moments
	failed                                         int64
}

func (r *perRun) add(p *query.Profile, s *tally.Share) {
	if p.Status == model.RunFailed {
		r.failed++
	}
	r.modelCalls.Add(float64(s.Sums.LLMCalls))
	r.toolCalls.Add(float64(s.Sums.ToolCalls))
	if s.Sums.Missing > 0 {
		return
	}
	r.tokens.Add(float64(s.Sums.Input + s.Sums.Output))
	if s.Sums.Unpriced == 0 {
		r.cost.Add(float64(s.Sums.CostNano) / 1e9)
	}
	if s.Sums.Input > 0 {
		r.cacheRate.Add(float64(s.Sums.CacheRead) / float64(s.Sums.Input))
	}
}

// Which way a figure is good.
const (
	lessIsBetter = -1
	neither      = 0
	moreIsBetter = 1
)

func differences(field query.Field, a, b *sample) []Difference {
	all := []Difference{}
	add := func(d Difference, noise, good float64) {
		d.Title = cmp.Or(metricTitles[d.Metric], d.Metric)
		d.WithinNoise, d.PValue = d.PValue >= noise || d.A == d.B, tally.Digits(d.PValue, 3)
		if gain := (d.B - d.A) * good; gain > 0 && !d.WithinNoise {
			d.Direction = "better"
		} else if gain < 0 && !d.WithinNoise {
			d.Direction = "worse"
		}
		all = append(all, d)
	}
	rate := func(metric string, hitsA, ofA, hitsB, ofB int64) {
		if ofA > 0 && ofB > 0 {
			add(Difference{Metric: metric, Unit: "share", A: *ratio(hitsA, ofA), B: *ratio(hitsB, ofB), OfA: ofA, OfB: ofB, PValue: fisher(hitsA, ofA, hitsB, ofB)}, noiseOfFailures, lessIsBetter)
		}
	}
	duration := func(metric string, percent int64, test func(a, b *tally.Spread) float64) {
		if x, y := &a.Micros, &b.Micros; x.N() > 0 && y.N() > 0 {
			add(Difference{Metric: metric, Unit: "ms", A: *x.Millis(percent), B: *y.Millis(percent), OfA: x.N(), OfB: y.N(), PValue: test(x, y)}, noiseOfOthers, lessIsBetter)
		}
	}
	mean := func(metric, unit string, x, y tally.Moments, good float64) {
		if x.N > 0 && y.N > 0 && x.Squares+y.Squares > 0 {
			add(Difference{Metric: metric, Unit: unit, A: *x.Mean(), B: *y.Mean(), OfA: int64(x.N), OfB: int64(y.N), PValue: welch(x, y)}, noiseOfOthers, good)
		}
	}
	rate("failure_rate", a.perRun.failed, a.Runs, b.perRun.failed, b.Runs)
	rate("runs_with_errors", a.WithErrors, a.Runs, b.WithErrors, b.Runs)
	rate("bad_outcomes", a.Bad, a.Good+a.Bad, b.Bad, b.Good+b.Bad)
	timed := ""
	if field.OfCalls() {
		timed = "call_"
		rate("call_failure_rate", a.Failed, a.Calls, b.Failed, b.Calls)
	}
	duration(timed+"p50_ms", 50, mannWhitney)
	duration(timed+"p95_ms", 95, tails)
	mean("cost_per_run", "usd", a.perRun.cost, b.perRun.cost, lessIsBetter)
	mean("tokens_per_run", "number", a.perRun.tokens, b.perRun.tokens, lessIsBetter)
	mean("cache_rate_per_run", "share", a.perRun.cacheRate, b.perRun.cacheRate, moreIsBetter)
	mean("model_calls_per_run", "number", a.perRun.modelCalls, b.perRun.modelCalls, neither)
	mean("tool_calls_per_run", "number", a.perRun.toolCalls, b.perRun.toolCalls, neither)
	for _, name := range slices.Sorted(maps.Keys(a.Scores.All())) {
		if other := b.Scores.All()[name]; other != nil {
			mean("label."+name, "number", *a.Scores.Of(name), *other, neither)
		}
	}
	return all
}

var metricTitles = map[string]string{
	"failure_rate": "Failure rate", "runs_with_errors": "Runs with an error", "bad_outcomes": "Judged bad", "p50_ms": "Median time", "p95_ms": "95th percentile time",
	"call_failure_rate": "Failed calls", "call_p50_ms": "Median time of a call", "call_p95_ms": "95th percentile of a call",
	"cost_per_run": "Cost a run", "tokens_per_run": "Tokens a run", "cache_rate_per_run": "Mean cache rate of a run",
	"model_calls_per_run": "Model calls a run", "tool_calls_per_run": "Tool calls a run",
}
