package dialect

import (
	"testing"

	"github.com/agentcol/agentcol/internal/attr"
)

func TestADK(t *testing.T) {
	const a = "gcp.vertex.agent."
	tool := func(name, args, result string) kv {
		return kv{attr.Operation: "execute_tool", attr.ToolName: name, a + "llm_request": "{}", a + "tool_call_args": args, a + "tool_response": result}
	}
	check(t,
		spanCase{
			about: "a call",
			attrs: kv{
				attr.RequestModel: "m", attr.InputTokens: 100, attr.OutputTokens: 10, a + "session_id": "s",
				a + "llm_request":  `{"config":{"system_instruction":"be kind"},"contents":[{"role":"user","parts":[{"text":"hi"}]}]}`,
				a + "llm_response": `{"content":{"role":"model","parts":[{"text":"bye"}]},"usage_metadata":{"prompt_token_count":100,"candidates_token_count":10,"thoughts_token_count":5}}`,
			},
			want: kv{
				attr.Kind: "llm", attr.SessionID: "s", attr.InputMessages: userHi, attr.OutputMessages: assistantBye, attr.OutputTokens: 15,
				attr.SystemInstructions: `[{"type":"text","content":"be kind"}]`,
			},
		},
		spanCase{about: "a tool", attrs: tool("find", `{"q":1}`, `{"result":2}`), want: kv{attr.Kind: "tool", attr.ToolArguments: `{"q":1}`, attr.ToolResult: `{"result":2}`}},
		spanCase{about: "content off", attrs: tool("find", "{}", "{}"), want: kv{attr.ToolArguments: nil, attr.ToolResult: nil}},
		spanCase{about: "the summary of parallel calls", attrs: tool("(merged tools)", "N/A", "{}"), want: kv{attr.Kind: nil}},
	)
}
