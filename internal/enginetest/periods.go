package enginetest

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/agentcol/agentcol/internal/attr"
	"github.com/agentcol/agentcol/internal/model"
	"github.com/agentcol/agentcol/internal/query"
	"github.com/agentcol/agentcol/internal/spantest"
)

func (e Engine) ReportsAgreeOnAnyPeriodInAnyZone(t *testing.T) {
	d, random := e.open(t), rand.New(rand.NewPCG(1, 2))
	const minutes = 400 * 24 * 60 // The clocks change twice.
	var calls []spantest.Span
	var times []time.Time
	for i := range 60 * e.Rounds {
		at := time.Duration(random.IntN(minutes>>(i%3*6))) * time.Minute
		ms := at.Milliseconds()
		calls = append(calls, event(fmt.Sprint("r", i), 1, "llm_call", llm, ms, ms+5).With(attr.InputTokens, 1))
		times = append(times, spantest.Epoch.Add(at))
	}
	d.send(calls...)

	for i := range max(12, 6*e.Rounds) {
		zone := must(time.LoadLocation([]string{"UTC", "America/New_York", "Asia/Kathmandu", "Australia/Lord_Howe"}[i%4]))
		reach := minutes >> (i % 3 * 6)
		since := spantest.Epoch.Add(time.Duration(random.IntN(reach/2)) * time.Minute)
		period := query.Period{Since: since, Until: since.Add(time.Duration(random.IntN(reach)) * time.Minute), Zone: zone}
		between := func(from, to time.Time) (n int64) {
			for _, at := range times {
				if !at.Before(from) && at.Before(to) {
					n++
				}
			}
			return n
		}
		want := between(period.Since, period.Until)

		for _, by := range []string{"model", "agent", "session", "day"} {
			var total model.Totals
			for _, g := range must(d.Groups(t.Context(), by, period)) {
				total.Add(g.Totals)
				if day, err := time.ParseInLocation(time.DateOnly, g.Name, zone); err == nil {
					if n := between(later(day, period.Since), earlier(day.AddDate(0, 0, 1), period.Until)); g.InputTokens != n {
						t.Errorf("%v: %s has %d calls, want %d", period, g.Name, g.InputTokens, n)
					}
				}
			}
			if total.InputTokens != want {
				t.Errorf("%v by %s: got %d calls, want %d", period, by, total.InputTokens, want)
			}
		}
		o := must(d.Overview(t.Context(), period))
		if o.Total.InputTokens != want {
			t.Errorf("%v: the overview has %d calls, want %d", period, o.Total.InputTokens, want)
		}
		for n, p := range o.Series {
			if p.InputTokens != between(p.At, p.Until) || (n > 0 && o.BucketSeconds >= 86_400 && p.At.In(zone).Format("15:04") != "00:00") {
				t.Errorf("%v: the point from %v to %v has %d calls", period, p.At, p.Until, p.InputTokens)
			}
		}
	}
}

func later(a, b time.Time) time.Time { return a.Add(max(0, b.Sub(a))) }

func earlier(a, b time.Time) time.Time { return a.Add(min(0, b.Sub(a))) }

func (e Engine) OverviewAddsUpAllButTheFirstNames(t *testing.T) {
	d := e.open(t)
	var calls []spantest.Span
	for i := range 1000 {
		calls = append(calls, event("r", uint64(i+1), "tool_call", tool, 0, 5).With(attr.ToolName, fmt.Sprint("tool", i)))
	}
	d.send(calls...)
	tools := must(d.Overview(t.Context(), query.Period{})).Tools
	last := tools[len(tools)-1]
	if diff := cmp.Diff([]any{201, model.Others, int64(800)}, []any{len(tools), last.Name, last.ToolCalls}); diff != "" {
		t.Error(diff)
	}
}
