package provider

import (
	"context"
	"errors"

	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"
	"github.com/openai/openai-go/v3/shared"
)

// askOpenAI builds the one service that it needs. openai.NewClient would add the
// keys and headers in OPENAI_* variables to requests for any provider.
func (c *Client) askOpenAI(ctx context.Context, req Request) (Reply, error) {
	options := []option.RequestOption{option.WithBaseURL(c.baseURL), option.WithHTTPClient(transport{}), option.WithMaxRetries(0)}
	if c.apiKey != "" {
		options = append(options, option.WithAPIKey(c.apiKey))
	}
	params := openai.ChatCompletionNewParams{Model: c.model, Messages: []openai.ChatCompletionMessageParamUnion{openai.SystemMessage(req.System)}}
	for i, turn := range req.Turns {
		message := openai.UserMessage(turn)
		if i%2 == 1 {
			message = openai.AssistantMessage(turn)
		}
		params.Messages = append(params.Messages, message)
	}
	switch {
	case c.plain:
	case c.jsonModeOnly:
		params.ResponseFormat.OfJSONObject = &shared.ResponseFormatJSONObjectParam{}
	default:
		params.ResponseFormat.OfJSONSchema = &shared.ResponseFormatJSONSchemaParam{
			JSONSchema: shared.ResponseFormatJSONSchemaJSONSchemaParam{Name: "reply", Strict: openai.Bool(true), Schema: req.Schema},
		}
	}
	service := openai.NewChatCompletionService(options...)
	completion, err := service.New(ctx, params)
	if err != nil {
		return Reply{}, err
	}
	if completion == nil || len(completion.Choices) == 0 {
		return Reply{}, errors.New("it has no choices")
	}
	choice := &completion.Choices[0]
	reply := Reply{Text: choice.Message.Content}
	switch {
	case choice.FinishReason == "length":
		reply.Flaw = flawCutOff
	case choice.FinishReason == "content_filter" || choice.Message.Refusal != "":
		reply.Flaw = flawRefused
	}
	return reply, nil
}
