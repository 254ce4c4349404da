package agentlogconnector

import (
	"context"
	"errors"
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"go.opentelemetry.io/collector/component/componenttest"
	"go.opentelemetry.io/collector/connector/connectortest"
	"go.opentelemetry.io/collector/consumer/consumertest"
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/agentcol/agentcol/internal/attr"
)

type kv = map[string]any

const epoch = pcommon.Timestamp(1_800_000_000 * time.Second)

// convert sends each record in a batch of its own, with the common attributes
// added. "at" is a record's observed time in seconds; its own time is 0.
func convert(t *testing.T, scope string, common kv, records ...kv) (spans []ptrace.Span) {
	t.Helper()
	factory, sink, ctx := NewFactory(), new(consumertest.TracesSink), context.Background()
	c, err := factory.CreateLogsToTraces(ctx, connectortest.NewNopSettings(factory.Type()), factory.CreateDefaultConfig(), sink)
	if err != nil {
		t.Fatal(err)
	}
	err = c.Start(ctx, componenttest.NewNopHost())
	for _, attrs := range records {
		ld := plog.NewLogs()
		sl := ld.ResourceLogs().AppendEmpty().ScopeLogs().AppendEmpty()
		sl.Scope().SetName(scope)
		record := sl.LogRecords().AppendEmpty()
		all := maps.Clone(attrs)
		maps.Copy(all, common)
		seconds, _ := all["at"].(int)
		record.SetObservedTimestamp(epoch + pcommon.Timestamp(seconds*1e9))
		err = errors.Join(err, record.Attributes().FromRaw(all))
		ld.MarkReadOnly()
		err = errors.Join(err, c.ConsumeLogs(ctx, ld))
	}
	if err := errors.Join(err, c.Shutdown(ctx)); err != nil {
		t.Fatal(err)
	}
	for _, td := range sink.AllTraces() {
		for _, span := range td.ResourceSpans().At(0).ScopeSpans().At(0).Spans().All() {
			spans = append(spans, span)
		}
	}
	return spans
}

// assertSpans compares the attributes in want, where nil means absent, "@error"
// is the span's failure and "@ms" its width.
func assertSpans(t *testing.T, spans []ptrace.Span, want ...kv) {
	t.Helper()
	if len(spans) != len(want) {
		t.Fatalf("%d spans, want %d", len(spans), len(want))
	}
	for i, span := range spans {
		got := span.Attributes().AsRaw()
		got["@ms"] = int64(span.EndTimestamp()-span.StartTimestamp()) / 1e6
		if span.Status().Code() == ptrace.StatusCodeError {
			got["@error"] = span.Status().Message()
		}
		for key, value := range want[i] {
			if n, ok := value.(int); ok {
				value = int64(n)
			}
			if !cmp.Equal(got[key], value) {
				t.Errorf("span %d: %s = %#v, want %#v", i, key, got[key], value)
			}
		}
	}
}

func TestClaudeCode(t *testing.T) {
	spans := convert(t, "com.anthropic.claude_code.events", kv{"session.id": "s", "prompt.id": "p", "user.account_uuid": "u"},
		kv{"event.name": "user_prompt", "prompt": "<REDACTED>"},
		kv{"event.name": "api_request", "model": "m", "duration_ms": "900", "input_tokens": "12", "output_tokens": "5", "cache_read_tokens": "8", "cost_usd": "0.25", "request_id": "req_1"},
		kv{"event.name": "tool_decision", "tool_name": "Read", "decision": "accept", "source": "config"},
		kv{"event.name": "tool_decision", "tool_name": "Bash", "tool_use_id": "t1", "decision": "accept", "source": "user_temporary"},
		kv{"event.name": "tool_result", "tool_name": "Bash", "tool_use_id": "t1", "success": "false", "error_type": "ShellError", "tool_input": "{}"},
		kv{"event.name": "tool_decision", "tool_name": "Edit", "decision": "reject", "source": "hook"},
		kv{"event.name": "tool_result", "tool_name": "Edit", "success": "false", "decision_type": "reject"},
		kv{"event.name": "api_error", "error": "overloaded", "status_code": 529},
		kv{"event.name": "compaction", "pre_tokens": 90, "post_tokens": 10},
		kv{"event.name": "plugin_installed"},
	)
	assertSpans(t, spans,
		kv{attr.Role: "start", attr.Turn: "open", attr.RunID: "p", attr.SessionID: "s", attr.UserID: "u", attr.Input: nil},
		kv{attr.Kind: "llm", attr.RunID: "p", attr.Turn: nil, attr.InputTokens: 20, attr.Cost: 0.25, attr.CostReported: true, attr.ResponseID: "req_1", "@ms": 900},
		kv{attr.Kind: "review", attr.Status: "approved", attr.OpenStart: true, attr.ToolCallID: "t1"},
		kv{attr.Kind: "tool", attr.ToolArguments: "{}", attr.CallKey: "Bash", attr.Preferred: true, "@error": "ShellError"},
		kv{attr.Kind: "tool", attr.Status: "denied", "@error": nil},
		kv{attr.Kind: "llm", attr.ErrorType: "529", attr.InputTokens: nil, "@error": "overloaded"},
		kv{attr.Kind: "context", attr.Input: "90", attr.Output: "10"},
	)
	if got := convert(t, "shop", nil, kv{"event.name": "api_request"}); len(got) != 0 {
		t.Error("another application's api_request became a step")
	}
}

func TestCodex(t *testing.T) {
	spans := convert(t, "", kv{"conversation.id": "s", "model": "m"},
		kv{"event.name": "codex.api_request", "endpoint": "/models"},
		kv{"event.name": "codex.api_request", "duration_ms": "30", "http.response.status_code": 429, "error.message": "slow down"},
		kv{"event.name": "codex.api_request", "duration_ms": "136", "http.response.status_code": 200, "endpoint": "/responses"},
		kv{"event.name": "codex.sse_event", "event.kind": "response.completed", "duration_ms": "0"},
		kv{"event.name": "codex.sse_event", "event.kind": "response.completed", "input_token_count": "374", "output_token_count": "54", "cached_token_count": 128, "tool_token_count": "428"},
		kv{"event.name": "codex.tool_decision", "decision": "approved", "source": "Config"},
		kv{"event.name": "codex.tool_decision", "decision": "denied", "source": "User", "call_id": "c1"},
		kv{"event.name": "codex.tool_result", "success": "false", "output": "exec command rejected by user"},
		kv{"event.name": "codex.tool_result", "success": "false", "output": "no such tool"},
	)
	assertSpans(t, spans,
		kv{attr.Kind: "llm", attr.Role: nil, "@error": "slow down"},
		kv{attr.Role: "request", attr.Turn: "member", attr.RunID: nil, "@ms": 136},
		kv{attr.Role: nil, attr.InputTokens: 374, attr.OutputTokens: 54, attr.CacheReadTokens: 128},
		kv{attr.Kind: "review", attr.Status: "rejected", attr.ToolCallID: "c1"},
		kv{attr.Status: "rejected", "@error": nil},
		kv{attr.ToolResult: "no such tool", "@error": "no such tool"},
	)
	if got := spans[0].EndTimestamp(); got != epoch {
		t.Errorf("a record with a time of 0 ended at %v, not when it was observed", got)
	}
}

func TestGemini(t *testing.T) {
	spans := convert(t, "gemini-cli", kv{"session.id": "s", "prompt_id": "repeats"},
		kv{"event.name": "gemini_cli.api_response", "input_token_count": 337, "output_token_count": 38, "thoughts_token_count": 9, "response_text": `{"responseId":"r1"}`},
		kv{"event.name": "gen_ai.client.inference.operation.details", attr.InputTokens: 337},
		kv{"event.name": "gemini_cli.tool_call", "function_name": "ls", "success": true, "decision": "accept", "start_time": 1_799_999_990_000, "end_time": 1_799_999_990_007},
		kv{"event.name": "gemini_cli.tool_call", "function_name": "rm", "success": false, "decision": "reject", "duration_ms": 4000},
	)
	assertSpans(t, spans,
		kv{attr.OutputTokens: 47, attr.CallKey: "input=337", attr.Preferred: true, attr.ResponseID: "r1", attr.RunID: nil},
		kv{attr.Kind: "tool", attr.CallKey: "ls", "@ms": 7},
		kv{attr.Kind: "tool", attr.Status: "rejected", "@error": nil},
		kv{attr.Kind: "review", attr.OpenStart: nil, "@ms": 4000},
	)
}

// Only a span's trace and parent may depend on what came before it.
func TestOrder(t *testing.T) {
	records := []kv{
		{"event.name": "codex.user_prompt", "prompt": "again", "at": 1},
		{"event.name": "codex.tool_result", "at": 2},
		{"event.name": "codex.user_prompt", "prompt": "again", "at": 3},
		{"event.name": "codex.tool_result", "at": 4},
	}
	session := kv{"conversation.id": "s"}
	forward := convert(t, "", session, records...)
	slices.Reverse(records)
	backward := convert(t, "", session, records...)
	slices.Reverse(backward)
	for i, span := range forward {
		if span.SpanID() != backward[i].SpanID() || !cmp.Equal(span.Attributes().AsRaw(), backward[i].Attributes().AsRaw()) {
			t.Errorf("span %d depends on the order", i)
		}
		if prompt := forward[i/2*2]; span.TraceID() != prompt.TraceID() || i%2 == 1 && span.ParentSpanID() != prompt.SpanID() {
			t.Errorf("span %d is not in its turn's trace", i)
		}
	}
	if forward[0].TraceID() == forward[2].TraceID() {
		t.Error("the same prompt, given twice, is one run")
	}
}
