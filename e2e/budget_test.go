//go:build e2e

package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/agentcol/agentcol/internal/model"
)

func TestBudget_StopsALoopingAgent(t *testing.T) {
	forEachClient(t, func(t *testing.T, command []string) {
		a := startAgentcol(t, "--set=exporters.sqlite.budgets=[{agent: looper, max_tokens: 450, stop: true}]")
		startLooper(t, "http://"+a.Events, command, "0.05")()
		run := runJSON[model.RunDetail](a, "show")
		wantWholeStoppedRun(t, run)
		// The fifth model call brings the total to 500.
		if findings := run.Timeline[8].Findings; len(findings) != 1 || findings[0].Code != "budget_exceeded" {
			t.Errorf("step 8 has %+v", findings)
		}
	})
}

func TestBudget_EachLimit(t *testing.T) {
	limits := []string{"max_tokens: 150", "max_cost_usd: 0.015", "max_llm_calls: 1", "max_tool_calls: 1", "max_active: 3s"}
	var budgets []string
	for i, limit := range limits {
		budgets = append(budgets, fmt.Sprintf("{agent: a%d, %s, stop: true}", i, limit))
	}
	a := startAgentcol(t, "--set=exporters.sqlite.budgets=["+strings.Join(budgets, ", ")+", {agent: watched, max_llm_calls: 1}]")
	// round sends two steps of a second each, and reports whether the reply asks the run to stop.
	round := func(agent string) bool {
		ids := fmt.Sprintf(`"run_id":%q,"agent":%[1]q,"latency_ms":1000`, agent)
		reply := a.SendEvents(`{"type":"llm_call","usage":{"prompt_tokens":90,"completion_tokens":10},"cost_usd":0.01,` + ids + `}
			{"type":"tool_call","tool":"t",` + ids + `}`)
		return strings.Contains(reply, `"`+agent+`"`)
	}
	for i, limit := range limits {
		agent := fmt.Sprint("a", i)
		if within, past := round(agent), round(agent); within || !past {
			t.Errorf("%s: asked to stop within the limit: %t; past it: %t", limit, within, past)
		}
		if name, _, _ := strings.Cut(limit, ":"); !strings.Contains(a.Run("show", agent), name) {
			t.Errorf("show does not name %s", name)
		}
	}
	for agent, wantFinding := range map[string]bool{"watched": true, "free": false} {
		if stops := []bool{round(agent), round(agent)}; slices.Contains(stops, true) {
			t.Errorf("%s was asked to stop", agent)
		}
		if run := runJSON[model.RunDetail](a, "show", agent); slices.Contains(run.Findings, "budget_exceeded") != wantFinding {
			t.Errorf("%s has findings %v", agent, run.Findings)
		}
	}
}
