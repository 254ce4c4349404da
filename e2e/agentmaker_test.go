//go:build e2e

package e2e

import (
	"fmt"
	"math"
	"net/http/httptest"
	"slices"
	"testing"
	"time"

	"github.com/agentcol/agentcol/conformance/scripted"
	"github.com/agentcol/agentcol/internal/model"
)

// The hook's other tests are in sdk/python/tests. This one has agentmaker call each provider's real SDK.
func TestAgentmakerHook_MatchesTheBill(t *testing.T) {
	python := needTool(t, "../.tools/python/bin/python")
	for _, provider := range []string{"openai", "anthropic", "gemini"} {
		t.Run(provider, func(t *testing.T) {
			a := startAgentcol(t)
			casting := scripted.Casting{Delegate: &scripted.Call{Tool: "ask_expert", Arguments: map[string]any{"task": "What is the return policy?"}}}
			if provider == "gemini" {
				casting.Skips = map[string]string{scripted.TurnApproval: "agentmaker refuses to suspend a call that has no id."}
			}
			story := scripted.New(casting, time.Millisecond)
			server := httptest.NewServer(story)
			defer server.Close()
			cmd := agentCommand(t, "http://"+a.Events, python, "-B", "../sdk/python/tests/story_agent.py", provider)
			cmd.Env = append(cmd.Env, "MODEL_URL="+server.URL, "PYTHONPATH=../conformance/agents/python")
			mustRun(t, cmd)

			bill, err := story.Bill()
			runs := runJSON[[]model.Run](a, "runs", "--session", scripted.Session)
			if err != nil || len(runs) != len(bill) {
				t.Fatalf("%d runs for %d turns: %v", len(runs), len(bill), err)
			}
			slices.Reverse(runs)
			for i, turn := range bill {
				if got, want := describeRun(runs[i]), describeTurn(turn); got != want {
					t.Errorf("%s:\n got %s\nwant %s", turn.Name, got, want)
				}
			}
		})
	}
}

const turnFormat = "%q %s, %d answered calls, %d tools, %+v, %d nanodollars, waited: %t"

func describeRun(run model.Run) string {
	usage := scripted.Usage{Input: run.InputTokens, CacheRead: run.CacheReadTokens, CacheWrite: run.CacheWriteTokens, Output: run.OutputTokens}
	var cost int64
	if run.CostUSD != nil {
		cost = int64(math.Round(*run.CostUSD * 1e9))
	}
	return fmt.Sprintf(turnFormat, run.Prompt, run.Status, run.LLMCalls-run.FailedLLMCalls, run.ToolCalls, usage, cost, run.ReviewMS > 0)
}

func describeTurn(turn scripted.TurnBill) string {
	usage, status := turn.Total(), model.RunCompleted
	usage.Reasoning = 0 // It is within the output, and agentmaker does not give it apart for every provider.
	if turn.Name == scripted.TurnFailure {
		status = model.RunFailed
	}
	var cost int64
	for _, charge := range turn.Charges {
		cost += charge.Nanodollars()
	}
	return fmt.Sprintf(turnFormat, turn.Prompt, status, len(turn.Charges), len(turn.Calls), usage, cost, turn.Name == scripted.TurnApproval)
}
