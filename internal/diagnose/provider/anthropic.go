package provider

import (
	"context"
	"errors"

	"github.com/anthropics/anthropic-sdk-go/v2"
	"github.com/anthropics/anthropic-sdk-go/v2/option"
)

// anthropicMaxTokens is required by the API, and includes the model's reasoning.
const anthropicMaxTokens = 8192

// askAnthropic builds the one service that it needs. anthropic.NewClient would
// also take headers and credentials from ANTHROPIC_* variables and profile files.
func (c *Client) askAnthropic(ctx context.Context, req Request) (Reply, error) {
	params := anthropic.MessageNewParams{Model: c.model, MaxTokens: anthropicMaxTokens, System: []anthropic.TextBlockParam{{Text: req.System}}}
	for i, turn := range req.Turns {
		message := anthropic.NewUserMessage(anthropic.NewTextBlock(turn))
		if i%2 == 1 {
			message = anthropic.NewAssistantMessage(anthropic.NewTextBlock(turn))
		}
		params.Messages = append(params.Messages, message)
	}
	if !c.plain {
		params.OutputConfig.Format.Schema = req.Schema
	}
	service := anthropic.NewMessageService(option.WithBaseURL(c.baseURL), option.WithHTTPClient(transport{}), option.WithMaxRetries(0), option.WithAPIKey(c.apiKey))
	message, err := service.New(ctx, params)
	if err != nil {
		return Reply{}, err
	}
	if message == nil || !message.JSON.Content.Valid() {
		return Reply{}, errors.New("it has no content")
	}
	var reply Reply
	for i := range message.Content {
		reply.Text += message.Content[i].Text
	}
	switch message.StopReason {
	case anthropic.StopReasonMaxTokens, anthropic.StopReasonModelContextWindowExceeded:
		reply.Flaw = flawCutOff
	case anthropic.StopReasonRefusal:
		reply.Flaw = flawRefused
	}
	return reply, nil
}
