package assemble_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/agentcol/agentcol/internal/assemble"
	"github.com/agentcol/agentcol/internal/attr"
	"github.com/agentcol/agentcol/internal/model"
	"github.com/agentcol/agentcol/internal/record"
	"github.com/agentcol/agentcol/internal/spantest"
)

const (
	llm, tool, agent, node, review = model.KindLLM, model.KindTool, model.KindAgent, model.KindNode, model.KindReview
)

type spans = []spantest.Span

var span = spantest.New

func event(n uint64, eventType string, kind model.Kind, start, end int64) spantest.Span {
	return spantest.Event("r", n, eventType, kind, start, end)
}

func facts(in spans) (all []*record.Facts) {
	for i, r := range record.FromTraces(spantest.Traces(in...)).Records {
		r.Seq, all = int64(i+1), append(all, r.Facts)
	}
	return all
}

// bothWays assembles the spans in order and reversed, and checks that describe gives want for each.
func bothWays(t *testing.T, in spans, want string, describe func(*assemble.Result) string) {
	t.Helper()
	for range 2 {
		if got := describe(assemble.Run(facts(in), assemble.Options{})); got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
		in = slices.Clone(in)
		slices.Reverse(in)
	}
}

func TestRun_CountsEachCallOnce(t *testing.T) {
	root := span(agent, 1, 0, 0, 100)
	for name, c := range map[string]struct {
		in   spans
		want string
	}{
		"a parent repeats its children at any depth": {
			spans{root.Tokens(300, 0), span("", 2, 1, 0, 90), span(llm, 3, 2, 0, 10).Tokens(100, 0), span(llm, 4, 1, 20, 30).Tokens(200, 0)},
			"3 steps, 2 calls, 300 tokens, $0.0003, 0 missing"},
		"only the parent has usage": {
			spans{root.Tokens(300, 0), span(llm, 2, 1, 0, 10), span(llm, 3, 1, 20, 30)},
			"2 steps, 2 calls, 300 tokens, $0.0003, 0 missing"},
		"a call inside a call is one, with the inner usage": {
			spans{root, span(llm, 2, 1, 0, 10).Tokens(10, 1), span(llm, 3, 2, 1, 9).Tokens(70, 1)},
			"1 steps, 1 calls, 71 tokens, $7.1e-05, 0 missing"},
		"three nested reports, with plumbing between": {
			spans{root, span(llm, 2, 1, 0, 10).Tokens(10, 1), span("", 5, 2, 0, 10), span(llm, 3, 5, 1, 9), span(llm, 4, 3, 1, 9)},
			"2 steps, 1 calls, 11 tokens, $1.1e-05, 0 missing"},
		"retries inside a wrapper": {
			spans{root, span(llm, 2, 1, 0, 50).Tokens(10, 0), span(llm, 3, 2, 1, 9).Failing("429"), span(llm, 4, 2, 20, 49).Tokens(10, 0)},
			"3 steps, 2 calls, 10 tokens, $1e-05, 0 missing"},
		"a tool under a call makes a call of its own": {
			spans{root, span(llm, 2, 1, 0, 50).Tokens(10, 0), span(tool, 3, 2, 10, 40), span(llm, 4, 3, 20, 30).Tokens(5, 0)},
			"3 steps, 2 calls, 15 tokens, $1.5e-05, 0 missing"},
		"siblings from two instrumentations, by response id": {
			spans{root, span(llm, 2, 1, 0, 10).Tokens(10, 0).With(attr.ResponseID, "a"), span(llm, 3, 1, 1, 9).Tokens(30, 0).With(attr.ResponseID, "a").From("other")},
			"1 steps, 1 calls, 30 tokens, $3e-05, 0 missing"},
		"siblings from two instrumentations, by usage": {
			spans{root, span(llm, 2, 1, 0, 10).Tokens(10, 2), span(llm, 3, 1, 1, 9).Tokens(10, 2).From("other")},
			"1 steps, 1 calls, 12 tokens, $1.2e-05, 0 missing"},
		"equal parallel calls from one instrumentation are two": {
			spans{root.From("app"), span(llm, 2, 1, 0, 10).Tokens(10, 2), span(llm, 3, 1, 1, 9).Tokens(10, 2)},
			"2 steps, 2 calls, 24 tokens, $2.4e-05, 0 missing"},
		"a request and its answer": {
			spans{span(llm, 2, 0, 0, 10).With(attr.Role, attr.RoleRequest), span(llm, 3, 0, 15, 15).Tokens(7, 0)},
			"1 steps, 1 calls, 7 tokens, $7e-06, 0 missing"},
		"missing usage is not 0, but a failed request has none to miss": {
			spans{root, span(llm, 2, 1, 0, 10), span(llm, 3, 1, 20, 30).Failing("429")},
			"2 steps, 2 calls, 0 tokens, $unknown, 1 missing"},
		"parents in a cycle": {
			spans{span(node, 1, 3, 0, 30), span(node, 2, 1, 1, 20), span(llm, 3, 2, 2, 10).Tokens(4, 0), span(tool, 4, 4, 40, 50)},
			"4 steps, 1 calls, 4 tokens, $4e-06, 0 missing"},
	} {
		t.Run(name, func(t *testing.T) {
			bothWays(t, c.in, c.want, func(r *assemble.Result) string {
				cost := "unknown"
				if r.Run.CostUSD != nil {
					cost = fmt.Sprint(*r.Run.CostUSD)
				}
				return fmt.Sprintf("%d steps, %d calls, %d tokens, $%s, %d missing", r.Run.Steps, r.Run.LLMCalls, r.Run.TotalTokens, cost, r.Run.UsageMissing)
			})
		})
	}
}

func TestRun_Time(t *testing.T) {
	interrupted := []any{attr.Status, string(model.StatusInterrupted)}
	for name, c := range map[string]struct {
		in   spans
		want string
	}{
		"slowest skips containers and reviews": {
			spans{span(agent, 1, 0, 0, 1000), span(node, 2, 1, 50, 900), span(tool, 3, 2, 60, 160), span(review, 4, 2, 200, 800)},
			"1000 long, 400 active, 600 review, first after 50, slowest span3"},
		"work beside a review is active time": {
			spans{span(review, 1, 9, 0, 100), span(tool, 2, 9, 40, 70)},
			"100 long, 30 active, 70 review, first after 0, slowest span2"},
		"a tool that waits for its own permission is not work": {
			spans{span(tool, 2, 9, 0, 100).With(attr.ToolCallID, "c"), span(review, 1, 9, 0, 90).With(attr.ToolCallID, "c")},
			"100 long, 10 active, 90 review, first after 0, slowest span2"},
		"a wait of which only the end is known": {
			spans{span(llm, 1, 9, 0, 10), span(review, 2, 9, 60, 60).With(attr.OpenStart, true), span(tool, 3, 9, 60, 65)},
			"65 long, 15 active, 50 review, first after 0, slowest span1"},
		"an interruption, and a resumption under a new root": {
			spans{span(node, 1, 0, 0, 102), span(node, 2, 1, 10, 100).With(interrupted...), span(node, 5, 1, 101, 101),
				span(node, 3, 0, 90100, 90200).In(2), span(tool, 4, 3, 90110, 90120).In(2)},
			"90200 long, 200 active, 90000 review, first after 10, slowest span2"},
		"estimated batches are laid end to end": {
			spans{event(1, "tool_call", tool, 700, 1000).With(attr.Estimated, true, attr.StepIndex, 1), event(2, "tool_call", tool, 800, 1000).With(attr.Estimated, true, attr.StepIndex, 2)},
			"500 long, 500 active, 0 review, first after 0, slowest span1"},
		"an announcement gives a step with no latency its start": {
			spans{event(7, "tool_call", tool, 10, 10).With(attr.Role, attr.RoleAnnounce, attr.StepSpanID, "8"), event(8, "tool_call", tool, 50, 50)},
			"40 long, 40 active, 0 review, first after 0, slowest span8"},
	} {
		t.Run(name, func(t *testing.T) {
			bothWays(t, c.in, c.want, func(r *assemble.Result) string {
				run := r.Run
				return fmt.Sprintf("%v long, %v active, %v review, first after %v, slowest %s", run.DurationMS, run.ActiveMS, run.ReviewMS, run.FirstEventMS, run.Slowest.Name)
			})
		})
	}
}

func TestRun_Status(t *testing.T) {
	step := event(1, "tool_call", tool, 0, 10)
	start := event(2, "run_start", "", 0, 0).With(attr.Role, attr.RoleStart)
	end := event(3, "run_end", "", 20, 20).With(attr.Role, attr.RoleEnd)
	announce := func(kind model.Kind) spantest.Span {
		return event(4, "x", kind, 12, 12).With(attr.Role, attr.RoleAnnounce, attr.StepSpanID, "63")
	}
	for want, cases := range map[string][]spans{
		"running, then completed": {{step}, {span(llm, 2, 1, 0, 5)}, {span(node, 2, 1, 0, 9), span(llm, 3, 2, 0, 5)}},
		"running, then abandoned": {{start, step}, {announce(tool)}},
		"waiting, then waiting":   {{start, announce(review)}, {span(node, 1, 0, 0, 9), span(node, 2, 1, 0, 5).With(attr.Status, "interrupted")}},
		", then completed":        {{start, step.Failing("x"), end}, {span(llm, 1, 0, 0, 5)}, {span("", 1, 0, 0, 9), span(tool, 2, 1, 0, 5).Failing("x")}},
		", then failed": {
			{step, event(5, "run_error", model.KindError, 11, 11), end}, {step, end.With(attr.Status, "failed")},
			{span(agent, 1, 0, 0, 9).Failing("x"), span(llm, 2, 1, 0, 5)}, {span("", 1, 0, 0, 9), span(llm, 2, 1, 0, 5).Failing("429")},
		},
		", then blocked": {{event(1, "guardrail", model.KindGuardrail, 0, 1).With(attr.Status, "blocked"), end}},
		", then stopped": {{step, end.With(attr.Status, "stopped")}},
	} {
		for _, in := range cases {
			bothWays(t, in, want, func(r *assemble.Result) string { return fmt.Sprintf("%s, then %s", r.Open, r.Final) })
		}
	}
}

func codes(r *assemble.Result) string {
	var found []string
	for _, s := range r.Steps {
		for _, f := range s.Findings {
			found = append(found, fmt.Sprint(s.Index, " ", f.Code))
		}
	}
	return strings.Join(found, ", ")
}

// calls makes a tool call of each word: its first letter is the tool, and the rest its result.
func calls(words string) (out spans) {
	for i, word := range strings.Fields(words) {
		out = append(out, event(uint64(i+1), "tool_call", tool, int64(i*10), int64(i*10+5)).With(attr.ToolName, word[:1], attr.ToolArguments, "{}", attr.ToolResult, word[1:]))
	}
	return out
}

func TestRun_FindsLoops(t *testing.T) {
	for words, want := range map[string]string{
		"a1 a1": "", "a1 a2 a3 a4": "", "a1 a2 a1 a2 a1": "", "a a a": "", "a1 b1 c1 d1 e1 a1 f1 g1 h1 i1 a1": "",
		"a1 a1 a1 a1 a1": "2 tool_loop", "a1 b1 a1 b1 a1 b1 a1 b1": "4 tool_loop", "a1 a1 a1 b1 b1 b1": "2 tool_loop, 5 tool_loop",
	} {
		bothWays(t, calls(words), want, codes)
	}
}

func TestRun_FindsHiddenErrors(t *testing.T) {
	for result, hidden := range map[string]bool{
		`{"error":"503"}`: true, `{"error":{"code":1}}`: true, `{"exit_code":2}`: true, `{"isError":true}`: true, "Error: no such file": true,
		"Wall time: 1s\nProcess exited with code 1\nOutput:": true, strings.Repeat("line\n", 500) + "Exit code: 127": true,
		`{"error":null}`: false, `{"errors":[]}`: false, `{"exit_code":0}`: false, `{"log":{"error":"old"}}`: false, "No errors found": false,
		"Process exited with code 0\nOutput:\nexit code 1": false, "the docs say that exit code 1 means failure": false,
	} {
		got := codes(assemble.Run(facts(spans{span(tool, 1, 9, 0, 1).With(attr.ToolResult, result)}), assemble.Options{}))
		if (got == "0 tool_hidden_error") != hidden {
			t.Errorf("result %.60q: found %q", result, got)
		}
	}
}

func TestRun_FindsToolsThatNeverRan(t *testing.T) {
	root := span(agent, 1, 0, 0, 100)
	ask := span(llm, 2, 1, 0, 10).With(attr.OutputMessages, `[{"role":"assistant","parts":[{"type":"tool_call","id":"c1","name":"lookup"}]}]`)
	told := func(reply string) spantest.Span {
		return span(llm, 3, 1, 50, 60).With(attr.InputMessages, `[{"role":"assistant","parts":[]},{"role":"tool","parts":[{"type":"tool_call_response","id":"c1","response":"`+reply+`"}]}]`)
	}
	other := span(tool, 4, 1, 20, 30).With(attr.ToolName, "other")
	asks := func(n uint64) spantest.Span {
		return event(n, "llm_call", llm, int64(n), int64(n)).With("has_tool_calls", true)
	}
	answer, ran := event(9, "llm_call", llm, 9, 9), func(n uint64) spantest.Span { return event(n, "tool_call", tool, int64(n), int64(n)) }
	for _, c := range []struct {
		in   spans
		want string
	}{
		{spans{root, ask, other, span(llm, 3, 1, 50, 60)}, "0 tool_result_missing"},
		{spans{root, ask, other.With(attr.ToolName, "lookup"), told("Error: 503")}, "1 tool_hidden_error"},
		{spans{root, ask, other, told("fine")}, ""},
		{spans{root, ask, span(llm, 3, 1, 50, 60)}, ""},
		{spans{root, ask, told("Error: 503")}, "0 tool_result_missing, 1 tool_hidden_error"},
		{spans{asks(1), ran(2), ran(3), asks(4), answer}, "3 tool_result_missing"},
		{spans{asks(1), asks(2), ran(3), event(4, "llm_call", llm, 4, 4), ran(5), answer}, ""},
		{spans{asks(1), ran(2), asks(3)}, ""},
	} {
		bothWays(t, c.in, c.want, codes)
	}
}

func TestRun_Budgets(t *testing.T) {
	in := facts(spans{
		event(1, "llm_call", llm, 0, 100).Tokens(60, 0), event(2, "human_review", review, 100, 9000),
		event(3, "tool_call", tool, 9000, 9100), event(4, "llm_call", llm, 9100, 9200).Tokens(60, 0),
	})
	for budget, want := range map[assemble.Budget]string{
		{MaxTokens: 120}: "", {MaxTokens: 119}: "3 budget_exceeded", {MaxLLMCalls: 1}: "3 budget_exceeded", {MaxCostUSD: 0.00005}: "0 budget_exceeded",
		{MaxActive: time.Second}: "", {MaxActive: 150 * time.Millisecond}: "2 budget_exceeded", {MaxTokens: 1, Agent: "another"}: "",
	} {
		for _, budget.Stop = range []bool{false, true} {
			r := assemble.Run(in, assemble.Options{Budgets: []assemble.Budget{budget}})
			if got := codes(r); got != want || (r.Open == model.RunStopping) != (budget.Stop && want != "") {
				t.Errorf("%+v: found %q and is %s, want %q", budget, got, r.Open, want)
			}
		}
	}
}

func TestRun_DeepChain(t *testing.T) {
	var in spans
	for i := range int64(5000) {
		in = append(in, span(node, uint64(i+1), uint64(i), i, 10000-i))
	}
	bothWays(t, in, "4999 steps, the last 4998 deep", func(r *assemble.Result) string {
		return fmt.Sprintf("%d steps, the last %d deep", len(r.Steps), r.Steps[len(r.Steps)-1].Depth)
	})
}

func TestResult_Advice(t *testing.T) {
	in := spans{span(agent, 1, 0, 0, 99), span(llm, 2, 1, 0, 10).With(attr.InputTokens, 5), span(llm, 3, 2, 1, 9).From("sdk"), span(llm, 4, 1, 20, 30).With(attr.Streamed, true)}
	advice := func(r *assemble.Result) (all string) {
		for _, a := range r.Advice() {
			all += a.Code + " "
		}
		return all
	}
	bothWays(t, in, "no_session_id instrumented_twice no_streamed_usage no_price ", advice)
	bothWays(t, spans{span(llm, 1, 0, 0, 1).Tokens(1, 1).With(attr.SessionID, "s")}, "", advice)
}
