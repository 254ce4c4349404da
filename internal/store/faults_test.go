package store_test

import (
	"os"
	"runtime"
	"strings"
	"testing"

	"github.com/agentcol/agentcol/internal/attr"
	"github.com/agentcol/agentcol/internal/model"
	"github.com/agentcol/agentcol/internal/query"
	"github.com/agentcol/agentcol/internal/spantest"
)

func TestStore_RefusesOnceAFileIsRemoved(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("an open file cannot be removed")
	}
	for _, suffix := range []string{"", "-wal"} {
		d := openDB(t)
		d.send(bulky("first", 1, 0)...)
		d.check(d.Health(t.Context()))
		d.check(os.Remove(d.path + suffix))
		err := d.WriteTraces(t.Context(), spantest.Traces(bulky("second", 1, 0)...))
		if err == nil || !strings.Contains(err.Error(), "removed") || d.Health(t.Context()) == nil {
			t.Errorf("without %q: got %v", suffix, err)
		}
	}
}

func TestStore_SettlesRunsAfterADamagedOne(t *testing.T) {
	d := openDB(t)
	for _, run := range []string{"damaged", "whole"} {
		var steps []spantest.Span
		for n := range uint64(300) {
			steps = append(steps, event(run, n+1, "tool_call", tool, 0, 1))
		}
		d.send(steps...)
	}
	must(d.outside().Exec(`UPDATE records SET facts = x'ffffff' WHERE seq = 1`))
	if got := refs(d.runs(query.Filter{})); got != "whole" {
		t.Errorf("got runs %q", got)
	}
	must(d.Delete(t.Context(), query.Target{Run: "damaged"}))
	d.assertConsistent()
}

func TestStore_KeepsClientsNamesApartFromItsOwn(t *testing.T) {
	runless := span(tool, 1, 0, 0, 1).With(attr.EventType, "tool_call", attr.Key, 1)
	named := []spantest.Span{event("none", 2, "llm_call", llm, 0, 1), event("none:2", 3, "llm_call", llm, 0, 1), event("none:42", 4, "llm_call", llm, 0, 1)}
	for _, batches := range [][][]spantest.Span{{{runless}, named}, {named, {runless}}, {append([]spantest.Span{runless}, named...)}} {
		d := openDB(t)
		for _, batch := range batches {
			d.send(batch...)
		}
		runs := d.runs(query.Filter{})
		for _, run := range runs {
			if again := must(d.Run(t.Context(), run.Ref)); (run.RunID == nil) != (again.ToolCalls == 1) || again.Steps != 1 || (run.RunID != nil && *run.RunID != run.Ref) {
				t.Errorf("%s leads to %+v", run.Ref, again)
			}
		}
		if got := must(d.Summary(t.Context())).Runs; len(runs) != 4 || got != 3 {
			t.Errorf("got %q, of which %d count as runs", refs(runs), got)
		}
		d.assertConsistent()
	}
}

func TestStore_AStopDoesNotOutliveItsRun(t *testing.T) {
	d := openDB(t)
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

func TestStore_KeepsASecondEventWithTheSameID(t *testing.T) {
	d := openDB(t)
	with := func(digest int) spantest.Span {
		return event("r", 1, "llm_call", llm, 0, 1).Tokens(digest, 0).With(attr.Digest, digest)
	}
	d.send(with(1), with(3), with(1))
	d.send(with(3), with(5))
	if run := must(d.Run(t.Context(), "r")); run.LLMCalls != 3 || run.InputTokens != 9 {
		t.Errorf("got %d calls with %d tokens", run.LLMCalls, run.InputTokens)
	}
	d.assertConsistent()
}

func TestSummary_NamesTracesThatNoDialectReads(t *testing.T) {
	d := openDB(t)
	odd := span("", 1, 0, 0, 1).From("acme").With(attr.Unrecognised, "app.model as model", attr.UnrecognisedScope, "acme")
	d.send(odd.In(1), odd.In(2), odd.In(3), span(llm, 2, 1, 0, 1).In(3), span("", 1, 0, 0, 1).In(4))
	got := must(d.Summary(t.Context()))
	if scopes := got.UnrecognisedScopes; got.UnrecognisedTraces != 2 || len(scopes) != 1 || scopes[0].Scope != "acme" || !strings.Contains(scopes[0].Mapping, "app.model") {
		t.Errorf("got %d traces: %+v", got.UnrecognisedTraces, scopes)
	}
}
