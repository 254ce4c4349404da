package store_test

import (
	"bytes"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/agentcol/agentcol/internal/assemble"
	"github.com/agentcol/agentcol/internal/query"
	"github.com/agentcol/agentcol/internal/spantest"
	"github.com/agentcol/agentcol/internal/store"
)

func TestPolicy_HoldsInAProcessWithNoConfiguration(t *testing.T) {
	d := openDB(t)
	d.check(d.Configure(t.Context(), store.Settings{Policy: query.Policy{Budgets: []assemble.Budget{{MaxToolCalls: 5}}}}))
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

func TestPolicy_KeepsPatternsOutOfTheFile(t *testing.T) {
	const chain = `[{"id":"redact","settings":{"extra_secret_patterns":["blue-horse"]}}]`
	d := openDB(t)
	d.check(d.Configure(t.Context(), store.Settings{Policy: query.Policy{Processors: chain}}))
	d.restart()
	if got := must(d.Policy(t.Context())).Processors; got != chain || bytes.Contains(d.bytesOnDisk(), []byte("blue-horse")) {
		t.Errorf("got %s, or the pattern is in the file", got)
	}
	d.check(os.Remove(d.path + "-key"))
	if _, err := d.Policy(t.Context()); err == nil || !strings.Contains(err.Error(), "give --config") {
		t.Errorf("with no key: got %v", err)
	}
}
