package dialect

import (
	"testing"

	"github.com/agentcol/agentcol/internal/attr"
)

func TestClaudeCode(t *testing.T) {
	check(t,
		spanCase{
			about: "a turn", name: "claude_code.interaction", attrs: kv{"session.id": "s", "user_prompt": "<REDACTED>"},
			want: kv{attr.Kind: "agent", attr.Turn: "echo", attr.Input: nil},
		},
		spanCase{
			about: "a call", name: "claude_code.llm_request",
			attrs: kv{"session.id": "s", "model": "m", "request_id": "req_1", "input_tokens": 100, "output_tokens": 10, "cache_read_tokens": 50, "stop_reason": "max_tokens"},
			want:  kv{attr.Kind: "llm", attr.Turn: "member", attr.InputTokens: 150, attr.ResponseID: "req_1", attr.Cost: 0.000205, attr.FinishReasons: []any{"max_tokens"}},
		},
		spanCase{
			about: "a sub-agent's call that names its message", name: "claude_code.llm_request",
			attrs: kv{"session.id": "s", "request_id": "req_1", attr.ResponseID: "msg_1", attr.SessionID: "a1"},
			want:  kv{attr.ResponseID: "req_1", attr.SessionID: "s", "agentcol.original.gen_ai.response.id": "msg_1"},
		},
		spanCase{
			about: "a tool", name: "claude_code.tool", attrs: kv{"tool_name": "Bash", "full_command": "ls"}, events: []spanEvent{{"tool.output", kv{"output": "a.txt"}}},
			want: kv{attr.ToolName: "Bash", attr.CallKey: "Bash", attr.ToolArguments: "ls", attr.ToolResult: "a.txt", attr.Turn: nil},
		},
		spanCase{
			about: "a person decides", name: "claude_code.tool.blocked_on_user", attrs: kv{"decision": "reject", "source": "user_reject"},
			want: kv{attr.Kind: "review", attr.Status: "rejected"},
		},
		spanCase{about: "a setting decides", name: "claude_code.tool.blocked_on_user", attrs: kv{"decision": "accept", "source": "config"}, want: kv{attr.Kind: nil}},
	)
}
