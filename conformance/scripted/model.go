// Package scripted is a stand-in for the hosted models. It speaks OpenAI's chat and responses APIs, Anthropic's
// and Gemini's, streamed and not, answers from a script, and keeps the bill.
//
// It also directs the agent, so that the story is written once:
//
//	POST /story/next     takes the answer to the last turn, and gives the next: {"name", "prompt", "session"}, or null
//	POST /story/approve  returns once a person would have approved a tool call
package scripted

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"strings"
	"sync"
	"time"
)

// Brisk is the least time that the model and the approving person should take. It keeps each run well inside
// its own turn, also by a client's clock that counts whole milliseconds.
const Brisk = 25 * time.Millisecond

// Model tells the story once. It is safe for concurrent use.
type Model struct {
	http.Handler
	pace time.Duration

	mu       sync.Mutex
	story    []turn
	bill     Bill
	line     int // the next line of the turn in progress
	charges  int64
	approved bool
	over     bool
	faults   []error
}

// New makes a model that tells the story as c casts it, and takes pace over each reply.
func New(c Casting, pace time.Duration) *Model {
	mux := http.NewServeMux()
	m := &Model{Handler: mux, pace: pace, story: c.story()}
	mux.HandleFunc("POST /story/next", m.next)
	mux.HandleFunc("POST /story/approve", m.approve)
	mux.Handle("POST /v1/chat/completions", m.serve(openAIChat))
	mux.Handle("POST /v1/responses", m.serve(openAIResponses))
	mux.Handle("POST /v1/messages", m.serve(anthropic))
	mux.Handle("POST /{version}/models/{call}", m.serve(gemini))
	return m
}

// Bill gives what was billed, and an error if the agent left the script or did not finish it.
func (m *Model) Bill() (Bill, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if !m.over && m.faults == nil {
		return m.bill, errors.New("the agent did not finish the story")
	}
	return m.bill, errors.Join(m.faults...)
}

// An api writes replies in one provider's format.
type api struct {
	name string
	// callPrefix begins the id of a tool call.
	callPrefix string
	whole      func(reply) object
	stream     func(reply, *events)
	failure    func(status int, message string) object
}

type object = map[string]any

type request struct {
	Model         string `json:"model"`
	Stream        bool   `json:"stream"`
	StreamOptions struct {
		IncludeUsage bool `json:"include_usage"`
	} `json:"stream_options"`
	body []byte
}

type reply struct {
	line
	Usage
	request   request
	id, model string
}

func (m *Model) serve(a api) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		time.Sleep(m.pace)
		m.mu.Lock()
		defer m.mu.Unlock()
		re, err := m.reply(a, r)
		if err != nil {
			m.faults = append(m.faults, err)
			re.line = line{status: http.StatusBadRequest, text: err.Error()}
		}
		switch {
		case re.status != 0:
			w.Header().Set("Retry-After-Ms", "10")
			writeJSON(w, re.status, a.failure(re.status, re.text))
		case re.request.Stream:
			w.Header().Set("Content-Type", "text/event-stream")
			a.stream(re, &events{w: w})
		default:
			writeJSON(w, http.StatusOK, a.whole(re))
		}
	}
}

func readRequest(r *http.Request) (req request, err error) {
	req.body, err = io.ReadAll(r.Body)
	if err != nil {
		return req, err
	}
	err = json.Unmarshal(req.body, &req)
	// Gemini has these two in the path.
	if model, method, ok := strings.Cut(r.PathValue("call"), ":"); ok {
		req.Model, req.Stream = model, method == "streamGenerateContent"
	}
	return req, err
}

// reply finds the script's next line, and bills it.
func (m *Model) reply(a api, r *http.Request) (reply, error) {
	req, err := readRequest(r)
	if err != nil {
		return reply{}, fmt.Errorf("reading a request: %w", err)
	}
	if len(m.bill) == 0 || m.over {
		return reply{}, errors.New("a request came outside any turn")
	}
	t, bill := m.story[len(m.bill)-1], &m.bill[len(m.bill)-1]
	if t.name == TurnFailure {
		m.line = 0 // however often the agent tries
	}
	if err := m.check(t, req); err != nil {
		return reply{}, fmt.Errorf("%s: request %d %w", t.name, m.line+1, err)
	}
	re := reply{line: t.lines[m.line], request: req}
	m.line++
	if re.status != 0 {
		bill.Errors++
		return re, nil
	}
	price := tariffs[req.Model]
	re.id, re.model, re.Usage = fmt.Sprintf("scripted%02d", m.charges), price.version, price.usage(m.charges)
	m.charges++
	for i := range re.calls {
		re.calls[i].ID = fmt.Sprintf("%s%s%c", a.callPrefix, re.id, 'a'+i)
	}
	bill.Charges = append(bill.Charges, Charge{a.name, req.Model, re.Usage})
	bill.Calls = append(bill.Calls, re.calls...)
	return re, nil
}

// check says how a request departs from the script.
func (m *Model) check(t turn, req request) error {
	if m.line == len(t.lines) {
		return errors.New("is one too many")
	}
	if _, ok := tariffs[req.Model]; !ok {
		return fmt.Errorf("is for the unknown model %q", req.Model)
	}
	if t.name == TurnStream && !req.Stream {
		return errors.New("is not streamed")
	}
	if t.name == TurnApproval && m.approved != (m.line > 0) {
		return errors.New("is on the wrong side of the approval")
	}
	l := t.lines[m.line]
	wanted := []string{cmp.Or(l.cue, regexp.QuoteMeta(t.prompt))}
	for _, c := range l.calls {
		wanted = append(wanted, `"`+c.Tool+`"`)
	}
	for _, pattern := range wanted {
		if !regexp.MustCompile(pattern).Match(req.body) {
			return fmt.Errorf("lacks %s", pattern)
		}
	}
	return nil
}

func (m *Model) next(w http.ResponseWriter, r *http.Request) {
	answer, _ := io.ReadAll(r.Body) // an answer that is cut short is a wrong one
	time.Sleep(m.pace)
	m.mu.Lock()
	defer m.mu.Unlock()
	if n := len(m.bill); n > 0 {
		if t := m.story[n-1]; string(answer) != t.answer || m.line != len(t.lines) {
			m.faults = append(m.faults, fmt.Errorf("%s: the agent answered %q after %d of %d requests", t.name, answer, m.line, len(t.lines)))
		}
	}
	if len(m.bill) == len(m.story) {
		m.over = true
		writeJSON(w, http.StatusOK, nil)
		return
	}
	t := m.story[len(m.bill)]
	began := time.Now().Add(-m.pace / 2) // midway between the last turn's spans and this one's
	m.bill, m.line = append(m.bill, TurnBill{Name: t.name, Prompt: t.prompt, Answer: t.answer, Began: began}), 0
	writeJSON(w, http.StatusOK, object{"name": t.name, "prompt": t.prompt, "session": Session})
}

func (m *Model) approve(w http.ResponseWriter, _ *http.Request) {
	time.Sleep(m.pace)
	m.mu.Lock()
	defer m.mu.Unlock()
	m.approved = true
	writeJSON(w, http.StatusOK, true)
}
