package scripted

import "time"

var openAIResponses = api{"OpenAI responses", "call_", response, streamResponse, openAIFailure}

func response(re reply) object {
	output := []object{reasoningItem(re)}
	for _, c := range re.calls {
		output = append(output, callItem(c))
	}
	if re.text != "" {
		output = append(output, messageItem(re))
	}
	return object{
		"id": "resp_" + re.id, "object": "response", "created_at": time.Now().Unix(), "model": re.model,
		"status": "completed", "error": nil, "incomplete_details": nil, "service_tier": "default",
		"parallel_tool_calls": true, "tool_choice": "auto", "tools": []object{}, "output": output,
		"usage": object{
			"input_tokens": re.Input, "output_tokens": re.Output, "total_tokens": re.Input + re.Output,
			"input_tokens_details":  object{"cached_tokens": re.CacheRead, "cache_write_tokens": re.CacheWrite},
			"output_tokens_details": object{"reasoning_tokens": re.Reasoning},
		},
	}
}

func reasoningItem(re reply) object {
	return object{"id": "rs_" + re.id, "type": "reasoning", "summary": []object{}}
}

func callItem(c Call) object {
	return object{"id": "fc_" + c.ID, "type": "function_call", "status": "completed", "call_id": c.ID, "name": c.Tool, "arguments": marshal(c.Arguments)}
}

func messageItem(re reply) object {
	return object{"id": "msg_" + re.id, "type": "message", "status": "completed", "role": "assistant", "content": []object{outputText(re.text)}}
}

func outputText(text string) object {
	return object{"type": "output_text", "text": text, "annotations": []object{}, "logprobs": []object{}}
}

func streamResponse(re reply, e *events) {
	send := func(name string, o object) { e.named("response."+name, with(o, object{"sequence_number": e.sent})) }
	index := 0
	// item streams one item of the output: first as it is while empty, then what fill sends, then whole.
	item := func(whole, empty object, fill func(at object)) {
		send("output_item.added", object{"output_index": index, "item": with(whole, empty)})
		fill(object{"output_index": index, "item_id": whole["id"]})
		send("output_item.done", object{"output_index": index, "item": whole})
		index++
	}

	whole := response(re)
	begun := object{"response": with(whole, object{"status": "in_progress", "output": []object{}, "usage": nil})}
	send("created", begun)
	send("in_progress", begun)
	item(reasoningItem(re), nil, func(object) {})
	for _, c := range re.calls {
		item(callItem(c), object{"status": "in_progress", "arguments": ""}, func(at object) {
			for _, piece := range halves(marshal(c.Arguments)) {
				send("function_call_arguments.delta", with(at, object{"delta": piece}))
			}
			send("function_call_arguments.done", with(at, object{"name": c.Tool, "arguments": marshal(c.Arguments)}))
		})
	}
	if re.text != "" {
		item(messageItem(re), object{"status": "in_progress", "content": []object{}}, func(at object) {
			at["content_index"] = 0
			send("content_part.added", with(at, object{"part": outputText("")}))
			for _, piece := range halves(re.text) {
				send("output_text.delta", with(at, object{"delta": piece, "logprobs": []object{}}))
			}
			send("output_text.done", with(at, object{"text": re.text, "logprobs": []object{}}))
			send("content_part.done", with(at, object{"part": outputText(re.text)}))
		})
	}
	send("completed", object{"response": whole})
}
