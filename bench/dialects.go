//go:build linux

package main

// dialect gives a step's span name, and its attributes as keys and values in turn.
type dialect func(step) (name string, attrs []any)

type message struct {
	Role  string `json:"role"`
	Parts []part `json:"parts"`
}

type part struct {
	Type    string `json:"type"`
	Content string `json:"content"`
}

func say(role, text string) message { return message{role, []part{{"text", text}}} }

func (s step) inputMessages() []message {
	messages := []message{say("system", s.system)}
	for i, text := range s.history {
		messages = append(messages, say([]string{"user", "assistant"}[i%2], text))
	}
	return append(messages, say("user", s.input))
}

func (s step) outputMessages() []message { return []message{say("assistant", s.output)} }
func (s step) arguments() object         { return object{"query": s.input, "limit": 10} }
func (s step) result() object {
	return object{"count": 1, "items": []object{{"id": s.index, "text": s.output}}}
}

func (s step) chatMessages() string {
	return toJSON([]object{{"role": "system", "content": s.system}, {"role": "user", "content": s.input}})
}

func genAI(s step) (string, []any) {
	switch s.kind {
	case "llm":
		return "chat " + s.name, []any{
			"gen_ai.operation.name", "chat", "gen_ai.provider.name", "openai", "gen_ai.request.model", s.name, "gen_ai.conversation.id", s.session,
			"gen_ai.response.id", s.callID, "gen_ai.response.finish_reasons", []any{"stop"},
			"gen_ai.usage.input_tokens", s.tokensIn, "gen_ai.usage.output_tokens", s.tokens,
			"gen_ai.input.messages", toJSON(s.inputMessages()), "gen_ai.output.messages", toJSON(s.outputMessages()),
		}
	case "tool":
		return "execute_tool " + s.name, []any{
			"gen_ai.operation.name", "execute_tool", "gen_ai.tool.name", s.name, "gen_ai.tool.call.id", s.callID, "gen_ai.conversation.id", s.session,
			"gen_ai.tool.call.arguments", toJSON(s.arguments()), "gen_ai.tool.call.result", toJSON(s.result()),
		}
	}
	return "invoke_agent " + s.name, []any{
		"gen_ai.operation.name", "invoke_agent", "gen_ai.agent.name", s.name, "gen_ai.conversation.id", s.session,
		"gen_ai.input.messages", toJSON([]message{say("user", s.input)}), "gen_ai.output.messages", toJSON(s.outputMessages()),
	}
}

// genAIWithRunID names the run on every span, so that it is not the trace's own.
func genAIWithRunID(s step) (string, []any) {
	name, attrs := genAI(s)
	return name, append(attrs, "run_id", "run-"+s.trace.String()[:20])
}

func openInference(s step) (string, []any) {
	switch s.kind {
	case "llm":
		return "ChatOpenAI", []any{
			"openinference.span.kind", "LLM", "llm.model_name", s.name, "llm.provider", "openai", "session.id", s.session, "llm.finish_reason", "stop",
			"llm.token_count.prompt", s.tokensIn, "llm.token_count.completion", s.tokens,
			"llm.input_messages.0.message.role", "system", "llm.input_messages.0.message.content", s.system,
			"llm.input_messages.1.message.role", "user", "llm.input_messages.1.message.content", s.input,
			"llm.output_messages.0.message.role", "assistant", "llm.output_messages.0.message.content", s.output,
		}
	case "tool":
		return s.name, []any{"openinference.span.kind", "TOOL", "tool.name", s.name, "session.id", s.session, "input.value", toJSON(s.arguments()), "output.value", toJSON(s.result())}
	}
	return s.name, []any{"openinference.span.kind", "AGENT", "session.id", s.session, "input.value", s.input, "output.value", s.output}
}

func openLLMetry(s step) (string, []any) {
	const session = "traceloop.association.properties.session_id"
	if s.kind == "llm" {
		return "openai.chat", []any{
			"llm.request.type", "chat", "gen_ai.system", "openai", "gen_ai.request.model", s.name, session, s.session, "gen_ai.response.id", s.callID,
			"gen_ai.usage.prompt_tokens", s.tokensIn, "gen_ai.usage.completion_tokens", s.tokens,
			"gen_ai.prompt.0.role", "system", "gen_ai.prompt.0.content", s.system, "gen_ai.prompt.1.role", "user", "gen_ai.prompt.1.content", s.input,
			"gen_ai.completion.0.role", "assistant", "gen_ai.completion.0.content", s.output, "gen_ai.completion.0.finish_reason", "stop",
		}
	}
	return s.name + "." + s.kind, []any{
		"traceloop.span.kind", s.kind, "traceloop.entity.name", s.name, session, s.session,
		"traceloop.entity.input", toJSON(object{"args": []any{}, "kwargs": s.arguments()}), "traceloop.entity.output", toJSON(s.result()),
	}
}

func vercel(s step) (string, []any) {
	const session = "ai.telemetry.metadata.sessionId"
	switch s.kind {
	case "llm":
		return "ai.generateText.doGenerate", []any{
			"ai.operationId", "ai.generateText.doGenerate", "ai.model.id", s.name, "ai.model.provider", "openai.chat", session, s.session,
			"ai.response.id", s.callID, "ai.response.finishReason", "stop", "ai.usage.inputTokens", s.tokensIn, "ai.usage.outputTokens", s.tokens,
			"ai.prompt.messages", s.chatMessages(), "ai.response.text", s.output,
		}
	case "tool":
		return "ai.toolCall", []any{
			"ai.operationId", "ai.toolCall", "ai.toolCall.name", s.name, "ai.toolCall.id", s.callID, session, s.session,
			"ai.toolCall.args", toJSON(s.arguments()), "ai.toolCall.result", toJSON(s.result()),
		}
	}
	return "ai.generateText", []any{"ai.operationId", "ai.generateText", session, s.session, "ai.prompt", toJSON(object{"prompt": s.input}), "ai.response.text", s.output}
}

func langfuse(s step) (string, []any) {
	const o = "langfuse.observation."
	if s.kind == "llm" {
		return "generation", []any{
			o + "type", "generation", o + "model.name", s.name, "session.id", s.session, o + "usage_details", toJSON(object{"input": s.tokensIn, "output": s.tokens}),
			o + "input", s.chatMessages(), o + "output", toJSON(object{"role": "assistant", "content": s.output}),
		}
	}
	return s.name, []any{o + "type", s.kind, "session.id", s.session, o + "input", toJSON(s.arguments()), o + "output", toJSON(s.result())}
}

func claudeCode(s step) (string, []any) {
	switch s.kind {
	case "llm":
		return "claude_code.llm_request", []any{
			"session.id", s.session, "model", s.name, "request_id", s.callID, "input_tokens", s.tokensIn, "output_tokens", s.tokens,
			"stop_reason", "end_turn", "success", true, "new_context", s.system + s.input, "response.model_output", s.output,
		}
	case "tool":
		return "claude_code.tool", []any{"session.id", s.session, "tool_name", s.name, "tool_use_id", s.callID, "tool_input", toJSON(s.arguments()), "new_context", s.output}
	}
	return "claude_code.interaction", []any{"session.id", s.session, "user_prompt", s.input}
}
