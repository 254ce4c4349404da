package dialect

import (
	"testing"

	"github.com/agentcol/agentcol/internal/attr"
)

func TestPydanticAI(t *testing.T) {
	const scope, reply = "pydantic-ai", `{"role":"user","parts":[{"type":"tool_call_response","id":"c1","result":"found"}]}`
	check(t,
		spanCase{
			about: "an agent run", scope: scope,
			attrs: kv{"agent_name": "bot", attr.InputTokens: 9, "final_result": "bye", "pydantic_ai.all_messages": userHi[:len(userHi)-1] + "," + reply + "]"},
			want:  kv{attr.Kind: "agent", attr.AgentName: "bot", attr.InputMessages: userHi, attr.Output: "bye"},
		},
		spanCase{
			about: "a call", scope: scope,
			attrs: kv{attr.Operation: "chat", attr.InputMessages: "[" + reply + "]", attr.InputTokens: 9, "gen_ai.usage.details.cache_read_tokens": 4, "operation.cost": 0.5},
			want: kv{
				attr.InputMessages: `[{"role":"user","parts":[{"type":"tool_call_response","id":"c1","response":"found"}]}]`,
				attr.InputTokens:   9, attr.CacheReadTokens: 4, attr.Cost: 0.5,
			},
		},
		spanCase{
			about: "its first format", scope: scope, attrs: kv{attr.Operation: "chat", "events": `[{"event.name":"gen_ai.user.message","content":"hi"}]`},
			want: kv{attr.InputMessages: userHi},
		},
		spanCase{
			about: "a tool", scope: scope, attrs: kv{attr.ToolName: "find", "tool_arguments": "{}", "tool_response": "found"},
			want: kv{attr.Kind: "tool", attr.ToolArguments: "{}", attr.ToolResult: "found"},
		},
	)
}
