package dialect

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"

	"github.com/agentcol/agentcol/internal/attr"
)

func TestGenAI(t *testing.T) {
	structured := []any{kv{"role": "user", "content": "hi"}}
	check(t,
		spanCase{about: "unknown", name: "GET /", attrs: kv{"model": "T", "input.value": "x", "tool.name": "hammer"}, want: kv{attr.Kind: nil, attr.ToolName: nil}},
		spanCase{about: "an operation in the name", name: "invoke_agent bot", attrs: kv{attr.InputTokens: 300}, want: kv{attr.Kind: "agent"}},
		spanCase{about: "a name alone", name: "chat room", want: kv{attr.Kind: nil}},
		spanCase{about: "an unknown operation", attrs: kv{attr.Operation: "dream"}, want: kv{attr.Kind: "other"}},
		spanCase{
			about: "older names", attrs: kv{"gen_ai.system": "openai", attr.RequestModel: "m", "gen_ai.usage.prompt_tokens": 3, attr.FinishReasons: `["length"]`},
			want: kv{attr.Kind: "llm", attr.Operation: "chat", attr.Provider: "openai", attr.InputTokens: 3, attr.FinishReasons: []any{"length"}},
		},
		spanCase{about: "structured messages", attrs: kv{attr.Operation: "chat", attr.InputMessages: structured}, want: kv{attr.InputMessages: userHi}},
		spanCase{about: "messages cut short", attrs: kv{attr.Operation: "chat", attr.InputMessages: `[{"role":"us`}, want: kv{attr.Kind: "llm"}},
		spanCase{
			about: "structured arguments", attrs: kv{attr.Operation: "execute_tool", attr.ToolArguments: kv{"q": 9007199254740993}},
			want: kv{attr.ToolArguments: `{"q":9007199254740993}`},
		},
		spanCase{
			about: "retrieval", attrs: kv{attr.Operation: "retrieval", "gen_ai.retrieval.query.text": "q", "gen_ai.retrieval.documents": "[]"},
			want: kv{attr.Kind: "retrieval", attr.Input: "q", attr.Hits: 0},
		},
		spanCase{about: "recall", attrs: kv{attr.Operation: "search_memory", "gen_ai.memory.record.count": 2}, want: kv{attr.Kind: "memory", attr.Hits: 2}},
		spanCase{about: "a save has no hits", attrs: kv{attr.Operation: "upsert_memory", "gen_ai.memory.record.count": 0}, want: kv{attr.Hits: nil}},
		spanCase{about: "an error type alone", attrs: kv{attr.Operation: "chat", attr.ErrorType: "429"}, want: kv{"@error": ""}},
		spanCase{
			about: "an exception", failure: "boom", attrs: kv{attr.Operation: "execute_tool"},
			events: []spanEvent{{"exception", kv{"exception.type": "KeyError", "exception.message": "x"}}},
			want:   kv{"@error": "boom", attr.ErrorType: "KeyError", attr.Status: nil},
		},
		spanCase{about: "OpenAI Agents", attrs: kv{attr.Operation: "guardrail_check", "gen_ai.guardrail.triggered": true}, want: kv{attr.Kind: "guardrail", attr.Status: "blocked"}},
		spanCase{about: "LiteLLM", attrs: kv{attr.Operation: "acompletion", attr.RequestModel: "m", "llm.request.type": "acompletion"}, want: kv{attr.Kind: "llm"}},
	)
}

func TestGenAI_SpanEvents(t *testing.T) {
	chat, tool := kv{attr.Operation: "chat"}, kv{attr.Operation: "execute_tool", "gen_ai.tool.status": "error"}
	check(t,
		spanCase{
			about: "Strands", attrs: chat,
			events: []spanEvent{
				{"gen_ai.user.message", kv{"content": `[{"text": "hi"}]`}},
				{"gen_ai.choice", kv{"finish_reason": "tool_use", "message": `[{"toolUse":{"toolUseId":"c1","name":"find","input":{"q":1}}}]`}},
			},
			want: kv{attr.InputMessages: userHi, attr.OutputMessages: assistantAsk[:len(assistantAsk)-2] + `,"finish_reason":"tool_use"}]`, attr.FinishReasons: []any{"tool_use"}},
		},
		spanCase{
			about: "a Strands tool", attrs: tool,
			events: []spanEvent{{"gen_ai.tool.message", kv{"content": `{"q":1}`}}, {"gen_ai.choice", kv{"message": "no"}}},
			want:   kv{attr.ToolArguments: `{"q":1}`, attr.ToolResult: "no", attr.InputMessages: nil, "@error": ""},
		},
		spanCase{
			about: "details", attrs: chat,
			events: []spanEvent{{detailsEvent, kv{attr.InputMessages: userHi}}, {detailsEvent, kv{attr.OutputMessages: assistantBye}}},
			want:   kv{attr.InputMessages: userHi, attr.OutputMessages: assistantBye},
		},
		spanCase{
			about: "Azure", attrs: chat, events: []spanEvent{{"gen_ai.tool.message", kv{"gen_ai.event.content": `{"id":"c1","content":"found"}`}}},
			want: kv{attr.InputMessages: toolReply},
		},
		spanCase{
			about: "the first convention", attrs: chat, events: []spanEvent{{"gen_ai.content.prompt", kv{"gen_ai.prompt": `[{"role":"user","content":"hi"}]`}}},
			want: kv{attr.InputMessages: userHi},
		},
	)
}

func TestLog(t *testing.T) {
	trace := pcommon.TraceID{9}
	call := kv{"id": "c1", "type": "function", "function": kv{"name": "find", "arguments": `{"q":1}`}}
	for _, c := range []struct {
		about, scope, event string
		trace               pcommon.TraceID
		body                any
		attrs, want         kv
	}{
		{about: "a message", event: "gen_ai.user.message", body: kv{"content": "hi"}, want: kv{attr.Role: "content", attr.InputMessages: userHi, attr.Kind: nil}},
		{about: "a body as text", attrs: kv{"event.name": "gen_ai.tool.message"}, body: `{"id":"c1","content":"found"}`, want: kv{attr.InputMessages: toolReply}},
		{about: "a choice", event: "gen_ai.choice", body: kv{"message": kv{"tool_calls": []any{call}}}, want: kv{attr.OutputMessages: assistantAsk}},
		{about: "content withheld", event: "gen_ai.user.message", body: kv{}, want: kv{attr.Role: nil}},
		{about: "details without usage", event: detailsEvent, attrs: kv{attr.InputMessages: userHi}, want: kv{attr.Role: "content", attr.Kind: nil}},
		{
			about: "details", event: detailsEvent, trace: trace, attrs: kv{attr.RequestModel: "m", attr.InputTokens: 100, attr.OutputTokens: 10},
			want: kv{attr.Kind: "llm", attr.Cost: 0.0002, attr.RunID: trace.String(), attr.RunInferred: true, attr.Turn: nil},
		},
		{about: "only a session", event: detailsEvent, attrs: kv{attr.InputTokens: 1, "session.id": "s"}, want: kv{attr.Turn: "member", attr.SessionID: "s"}},
		{about: "no ids", event: detailsEvent, attrs: kv{attr.InputTokens: 1}, want: kv{attr.Turn: nil, attr.RunInferred: true}},
		{about: "Gemini CLI", scope: geminiScope, event: detailsEvent, attrs: kv{attr.InputTokens: 1}, want: kv{attr.Kind: nil}},
		{about: "a coding agent's prompt", event: "codex.user_prompt", attrs: kv{"prompt": "hi"}, want: kv{attr.Kind: nil, attr.Input: "hi"}},
		{about: "any other log", body: "hello", attrs: kv{attr.InputTokens: 1}, want: kv{attr.Kind: nil}},
	} {
		t.Run(c.about, func(t *testing.T) {
			record, resent := plog.NewLogRecord(), plog.NewLogRecord()
			record.SetEventName(c.event)
			record.SetTraceID(c.trace)
			if err := record.Body().FromRaw(c.body); err != nil {
				t.Fatal(err)
			}
			fill(record.Attributes(), c.attrs)
			record.CopyTo(resent)
			r := readerIn(c.scope, Mapping{})
			r.Log(record)
			assertHas(t, record.Attributes().AsRaw(), c.want)
			r.Log(resent)
			r.Log(resent)
			if diff := cmp.Diff(record.Attributes().AsRaw(), resent.Attributes().AsRaw()); diff != "" {
				t.Errorf("a resend through two passes differs:\n%s", diff)
			}
		})
	}
}
