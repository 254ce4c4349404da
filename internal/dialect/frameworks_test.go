package dialect

import (
	"testing"

	"github.com/agentcol/agentcol/internal/attr"
)

func TestGenkit(t *testing.T) {
	check(t,
		spanCase{
			about: "a call",
			attrs: kv{
				"genkit:type": "action", "genkit:metadata:subtype": "model", "genkit:name": "googleai/m",
				"genkit:input":  `{"messages":[{"role":"tool","content":[{"toolResponse":{"ref":"c1","output":"found"}}]}]}`,
				"genkit:output": `{"message":{"role":"model","content":[{"text":"b"},{"text":"ye"}]},"usage":{"inputTokens":9,"outputTokens":2,"thoughtsTokens":1,"cachedContentTokens":4}}`,
			},
			want: kv{attr.RequestModel: "m", attr.InputMessages: toolReply, attr.OutputMessages: assistantBye, attr.OutputTokens: 3, attr.CacheReadTokens: 4},
		},
		spanCase{
			about: "a round repeats the usage", attrs: kv{"genkit:type": "util", "genkit:name": "generate", "genkit:output": `{"usage":{"inputTokens":9}}`},
			want: kv{attr.Noise: true, attr.InputTokens: nil, attr.Output: nil},
		},
	)
}

func TestMastra(t *testing.T) {
	check(t,
		spanCase{
			about: "a step holds its call's reply",
			attrs: kv{attr.Operation: "agent_step", "mastra.span.type": "model_step", "mastra.model_step.output": `{"text":"","toolCalls":[{"toolCallId":"c1","toolName":"find","args":{"q":1}}]}`},
			want:  kv{attr.Kind: "node", attr.Reply: true, attr.OutputMessages: assistantAsk},
		},
		spanCase{
			about: "a call reported again after a pause",
			attrs: kv{attr.Operation: "chat", "mastra.span.type": "model_inference", "mastra.metadata.resumed": true, attr.InputTokens: 5},
			want:  kv{attr.Kind: "other", attr.Noise: true},
		},
	)
}

func TestMLflow(t *testing.T) {
	check(t, spanCase{
		attrs: kv{
			"mlflow.spanType": `"CHAT_MODEL"`, "session.id": `"s"`, "mlflow.spanInputs": `{"model":"m","messages":[{"role":"user","content":"hi"}]}`, "mlflow.spanOutputs": "null",
			"mlflow.chat.tokenUsage": `{"input_tokens":10,"output_tokens":1,"total_tokens":11,"cache_read_input_tokens":4}`,
		},
		want: kv{attr.SessionID: "s", attr.RequestModel: "m", attr.InputMessages: userHi, attr.Output: nil, attr.InputTokens: 10, attr.CacheReadTokens: 4},
	})
}

func TestVoltAgent(t *testing.T) {
	check(t, spanCase{
		scope: "@voltagent/core",
		attrs: kv{"entity.type": "agent", "entity.name": "a", "subagent.name": "b", "conversation.id": "s", "ai.model.name": "m", "usage.prompt_tokens": 9, "usage.completion_tokens": 1},
		want:  kv{attr.Kind: "agent", attr.AgentName: "b", attr.SessionID: "s", attr.InputTokens: 9, attr.Tally: attr.TallyTotal},
	})
}

func TestSpan_HabitsThatChangedWithAVersion(t *testing.T) {
	call := kv{attr.Operation: "chat", attr.Provider: "anthropic", attr.InputTokens: 2000, attr.OutputTokens: 1, attr.CacheReadTokens: 4}
	check(t,
		spanCase{about: "Agent Framework 1.22", scope: "agent_framework", version: "1.22.0", attrs: call, want: kv{attr.InputTokens: 2004}},
		spanCase{about: "Agent Framework 1.26", scope: "agent_framework", version: "1.26.0", attrs: call, want: kv{attr.InputTokens: 2000}},
		spanCase{about: "Spring AI 1", scope: "org.springframework.boot", version: "3.5.6", attrs: kv{attr.Operation: "chat", attr.InputTokens: 2000}, want: kv{attr.Tally: attr.TallyRunning, attr.CacheUnknown: true}},
		spanCase{about: "Spring AI 2", scope: "org.springframework.boot", version: "4.0.1", attrs: call, want: kv{attr.Tally: nil, attr.InputTokens: 2004, attr.CacheUnknown: nil}},
	)
}

func TestSpan_ADroppedCountOfReasoningIsNotZero(t *testing.T) {
	call := kv{attr.Operation: "chat", attr.InputTokens: 9, attr.OutputTokens: 70}
	counted := kv{attr.Operation: "chat", attr.InputTokens: 9, attr.OutputTokens: 70, attr.ReasoningTokens: 0}
	check(t,
		spanCase{about: "dropped", scope: "org.springframework.boot", attrs: call, want: kv{attr.ReasoningUnknown: true}},
		spanCase{about: "added by the application", scope: "org.springframework.boot", attrs: counted, want: kv{attr.ReasoningUnknown: nil}},
		spanCase{about: "a client that omits a zero", scope: "other", attrs: call, want: kv{attr.ReasoningUnknown: nil}},
	)
}

func TestSpan_AResponseIDIsNoSession(t *testing.T) {
	check(t,
		spanCase{about: "beside one", attrs: kv{attr.Operation: "chat", attr.SessionID: "resp_1", "session.id": "s"}, want: kv{attr.SessionID: "s"}},
		spanCase{about: "alone", attrs: kv{attr.Operation: "chat", attr.SessionID: "resp_1"}, want: kv{attr.SessionID: nil, originalPrefix + attr.SessionID: "resp_1"}},
	)
}

func TestSpan_UsageAsPythonPrintsIt(t *testing.T) {
	want := kv{attr.InputTokens: 9, attr.CacheReadTokens: 4}
	check(t,
		spanCase{about: "LiteLLM", attrs: kv{attr.InputTokens: 9, "metadata.usage_object": `{'prompt_tokens': 9, 'prompt_tokens_details': {'cached_tokens': 4, 'x': None}}`}, want: want},
		spanCase{
			about: "smolagents", want: want,
			attrs: kv{"openinference.span.kind": "LLM", "output.value": `{"raw":"Reply(id='a', usage=Usage(prompt_tokens=9, prompt_tokens_details=Details(cached_tokens=4, x=None)))"}`},
		},
	)
}
