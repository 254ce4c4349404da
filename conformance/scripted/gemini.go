package scripted

import "net/http"

var gemini = api{"Gemini", "", content, streamContent, geminiFailure}

func geminiFailure(status int, message string) object {
	kind := "INVALID_ARGUMENT"
	if status == http.StatusTooManyRequests {
		kind = "RESOURCE_EXHAUSTED"
	}
	return object{"error": object{"code": status, "message": message, "status": kind}}
}

func content(re reply) object {
	var parts []object
	for _, c := range re.calls {
		parts = append(parts, object{"functionCall": object{"name": c.Tool, "args": c.Arguments}})
	}
	if re.text != "" {
		parts = append(parts, object{"text": re.text})
	}
	return chunk(re, parts, object{"finishReason": "STOP"})
}

// streamContent sends tool calls whole, and text in two chunks that each hold the counts so far.
func streamContent(re reply, e *events) {
	if re.text != "" {
		pieces, early := halves(re.text), re
		early.Output -= (re.Output - re.Reasoning) / 2
		e.data(marshal(chunk(early, []object{{"text": pieces[0]}}, nil)))
		re.text = pieces[1]
	}
	e.data(marshal(content(re)))
}

// chunk leaves thoughts out of the candidates' count, and omits a count of 0, as Gemini does.
func chunk(re reply, parts []object, ending object) object {
	usage := object{
		"promptTokenCount": re.Input, "candidatesTokenCount": re.Output - re.Reasoning,
		"thoughtsTokenCount": re.Reasoning, "totalTokenCount": re.Input + re.Output,
		"promptTokensDetails": []object{{"modality": "TEXT", "tokenCount": re.Input}},
	}
	if re.CacheRead > 0 {
		usage["cachedContentTokenCount"] = re.CacheRead
	}
	return object{
		"responseId": re.id, "modelVersion": re.model, "usageMetadata": usage,
		"candidates": []object{with(object{"index": 0, "content": object{"role": "model", "parts": parts}}, ending)},
	}
}
