package demo

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/http"
	"regexp"
	"strings"
	"time"

	"github.com/agentcol/agentcol/client"
)

// ChatPath is where Chat answers.
const ChatPath = "/v1/chat/completions"

const (
	chatModel       = "demo-assistant"
	maxRequestBytes = 8 << 20
)

var traceparentPattern = regexp.MustCompile(`^[0-9a-f]{2}-([0-9a-f]{32})-[0-9a-f]{16}-`)

// Chat is an agent behind an OpenAI-compatible chat endpoint. A run is named
// by the trace id in the request's traceparent, which is how a caller finds it.
type Chat struct {
	tracer *client.Tracer
	clock  clock
}

// NewChat gives a Chat that reports to the collector at eventsURL.
func NewChat(eventsURL string) *Chat {
	return &Chat{client.New(client.Config{URL: eventsURL, Agent: chatModel, PollInterval: 250 * time.Millisecond}), realClock{}}
}

// Close sends the events that are left.
func (c *Chat) Close() error { return c.tracer.Close() }

type chatRequest struct {
	Stream   bool
	User     string
	Messages []struct {
		Role    string
		Content chatContent
	}
}

// chatContent is a message's text, which comes as a string or a list of parts.
type chatContent string

func (c *chatContent) UnmarshalJSON(data []byte) error {
	var parts []struct{ Text chatContent }
	if json.Unmarshal(data, &parts) != nil {
		return json.Unmarshal(data, (*string)(c))
	}
	for _, part := range parts {
		*c += part.Text
	}
	return nil
}

func (c *Chat) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.Method != http.MethodPost || r.URL.Path != ChatPath {
		reject(w, http.StatusNotFound, "the demo agent answers POST "+ChatPath)
		return
	}
	var req chatRequest
	if json.NewDecoder(http.MaxBytesReader(w, r.Body, maxRequestBytes)).Decode(&req) != nil || len(req.Messages) == 0 {
		reject(w, http.StatusBadRequest, "want a chat completion request of at most 8 MiB, with at least one message")
		return
	}
	a, last := &actor{clock: c.clock}, len(req.Messages)-1
	for _, m := range req.Messages[:last] {
		a.history = append(a.history, textMessage(m.Role, string(m.Content)))
	}
	opts := client.RunOptions{
		SessionID: r.Header.Get("X-Session-Id"),
		UserID:    cmp.Or(r.Header.Get("X-User-Id"), req.User),
		Prompt:    string(req.Messages[last].Content),
	}
	if match := traceparentPattern.FindStringSubmatch(r.Header.Get("Traceparent")); match != nil {
		opts.ID, opts.Traceparent = match[1], r.Header.Get("Traceparent")
	}

	id, created := fmt.Sprintf("chatcmpl-%016x", rand.Uint64()), time.Now().Unix()
	completion := func(kind, key string, content object, finishReason any) []byte {
		text, _ := json.Marshal(object{"id": id, "object": kind, "created": created, "model": chatModel,
			"choices": []object{{"index": 0, key: content, "finish_reason": finishReason}}})
		return text
	}
	chunk := func(delta object, finishReason any) {
		fmt.Fprintf(w, "data: %s\n\n", completion("chat.completion.chunk", "delta", delta, finishReason))
		_ = http.NewResponseController(w).Flush() // A caller that has left ends the request's context.
	}
	var answer strings.Builder
	a.onText = func(text string) { answer.WriteString(text) }
	if req.Stream {
		w.Header().Set("Content-Type", "text/event-stream")
		chunk(object{"role": "assistant", "content": ""}, nil)
		a.onText = func(text string) { chunk(object{"content": text}, nil) }
	}

	if _, err := a.run(r.Context(), c.tracer, opts, chatScript(opts.Prompt)); err != nil {
		a.onText("(Stopped before I finished.)")
	}

	if req.Stream {
		chunk(object{}, "stop")
		fmt.Fprint(w, "data: [DONE]\n\n")
		return
	}
	w.Header().Set("Content-Type", "application/json")
	_, _ = w.Write(completion("chat.completion", "message", object{"role": "assistant", "content": answer.String()}, "stop"))
}

func reject(w http.ResponseWriter, status int, why string) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(object{"error": object{"type": "invalid_request_error", "message": why}})
}

// chatScript takes about eight seconds, long enough to watch and to stop.
func chatScript(prompt string) func(context.Context, *actor) (string, error) {
	topic := fmt.Sprintf("%.80s", prompt)
	return func(ctx context.Context, a *actor) (string, error) {
		a.screen(ctx, "allowed")
		a.search(ctx, client.MemorySearch, "recall", topic, "Likes short answers.")
		_ = a.use(ctx, gptMini,
			call{"web_search", object{"query": topic}, 4000, "3 pages"},
			call{"search_notes", object{"query": topic}, 1200, "1 note"})
		a.step(ctx, client.MemorySave, "remember", "Asked: "+topic, 140, nil)
		return a.say(ctx, gptMini, "You asked: “"+topic+"”. I am a scripted agent, so I only went through the motions: I recalled a memory, ran two searches side by side and saved a note. Each step is in the trace.", "stop")
	}
}
