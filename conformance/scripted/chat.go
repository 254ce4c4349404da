package scripted

import (
	"net/http"
	"time"
)

var openAIChat = api{"OpenAI chat", "call_", chatCompletion, streamChat, openAIFailure}

func openAIFailure(status int, message string) object {
	kind, code := "invalid_request_error", "invalid_prompt"
	if status == http.StatusTooManyRequests {
		kind, code = "requests", "rate_limit_exceeded"
	}
	return object{"error": object{"message": message, "type": kind, "param": nil, "code": code}}
}

func chatCompletion(re reply) object {
	message := object{"role": "assistant", "content": re.text, "refusal": nil}
	if re.calls != nil {
		var calls []object
		for _, c := range re.calls {
			calls = append(calls, chatCall(c, marshal(c.Arguments)))
		}
		message["content"], message["tool_calls"] = nil, calls
	}
	return with(chatHead(re, "chat.completion"), object{
		"choices": []object{{"index": 0, "message": message, "finish_reason": chatFinish(re)}},
		"usage":   chatUsage(re),
	})
}

func streamChat(re reply, e *events) {
	head := chatHead(re, "chat.completion.chunk")
	send := func(delta object, finish any) {
		e.data(marshal(with(head, object{"choices": []object{{"index": 0, "delta": delta, "finish_reason": finish}}})))
	}
	send(object{"role": "assistant", "content": ""}, nil)
	for i, c := range re.calls {
		send(object{"tool_calls": []object{with(chatCall(c, ""), object{"index": i})}}, nil)
		for _, piece := range halves(marshal(c.Arguments)) {
			send(object{"tool_calls": []object{{"index": i, "function": object{"arguments": piece}}}}, nil)
		}
	}
	if re.text != "" {
		for _, piece := range halves(re.text) {
			send(object{"content": piece}, nil)
		}
	}
	send(object{}, chatFinish(re))
	// As with OpenAI, a client that does not ask is billed all the same.
	if re.request.StreamOptions.IncludeUsage {
		e.data(marshal(with(head, object{"choices": []object{}, "usage": chatUsage(re)})))
	}
	e.data("[DONE]")
}

func chatHead(re reply, kind string) object {
	return object{"id": "chatcmpl-" + re.id, "object": kind, "created": time.Now().Unix(), "model": re.model, "service_tier": "default"}
}

func chatCall(c Call, arguments string) object {
	return object{"id": c.ID, "type": "function", "function": object{"name": c.Tool, "arguments": arguments}}
}

func chatFinish(re reply) string {
	if re.calls != nil {
		return "tool_calls"
	}
	return "stop"
}

func chatUsage(re reply) object {
	return object{
		"prompt_tokens": re.Input, "completion_tokens": re.Output, "total_tokens": re.Input + re.Output,
		"prompt_tokens_details":     object{"cached_tokens": re.CacheRead, "audio_tokens": 0},
		"completion_tokens_details": object{"reasoning_tokens": re.Reasoning, "audio_tokens": 0},
	}
}
