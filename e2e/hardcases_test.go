//go:build e2e

package e2e

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/agentcol/agentcol/internal/attr"
	"github.com/agentcol/agentcol/internal/model"
	"github.com/agentcol/agentcol/internal/spantest"
)

// clientSpan is a span as a client sends it, with none of our attributes.
func clientSpan(trace, id, parent uint64, startMS, endMS int64, pairs ...any) spantest.Span {
	return spantest.New("", id, parent, startMS, endMS).In(trace).With(pairs...)
}

// haikuCall costs $1 a million tokens in, $5 out, $0.10 read and $1.25 written.
func haikuCall(trace, id, parent uint64, startMS int64, pairs ...any) spantest.Span {
	return clientSpan(trace, id, parent, startMS, startMS+100, attr.Operation, "chat", attr.RequestModel, "claude-haiku-4-5", attr.OutputTokens, 0).With(pairs...)
}

// sendSpans sends each span in a request of its own.
func sendSpans(a *agentcol, spans ...spantest.Span) {
	a.t.Helper()
	for _, span := range spans {
		body, err := new(ptrace.ProtoMarshaler).MarshalTraces(spantest.Traces(span))
		if err != nil {
			a.t.Fatal(err)
		}
		a.SendOTLP("traces", body)
	}
}

// sendLogEvent sends a record that has an observed time, a time of 0, and the ids of span.
func sendLogEvent(a *agentcol, span spantest.Span, observedMS int64, attrs map[string]any) {
	a.t.Helper()
	ld := plog.NewLogs()
	record := ld.ResourceLogs().AppendEmpty().ScopeLogs().AppendEmpty().LogRecords().AppendEmpty()
	ids := spantest.Traces(span).ResourceSpans().At(0).ScopeSpans().At(0).Spans().At(0)
	record.SetTraceID(ids.TraceID())
	record.SetSpanID(ids.SpanID())
	record.SetObservedTimestamp(pcommon.NewTimestampFromTime(spantest.Epoch.Add(time.Duration(observedMS) * time.Millisecond)))
	_ = record.Attributes().FromRaw(attrs)
	body, err := new(plog.ProtoMarshaler).MarshalLogs(ld)
	if err != nil {
		a.t.Fatal(err)
	}
	a.SendOTLP("logs", body)
}

func showTrace(a *agentcol, trace uint64) model.RunDetail {
	a.t.Helper()
	return runJSON[model.RunDetail](a, "show", spantest.TraceID(trace).String())
}

func onlyRun(a *agentcol) model.RunDetail {
	a.t.Helper()
	runs := namedRuns(a)
	if len(runs) != 1 {
		a.t.Fatalf("%d runs, want 1", len(runs))
	}
	return runJSON[model.RunDetail](a, "show", runs[0].Ref)
}

// assertUsage takes a cost of -1 to mean unknown.
func assertUsage(t *testing.T, about string, run model.RunDetail, calls, input int64, cost float64) {
	t.Helper()
	got := -1.0
	if run.CostUSD != nil {
		got = *run.CostUSD
	}
	if run.LLMCalls != calls || run.InputTokens != input || got != cost {
		t.Errorf("%s: %d calls, %d input tokens, $%v; want %d, %d, $%v", about, run.LLMCalls, run.InputTokens, got, calls, input, cost)
	}
}

// inBothOrders runs a test on the steps as given, and on a new database with them reversed.
func inBothOrders(t *testing.T, steps []func(*agentcol), check func(*testing.T, *agentcol)) {
	for _, order := range []string{"forward", "backward"} {
		t.Run(order, func(t *testing.T) {
			a := startAgentcol(t)
			for _, step := range steps {
				step(a)
			}
			check(t, a)
		})
		slices.Reverse(steps)
	}
}

func sending(spans ...spantest.Span) (steps []func(*agentcol)) {
	for _, span := range spans {
		steps = append(steps, func(a *agentcol) { sendSpans(a, span) })
	}
	return steps
}

func TestHardCases_CachedTokens(t *testing.T) {
	a := startAgentcol(t)
	const cost = (50*1 + 800*0.1 + 150*1.25) / 1e6
	for i, names := range [][2]string{
		{attr.CacheReadTokens, attr.CacheWriteTokens},
		{attr.CacheReadTokens, "gen_ai.usage.cache_write.input_tokens"},
		{"gen_ai.usage.cache_read_input_tokens", "gen_ai.usage.cache_creation_input_tokens"},
		{"gen_ai.usage.cache_read_tokens", "gen_ai.usage.cache_write_tokens"},
		{"gen_ai.usage.details.cache_read_tokens", "gen_ai.usage.details.cache_write_tokens"},
		{"llm.token_count.prompt_details.cache_read", "llm.token_count.prompt_details.cache_write"},
		{"ai.usage.inputTokenDetails.cacheReadTokens", "ai.usage.inputTokenDetails.cacheWriteTokens"},
	} {
		trace := uint64(i + 1)
		sendSpans(a, haikuCall(trace, 1, 0, 0, attr.InputTokens, 1000, names[0], 800, names[1], 150))
		assertUsage(t, names[1], showTrace(a, trace), 1, 1000, cost)
	}
	sendSpans(a, clientSpan(20, 1, 0, 0, 9, "langfuse.observation.type", "generation", "langfuse.observation.model.name", "claude-haiku-4-5",
		"langfuse.observation.usage_details", `{"input":50,"output":0,"input_cached_tokens":800,"input_cache_creation":150}`))
	assertUsage(t, "Langfuse", showTrace(a, 20), 1, 1000, cost)
	a.SendEvents(`{"type":"llm_call","run_id":"event","model":"claude-haiku-4-5",
		"usage":{"input_tokens":50,"output_tokens":0,"cache_read_input_tokens":800,"cache_creation_input_tokens":150}}`)
	assertUsage(t, "an event", runJSON[model.RunDetail](a, "show", "event"), 1, 1000, cost)

	sendSpans(a, haikuCall(21, 1, 0, 0, attr.InputTokens, 12, attr.CacheReadTokens, 3000))
	assertUsage(t, "a cache larger than the input", showTrace(a, 21), 1, 3012, 0.000312)
	sendSpans(a, haikuCall(22, 1, 0, 0, attr.InputTokens, 12, attr.RequestModel, "acme-large"))
	assertUsage(t, "no known price", showTrace(a, 22), 1, 12, -1)
	sendSpans(a, haikuCall(23, 1, 0, 0, attr.InputTokens, "many", attr.OutputTokens, true, attr.RequestModel, []any{1}, attr.InputMessages, 5))
	assertUsage(t, "wrong types", showTrace(a, 23), 1, 0, -1)
}

func TestHardCases_ParentRepeatsUsage(t *testing.T) {
	inBothOrders(t, sending(
		haikuCall(1, 4, 3, 10, attr.InputTokens, 100),
		clientSpan(1, 3, 2, 5, 200),
		haikuCall(1, 5, 1, 300, attr.InputTokens, 200),
		clientSpan(1, 2, 1, 2, 250, attr.Operation, "execute_tool"),
		clientSpan(1, 1, 0, 0, 500, attr.Operation, "invoke_agent", attr.RequestModel, "claude-opus-4-5", attr.InputTokens, 300, attr.OutputTokens, 0),
	), func(t *testing.T, a *agentcol) { assertUsage(t, "the run", onlyRun(a), 2, 300, 0.0003) })
}

func TestHardCases_CallAsSpanAndLogEvent(t *testing.T) {
	span := haikuCall(1, 2, 1, 0, attr.InputTokens, 100, attr.ResponseID, "msg_1")
	for about, ids := range map[string]spantest.Span{"with the span's ids": span, "with no ids": {}} {
		t.Run(about, func(t *testing.T) {
			inBothOrders(t, append(sending(span, clientSpan(1, 1, 0, 0, 200)), func(a *agentcol) {
				sendLogEvent(a, ids, 100, span.With("event.name", "gen_ai.client.inference.operation.details").Attrs)
			}), func(t *testing.T, a *agentcol) { assertUsage(t, "the run", onlyRun(a), 1, 100, 0.0001) })
		})
	}
}

func TestHardCases_TreeHeals(t *testing.T) {
	a := startAgentcol(t)
	sendSpans(a, haikuCall(1, 3, 2, 20, attr.InputTokens, 1), clientSpan(1, 1, 99, 0, 500, attr.Operation, "invoke_agent", attr.RunID, "named"))
	if len(namedRuns(a)) == 0 {
		t.Error("a run whose top span has a parent elsewhere is not listed")
	}
	sendSpans(a, clientSpan(1, 2, 1, 10, 400, attr.Operation, "execute_tool", "app.session_id", "last"))
	run := onlyRun(a)
	if run.Ref != "named" || len(run.Timeline) != 2 || run.Timeline[1].Depth != 1 || run.SessionRef != "last" {
		t.Errorf("got run %s of session %s, with the steps %+v", run.Ref, run.SessionRef, run.Timeline)
	}
	if sessions := runJSON[[]model.Session](a, "sessions"); len(sessions) != 1 || sessions[0].InputTokens != 1 {
		t.Errorf("the session from the last span does not hold every step: %+v", sessions)
	}
}

func TestHardCases_PausePastIdleTime(t *testing.T) {
	const idle = 50 * time.Millisecond
	a := startAgentcol(t, "--set=processors.agent_span.idle_timeout="+idle.String())
	poll := func(i int) {
		a.SendEvents(fmt.Sprintf(`{"type":"tool_call","run_id":"r","step_index":%d,"tool":"poll","params":{"job":7},"result":"pending"}`, i))
	}
	poll(1)
	poll(2)
	eventually(t, "the run to close", func() bool { return onlyRun(a).Status == model.RunCompleted })
	if found := onlyRun(a).Findings; len(found) > 0 {
		t.Errorf("half the run has the findings %v", found)
	}
	poll(3)
	if run := onlyRun(a); run.Steps != 3 || !slices.Contains(run.Findings, "tool_loop") {
		t.Errorf("the whole run has %d steps and the findings %v", run.Steps, run.Findings)
	}
}

func TestHardCases_GraphInterrupt(t *testing.T) {
	chain := func(trace, id, parent uint64, startMS, endMS int64, pairs ...any) spantest.Span {
		return clientSpan(trace, id, parent, startMS, endMS, "openinference.span.kind", "CHAIN", "session.id", "thread").With(pairs...)
	}
	const node = `{"langgraph_node":"approve"}`
	inBothOrders(t, sending(
		chain(1, 2, 1, 100, 1000, "metadata", node).Failing("GraphInterrupt((Interrupt(value='Send it?'),))"),
		chain(1, 1, 0, 0, 1000, "input.value", `{"messages":[["user","Refund me"]]}`),
		chain(2, 2, 1, 91_000, 91_500, "metadata", node),
		chain(2, 1, 0, 91_000, 92_000, "input.value", "Command(resume='yes')"),
	), func(t *testing.T, a *agentcol) {
		run := onlyRun(a)
		if run.ReviewMS != 90_000 || run.ActiveMS != 2000 || run.Errors != 0 || run.Status != model.RunCompleted || run.Prompt != "Refund me" {
			t.Errorf("got %+v", run.Run)
		}
	})
}

func TestHardCases_GraphInterruptWithNoInputOnRecord(t *testing.T) {
	graph := func(trace uint64, startMS int64) spantest.Span {
		root := clientSpan(trace, 1, 0, startMS, startMS+1000, "openinference.span.kind", "CHAIN", "session.id", "thread")
		root.Name = "LangGraph"
		return root
	}
	paused := clientSpan(1, 2, 1, 100, 1000, "openinference.span.kind", "CHAIN", "session.id", "thread").Failing("GraphInterrupt()")
	inBothOrders(t, sending(paused, graph(1, 0), haikuCall(2, 2, 1, 91_000), graph(2, 91_000), haikuCall(3, 2, 1, 200_000), graph(3, 200_000)), func(t *testing.T, a *agentcol) {
		if runs := runJSON[[]model.Run](a, "runs"); len(runs) != 2 || runs[0].ReviewMS != 0 || runs[1].ReviewMS != 90_000 || runs[1].Status != model.RunCompleted {
			t.Errorf("got %+v", runs)
		}
	})
}

func TestHardCases_OwnSpansWithARunID(t *testing.T) {
	inBothOrders(t, sending(clientSpan(1, 1, 0, 100, 100, "run_id", "mine", "latency_ms", 50), clientSpan(2, 1, 0, 200, 200, "run_id", "mine", "latency_ms", 20)), func(t *testing.T, a *agentcol) {
		if run := onlyRun(a); run.Ref != "mine" || run.Steps != 2 || run.DurationMS != 150 {
			t.Errorf("got %+v", run.Run)
		}
	})
}

func TestHardCases_BareLogEvents(t *testing.T) {
	a := startAgentcol(t)
	sendLogEvent(a, spantest.Span{}, 5000, map[string]any{
		"event.name": "codex.sse_event", "event.kind": "response.completed", "conversation.id": "s", "model": "claude-haiku-4-5",
		"input_token_count": "100", "output_token_count": "0",
	})
	run := onlyRun(a)
	assertUsage(t, "the run", run, 1, 100, 0.0001)
	if want := spantest.Epoch.Add(5 * time.Second); !run.EndedAt.Equal(want) {
		t.Errorf("the run ended at %v, want %v", run.EndedAt, want)
	}
}

// The records follow Claude Code's documentation: there is no capture of it.
func TestHardCases_ClaudeCodeLogsAndSpans(t *testing.T) {
	span := func(name string, id, parent uint64, startMS, endMS int64, pairs ...any) spantest.Span {
		s := clientSpan(1, id, parent, startMS, endMS, "session.id", "s").With(pairs...).From("com.anthropic.claude_code.tracing")
		s.Name = "claude_code." + name
		return s
	}
	log := func(name string, atMS int64, pairs ...any) func(*agentcol) {
		attrs := spantest.Span{}.With("event.name", "claude_code."+name, "session.id", "s", "prompt.id", "p").With(pairs...).Attrs
		return func(a *agentcol) { sendLogEvent(a, spantest.Span{}, atMS, attrs) }
	}
	call := []any{"model", "claude-haiku-4-5", "request_id", "req_1", "duration_ms", 990, "input_tokens", 10, "output_tokens", 5, "cache_read_tokens", 90}
	decision := []any{"tool_name", "Bash", "decision", "accept", "source", "user_temporary"}
	logs := []func(*agentcol){
		log("user_prompt", 1, "prompt", "Run the tests"),
		log("api_request", 1000, append(call, "cost_usd", 0.5)...),
		log("tool_decision", 31_000, append(decision, "tool_use_id", "t1")...),
		log("tool_result", 33_000, "tool_name", "Bash", "tool_use_id", "t1", "success", "false", "duration_ms", 2000),
	}
	spans := sending(
		span("llm_request", 2, 1, 10, 1000, call...),
		span("tool.blocked_on_user", 4, 3, 1000, 31_000, decision...),
		span("tool.execution", 5, 3, 31_000, 33_000, "tool_use_id", "t1", "success", false).Failing("ShellError"),
		span("tool", 3, 1, 1000, 33_000, "tool_name", "Bash", "tool_use_id", "t1"),
		span("interaction", 1, 0, 0, 33_000, "user_prompt", "Run the tests"),
	)
	for about, c := range map[string]struct {
		steps []func(*agentcol)
		cost  float64
	}{"logs": {logs, 0.5}, "spans": {spans, 0.000044}, "both": {slices.Concat(logs, spans), 0.5}} {
		t.Run(about, func(t *testing.T) {
			inBothOrders(t, c.steps, func(t *testing.T, a *agentcol) {
				run := onlyRun(a)
				assertUsage(t, "the run", run, 1, 100, c.cost)
				if run.ToolCalls != 1 || run.Errors != 1 || run.ReviewMS != 30_000 || run.Kinds[model.KindReview] != 1 || run.Prompt != "Run the tests" {
					t.Errorf("got %+v", run.Run)
				}
			})
		})
	}
}
