// Package providertest is a scripted model on loopback. It speaks OpenAI's Chat
// Completions and Anthropic's Messages, and refuses what those APIs refuse.
package providertest

import (
	"cmp"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/tidwall/gjson"
)

// Answer is one scripted reply.
type Answer struct {
	// Text is what the model says or, with a Status, the error's message.
	Text   string
	Status int
	Header http.Header
	// CutOff ends the reply at the token limit.
	CutOff bool
	// Body replaces the whole body, which is JSON unless Header says otherwise.
	Body string
	// Hang answers nothing until the client gives up.
	Hang bool
}

// Request is one request as it arrived.
type Request struct {
	Path   string
	Header http.Header
	Body   gjson.Result
}

// Server gives its answers in order, and then repeats the last.
type Server struct {
	URL      string
	mu       sync.Mutex
	requests []Request
}

// Verdict is a reply that blames a step, given as JSON.
func Verdict(step string) Answer {
	return Answer{Text: `{"what_went_wrong":"It guessed the id.","root_cause":"No lookup.","suggested_fix":"Look it up.","healthy":false,"first_bad_step":` + step + `,"confidence":"medium"}`}
}

// New starts a server that stops with the test.
func New(t *testing.T, answers ...Answer) *Server {
	t.Helper()
	s := &Server{}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		req := Request{r.URL.Path, r.Header, gjson.ParseBytes(body)}
		s.mu.Lock()
		answer := answers[min(len(s.requests), len(answers)-1)]
		s.requests = append(s.requests, req)
		s.mu.Unlock()
		if answer.Hang {
			<-r.Context().Done()
			return
		}
		anthropic := strings.HasSuffix(req.Path, "/v1/messages")
		if fault := check(req, anthropic); fault != "" {
			t.Errorf("the provider would refuse this request: %s", fault)
			answer = Answer{Status: http.StatusBadRequest, Text: fault}
		}
		w.Header().Set("Content-Type", "application/json")
		for key, values := range answer.Header {
			w.Header()[key] = values
		}
		w.WriteHeader(cmp.Or(answer.Status, http.StatusOK))
		wire, _ := json.Marshal(answer.wire(anthropic, req.Body.Get("model").Str))
		_, _ = io.WriteString(w, cmp.Or(answer.Body, string(wire)))
	}))
	t.Cleanup(server.Close)
	s.URL = server.URL
	return s
}

// Requests gives what has arrived so far.
func (s *Server) Requests() []Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

func check(r Request, anthropic bool) string {
	messages := r.Body.Get("messages").Array()
	switch {
	case !anthropic && !strings.HasSuffix(r.Path, "/chat/completions"):
		return "unknown path " + r.Path
	case r.Body.Get("model").Str == "" || len(messages) == 0:
		return "model and messages are required"
	case messages[len(messages)-1].Get("role").Str != "user":
		return "the last message must be the user's"
	case anthropic && (r.Header.Get("Anthropic-Version") == "" || r.Body.Get("max_tokens").Int() < 1):
		return "anthropic-version and max_tokens are required"
	case anthropic && (r.Body.Get(`messages.#(role=="system")`).Exists() || r.Body.Get(`messages.#(content.0.text=="")`).Exists()):
		return "messages must be non-empty turns of the user and the assistant"
	case r.Body.Get("response_format.type").Str == "json_object" && !strings.Contains(strings.ToLower(r.Body.Get("messages").Raw), "json"):
		return "JSON mode needs the word json in the prompt"
	}
	for _, schema := range []gjson.Result{r.Body.Get("response_format.json_schema.schema"), r.Body.Get("output_config.format.schema")} {
		if schema.Exists() && (schema.Get("additionalProperties").Type != gjson.False || len(schema.Get("required").Array()) != len(schema.Get("properties").Map())) {
			return "a strict schema must require every property and forbid others"
		}
	}
	return ""
}

type object = map[string]any

func (a Answer) wire(anthropic bool, model string) object {
	stop, finish := "end_turn", "stop"
	if a.CutOff {
		stop, finish = "max_tokens", "length"
	}
	switch {
	case a.Status != 0 && anthropic:
		return object{"type": "error", "error": object{"type": "api_error", "message": a.Text}}
	case a.Status != 0:
		return object{"error": object{"type": "server_error", "message": a.Text, "param": nil, "code": nil}}
	case anthropic:
		return object{
			"id": "msg_1", "type": "message", "role": "assistant", "model": model, "stop_reason": stop, "stop_sequence": nil,
			"content": []object{{"type": "thinking", "thinking": "{hmm}", "signature": "s"}, {"type": "text", "text": a.Text}},
			"usage":   object{"input_tokens": 1, "output_tokens": 1},
		}
	}
	return object{
		"id": "chatcmpl-1", "object": "chat.completion", "created": 1, "model": model,
		"choices": []object{{"index": 0, "finish_reason": finish, "message": object{"role": "assistant", "content": a.Text, "refusal": nil}}},
		"usage":   object{"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2},
	}
}
