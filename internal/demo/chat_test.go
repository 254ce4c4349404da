package demo

import (
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"
)

// OpenAI's own client judges the wire format. The runs themselves are checked in e2e, on a real collector.
func TestChat_SpeaksToTheOpenAIClient(t *testing.T) {
	const traceID = "4bf92f3577b34da6a3ce929d0e0e4736"
	var starts []object
	collector := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		for dec := json.NewDecoder(r.Body); dec.More(); {
			if e := (object{}); dec.Decode(&e) == nil && e["type"] == "run_start" {
				starts = append(starts, e)
			}
		}
		_, _ = io.WriteString(w, "{}")
	}))
	defer collector.Close()
	chat := NewChat(collector.URL)
	chat.clock = &pastClock{at: time.Now()}
	server := httptest.NewServer(chat)
	defer server.Close()

	api := openai.NewChatCompletionService(option.WithBaseURL(server.URL+"/v1"), option.WithHeader("X-Session-Id", "s1"))
	params := openai.ChatCompletionNewParams{Model: "any", User: openai.String("u1"), Messages: []openai.ChatCompletionMessageParamUnion{
		openai.AssistantMessage("Hello."),
		openai.UserMessage([]openai.ChatCompletionContentPartUnionParam{openai.TextContentPart("天气?")}),
	}}
	whole, err := api.New(t.Context(), params, option.WithHeader("traceparent", "00-"+traceID+"-00f067aa0ba902b7-01"))
	if err != nil || !strings.Contains(whole.Choices[0].Message.Content, "天气?") {
		t.Fatalf("got %+v, %v", whole, err)
	}
	var streamed openai.ChatCompletionAccumulator
	stream := api.NewStreaming(t.Context(), params, option.WithHeader("X-User-Id", "u2"))
	for stream.Next() {
		streamed.AddChunk(stream.Current())
	}
	if stream.Err() != nil || streamed.Choices[0].Message.Content != whole.Choices[0].Message.Content || streamed.Choices[0].FinishReason != "stop" {
		t.Fatalf("streamed %+v, %v", streamed.Choices, stream.Err())
	}
	if _, err := api.New(t.Context(), openai.ChatCompletionNewParams{}); err == nil || !strings.Contains(err.Error(), "400") {
		t.Errorf("a request with no messages gave %v", err)
	}

	if err := chat.Close(); err != nil || len(starts) != 2 {
		t.Fatalf("%d runs, %v", len(starts), err)
	}
	if first := starts[0]; first["run_id"] != traceID || first["session_id"] != "s1" || first["user_id"] != "u1" || first["input"] != "天气?" {
		t.Errorf("first run: %v", first)
	}
	if second := starts[1]; second["run_id"] == traceID || second["user_id"] != "u2" {
		t.Errorf("second run: %v", second)
	}
}
