package enginetest

import (
	"slices"
	"strings"
	"testing"

	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/agentcol/agentcol/internal/attr"
	"github.com/agentcol/agentcol/internal/place"
	"github.com/agentcol/agentcol/internal/query"
	"github.com/agentcol/agentcol/internal/spantest"
)

func (e Engine) KeepsClientsNamesApartFromItsOwn(t *testing.T) {
	runless := span(tool, 1, 0, 0, 1).With(attr.EventType, "tool_call", attr.Key, 1)
	named := []spantest.Span{event("none", 2, "llm_call", llm, 0, 1), event("none:2", 3, "llm_call", llm, 0, 1), event("none:42", 4, "llm_call", llm, 0, 1)}
	for _, batches := range [][][]spantest.Span{{{runless}, named}, {named, {runless}}, {append([]spantest.Span{runless}, named...)}} {
		d := e.open(t)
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
			t.Errorf("got %q, of which %d count as runs", Refs(runs), got)
		}
		d.assertConsistent()
	}
}

func (e Engine) KeepsASecondEventWithTheSameID(t *testing.T) {
	d := e.open(t)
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

func (e Engine) EventsWithNoRunFillPages(t *testing.T) {
	defer func(usual int64) { place.RecordsPerPage = usual }(place.RecordsPerPage)
	place.RecordsPerPage = 4
	d := e.open(t)
	var spans []spantest.Span
	for i := range int64(10) {
		spans = append(spans, event("", uint64(i+1), "llm_call", llm, i, i+1).Tokens(1, 0))
	}
	d.send(spans[:6]...)
	for range 2 {
		d.send(spans...)
	}
	var sizes []int64
	for _, run := range d.runs(query.Filter{Ascending: true}) {
		sizes = append(sizes, must(d.Detail(t.Context(), run.Ref, query.NoContent)).Steps)
		if run.RunID != nil {
			t.Errorf("page %s has a run id", run.Ref)
		}
	}
	summary := must(d.Summary(t.Context()))
	if !slices.Equal(sizes, []int64{4, 4, 2}) || summary.TotalTokens != 10 || summary.Runs+summary.Sessions != 0 {
		t.Errorf("got pages of %v, and %+v", sizes, summary)
	}
	d.assertConsistent()
}

// The writer remembers pieces by their hashes, and must notice when another process deletes them.
func (e Engine) NoticesPiecesThatAnotherProcessDeleted(t *testing.T) {
	d := e.open(t)
	d.send(Conversation("a", "topic", 0, 20)...)
	must(d.as(1).Delete(t.Context(), query.Target{Run: "a"}))
	d.send(Conversation("b", "topic", 0, 20)...)
	if last := must(d.Detail(t.Context(), "b", query.WithContent)).Timeline[19]; !strings.Contains(string(last.Input), "topic0end") {
		t.Errorf("got %s", last.Input)
	}
	d.assertConsistent()
}

// newInput is rules by which every agent's input is another.
type newInput string

func (newInput) RelabelLogs(plog.Logs) {}

func (n newInput) RelabelTraces(td ptrace.Traces) {
	for _, rs := range td.ResourceSpans().All() {
		if attrs := rs.ScopeSpans().At(0).Spans().At(0).Attributes(); attrs.AsRaw()[attr.Kind] == string(agent) {
			attrs.PutStr(attr.Input, string(n))
		}
	}
}

func (e Engine) RebuildRedoesOnlyWhatTheRulesChange(t *testing.T) {
	d := e.open(t)
	d.send(span(agent, 1, 0, 0, 9).With(attr.RunID, "asked", attr.Input, "old"))
	d.send(Conversation("other", "topic", 0, 30)...)
	before := must(d.Run(t.Context(), "other"))
	for _, want := range []int64{1, 0} {
		if changed := must(d.Rebuild(t.Context(), newInput("new"), func(int64, int64) {})); changed != want {
			t.Errorf("%d runs changed, want %d", changed, want)
		}
	}
	if asked, other := must(d.Run(t.Context(), "asked")), d.runs(query.Filter{ID: "other"})[0]; asked.Prompt != "new" || other.Revision != before.Revision {
		t.Errorf("got the prompt %q, and revision %d after %d", asked.Prompt, other.Revision, before.Revision)
	}
	d.assertConsistent()
}
