package dialect

import (
	"testing"

	"github.com/agentcol/agentcol/internal/attr"
)

func TestEvent(t *testing.T) {
	for _, c := range []spanCase{
		{
			name: "llm_call", attrs: kv{"model": "m", "finish_reason": "length", "streamed": true, "input": `[{"role":"user","content":"hi"}]`, "output": "bye", "cost_usd": 2},
			want: kv{
				"@name": "chat m", attr.Kind: "llm", attr.Operation: "chat", attr.EventType: "llm_call", attr.FinishReasons: []any{"length"},
				attr.Streamed: true, attr.InputMessages: userHi, attr.Input: nil, attr.Output: "bye", attr.Cost: 2.0, attr.Name: nil,
			},
		},
		{
			name: "tool_call", attrs: kv{"tool": "find", "params": `{"args":[1],"kwargs":{}}`, "result": "found", "status": "success"},
			want: kv{"@name": "execute_tool find", "@error": nil, attr.Status: nil, attr.ToolArguments: `{"args":[1],"kwargs":{}}`, attr.ToolResult: "found"},
		},
		{name: "tool_call", attrs: kv{"status": " Error ", "result": "503"}, want: kv{"@error": "503", attr.Status: nil}},
		{name: "tool_call", attrs: kv{"status": "invalid_args", "error": "bad", "error_type": "E"}, want: kv{"@error": "bad", attr.Status: "invalid_args", attr.ErrorType: "E"}},
		{name: "tool_call", attrs: kv{"status": "denied"}, want: kv{"@error": nil, attr.Status: "denied"}},
		{name: "tool_call", attrs: kv{"status": "Cached", "error": false}, want: kv{"@error": nil, attr.Status: "Cached"}},
		{name: "llm_call", attrs: kv{"error": "429"}, want: kv{"@error": "429"}},
		{name: "memory_search", attrs: kv{"query": "q", "hits": 0}, want: kv{attr.Kind: "memory", attr.Operation: "search_memory", attr.Hits: 0, attr.Input: "q"}},
		{name: "rag_retrieve", attrs: kv{"hits": `["a","b"]`}, want: kv{attr.Kind: "retrieval", attr.Hits: 2}},
		{name: "context_compact", attrs: kv{"before": 90, "after": 10}, want: kv{attr.Kind: "context", attr.Input: "90", attr.Output: "10"}},
		{name: "guardrail", attrs: kv{"name": "pii", "status": "blocked"}, want: kv{"@name": "pii", "@error": nil, attr.Status: "blocked"}},
		{name: "agent_call", attrs: kv{"name": "helper", "phase": "start"}, want: kv{attr.Kind: "agent", attr.AgentName: "helper", attr.Role: "announce"}},
		{
			name: "run_start", attrs: kv{"input": `{"query":"hi"}`, "session_id": 7, "user_id": "u", "agent": "bot"},
			want: kv{attr.Role: "start", attr.Input: `{"query":"hi"}`, attr.SessionID: "7", attr.UserID: "u", attr.Deployment: "bot"},
		},
		{name: "run_end", attrs: kv{"output": "bye", "status": "success"}, want: kv{attr.Role: "end", attr.Status: "completed", attr.Output: "bye"}},
		{name: "run_end", attrs: kv{"status": "error"}, want: kv{attr.Status: "failed", "@error": ""}},
		{name: "run_end", attrs: kv{"status": "cancelled"}, want: kv{attr.Status: "stopped"}},
		{name: "run_error", attrs: kv{"error_type": "Limit", "message": "too many"}, want: kv{attr.Kind: "error", attr.Role: nil, attr.ErrorType: "Limit", "@error": "too many"}},
		{name: "mystery", attrs: kv{"x": 1}, want: kv{attr.Kind: "other", attr.EventType: "mystery", "@name": "mystery"}},
		{
			name: "span", attrs: kv{"name": "GET /", "event_id": "agentcol:ffffffffffffffff", "noise": true, "estimated": true},
			want: kv{"@name": "GET /", attr.Key: -1, attr.Noise: true, attr.Estimated: true},
		},
	} {
		c.about, c.scope = c.name, attr.EventScope
		check(t, c)
	}
	check(t,
		spanCase{about: "agentmaker", scope: "agentmaker", name: "rag_retrieve", attrs: kv{"hits": 0}, want: kv{attr.EventType: "rag_retrieve"}},
		spanCase{about: "its tracer renamed", scope: "app", name: "tool_call", attrs: kv{"run_id": "r", "tool": "find"}, want: kv{attr.ToolName: "find"}},
		spanCase{about: "an app's span on its tracer", scope: "agentmaker", name: "POST /chat", attrs: kv{"run_id": "r"}, want: kv{attr.Kind: nil}},
		spanCase{about: "another's span of that name", scope: "app", name: "tool_call", attrs: kv{"status": "error"}, want: kv{attr.Kind: nil, "@error": nil}},
	)
}

func TestEvent_Key(t *testing.T) {
	key := func(scope string, attrs kv) uint64 {
		return readerIn(scope, Mapping{}).Span(spanCase{name: "tool_call", attrs: attrs}.span()).Event.Key
	}
	for _, c := range []struct {
		about string
		a, b  kv
		same  bool
	}{
		{"one id", kv{"event_id": "e", "result": "a"}, kv{"event_id": "e", "result": "b"}, true},
		{"two ids", kv{"event_id": "e"}, kv{"event_id": "f"}, false},
		{"nothing to go by", kv{"tool": "t"}, kv{"tool": "t"}, false},
		{"a timestamp", kv{"timestamp": 5}, kv{"timestamp": 5}, true},
		{"a shared index", kv{"step_index": 1, "tool": "t"}, kv{"step_index": 1, "tool": "u"}, false},
		{"values that trade places", kv{"step_index": 1, "a": "x", "b": "y"}, kv{"step_index": 1, "a": "y", "b": "x"}, false},
		{"long integers", kv{"step_index": 1, "params": `[9007199254740993]`}, kv{"step_index": 1, "params": `[9007199254740992]`}, false},
		{"a start and its end", kv{"step_id": "s", "phase": "start"}, kv{"step_id": "s"}, false},
		{
			"another delivery", kv{"step_index": 1, "latency_ms": 5, "params": `{"b":"é","a":1}`, "traceparent": "x", attr.Estimated: true},
			kv{"step_index": "1", "latency_ms": 5.0, "params": `{"a": 1, "b": "\u00e9"}`, "usage": nil}, true,
		},
	} {
		if same := key(attr.EventScope, c.a) == key(attr.EventScope, c.b); same != c.same {
			t.Errorf("%s: equal keys = %v, want %v", c.about, same, c.same)
		}
	}
	if attrs := (kv{"run_id": "r", "step_index": 1}); key(attr.EventScope, attrs) != key("agentmaker", attrs) {
		t.Error("an event and agentmaker's span of it have different keys")
	}
}

// Stored keys and ids come from these functions: with other values, a resend counts twice.
func TestIdentity_IsStable(t *testing.T) {
	span := spanCase{attrs: kv{"step_index": 1, "params": `{"a":1}`}}.span()
	got := [...]string{SpanID(Fingerprint("tool_call", span.Attributes())).String(), TraceID("r").String(), RootID("r").String()}
	if want := [...]string{"cef527b445c6717d", "454349e422f05297191ead13e21d3db5", "2d67c0e8dd15e070"}; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestFingerprint_GoesByMeaning(t *testing.T) {
	of := func(params string) uint64 {
		return Fingerprint("tool_call", spanCase{attrs: kv{"params": params}}.span().Attributes())
	}
	base := of(`{"a":[1,2],"b":"é/\n"}`)
	for params, same := range map[string]bool{
		`{ "b": "\u00e9\/\u000a", "a": [1, 2] }`: true,
		`{"a":[2,1],"b":"é/\n"}`:                 false, `{"b":[1,2],"a":"é/\n"}`: false, `{"a":[1,"2"],"b":"é/\n"}`: false, `{"a":[1,2],"b":"é/\n"} x`: false, `{"a":[1,2]`: false,
	} {
		if (of(params) == base) != same {
			t.Errorf("%s: want same = %v", params, same)
		}
	}
}
