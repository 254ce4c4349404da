package agentmetricsexporter

import (
	"context"
	"slices"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/metric"

	"github.com/agentcol/agentcol/internal/assemble"
	"github.com/agentcol/agentcol/internal/query"
)

type sums = assemble.Sums

// counter turns one of a series' sums into a metric.
type counter struct {
	name, help string
	// shown says which series have this counter, even at 0.
	shown func(*series) bool
	value func(*sums) int64
	// scale is how many units of value make one of the metric.
	scale float64
}

func ofRuns(s *series) bool   { return s.group == groupRun }
func ofModels(s *series) bool { return s.group == groupModel }
func ofTools(s *series) bool  { return s.group == groupTool }

// A tool has usage only if its client reported some on the tool's own span.
func hasUsage(s *series) bool { return s.group == groupModel || s.sums.Priced+s.sums.Unpriced > 0 }

// An unknown cost is absent, never 0.
func hasCost(s *series) bool { return s.sums.Priced > 0 }

var counters = [...]counter{
	{"agentcol_runs_total", "Runs.", ofRuns, func(s *sums) int64 { return s.Runs }, 1},
	{"agentcol_failed_runs_total", "Runs that failed.", ofRuns, func(s *sums) int64 { return s.Failures }, 1},
	{"agentcol_run_active_seconds_total", "Time in runs, without human review.", ofRuns, func(s *sums) int64 { return s.Micros }, 1e6},
	{"agentcol_model_calls_total", "Model calls.", ofModels, func(s *sums) int64 { return s.LLMCalls }, 1},
	{"agentcol_model_errors_total", "Model calls that failed.", ofModels, func(s *sums) int64 { return s.Failures }, 1},
	{"agentcol_missing_usage_calls_total", "Model calls that reported no tokens.", ofModels, func(s *sums) int64 { return s.Missing }, 1},
	{"agentcol_tool_calls_total", "Tool calls.", ofTools, func(s *sums) int64 { return s.ToolCalls }, 1},
	{"agentcol_tool_errors_total", "Tool calls that failed.", ofTools, func(s *sums) int64 { return s.Failures }, 1},
	{"agentcol_input_tokens_total", "Input tokens, cached ones included.", hasUsage, func(s *sums) int64 { return s.Input }, 1},
	{"agentcol_output_tokens_total", "Output tokens, reasoning included.", hasUsage, func(s *sums) int64 { return s.Output }, 1},
	{"agentcol_cache_read_tokens_total", "Input tokens read from a cache.", hasUsage, func(s *sums) int64 { return s.CacheRead }, 1},
	{"agentcol_cache_write_tokens_total", "Input tokens written to a cache.", hasUsage, func(s *sums) int64 { return s.CacheWrite }, 1},
	{"agentcol_reasoning_tokens_total", "Output tokens spent on reasoning.", hasUsage, func(s *sums) int64 { return s.Reasoning }, 1},
	{"agentcol_unpriced_calls_total", "Calls that have no known price, or only a lower bound.", hasUsage, func(s *sums) int64 { return s.Unpriced }, 1},
	{"agentcol_cost_usd_total", "Cost in US dollars, where known.", hasCost, func(s *sums) int64 { return s.CostNano }, 1e9},
}

// totals follows the store's totals since the start of the process.
//
// A late record can lower a total, which Prometheus would read as a restart. So
// a counter stays at the highest value that it has shown until the total catches
// up, and agentcol_overcount gives the difference meanwhile.
type totals struct{ table *table }

func (t *totals) add(changes []query.Change) {
	t.table.Lock()
	defer t.table.Unlock()
	for i := range changes {
		c := &changes[i]
		t.table.find(seriesKey{c.Group, c.Agent, c.Name}).sums.Add(&c.Sums, 1)
	}
}

type reading struct {
	series        *series
	counter       int
	value, excess int64
}

// read is apart from reporting, because the store's writer waits for this lock.
func (t *totals) read() (readings []reading) {
	t.table.Lock()
	defer t.table.Unlock()
	for _, s := range t.table.series {
		for i, c := range counters {
			if s.reported[i] > 0 || (s.sums != sums{} && c.shown(s)) {
				value := c.value(&s.sums)
				s.reported[i] = max(s.reported[i], value)
				readings = append(readings, reading{s, i, s.reported[i], s.reported[i] - value})
			}
		}
	}
	return readings
}

func (t *totals) register(meter metric.Meter) (metric.Registration, error) {
	overcount, err := meter.Float64ObservableGauge("agentcol_overcount",
		metric.WithDescription("How far the named counter is above the stored total, after a late record lowered that."))
	if err != nil {
		return nil, err
	}
	all := []metric.Observable{overcount}
	var instruments [len(counters)]metric.Float64ObservableCounter
	for i, c := range counters {
		instruments[i], err = meter.Float64ObservableCounter(c.name, metric.WithDescription(c.help))
		if err != nil {
			return nil, err
		}
		all = append(all, instruments[i])
	}
	return meter.RegisterCallback(func(_ context.Context, o metric.Observer) error {
		for _, r := range t.read() {
			c := &counters[r.counter]
			o.ObserveFloat64(instruments[r.counter], float64(r.value)/c.scale, metric.WithAttributes(r.series.labels...))
			if r.excess > 0 {
				labels := append(slices.Clip(r.series.labels), attribute.String("counter", c.name))
				o.ObserveFloat64(overcount, float64(r.excess)/c.scale, metric.WithAttributes(labels...))
			}
		}
		return nil
	}, all...)
}
