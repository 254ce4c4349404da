package scripted

import "net/http"

var anthropic = api{"Anthropic", "toolu_", message, streamMessage, anthropicFailure}

const signature = "c2NyaXB0ZWQ="

func anthropicFailure(status int, message string) object {
	kind := "invalid_request_error"
	if status == http.StatusTooManyRequests {
		kind = "rate_limit_error"
	}
	return object{"type": "error", "error": object{"type": kind, "message": message}}
}

func message(re reply) object {
	content, stop := []object{{"type": "thinking", "thinking": thought, "signature": signature}}, "end_turn"
	for _, c := range re.calls {
		content, stop = append(content, toolUse(c)), "tool_use"
	}
	if re.text != "" {
		content = append(content, object{"type": "text", "text": re.text})
	}
	return object{
		"id": "msg_" + re.id, "type": "message", "role": "assistant", "model": re.model,
		"content": content, "stop_reason": stop, "stop_sequence": nil,
		"usage": with(inputUsage(re), outputUsage(re)),
	}
}

func toolUse(c Call) object {
	return object{"type": "tool_use", "id": c.ID, "name": c.Tool, "input": c.Arguments}
}

// inputUsage leaves cached tokens out of the input count, as Anthropic does.
func inputUsage(re reply) object {
	return object{
		"input_tokens":            re.Input - re.CacheRead - re.CacheWrite,
		"cache_read_input_tokens": re.CacheRead, "cache_creation_input_tokens": re.CacheWrite,
		"cache_creation": object{"ephemeral_5m_input_tokens": re.CacheWrite, "ephemeral_1h_input_tokens": 0},
		"service_tier":   "standard",
	}
}

func outputUsage(re reply) object {
	return object{"output_tokens": re.Output, "output_tokens_details": object{"thinking_tokens": re.Reasoning}}
}

func streamMessage(re reply, e *events) {
	index := 0
	// block streams text as deltas of one kind, which hold it in field.
	block := func(empty object, kind, field, text string) {
		e.named("content_block_start", object{"index": index, "content_block": empty})
		for _, piece := range halves(text) {
			e.named("content_block_delta", object{"index": index, "delta": object{"type": kind, field: piece}})
		}
		if field == "thinking" {
			e.named("content_block_delta", object{"index": index, "delta": object{"type": "signature_delta", "signature": signature}})
		}
		e.named("content_block_stop", object{"index": index})
		index++
	}

	whole := message(re)
	e.named("message_start", object{"message": with(whole, object{
		"content": []object{}, "stop_reason": nil, "usage": with(inputUsage(re), object{"output_tokens": 1}),
	})})
	block(object{"type": "thinking", "thinking": "", "signature": ""}, "thinking_delta", "thinking", thought)
	for _, c := range re.calls {
		block(with(toolUse(c), object{"input": object{}}), "input_json_delta", "partial_json", marshal(c.Arguments))
	}
	if re.text != "" {
		block(object{"type": "text", "text": ""}, "text_delta", "text", re.text)
	}
	// The last counts are cumulative: they repeat those of message_start, but for its breakdowns.
	usage := with(inputUsage(re), outputUsage(re))
	delete(usage, "cache_creation")
	delete(usage, "service_tier")
	e.named("message_delta", object{"delta": object{"stop_reason": whole["stop_reason"], "stop_sequence": nil}, "usage": usage})
	e.named("message_stop", object{})
}
