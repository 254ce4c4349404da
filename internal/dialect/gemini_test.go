package dialect

import (
	"testing"

	"github.com/agentcol/agentcol/internal/attr"
)

func TestGemini(t *testing.T) {
	const request = `{"callId":"c1","args":{"q":1}}`
	check(t,
		spanCase{
			about: "a call", scope: geminiScope,
			attrs: kv{attr.Operation: "llm_call", attr.SessionID: "s", attr.InputTokens: 337, attr.InputMessages: `[{"role":"user","parts":[{"text":"hi"}]}]`},
			want:  kv{attr.Kind: "llm", attr.Turn: "member", attr.CallKey: "input=337", attr.InputMessages: userHi},
		},
		spanCase{
			about: "a failed tool", scope: geminiScope,
			attrs: kv{
				attr.Operation: "tool_call", attr.SessionID: "s", attr.ToolName: "find", attr.InputMessages: request,
				attr.OutputMessages: `{"status":"error","response":{"responseParts":[{"functionResponse":{"response":{"error":"gone"}}}]}}`,
			},
			want: kv{
				attr.Kind: "tool", attr.CallKey: "find", attr.ToolArguments: `{"q":1}`, attr.ToolResult: "gone", "@error": "gone",
				attr.InputMessages: nil, attr.OutputMessages: nil, "gemini_cli.input": request,
			},
		},
		spanCase{
			about: "its scheduler", scope: geminiScope, attrs: kv{attr.Operation: "schedule_tool_calls", attr.SessionID: "s", attr.InputMessages: "[]"},
			want: kv{attr.Noise: true, attr.Turn: "member", attr.InputMessages: nil},
		},
		spanCase{about: "traces off", scope: geminiScope, attrs: kv{attr.Operation: "llm_call", attr.SessionID: "s", attr.RequestModel: "m"}, want: kv{attr.Kind: nil, attr.Turn: nil}},
	)
}

func TestGeminiReply(t *testing.T) {
	messages, id := GeminiReply(`[{"candidates":[{"content":{"parts":[{"text":"b"}]}}]},{"responseId":"r1","candidates":[{"content":{"parts":[{"text":"ye"}]}}]}]`)
	if messages != assistantBye || id != "r1" {
		t.Errorf("got %s and %q", messages, id)
	}
}
