package provider

import (
	"context"
	"errors"
	"net/http"
)

// askOpenAI speaks Chat Completions, as every provider but Anthropic does.
func (c *Client) askOpenAI(ctx context.Context, req Request) (Reply, error) {
	messages := []object{{"role": "system", "content": req.System}}
	for i, turn := range req.Turns {
		messages = append(messages, object{"role": speaker(i), "content": turn})
	}
	body := object{"model": c.model, "messages": messages}
	switch {
	case c.plain:
	case c.jsonModeOnly:
		body["response_format"] = object{"type": "json_object"}
	default:
		body["response_format"] = object{"type": "json_schema", "json_schema": object{"name": "reply", "strict": true, "schema": req.Schema}}
	}
	completion, err := c.post(ctx, "chat/completions", http.Header{}, body)
	if err != nil {
		return Reply{}, err
	}
	choice := completion.Get("choices.0")
	if !choice.IsObject() {
		return Reply{}, errors.New("it has no choices")
	}
	// OpenRouter reports a failure part way through beside the text that came before it.
	if err := failureIn(choice); err != nil {
		return Reply{}, err
	}
	reply := Reply{Text: textOf(choice.Get("message.content"))}
	switch reason := choice.Get("finish_reason").Str; {
	case reason == "error":
		return Reply{}, &statusError{code: http.StatusOK, message: "the model stopped with an error"}
	case reason == "length":
		reply.Flaw = flawCutOff
	case reason == "content_filter" || choice.Get("message.refusal").Str != "":
		reply.Flaw = flawRefused
	}
	return reply, nil
}
