//go:build e2e

package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/agentcol/agentcol/internal/model"
	"github.com/agentcol/agentcol/internal/spantest"
)

func TestUnrecognised_TheLoggedMappingReadsThem(t *testing.T) {
	own := func(trace uint64) spantest.Span {
		return clientSpan(trace, 1, 0, 0, 9, "app.model", "gpt-4o", "app.tokens.in", 100, "app.tokens.out", 10).From("acme")
	}
	a := startAgentcol(t)
	sendSpans(a, own(1), own(2), clientSpan(3, 1, 0, 0, 9, "http.request.method", "GET", "db.system", "sqlite").From("web"))
	a.Stop()
	const mapping = `{model: ["app.model"], input_tokens: ["app.tokens.in"], output_tokens: ["app.tokens.out"]}`
	log := strings.ReplaceAll(a.Log(), `\"`, `"`)
	if strings.Count(log, "no dialect reads") != 1 || !strings.Contains(log, `"acme"`) {
		t.Fatalf("want one warning, of the scope acme:\n%s", log)
	}
	for _, entry := range strings.Split(strings.Trim(mapping, "{}"), ", ") {
		if !strings.Contains(log, entry) {
			t.Errorf("the warning lacks %s", entry)
		}
	}

	mapped := startAgentcol(t, "--set=processors.agent_span.attributes="+mapping)
	sendSpans(mapped, own(1))
	if run := onlyRun(mapped); run.TotalTokens != 110 || run.CostUSD == nil {
		t.Errorf("with the mapping, the run has %+v", run.Totals)
	}
}

func TestEvents_AStepKeepsWhatOnlyItsStartSaid(t *testing.T) {
	const start = `{"type":"llm_call","run_id":"r","step_id":"1","phase":"start","model":"gpt-4o","timestamp":1780000000}
		{"type":"graph_node","run_id":"r","step_id":"2","phase":"start","name":"plan","timestamp":1780000002}`
	const end = `{"type":"llm_call","run_id":"r","step_id":"1","usage":{"prompt_tokens":1000,"completion_tokens":100},"timestamp":1780000001}
		{"type":"graph_node","run_id":"r","step_id":"2","timestamp":1780000003}`
	for _, order := range [][2]string{{start, end}, {end, start}} {
		a := startAgentcol(t)
		a.SendEvents(order[0])
		a.SendEvents(order[1])
		run := runJSON[model.RunDetail](a, "show", "r")
		if len(run.Timeline) != 2 || run.CostUSD == nil {
			t.Fatalf("got %d steps and %+v", len(run.Timeline), run.Totals)
		}
		if got := fmt.Sprintln(run.Timeline[0].Model, run.Timeline[1].Name, *run.CostUSD, run.Unpriced); got != "gpt-4o plan 0.0035 0\n" {
			t.Errorf("got %s", got)
		}
	}
}

func TestEvents_AnUntimedChildLiesWithinItsParent(t *testing.T) {
	a := startAgentcol(t)
	a.SendEvents(`{"type":"agent_call","run_id":"r","step_id":"p","latency_ms":1000}
		{"type":"tool_call","run_id":"r","parent_step_id":"p","latency_ms":900}
		{"type":"run_end","run_id":"r"}`)
	if run := onlyRun(a); run.DurationMS != 1000 {
		t.Errorf("the run took %v ms, want 1000", run.DurationMS)
	}
}
