package store_test

import (
	"testing"

	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/agentcol/agentcol/internal/attr"
	"github.com/agentcol/agentcol/internal/query"
)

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

func TestRebuild_RedoesOnlyWhatTheRulesChange(t *testing.T) {
	d := openDB(t)
	d.send(span(agent, 1, 0, 0, 9).With(attr.RunID, "asked", attr.Input, "old"))
	d.send(conversation("other", "topic", 0, 30)...)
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
