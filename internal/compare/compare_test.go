package compare_test

import (
	"strings"
	"testing"

	"github.com/agentcol/agentcol/internal/compare"
	"github.com/agentcol/agentcol/internal/model"
)

func run(steps ...model.Step) *model.RunDetail {
	for i := range steps {
		steps[i].Index = i
	}
	return &model.RunDetail{Timeline: steps}
}

func llm(name, output string) model.Step {
	return model.Step{Kind: model.KindLLM, Name: name, Output: model.StringPayload(output)}
}

func tool(name string, input model.Payload) model.Step {
	return model.Step{Kind: model.KindTool, Name: name, Input: input, Status: model.StatusSuccess}
}

func TestRuns_FirstDivergence(t *testing.T) {
	ask, find, long := llm("small", "a"), tool("find", `{"q":1,"n":2}`), strings.Repeat("é", 500)
	failed := find
	failed.Status = model.StatusError
	for name, c := range map[string]struct {
		a, b         *model.RunDetail
		states, want string
	}{
		"a model's wording and key order are no difference": {run(ask, find), run(llm("small", "b"), tool("find", `{"n": 2, "q": 1}`)), "same same", ""},
		"plumbing is left out":                              {run(ask), run(model.Step{Name: "glue", Noise: true}, ask), "same", ""},
		"an extra call":                                     {run(ask, find), run(ask, find, ask), "same same only_b", "only B has llm small"},
		"another tool":                                      {run(ask, find, ask), run(ask, tool("read", ""), ask), "same only_a only_b same", "A has tool find where B has tool read"},
		"another outcome":                                   {run(find), run(failed), "changed", "status: success in A, error in B"},
		"large integers":                                    {run(tool("t", `9007199254740993`)), run(tool("t", `9007199254740992`)), "changed", "9007199254740993 in A"},
		"a difference after a long common start":            {run(tool("t", model.StringPayload(long+"x"))), run(tool("t", model.StringPayload(long+"y"))), "changed", "éy in B"},
		"another model alone":                               {run(ask), run(llm("large", "")), "changed", "model: small in A, large in B"},
		"what another model led to":                         {run(ask, find), run(llm("large", ""), tool("find", `{"q":3}`)), "changed changed", "tool find differs in its input"},
	} {
		t.Run(name, func(t *testing.T) {
			r := compare.Runs(c.a, c.b)
			var states []string
			for _, row := range r.Rows {
				states = append(states, string(row.State))
			}
			if got := strings.Join(states, " "); got != c.states {
				t.Errorf("rows are %q, want %q", got, c.states)
			}
			if d := r.FirstDivergence; (d == nil) != (c.want == "") || (d != nil && !strings.Contains(d.Reason, c.want)) {
				t.Errorf("first divergence is %+v, want %q", d, c.want)
			}
		})
	}
}

func TestRuns_UnknownCostGivesNoChange(t *testing.T) {
	a, b := run(), run()
	a.TotalTokens, b.TotalTokens, a.CostUSD = 300, 100, new(0.5)
	if c := compare.Runs(a, b).Changes; c.TotalTokens != -200 || c.CostUSD != nil {
		t.Errorf("got %+v, want 200 fewer tokens and no cost", c)
	}
	b.CostUSD = new(0.75)
	if c := compare.Runs(a, b).Changes; *c.CostUSD != 0.25 {
		t.Errorf("cost changed by %v, want 0.25", *c.CostUSD)
	}
}
