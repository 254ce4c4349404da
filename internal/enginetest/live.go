package enginetest

import (
	"errors"
	"slices"
	"testing"

	"github.com/agentcol/agentcol/internal/assemble"
	"github.com/agentcol/agentcol/internal/attr"
	"github.com/agentcol/agentcol/internal/model"
	"github.com/agentcol/agentcol/internal/query"
	"github.com/agentcol/agentcol/internal/spantest"
)

func inReview(run string) spantest.Span {
	return event(run, 2, "human_review", model.KindReview, 10, 10).With(attr.Role, attr.RoleAnnounce, attr.StepSpanID, "9")
}

func (e Engine) ARootEndsOnlyTheSilenceThatItSaw(t *testing.T) {
	d := e.open(t)
	root := func(run string) spantest.Span { return event(run, 7, "", agent, 0, 1).With(attr.Role, attr.RoleRoot) }
	d.send(Started("cut"), Started("forgotten"), Started("silent"), event("plain", 1, "tool_call", tool, 0, 1), event("plain cut", 1, "tool_call", tool, 0, 1))
	d.send(root("cut").With(attr.Status, "unfinished"), root("forgotten"), root("silent").With(attr.Status, "abandoned"),
		root("plain"), root("plain cut").With(attr.Status, "unfinished"))
	if got := d.statuses(); got != "cut running, forgotten running, plain completed, plain cut running, silent abandoned" {
		t.Error(got)
	}
}

func (e Engine) AStoppedRunEndsAsItsAgentSays(t *testing.T) {
	step := event("r", 2, "tool_call", tool, 10, 20)
	for name, c := range map[string]struct {
		before, after []spantest.Span
		want          model.RunStatus
	}{
		"obeyed":                 {nil, []spantest.Span{Ended("r").With(attr.Status, "stopped")}, model.RunStopped},
		"obeyed by its step":     {nil, []spantest.Span{step.With(attr.Status, "stopped"), Ended("r")}, model.RunStopped},
		"ignored":                {nil, []spantest.Span{step, Ended("r")}, model.RunCompleted},
		"answered all the same":  {nil, []spantest.Span{step.With(attr.Status, "stopped"), Ended("r").With(attr.Output, "done")}, model.RunCompleted},
		"failed":                 {nil, []spantest.Span{event("r", 3, "run_error", model.KindError, 30, 30).Failing("boom")}, model.RunFailed},
		"still working":          {nil, []spantest.Span{step}, model.RunStopping},
		"waiting for a review":   {[]spantest.Span{inReview("r")}, nil, model.RunStopped},
		"then asking for review": {nil, []spantest.Span{inReview("r")}, model.RunStopped},
	} {
		d := e.open(t)
		d.send(append(c.before, Started("r"))...)
		must(d.RequestStop(t.Context(), "r"))
		d.send(c.after...)
		if got := must(d.Run(t.Context(), "r")).Status; got != c.want {
			t.Errorf("%s: the run is %s, want %s", name, got, c.want)
		}
		if len(must(d.Stops(t.Context(), []string{"r"}))) != 1 {
			t.Errorf("%s: the agent would no longer hear of the stop", name)
		}
	}
}

func (e Engine) RequestStop(t *testing.T) {
	d := e.threeRuns(t)
	d.send(span(llm, 2, 1, 0, 1).With(attr.RunID, "otlp"))
	for ref, want := range map[string]error{"ab1": nil, "ab2": query.ErrNotActive, "otlp": query.ErrNotStoppable} {
		if _, err := d.RequestStop(t.Context(), ref); !errors.Is(err, want) {
			t.Errorf("stop %s: got %v, want %v", ref, err, want)
		}
	}
	d.restart()
	if got := must(d.Stops(t.Context(), []string{"ab1", "ab2", "c"})); !slices.Equal(got, []string{"ab1"}) || Refs(d.runs(query.Filter{Status: model.RunStopping})) != "ab1" {
		t.Errorf("after a restart the stop list is %q", got)
	}
	d.send(event("ab1", 2, "tool_call", tool, 1000, 1000).With(attr.Role, attr.RoleAnnounce, attr.StepSpanID, "9"), event("ab1", 3, "run_end", "", 1100, 1100).With(attr.Role, attr.RoleEnd))
	if run := must(d.Detail(t.Context(), "ab1", query.NoContent)); run.Status != model.RunStopped || run.Timeline[1].Status != model.StatusStopped {
		t.Errorf("the run is %s and its open step %s", run.Status, run.Timeline[1].Status)
	}
}

func (e Engine) AStopDoesNotOutliveItsRun(t *testing.T) {
	d := e.open(t)
	start := func(n uint64, ms int64) spantest.Span {
		return event("r", n, "run_start", model.KindOther, ms, ms).With(attr.Role, attr.RoleStart)
	}
	d.send(start(1, 0))
	must(d.RequestStop(t.Context(), "r"))
	d.send(event("r", 2, "run_end", model.KindOther, 10, 10).With(attr.Role, attr.RoleEnd))
	d.send(start(3, 1000))
	if stops := must(d.Stops(t.Context(), []string{"r"})); len(stops) != 0 {
		t.Error("the new run is told to stop")
	}
}

func (e Engine) PolicyHoldsInAProcessWithNoConfiguration(t *testing.T) {
	d := e.open(t)
	d.check(d.Configure(t.Context(), query.Settings{Policy: query.Policy{Budgets: []assemble.Budget{{MaxToolCalls: 5}}}}))
	d.restart()
	var steps []spantest.Span
	for n := range uint64(300) { // So many that whoever reads the run assembles it.
		steps = append(steps, event("large", n+1, "tool_call", tool, 0, 1))
	}
	d.send(steps...)
	detail, listed := must(d.Detail(t.Context(), "large", query.NoContent)), d.runs(query.Filter{})[0]
	if !slices.Contains(detail.Findings, "budget_exceeded") || !slices.Contains(listed.Findings, "budget_exceeded") {
		t.Errorf("got %v and %v", detail.Findings, listed.Findings)
	}
}
