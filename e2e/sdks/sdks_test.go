// Package sdks has the providers' own SDKs judge the wire formats that agentcol writes by itself.
package sdks

import (
	"io"
	"net/http"
	"net/http/httptest"
	"reflect"
	"strings"
	"testing"

	"github.com/anthropics/anthropic-sdk-go/v2"
	anthropicoption "github.com/anthropics/anthropic-sdk-go/v2/option"
	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"
	"github.com/openai/openai-go/v3/shared"

	"github.com/agentcol/agentcol/internal/demo"
	"github.com/agentcol/agentcol/internal/diagnose/provider"
	"github.com/agentcol/agentcol/internal/diagnose/provider/providertest"
)

const key = "test-key"

var request = provider.Request{System: "Reply in JSON.", Turns: []string{"a <b> 天气", "b", "c"}, Schema: map[string]any{"type": "object", "additionalProperties": false}}

// sameAsSDK asks a provider's default model through agentcol and then through an SDK, and compares what each sent and read.
func sameAsSDK(t *testing.T, name string, sdk func(baseURL, model string) (string, error)) {
	t.Helper()
	t.Setenv("TEST_KEY", key)
	server := providertest.New(t, providertest.Answer{Text: `{"a":"é"}`})
	client, err := provider.New(&provider.Config{Provider: name, BaseURL: server.URL + "/prefix/", APIKeyEnv: "TEST_KEY"})
	if err != nil {
		t.Fatal(err)
	}
	reply, err := client.Ask(t.Context(), request)
	text, sdkErr := sdk(server.URL+"/prefix/", client.Model())
	if err != nil || sdkErr != nil || reply.Text != text {
		t.Fatalf("read %q, %v, and the SDK %q, %v", reply.Text, err, text, sdkErr)
	}
	ours, theirs := server.Requests()[0], server.Requests()[1]
	if ours.Path != theirs.Path || !reflect.DeepEqual(ours.Body.Value(), theirs.Body.Value()) {
		t.Errorf("sent %s %s, and the SDK %s %s", ours.Path, ours.Body, theirs.Path, theirs.Body)
	}
	for header := range theirs.Header {
		aboutTheSDK := header == "User-Agent" || header == "Content-Length" || strings.HasPrefix(header, "X-Stainless-")
		if got, want := ours.Header.Get(header), theirs.Header.Get(header); got != want && !aboutTheSDK {
			t.Errorf("sent %s: %q, and the SDK %q", header, got, want)
		}
	}
}

func TestProvider_SendsWhatOpenAIsSDKSends(t *testing.T) {
	schema := shared.ResponseFormatJSONSchemaJSONSchemaParam{Name: "reply", Strict: openai.Bool(true), Schema: request.Schema}
	for name, format := range map[string]openai.ChatCompletionNewParamsResponseFormatUnion{
		"openai":   {OfJSONSchema: &shared.ResponseFormatJSONSchemaParam{JSONSchema: schema}},
		"deepseek": {OfJSONObject: &shared.ResponseFormatJSONObjectParam{}},
	} {
		sameAsSDK(t, name, func(baseURL, model string) (string, error) {
			api := openai.NewChatCompletionService(option.WithBaseURL(baseURL), option.WithAPIKey(key))
			completion, err := api.New(t.Context(), openai.ChatCompletionNewParams{Model: model, ResponseFormat: format, Messages: []openai.ChatCompletionMessageParamUnion{
				openai.SystemMessage(request.System), openai.UserMessage(request.Turns[0]), openai.AssistantMessage(request.Turns[1]), openai.UserMessage(request.Turns[2]),
			}})
			if err != nil {
				return "", err
			}
			return completion.Choices[0].Message.Content, nil
		})
	}
}

func TestProvider_SendsWhatAnthropicsSDKSends(t *testing.T) {
	sameAsSDK(t, "anthropic", func(baseURL, model string) (text string, err error) {
		params := anthropic.MessageNewParams{Model: model, MaxTokens: 8192, System: []anthropic.TextBlockParam{{Text: request.System}}, Messages: []anthropic.MessageParam{
			anthropic.NewUserMessage(anthropic.NewTextBlock(request.Turns[0])),
			anthropic.NewAssistantMessage(anthropic.NewTextBlock(request.Turns[1])),
			anthropic.NewUserMessage(anthropic.NewTextBlock(request.Turns[2])),
		}}
		params.OutputConfig.Format.Schema = request.Schema
		api := anthropic.NewMessageService(anthropicoption.WithBaseURL(baseURL), anthropicoption.WithAPIKey(key))
		message, err := api.New(t.Context(), params)
		if err != nil {
			return "", err
		}
		for i := range message.Content {
			text += message.Content[i].Text
		}
		return text, nil
	})
}

func TestDemoChat_SpeaksToOpenAIsSDK(t *testing.T) {
	collector := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "{}") }))
	defer collector.Close()
	chat := demo.NewChat(collector.URL)
	defer chat.Close()
	server := httptest.NewServer(chat)
	defer server.Close()

	api := openai.NewChatCompletionService(option.WithBaseURL(server.URL + "/v1"))
	params := openai.ChatCompletionNewParams{Model: "any", Messages: []openai.ChatCompletionMessageParamUnion{
		openai.UserMessage([]openai.ChatCompletionContentPartUnionParam{openai.TextContentPart("天气?")}),
	}}
	whole, err := api.New(t.Context(), params)
	if err != nil || !strings.Contains(whole.Choices[0].Message.Content, "天气?") {
		t.Fatalf("got %+v, %v", whole, err)
	}
	var streamed openai.ChatCompletionAccumulator
	stream := api.NewStreaming(t.Context(), params)
	for stream.Next() {
		streamed.AddChunk(stream.Current())
	}
	if stream.Err() != nil || streamed.Choices[0].Message.Content != whole.Choices[0].Message.Content || streamed.Choices[0].FinishReason != "stop" {
		t.Errorf("streamed %+v, %v", streamed.Choices, stream.Err())
	}
}
