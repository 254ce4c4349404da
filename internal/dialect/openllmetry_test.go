package dialect

import (
	"testing"

	"github.com/agentcol/agentcol/internal/attr"
)

func TestOpenLLMetry(t *testing.T) {
	const kind, name, input, output = "traceloop.span.kind", "traceloop.entity.name", "traceloop.entity.input", "traceloop.entity.output"
	usage := kv{attr.Operation: "chat", attr.InputTokens: 273, attr.OutputTokens: 47, attr.CacheWriteTokens: 64, "gen_ai.usage.total_tokens": 320}
	check(t,
		spanCase{
			about: "a workflow", attrs: kv{kind: "workflow", name: "support", input: `{"args":["hi"],"kwargs":{}}`, output: `"bye"`},
			want: kv{attr.Kind: "agent", attr.Name: "support", attr.Input: "hi", attr.Output: "bye"},
		},
		spanCase{
			about: "a tool", attrs: kv{kind: "tool", name: "find", input: `{"args":[],"kwargs":{"q":1}}`, output: `{"error":"503"}`},
			want: kv{attr.ToolName: "find", attr.ToolArguments: `{"q":1}`, attr.ToolResult: `{"error":"503"}`},
		},
		spanCase{about: "both kinds of argument", attrs: kv{kind: "tool", input: `{"args":[1],"kwargs":{"q":1}}`}, want: kv{attr.ToolArguments: `{"args":[1],"kwargs":{"q":1}}`}},
		spanCase{
			about: "LangChain's callback",
			attrs: kv{kind: "tool", input: `{"input_str":"x","tags":[],"metadata":{},"inputs":{"q":1},"kwargs":{}}`, output: `{"output":"found","kwargs":{"name":"find"}}`},
			want:  kv{attr.ToolArguments: `{"q":1}`, attr.ToolResult: "found"},
		},
		spanCase{
			about: "numbered messages",
			attrs: kv{
				"llm.request.type": "chat", "gen_ai.prompt.0.role": "user", "gen_ai.prompt.0.content": `[{"type":"text","text":"hi"}]`, "gen_ai.prompt.name": "p",
				"gen_ai.completion.0.tool_calls.0.id": "c1", "gen_ai.completion.0.tool_calls.0.name": "find", "gen_ai.completion.0.tool_calls.0.arguments": `{"q":1}`,
			},
			want: kv{attr.Kind: "llm", attr.InputMessages: userHi, attr.OutputMessages: assistantAsk},
		},
		spanCase{about: "Anthropic in JavaScript", scope: "@traceloop/instrumentation-anthropic", attrs: usage, want: kv{attr.InputTokens: 337}},
		spanCase{about: "Anthropic in Python", scope: "opentelemetry.instrumentation.anthropic", attrs: usage, want: kv{attr.InputTokens: 273}},
	)
}
