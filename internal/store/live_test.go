package store_test

import (
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/agentcol/agentcol/internal/attr"
	"github.com/agentcol/agentcol/internal/model"
	"github.com/agentcol/agentcol/internal/query"
	"github.com/agentcol/agentcol/internal/spantest"
	"github.com/agentcol/agentcol/internal/store"
)

func started(run string) spantest.Span {
	return event(run, 1, "run_start", "", 0, 0).With(attr.Role, attr.RoleStart)
}

func ended(run string) spantest.Span {
	return event(run, 8, "run_end", "", 90, 90).With(attr.Role, attr.RoleEnd)
}

func inReview(run string) spantest.Span {
	return event(run, 2, "human_review", model.KindReview, 10, 10).With(attr.Role, attr.RoleAnnounce, attr.StepSpanID, "9")
}

func (d *db) statuses() string {
	return queryOne[string](d, `SELECT group_concat(run_id || ' ' || status, ', ') FROM (SELECT * FROM runs ORDER BY run_id)`)
}

// wait lets time pass, as far as the runs' silence goes.
func (d *db) wait(passed time.Duration) {
	must(d.outside().Exec(fmt.Sprintf(`UPDATE run_rollups SET touched_ms = touched_ms - %d, ends_ms = ends_ms - %[1]d;
		UPDATE counters SET listened_ms = listened_ms - %[1]d`, passed.Milliseconds())))
}

func TestStore_DowntimeIsNotSilence(t *testing.T) {
	d := openDB(t)
	settings := store.Settings{Policy: query.Policy{IdleTimeout: time.Hour, AbandonAfter: 3 * time.Hour}}
	restartAfter := func(downtime time.Duration) {
		d.restart()
		d.wait(downtime)
		d.check(d.Configure(t.Context(), settings))
	}
	d.check(d.Configure(t.Context(), settings))
	d.send(started("gone"))
	d.wait(2 * time.Hour)
	d.send(started("live"), started("asked"), event("plain", 1, "tool_call", tool, 0, 1))
	must(d.RequestStop(t.Context(), "asked"))

	restartAfter(24 * time.Hour)
	if got := d.statuses(); got != "asked stopping, gone running, live running, plain running" {
		t.Errorf("after a day's downtime: %s", got)
	}
	// The silence before and after it adds up, and what has ended stays so.
	d.wait(90 * time.Minute)
	restartAfter(24 * time.Hour)
	if got := d.statuses(); got != "asked stopping, gone abandoned, live running, plain completed" {
		t.Errorf("after more silence, and another day: %s", got)
	}
}

func TestStore_ARootEndsOnlyTheSilenceThatItSaw(t *testing.T) {
	d := openDB(t)
	root := func(run string) spantest.Span { return event(run, 7, "", agent, 0, 1).With(attr.Role, attr.RoleRoot) }
	d.send(started("cut"), started("forgotten"), started("silent"), event("plain", 1, "tool_call", tool, 0, 1), event("plain cut", 1, "tool_call", tool, 0, 1))
	d.send(root("cut").With(attr.Status, "unfinished"), root("forgotten"), root("silent").With(attr.Status, "abandoned"),
		root("plain"), root("plain cut").With(attr.Status, "unfinished"))
	if got := d.statuses(); got != "cut running, forgotten running, plain completed, plain cut running, silent abandoned" {
		t.Error(got)
	}
}

func TestStore_AStoppedRunEndsAsItsAgentSays(t *testing.T) {
	step := event("r", 2, "tool_call", tool, 10, 20)
	for name, c := range map[string]struct {
		before, after []spantest.Span
		want          model.RunStatus
	}{
		"obeyed":                 {nil, []spantest.Span{ended("r").With(attr.Status, "stopped")}, model.RunStopped},
		"obeyed by its step":     {nil, []spantest.Span{step.With(attr.Status, "stopped"), ended("r")}, model.RunStopped},
		"ignored":                {nil, []spantest.Span{step, ended("r")}, model.RunCompleted},
		"answered all the same":  {nil, []spantest.Span{step.With(attr.Status, "stopped"), ended("r").With(attr.Output, "done")}, model.RunCompleted},
		"failed":                 {nil, []spantest.Span{event("r", 3, "run_error", model.KindError, 30, 30).Failing("boom")}, model.RunFailed},
		"still working":          {nil, []spantest.Span{step}, model.RunStopping},
		"waiting for a review":   {[]spantest.Span{inReview("r")}, nil, model.RunStopped},
		"then asking for review": {nil, []spantest.Span{inReview("r")}, model.RunStopped},
	} {
		d := openDB(t)
		d.send(append(c.before, started("r"))...)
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

func TestStore_ASessionMatchesByAnyOfItsRuns(t *testing.T) {
	d := openDB(t)
	d.send(started("first").With(attr.SessionID, "s", attr.Deployment, "planner", attr.UserID, "ann"), inReview("first"),
		started("last").With(attr.SessionID, "s", attr.Deployment, "writer", attr.UserID, "bob"), ended("last"),
		started("alone").With(attr.Deployment, "other"))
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

func TestStore_ADeletedRunsIDIsNoPrefix(t *testing.T) {
	d := openDB(t)
	d.send(started("job-1"), started("job-12"))
	must(d.Delete(t.Context(), query.Target{Run: "job-1"}))
	_, detailErr := d.Detail(t.Context(), "job-1", query.NoContent)
	_, stopErr := d.RequestStop(t.Context(), "job-1")
	if !errors.Is(detailErr, query.ErrNotFound) || !errors.Is(stopErr, query.ErrNotFound) {
		t.Errorf("reading it gives %v, and stopping it %v", detailErr, stopErr)
	}
	if got := must(d.Run(t.Context(), "job")).Ref; got != "job-12" {
		t.Errorf("a prefix finds %s", got)
	}
}
