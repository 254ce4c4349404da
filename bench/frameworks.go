//go:build linux

package main

import "go.opentelemetry.io/collector/pdata/ptrace"

// A client is a dialect, with the instrumentation scope by which some are known.
type client struct {
	name, scope string
	dialect     dialect
}

// otherClients are measured against genAI.
var otherClients = []client{
	{"GenAI with run_id", "bench", genAIWithRunID},
	{"OpenInference", "bench", openInference},
	{"OpenAI Agents", "openinference.instrumentation.openai_agents", openInference},
	{"OpenLLMetry", "bench", openLLMetry},
	{"Vercel AI SDK", "ai", vercel},
	{"Langfuse", "langfuse-sdk", langfuse},
	{"LangSmith", "langsmith", langSmith},
	{"Claude Code spans", "bench", claudeCode},
	{"Google ADK", "gcp.vertex.agent", adk},
	{"Genkit", "genkit-tracer", genkit},
	{"Mastra", "@mastra/otel-exporter", mastra},
	{"MLflow", "mlflow.tracing.provider", mlflow},
	{"Spring AI", "org.springframework.boot", springAI},
	{"VoltAgent", "@voltagent/core", voltAgent},
}

func (c client) otlp(steps []step) []byte {
	td := traces(c.dialect, steps)
	td.ResourceSpans().At(0).ScopeSpans().At(0).Scope().SetName(c.scope)
	return must((&ptrace.ProtoMarshaler{}).MarshalTraces(td))
}

func (s step) chatRequest() string {
	return `{"model":"` + s.name + `","messages":` + s.chatMessages() + "}"
}

func (s step) chatReply() string {
	return toJSON(object{
		"id": s.callID, "model": s.name, "usage": object{"prompt_tokens": s.tokensIn, "completion_tokens": s.tokens},
		"choices": []object{{"finish_reason": "stop", "message": object{"role": "assistant", "content": s.output}}},
	})
}

func langSmith(s step) (string, []any) {
	const kind, session = "langsmith.span.kind", "langsmith.metadata.thread_id"
	switch s.kind {
	case "llm":
		return "ChatOpenAI", []any{
			kind, "llm", session, s.session, "gen_ai.request.model", s.name, "gen_ai.prompt", s.chatRequest(), "gen_ai.completion", s.chatReply(),
			"gen_ai.usage.input_tokens", s.tokensIn, "gen_ai.usage.output_tokens", s.tokens,
		}
	case "tool":
		return s.name, []any{kind, "tool", session, s.session, "gen_ai.prompt", toJSON(s.arguments()), "gen_ai.completion", toJSON(s.result())}
	}
	return s.name, []any{kind, "chain", session, s.session, "gen_ai.prompt", toJSON(object{"input": s.input}), "gen_ai.completion", toJSON(object{"outputs": s.output})}
}

func adk(s step) (string, []any) {
	const a = "gcp.vertex.agent."
	content := func(role, text string) object { return object{"role": role, "parts": []object{{"text": text}}} }
	switch s.kind {
	case "llm":
		return "call_llm", []any{
			"gen_ai.request.model", s.name, a + "session_id", s.session, "gen_ai.usage.input_tokens", s.tokensIn, "gen_ai.usage.output_tokens", s.tokens,
			a + "llm_request", toJSON(object{"contents": []object{content("user", s.input)}, "config": object{"systemInstruction": s.system}}),
			a + "llm_response", toJSON(object{
				"content": content("model", s.output), "finishReason": "STOP",
				"usageMetadata": object{"promptTokenCount": s.tokensIn, "candidatesTokenCount": s.tokens},
			}),
		}
	case "tool":
		return "execute_tool " + s.name, []any{
			"gen_ai.operation.name", "execute_tool", "gen_ai.tool.name", s.name, "gen_ai.tool.call.id", s.callID,
			a + "tool_call_args", toJSON(s.arguments()), a + "tool_response", toJSON(s.result()),
		}
	}
	return "invoke_agent " + s.name, []any{"gen_ai.operation.name", "invoke_agent", "gen_ai.agent.name", s.name, "gen_ai.conversation.id", s.session}
}

func genkit(s step) (string, []any) {
	message := func(role, text string) object { return object{"role": role, "content": []object{{"text": text}}} }
	action := func(subtype, name string, more ...any) (string, []any) {
		return name, append([]any{"genkit:type", "action", "genkit:metadata:subtype", subtype, "genkit:name", name}, more...)
	}
	switch s.kind {
	case "llm":
		return action("model", "openai/"+s.name, "genkit:input", toJSON(object{"messages": []object{message("system", s.system), message("user", s.input)}}),
			"genkit:output", toJSON(object{
				"message": message("model", s.output), "finishReason": "stop", "usage": object{"inputTokens": s.tokensIn, "outputTokens": s.tokens},
			}))
	case "tool":
		return action("tool", s.name, "genkit:input", toJSON(s.arguments()), "genkit:output", toJSON(s.result()))
	}
	return action("agent", s.name, "genkit:metadata:agent:sessionId", s.session, "genkit:output", toJSON(object{"message": message("model", s.output)}))
}

func mastra(s step) (string, []any) {
	if s.kind == "agent" {
		return "invoke_agent " + s.name, []any{
			"gen_ai.operation.name", "invoke_agent", "mastra.span.type", "agent_run", "gen_ai.conversation.id", s.session,
			"mastra.agent_run.input", s.input, "mastra.agent_run.output", toJSON(object{"text": s.output}),
		}
	}
	name, attrs := genAI(s)
	return name, append(attrs, "mastra.span.type", map[string]string{"llm": "model_inference", "tool": "tool_call"}[s.kind])
}

func mlflow(s step) (string, []any) {
	const kind, input, output = "mlflow.spanType", "mlflow.spanInputs", "mlflow.spanOutputs"
	switch s.kind {
	case "llm":
		return "Completions", []any{
			kind, `"CHAT_MODEL"`, "mlflow.llm.model", toJSON(s.name), input, s.chatRequest(), output, s.chatReply(),
			"mlflow.chat.tokenUsage", toJSON(object{"input_tokens": s.tokensIn, "output_tokens": s.tokens}),
		}
	case "tool":
		return s.name, []any{kind, `"TOOL"`, input, toJSON(s.arguments()), output, toJSON(s.result())}
	}
	return s.name, []any{kind, `"AGENT"`, "session.id", s.session, input, toJSON(object{"question": s.input}), output, toJSON(s.output)}
}

// springAI has content on its model calls, which the real one only logs, so that its load is as large as the others.
func springAI(s step) (string, []any) {
	const kind, t = "spring.ai.kind", "spring.ai.tool."
	switch s.kind {
	case "llm":
		return genAI(s)
	case "tool":
		return "tool_call " + s.name, []any{kind, "tool_call", t + "definition.name", s.name, t + "call.arguments", toJSON(s.arguments()), t + "call.result", toJSON(s.result())}
	}
	return "spring_ai chat_client", []any{kind, "chat_client", "spring.ai.chat.client.conversation.id", s.session}
}

func voltAgent(s step) (string, []any) {
	attrs := []any{"entity.type", "agent", "entity.name", "support", "conversation.id", s.session}
	switch s.kind {
	case "llm":
		return "llm:generateText", append(attrs, "span.type", "llm", "llm.model", s.name, "llm.messages", s.chatMessages(), "llm.finish_reason", "stop",
			"llm.usage.prompt_tokens", s.tokensIn, "llm.usage.completion_tokens", s.tokens)
	case "tool":
		return "tool.execution:" + s.name, append(attrs, "span.type", "tool", "tool.name", s.name, "tool.call.id", s.callID,
			"input", toJSON(s.arguments()), "output", toJSON(s.result()))
	}
	return s.name, append(attrs, "input", s.input, "output", s.output)
}
