package dialect

import (
	"testing"

	"github.com/agentcol/agentcol/internal/attr"
)

func TestOpenInference(t *testing.T) {
	const kind = "openinference.span.kind"
	check(t,
		spanCase{
			about: "a model call",
			attrs: kv{
				kind: "LLM", "llm.model_name": "m", "llm.token_count.prompt": 100, "llm.token_count.completion": 10, "llm.token_count.prompt_details.cache_read": 50,
				"output.value":                       `{"id":"chatcmpl-1","choices":[{"finish_reason":"length"}]}`,
				"llm.input_messages.10.message.role": "tool", "llm.input_messages.10.message.content": "found", "llm.input_messages.10.message.tool_call_id": "c1",
				"llm.input_messages.2.message.role": "user", "llm.input_messages.2.message.contents.0.message_content.text": "hi",
				"llm.output_messages.0.message.tool_calls.0.tool_call.id":                 "c1",
				"llm.output_messages.0.message.tool_calls.0.tool_call.function.name":      "find",
				"llm.output_messages.0.message.tool_calls.0.tool_call.function.arguments": `{"q":1}`,
			},
			want: kv{
				attr.Kind: "llm", attr.Cost: 0.000155, attr.ResponseID: "chatcmpl-1", attr.FinishReasons: []any{"length"}, attr.Output: nil,
				attr.InputMessages: userHi[:len(userHi)-1] + "," + toolReply[1:], attr.OutputMessages: assistantAsk,
			},
		},
		spanCase{
			about: "LangChain's reply", attrs: kv{kind: "LLM", "output.value": `{"generations":[[{"message":{"kwargs":{"id":"lc_run-1","response_metadata":{"id":"msg_1"}}}}]]}`},
			want: kv{attr.ResponseID: "msg_1"},
		},
		spanCase{
			about: "counts lost to the SDK's limit on attributes", attrs: kv{kind: "LLM", "output.value": `{"usage":{"prompt_tokens":5,"completion_tokens":2}}`},
			want: kv{attr.InputTokens: 5, attr.OutputTokens: 2},
		},
		spanCase{
			about: "a ToolMessage", name: "find",
			attrs: kv{kind: "TOOL", "input.value": "Lisboa", "output.value": `{"type":"tool","data":{"content":"no","tool_call_id":"c1","status":"error"}}`},
			want:  kv{attr.ToolName: "find", attr.ToolArguments: "Lisboa", attr.ToolResult: "no", attr.ToolCallID: "c1", "@error": "", attr.Output: nil},
		},
		spanCase{
			about: "documents", attrs: kv{kind: "RETRIEVER", "retrieval.documents.0.document.id": "a", "retrieval.documents.0.document.score": 1, "retrieval.documents.1.document.id": "b"},
			want: kv{attr.Kind: "retrieval", attr.Hits: 2},
		},
		spanCase{about: "no documents", attrs: kv{kind: "RETRIEVER", "output.value": `{"documents":[]}`}, want: kv{attr.Hits: 0}},
		spanCase{about: "hidden documents", attrs: kv{kind: "RETRIEVER", "output.value": "__REDACTED__"}, want: kv{attr.Hits: nil}},
		spanCase{about: "a new kind", attrs: kv{kind: "ORACLE", "metadata": `{"thread_id":1}`}, want: kv{attr.Kind: "other", attr.SessionID: "1"}},
	)
}
