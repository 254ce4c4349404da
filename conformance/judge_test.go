package main

import (
	"strings"
	"testing"
	"time"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/agentcol/agentcol/conformance/scripted"
	"github.com/agentcol/agentcol/internal/model"
)

// A hearing is one turn and a run that matches it, for a test to spoil.
type hearing struct {
	run  model.RunDetail
	gaps []gap
	// sent is an attribute of the client's only span.
	sent  string
	extra []model.RunDetail
}

func (h hearing) verdict(t *testing.T) error {
	t.Helper()
	bill := scripted.Bill{{
		Name: scripted.TurnTools, Prompt: "Where is it?", Answer: "On its way.",
		Charges: []scripted.Charge{{Model: "claude-haiku-4-5", Usage: scripted.Usage{Input: 1000, CacheRead: 600, CacheWrite: 200, Output: 50, Reasoning: 30}}},
		Calls:   []scripted.Call{{Tool: "check_stock", Throws: true}},
	}}
	traces := ptrace.NewTraces()
	traces.ResourceSpans().AppendEmpty().ScopeSpans().AppendEmpty().Spans().AppendEmpty().Attributes().PutStr("output", h.sent)
	sent, err := gatherEvidence(recording{bill, []export{exportOf(t, traces)}})
	if err != nil {
		t.Fatal(err)
	}
	runs := append([]model.RunDetail{h.run}, h.extra...)
	return judge(bill, h.gaps, sent, view{runs, []model.Session{{Runs: int64(len(runs)), Totals: sum(runs)}}})
}

func exportOf(t *testing.T, traces ptrace.Traces) export {
	t.Helper()
	body, err := (&ptrace.JSONMarshaler{}).MarshalTraces(traces)
	if err != nil {
		t.Fatal(err)
	}
	return export{Path: "/v1/traces", ContentType: "application/json", body: body}
}

func fairHearing() hearing {
	var r model.RunDetail
	r.SessionRef, r.Status, r.Prompt, r.Output = scripted.Session, model.RunCompleted, "Where is it?", model.StringPayload("On its way.")
	r.Totals = model.Totals{
		LLMCalls: 1, ToolCalls: 1, InputTokens: 1000, OutputTokens: 50, TotalTokens: 1050,
		CacheReadTokens: 600, CacheWriteTokens: 200, ReasoningTokens: 30,
		CostUSD: new((200*1 + 600*0.1 + 200*1.25 + 50*5) / 1e6),
	}
	r.Agent = serviceName
	r.FailedToolCalls, r.Findings = 1, []string{"tool_error"}
	r.Timeline = []model.Step{{Kind: model.KindTool, Name: "check_stock", Status: model.StatusError}}
	return hearing{run: r}
}

// withoutCache is a client that reports no cached tokens, and an agentcol that says so.
func withoutCache(h *hearing) {
	h.gaps = []gap{{Lacks: []lack{lacksCache}}}
	h.run.CacheReadTokens, h.run.CacheWriteTokens, h.run.CostUSD = 0, 0, new((1000*1+50*5)/1e6)
	h.run.Advice = []model.Advice{{Code: "some_advice"}}
}

func TestJudge(t *testing.T) {
	for name, c := range map[string]struct {
		change func(*hearing)
		fault  string
	}{
		"a match":             {func(*hearing) {}, ""},
		"a stray run":         {func(h *hearing) { h.extra = make([]model.RunDetail, 1) }, "runs: 2"},
		"another session":     {func(h *hearing) { h.run.SessionRef = "run:1" }, "session"},
		"a call too many":     {func(h *hearing) { h.run.LLMCalls++ }, "answered calls"},
		"an invented failure": {func(h *hearing) { h.run.LLMCalls++; h.run.FailedLLMCalls++ }, "failed calls"},
		"input":               {func(h *hearing) { h.run.InputTokens++ }, "input tokens"},
		"output":              {func(h *hearing) { h.run.OutputTokens++ }, "output tokens"},
		"total":               {func(h *hearing) { h.run.TotalTokens++ }, "total tokens"},
		"cache reads":         {func(h *hearing) { h.run.CacheReadTokens-- }, "cache reads"},
		"cache writes":        {func(h *hearing) { h.run.CacheWriteTokens-- }, "cache writes"},
		"reasoning":           {func(h *hearing) { h.run.ReasoningTokens-- }, "reasoning tokens"},
		"a billionth":         {func(h *hearing) { *h.run.CostUSD += 1e-9 }, "cost"},
		"a tool twice":        {func(h *hearing) { h.run.ToolCalls++ }, "tool calls"},
		"a missed failure":    {func(h *hearing) { h.run.Timeline[0].Status = model.StatusSuccess }, "no tool step"},
		"status":              {func(h *hearing) { h.run.Status = model.RunFailed }, "status"},
		"a wrapped prompt":    {func(h *hearing) { h.run.Prompt = `{"input":"Where is it?"}` }, "prompt"},
		"a wrapped answer":    {func(h *hearing) { h.run.Output = `{"raw":"On its way."}` }, "answer"},
		"an invented wait":    {func(h *hearing) { h.run.ReviewMS = 1 }, "waited"},
		"a false finding":     {func(h *hearing) { h.run.Findings = []string{"tool_error", "tool_loop"} }, "findings"},
		"a false bound":       {func(h *hearing) { h.run.UsageMissing = 1 }, "marked as unsure"},
		"false advice":        {func(h *hearing) { h.run.Advice = []model.Advice{{Code: "instrumented_twice"}} }, "is false"},
		"an answer as messages": {func(h *hearing) {
			h.run.Output = `[{"role":"assistant","parts":[{"type":"reasoning","content":"Hm."},{"type":"text","content":"On its way."}]}]`
		}, ""},

		"a gap, admitted":        {withoutCache, ""},
		"a gap, undeclared":      {func(h *hearing) { withoutCache(h); h.gaps = nil }, "cache reads"},
		"a gap in another turn":  {func(h *hearing) { withoutCache(h); h.gaps[0].Turns = []string{scripted.TurnStream} }, "cache reads"},
		"a gap, and a clean sum": {func(h *hearing) { withoutCache(h); h.run.Advice = nil }, "neither a bound nor advice"},
		"a gap, and wrong too":   {func(h *hearing) { withoutCache(h); h.run.InputTokens-- }, "input tokens"},
		"a gap that is ours":     {func(h *hearing) { withoutCache(h); h.sent = "Usage(cached_tokens=600)" }, "is not one"},
		"a gap hidden in JSON":   {func(h *hearing) { withoutCache(h); h.sent = `"{\"cacheRead\": 600}"` }, "is not one"},
		"a like number":          {func(h *hearing) { withoutCache(h); h.sent = "latency_ms=600 cached_tokens=6000" }, ""},
		"a closed gap in calls":  {func(h *hearing) { h.gaps = []gap{{Lacks: []lack{lacksCalls}}} }, "answered calls"},
		"a closed gap in tools":  {func(h *hearing) { h.gaps = []gap{{Lacks: []lack{lacksToolFailure}}} }, "failed tools"},
		"lost tokens with advice but no bound": {func(h *hearing) {
			h.gaps, h.run.Advice = []gap{{Lacks: []lack{lacksUsage}}}, []model.Advice{{Code: "some_advice"}}
			h.run.Totals = model.Totals{LLMCalls: 1, ToolCalls: 1}
		}, "lower bound"},
	} {
		t.Run(name, func(t *testing.T) {
			h := fairHearing()
			c.change(&h)
			err := h.verdict(t)
			if (err == nil) != (c.fault == "") || err != nil && !strings.Contains(err.Error(), c.fault) {
				t.Errorf("got the verdict %v, want the fault %q", err, c.fault)
			}
		})
	}
}

func TestEvidenceKeepsToItsTurn(t *testing.T) {
	began := time.Unix(1000, 0)
	traces := ptrace.NewTraces()
	span := traces.ResourceSpans().AppendEmpty().ScopeSpans().AppendEmpty().Spans().AppendEmpty()
	span.SetStartTimestamp(pcommon.NewTimestampFromTime(began.Add(-time.Millisecond)))
	span.SetEndTimestamp(pcommon.NewTimestampFromTime(began.Add(time.Second)))
	span.Events().AppendEmpty().Attributes().PutStr("history", "an earlier answer")
	sent, err := gatherEvidence(recording{scripted.Bill{{}, {Began: began}}, []export{exportOf(t, traces)}})
	if err != nil || sent[0].text("earlier answer") != "" || sent[1].text("earlier answer") == "" {
		t.Errorf("the text is not in the second turn alone (%v)", err)
	}
}

func TestSpansBackwards(t *testing.T) {
	batch := func(names ...string) export {
		traces := ptrace.NewTraces()
		scope := traces.ResourceSpans().AppendEmpty().ScopeSpans().AppendEmpty()
		scope.Scope().SetName("scope")
		for _, name := range names {
			scope.Spans().AppendEmpty().SetName(name)
		}
		return exportOf(t, traces)
	}
	exports, err := spansBackwards([]export{batch("a", "b"), batch("c")})
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, e := range exports {
		traces, err := e.traces()
		if err != nil || traces.SpanCount() != 1 {
			t.Fatalf("got %d spans in one export (%v)", traces.SpanCount(), err)
		}
		scope := traces.ResourceSpans().At(0).ScopeSpans().At(0)
		got = append(got, scope.Scope().Name()+"."+scope.Spans().At(0).Name())
	}
	if want := "scope.c scope.b scope.a"; strings.Join(got, " ") != want {
		t.Errorf("got %v, want %s", got, want)
	}
}
