package dialect

import (
	"testing"

	"github.com/agentcol/agentcol/internal/attr"
)

func TestVercel(t *testing.T) {
	const operation = "ai.operationId"
	check(t,
		spanCase{
			about: "the wrapper", attrs: kv{operation: "ai.generateText", "ai.model.id": "m", "ai.telemetry.functionId": "bot", "ai.prompt": `{"system":"s","prompt":"hi"}`, "ai.response.text": "bye"},
			want: kv{attr.Kind: "agent", attr.Name: "bot", attr.Input: "hi", attr.Output: "bye"},
		},
		spanCase{
			about: "a call",
			attrs: kv{
				operation: "ai.streamText.doStream", "ai.model.provider": "anthropic.messages", "ai.prompt.messages": `[{"role":"user","content":"hi"}]`,
				"ai.response.toolCalls": `[{"toolCallId":"c1","toolName":"find","input":"{\"q\":1}"}]`,
				"ai.usage.inputTokens":  100, "ai.usage.inputTokenDetails.noCacheTokens": 60, "ai.usage.cachedInputTokens": 40,
			},
			want: kv{attr.Kind: "llm", attr.Streamed: true, attr.InputMessages: userHi, attr.OutputMessages: assistantAsk, attr.InputTokens: 100, attr.CacheReadTokens: 40},
		},
		spanCase{
			about: "Anthropic before version 6",
			attrs: kv{
				operation: "ai.generateText.doGenerate", "ai.model.provider": "anthropic.messages", attr.InputTokens: 100, "ai.usage.cachedInputTokens": 40,
				"ai.response.providerMetadata": `{"anthropic":{"cacheCreationInputTokens":5}}`,
			},
			want: kv{attr.InputTokens: 145, attr.CacheReadTokens: 40, attr.CacheWriteTokens: 5},
		},
		spanCase{about: "a tool", attrs: kv{operation: "ai.toolCall", "ai.toolCall.name": "find", "ai.toolCall.args": "{}"}, want: kv{attr.Kind: "tool", attr.ToolName: "find", attr.ToolArguments: "{}"}},
		spanCase{about: "an embedding", attrs: kv{operation: "ai.embed.doEmbed", "ai.usage.tokens": 4}, want: kv{attr.Kind: "llm", attr.Operation: "embeddings", attr.InputTokens: 4}},
		spanCase{about: "its wrapper", attrs: kv{operation: "ai.embed", "ai.usage.tokens": 4}, want: kv{attr.Kind: "other"}},
	)
}
