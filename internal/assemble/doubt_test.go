package assemble_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/agentcol/agentcol/internal/assemble"
	"github.com/agentcol/agentcol/internal/attr"
	"github.com/agentcol/agentcol/internal/model"
	"github.com/agentcol/agentcol/internal/spantest"
)

func adviceCodes(r *assemble.Result) (codes []string) {
	for _, a := range r.Advice() {
		if a.Code != "no_session_id" {
			codes = append(codes, a.Code)
		}
	}
	return codes
}

func TestRun_CountsWhatWasBilledOrSaysWhyNot(t *testing.T) {
	root := span(agent, 1, 0, 0, 9000)
	call := func(id, parent uint64, at int64, input, output int) spantest.Span {
		return span(llm, id, parent, at, at+500).Tokens(input, output)
	}
	running := func(id uint64, input, output int) spantest.Span {
		return call(id, 1, int64(id)*1000, input, output).With(attr.Tally, attr.TallyRunning, attr.FinishReasons, "TOOL_CALLS")
	}
	unread := span("", 3, 1, 600, 700).With(attr.Unrecognised, "in as input_tokens")
	for name, c := range map[string]struct {
		in   spans
		want string
	}{
		"an agent below a call":           {spans{root, call(2, 1, 0, 10, 1), span(agent, 3, 2, 1, 400), call(4, 3, 2, 20, 2)}, "2 calls, 33 tokens, 0 missing []"},
		"the outer report is preferred":   {spans{root, call(2, 1, 0, 10, 9).With(attr.Preferred, true), call(3, 2, 0, 10, 1)}, "1 calls, 19 tokens, 0 missing []"},
		"a later step repeats a call":     {spans{root, call(2, 1, 0, 10, 1), span(node, 3, 1, 600, 601).Tokens(10, 1)}, "1 calls, 11 tokens, 0 missing []"},
		"running sums":                    {spans{root, running(2, 100, 2), running(3, 210, 4), running(4, 330, 9)}, "3 calls, 339 tokens, 0 missing []"},
		"counts that cannot be sums":      {spans{root, running(2, 100, 2), running(3, 110, 4)}, "2 calls, 216 tokens, 0 missing []"},
		"a reply from the client's cache": {spans{root, call(2, 1, 0, 10, 1).With(attr.ResponseID, "a"), span(llm, 3, 1, 900, 901).Tokens(10, 1).With(attr.ResponseID, "a")}, "2 calls, 11 tokens, 0 missing []"},
		"one id, but no quicker":          {spans{root, call(2, 1, 0, 10, 1).With(attr.ResponseID, "a"), call(3, 1, 900, 10, 1).With(attr.ResponseID, "a")}, "2 calls, 22 tokens, 0 missing []"},
		"a call on its parent's span":     {spans{span(node, 1, 0, 0, 900).Tokens(20, 2).With(attr.Tally, attr.TallyCall), call(2, 1, 0, 10, 1)}, "2 calls, 33 tokens, 0 missing []"},
		"one failure from two reports":    {spans{root, span(llm, 2, 1, 0, 9).Failing("400"), span(llm, 3, 1, 1, 8).Failing("400").From("sdk")}, "1 calls, 0 tokens, 0 missing []"},
		"an agent's own total": {
			spans{root.Tokens(50, 5).With(attr.Tally, attr.TallyTotal), call(2, 1, 0, 30, 3), span(tool, 3, 1, 0, 600), call(4, 3, 1, 100, 0)},
			"2 calls, 155 tokens, 0 missing [hidden_calls]",
		},
		"a parent with more":          {spans{root.Tokens(50, 5), call(2, 1, 0, 30, 3)}, "1 calls, 33 tokens, 0 missing [usage_mismatch]"},
		"a parent known to run on":    {spans{root.Tokens(50, 5).With(attr.Tally, attr.TallyRepeated), call(2, 1, 0, 30, 3)}, "1 calls, 33 tokens, 0 missing []"},
		"short counts":                {spans{root, call(2, 1, 0, 30, 3).With(attr.Tally, attr.TallyShort)}, "1 calls, 33 tokens, 1 missing [partial_usage]"},
		"zeros":                       {spans{root, call(2, 1, 0, 0, 0).With(attr.Tally, attr.TallyShort)}, "1 calls, 0 tokens, 1 missing [no_usage]"},
		"no cache count":              {spans{root, call(2, 1, 0, 30, 3).With(attr.CacheUnknown, true)}, "1 calls, 33 tokens, 0 missing [no_cache_counts]"},
		"no reasoning count":          {spans{root, call(2, 1, 0, 30, 3).With(attr.ReasoningUnknown, true)}, "1 calls, 33 tokens, 0 missing [no_reasoning_counts]"},
		"an agent with no call":       {spans{root, span(tool, 2, 1, 0, 5)}, "0 calls, 0 tokens, 1 missing [no_model_calls]"},
		"a workflow with no call":     {spans{root.With(attr.Operation, "invoke_workflow"), span(tool, 2, 1, 0, 5)}, "0 calls, 0 tokens, 0 missing []"},
		"a tool server":               {spans{span("", 1, 0, 0, 9), span(tool, 2, 1, 0, 5).With(attr.ToolCallID, "c")}, "0 calls, 0 tokens, 0 missing []"},
		"an unread span, and no call": {spans{root, unread}, "0 calls, 0 tokens, 1 missing [unrecognised_spans]"},
		"an unread span beside one":   {spans{root, unread, call(2, 1, 0, 10, 1)}, "1 calls, 11 tokens, 0 missing [unrecognised_spans]"},
	} {
		t.Run(name, func(t *testing.T) {
			bothWays(t, c.in, c.want, func(r *assemble.Result) string {
				if cost := r.Run.TotalTokens * 1000; r.Sums.CostNano != cost {
					t.Errorf("the cost is %d, want %d", r.Sums.CostNano, cost)
				}
				return fmt.Sprintf("%d calls, %d tokens, %d missing %v", r.Run.LLMCalls, r.Run.TotalTokens, r.Run.UsageMissing, adviceCodes(r))
			})
		})
	}
}

func TestRun_ASkewedClockDoesNotStretchIt(t *testing.T) {
	const minute = 60_000
	for name, c := range map[string]struct {
		parent  model.Kind
		service string
		offset  int64
		want    string
	}{
		"behind":                      {tool, "tools", -4 * minute, "5000ms svc [clock_skew]"},
		"ahead":                       {tool, "tools", 4 * minute, "5000ms svc [clock_skew]"},
		"behind, in the same service": {tool, "svc", -4 * minute, "5000ms svc [clock_skew]"},
		"in time":                     {tool, "tools", 0, "5000ms svc []"},
		"later, and not waited for":   {node, "tools", 4 * minute, "242900ms svc []"},
	} {
		all := facts(spans{
			span(agent, 1, 0, 0, 5000), span(c.parent, 2, 1, 1000, 3000),
			span("", 3, 2, c.offset+1100, c.offset+2900), span(llm, 4, 3, c.offset+1200, c.offset+2800).Tokens(1, 1),
		})
		all[2].Service, all[3].Service = c.service, c.service
		before := *all[3]
		r := assemble.Run(all, assemble.Options{})
		if got := fmt.Sprintf("%vms %s %v", r.Run.DurationMS, r.Run.Agent, adviceCodes(r)); got != c.want || all[3].Start != before.Start {
			t.Errorf("%s: got %s, want %s, and the records unchanged", name, got, c.want)
		}
	}
}

func timeline(r *assemble.Result) string {
	var steps []string
	for _, s := range r.Steps {
		m := r.Model(s)
		steps = append(steps, fmt.Sprintf("%s %v+%v", m.Name, m.StartMS, m.DurationMS))
	}
	return fmt.Sprintf("%vms: %s", r.Run.DurationMS, strings.Join(steps, ", "))
}

func TestRun_PutsUntimedStepsWithinTheirParents(t *testing.T) {
	untimed := func(n, parent uint64, start, end int64) spantest.Span {
		s := event(n, "graph_node", node, start, end).With(attr.Estimated, true)
		if parent != 0 {
			s.Parent = parent
		}
		return s
	}
	for want, in := range map[string]spans{
		"1000ms: span1 0+1000, span2 0+900":                  {untimed(1, 0, 0, 1000), untimed(2, 1, 1000, 1900)},
		"1100ms: span3 0+100, span1 100+1000, span2 100+900": {untimed(3, 0, 0, 100), untimed(2, 1, 100, 1000), untimed(1, 0, 1000, 2000)},
		"500ms: span1 0+500, span2 0+200, span3 200+300":     {untimed(2, 1, 0, 200), untimed(3, 1, 200, 500), untimed(1, 0, 500, 500)},
		"400ms: span1 0+400, span2 0+300, span3 100+300":     {untimed(1, 0, 0, 400), untimed(2, 1, 400, 700), untimed(3, 1, 700, 1000)},
	} {
		if got := timeline(assemble.Run(facts(in), assemble.Options{})); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestRun_WaitsAndFailures(t *testing.T) {
	root, resumed := span(agent, 1, 0, 0, 100), span(agent, 5, 0, 1000, 1100).In(2).With(attr.Turn, attr.TurnResume)
	call, again := span(llm, 2, 1, 0, 10).Tokens(1, 1), span(tool, 6, 5, 1001, 1002).In(2).With(attr.ToolName, "t", attr.ToolResult, "ok")
	waiting := span(tool, 3, 1, 20, 30).With(attr.ToolName, "t", attr.MayWait, true)
	for want, in := range map[string]spans{
		"completed, 1 tools, 970ms waited: ":      {root, call, waiting, resumed, again},
		"completed, 1 tools, 0ms waited: ":        {root, call, waiting},
		"failed, 0 tools, 0ms waited: max turns":  {root, span(agent, 3, 1, 0, 99).Failing("max turns"), span(llm, 2, 3, 0, 10).Tokens(1, 1)},
		"completed, 0 tools, 0ms waited: ":        {root.With(attr.Output, "sorry"), span(agent, 3, 1, 0, 99).Failing("max turns"), call},
		"failed, 0 tools, 0ms waited: over quota": {event(1, "run_end", model.KindOther, 0, 0).With(attr.Role, attr.RoleEnd, attr.Status, "failed").Failing("over quota")},
	} {
		bothWays(t, in, want, func(r *assemble.Result) string {
			return fmt.Sprintf("%s, %d tools, %vms waited: %s", r.Final, r.Run.ToolCalls, r.Run.ReviewMS, r.Reason())
		})
	}
}

func TestRun_AnIDUsedAgain(t *testing.T) {
	marker := func(n uint64, role string) spantest.Span {
		return event(n, "run_"+role, model.KindOther, int64(n), int64(n)).With(attr.Role, role)
	}
	call := func(n uint64) spantest.Span { return event(n, "llm_call", llm, int64(n), int64(n)).Tokens(6, 0) }
	r := assemble.Run(facts(spans{marker(1, attr.RoleStart), call(2), marker(3, attr.RoleEnd), marker(4, attr.RoleStart), call(5)}),
		assemble.Options{Budgets: []assemble.Budget{{MaxTokens: 10}}})
	if got := fmt.Sprint(r.Open, r.Run.TotalTokens, r.Run.Findings, adviceCodes(r)); got != "running12 [] [run_id_reused]" {
		t.Errorf("got %s", got)
	}
}
