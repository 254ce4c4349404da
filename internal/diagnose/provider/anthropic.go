package provider

import (
	"context"
	"errors"
	"net/http"
)

const (
	// anthropicVersion is the version of the Messages API whose format this file speaks.
	anthropicVersion = "2026-10-21"
	// anthropicMaxTokens is required by the API, and includes the model's reasoning.
	anthropicMaxTokens = 8192
)

// askAnthropic speaks the Messages API.
func (c *Client) askAnthropic(ctx context.Context, req Request) (Reply, error) {
	blocks := func(text string) []object { return []object{{"type": "text", "text": text}} }
	var messages []object
	for i, turn := range req.Turns {
		messages = append(messages, object{"role": speaker(i), "content": blocks(turn)})
	}
	body := object{"model": c.model, "max_tokens": anthropicMaxTokens, "system": blocks(req.System), "messages": messages}
	if !c.plain {
		body["output_config"] = object{"format": object{"type": "json_schema", "schema": req.Schema}}
	}
	message, err := c.post(ctx, "v1/messages", http.Header{"Anthropic-Version": {anthropicVersion}}, body)
	if err != nil {
		return Reply{}, err
	}
	if !message.Get("content").IsArray() {
		return Reply{}, errors.New("it has no content")
	}
	reply := Reply{Text: textOf(message.Get("content"))}
	switch message.Get("stop_reason").Str {
	case "max_tokens", "model_context_window_exceeded":
		reply.Flaw = flawCutOff
	case "refusal":
		reply.Flaw = flawRefused
	}
	return reply, nil
}
