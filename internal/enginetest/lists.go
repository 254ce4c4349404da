package enginetest

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/agentcol/agentcol/internal/attr"
	"github.com/agentcol/agentcol/internal/drops"
	"github.com/agentcol/agentcol/internal/model"
	"github.com/agentcol/agentcol/internal/query"
	"github.com/agentcol/agentcol/internal/spantest"
)

func (e Engine) ListsRuns(t *testing.T) {
	d := e.threeRuns(t)
	for f, want := range map[*query.Filter]string{
		{}: "c ab2 ab1", {Limit: 1, Offset: 1}: "ab2", {Sort: "tokens"}: "ab1 ab2 c", {Sort: "duration", Ascending: true}: "ab2 ab1 c",
		{ID: "ab"}: "ab2 ab1", {ID: "cha"}: "ab2 ab1", {ID: "%"}: "", {Session: "run:c"}: "c", {Session: "other"}: "", {Agent: "bot"}: "c", {User: "u1"}: "ab1",
		{Status: model.RunFailed}: "ab2", {Status: model.RunRunning}: "c ab1", {Finding: "run_error"}: "ab2", {Finding: "error"}: "ab2", {Finding: "run"}: "",
		{Since: spantest.Epoch.Add(time.Hour)}: "c", {Until: spantest.Epoch.Add(time.Millisecond)}: "ab1",
	} {
		if got := Refs(d.runs(*f)); got != want {
			t.Errorf("%+v: got %q, want %q", f, got, want)
		}
	}
	for ref, want := range map[string]error{"": nil, "ab1": nil, "ab": query.ErrAmbiguous, "x": query.ErrNotFound, model.NoRun: query.ErrNotFound} {
		if _, err := d.Detail(t.Context(), ref, query.NoContent); !errors.Is(err, want) {
			t.Errorf("Detail(%q): got %v, want %v", ref, err, want)
		}
	}
}

func (e Engine) ListsSessions(t *testing.T) {
	d := e.threeRuns(t)
	s := must(d.Session(t.Context(), "chat"))
	if got, want := fmt.Sprintln(s.Title, s.Runs, s.ActiveMS, s.TotalTokens, s.LastStatus, s.UserID), "first question 2 1200 60 failed u1\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	for f, want := range map[*query.Filter]string{
		{}: "run:c chat ", {Sort: "runs"}: "chat run:c ", {Status: model.RunFailed}: "chat ", {ID: "ab1"}: "chat ", {Finding: "run_error"}: "chat ",
	} {
		got := ""
		for _, s := range d.sessions(*f) {
			got += s.Ref + " "
		}
		if got != want {
			t.Errorf("%+v: got %q, want %q", f, got, want)
		}
	}
}

func (e Engine) GroupsActivity(t *testing.T) {
	d := e.threeRuns(t)
	for by, want := range map[string]string{
		"model": "m 60 0 850; ", "tool": "ls 0 0 3000; ", "agent": "svc 60 1 850; bot 0 0 3000; ",
		"session": "chat 60 1 850; run:c 0 0 3000; ", "day": "2026-03-01 60 1 850; 2026-03-02 0 0 3000; ",
	} {
		got := ""
		for _, g := range must(d.Groups(t.Context(), by, query.Period{})) {
			got += fmt.Sprintf("%s %d %d %v; ", g.Name, g.TotalTokens, g.Failures, g.MeanMS)
		}
		if got != want {
			t.Errorf("by %s: got %q, want %q", by, got, want)
		}
	}
	if got := must(d.Groups(t.Context(), "agent", query.Period{Since: spantest.Epoch.Add(time.Minute)})); len(got) != 1 || got[0].Name != "bot" {
		t.Errorf("after the first minute: got %+v", got)
	}
}

func (e Engine) SpansThatBeginIn1970DoNotOverflowTheTotals(t *testing.T) {
	d := e.open(t)
	for i := range uint64(20) {
		d.send(span(llm, 1, 0, 1-spantest.Epoch.UnixMilli(), 0).In(i+1).Tokens(1, 0))
	}
	if summary := must(d.Summary(t.Context())); summary.TotalTokens != 20 || summary.TotalLatencyMS <= 0 {
		t.Errorf("got %+v", summary)
	}
}

func (e Engine) KeepsCountsOfWhatWasDropped(t *testing.T) {
	d := e.open(t)
	for range 2 {
		drops.Add("invalid_json", 2)
		d.restart()
	}
	if got := must(d.Summary(t.Context())).Dropped["invalid_json"]; got != 4 {
		t.Errorf("got %d, want 4", got)
	}
}

func (e Engine) ASessionMatchesByAnyOfItsRuns(t *testing.T) {
	d := e.open(t)
	d.send(Started("first").With(attr.SessionID, "s", attr.Deployment, "planner", attr.UserID, "ann"), inReview("first"),
		Started("last").With(attr.SessionID, "s", attr.Deployment, "writer", attr.UserID, "bob"), Ended("last"),
		Started("alone").With(attr.Deployment, "other"))
	for _, f := range []query.Filter{{Agent: "planner"}, {Agent: "writer"}, {User: "ann"}, {Status: model.RunWaiting}, {Status: model.RunCompleted}} {
		got := d.sessions(f)
		if len(got) != 1 || fmt.Sprint(got[0].Ref, got[0].Agents, got[0].Statuses) != "s[planner writer] [completed waiting]" {
			t.Errorf("%+v: got %+v", f, got)
		}
	}
	if got := d.sessions(query.Filter{Status: model.RunRunning}); len(got) != 1 || fmt.Sprint(got[0].Agents, got[0].Statuses) != "[other] [running]" {
		t.Errorf("running: got %+v", got)
	}
}

func (e Engine) SummaryNamesTracesThatNoDialectReads(t *testing.T) {
	d := e.open(t)
	odd := span("", 1, 0, 0, 1).From("acme").With(attr.Unrecognised, "app.model as model", attr.UnrecognisedScope, "acme")
	d.send(odd.In(1), odd.In(2), odd.In(3), span(llm, 2, 1, 0, 1).In(3), span("", 1, 0, 0, 1).In(4))
	got := must(d.Summary(t.Context()))
	if scopes := got.UnrecognisedScopes; got.UnrecognisedTraces != 2 || len(scopes) != 1 || scopes[0].Scope != "acme" || !strings.Contains(scopes[0].Mapping, "app.model") {
		t.Errorf("got %d traces: %+v", got.UnrecognisedTraces, scopes)
	}
}
