package api

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/tidwall/gjson"
	"github.com/tmaxmax/go-sse"
	"go.opentelemetry.io/collector/config/configopaque"

	"github.com/agentcol/agentcol/internal/term"

	"github.com/agentcol/agentcol/internal/model"
)

const (
	chatPath           = "/chat/completions"
	defaultChatTimeout = 10 * time.Minute
	// maxAnswer bounds an agent's whole reply, the framing of its chunks included.
	maxAnswer = 64 << 20
)

// Playground names the agent that the playground chats with.
type Playground struct {
	// Endpoint is an OpenAI-compatible base URL, or the whole URL of its chat completions.
	Endpoint string              `mapstructure:"endpoint"`
	Model    string              `mapstructure:"model"`
	APIKey   configopaque.String `mapstructure:"api_key"`
	// User is the user id of a caller who has no token.
	User string `mapstructure:"user"`
	// Timeout bounds one answer; 0 is ten minutes.
	Timeout time.Duration `mapstructure:"timeout"`
}

// Validate checks the settings.
func (p *Playground) Validate() error {
	if p.Timeout < 0 {
		return errors.New("timeout must not be negative")
	}
	_, err := p.url()
	return err
}

func (p *Playground) url() (*url.URL, error) {
	u, err := url.Parse(p.Endpoint)
	if err != nil || u.Host == "" || (u.Scheme != "http" && u.Scheme != "https") {
		return nil, errors.New("endpoint must be an http:// or https:// URL, such as http://127.0.0.1:8000/v1")
	}
	u.Path = strings.TrimSuffix(strings.TrimSuffix(u.Path, "/"), chatPath) + chatPath
	return u, nil
}

type message struct {
	Role    string `json:"role"`
	Content string `json:"content"`
}

// turn is one message to the agent, with the conversation before it.
type turn struct {
	user, sessionID, traceID string
	messages                 []message
}

// agentClient follows no redirect, so that the conversation and the key go only where the configuration says.
var agentClient = &http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}

// ask sends a turn and passes each piece of the answer to onText.
func (p *Playground) ask(ctx context.Context, t turn, onText func(string) error) error {
	target, err := p.url()
	if err != nil {
		return err
	}
	timeout := cmp.Or(p.Timeout, defaultChatTimeout)
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	if err = p.exchange(ctx, target, t, onText); err == nil {
		return nil
	}
	if errors.Is(ctx.Err(), context.DeadlineExceeded) {
		err = fmt.Errorf("did not finish within %s (playground.timeout)", timeout)
	}
	// Only the host is named: the rest of the URL may hold a key, and an agent may echo one.
	text := fmt.Sprintf("The agent at %s %v", target.Host, err)
	if p.APIKey != "" {
		text = strings.ReplaceAll(text, string(p.APIKey), "***")
	}
	return errors.New(term.Line(text, 500))
}

// exchange's errors continue the sentence "The agent at HOST".
func (p *Playground) exchange(ctx context.Context, target *url.URL, t turn, onText func(string) error) error {
	body, err := json.Marshal(map[string]any{"model": cmp.Or(p.Model, "default"), "messages": t.messages, "user": t.user, "stream": true}, model.JSONOptions)
	if err != nil {
		return err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, target.String(), bytes.NewReader(body))
	if err != nil {
		return err
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("Traceparent", "00-"+t.traceID+"-"+randomHex(8)+"-01")
	request.Header.Set("X-Session-Id", t.sessionID)
	request.Header.Set("X-User-Id", t.user)
	if p.APIKey != "" {
		request.Header.Set("Authorization", "Bearer "+string(p.APIKey))
	}
	response, err := agentClient.Do(request)
	if err != nil {
		return fmt.Errorf("cannot be reached (%w). Is it running, and is playground.endpoint right?", errors.Unwrap(err))
	}
	defer response.Body.Close()
	response.Body = http.MaxBytesReader(nil, response.Body, maxAnswer)
	if response.StatusCode == http.StatusOK && strings.HasPrefix(response.Header.Get("Content-Type"), "text/event-stream") {
		return relayChunks(response, onText)
	}
	answer, err := io.ReadAll(response.Body)
	choice := gjson.GetBytes(answer, "choices.0.message")
	switch {
	case response.StatusCode == http.StatusUnauthorized:
		// Providers quote part of a wrong key in their message.
		return errors.New("answered 401 Unauthorized: check playground.api_key")
	case response.StatusCode != http.StatusOK:
		return fmt.Errorf("answered %s%s", response.Status, complaint(answer))
	case err != nil:
		return fmt.Errorf("broke off its answer: %w", err)
	case !choice.Exists():
		return fmt.Errorf("did not answer with a chat completion%s", complaint(answer))
	}
	return onText(choice.Get("content").String())
}

func relayChunks(response *http.Response, onText func(string) error) error {
	finished, broken := false, io.ErrUnexpectedEOF
	for chunk, err := range sse.Read(response.Body, &sse.ReadConfig{MaxEventSize: maxAnswer}) {
		if err != nil {
			broken = err
			break
		}
		data := bytes.TrimSpace([]byte(chunk.Data))
		if string(data) == "[DONE]" {
			return nil
		}
		if why := complaint(data); why != "" {
			return errors.New("failed" + why)
		}
		if text := gjson.GetBytes(data, "choices.0.delta.content").String(); text != "" {
			if err := onText(text); err != nil {
				return err
			}
		}
		finished = finished || gjson.GetBytes(data, "choices.0.finish_reason").String() != ""
	}
	if finished {
		return nil
	}
	return fmt.Errorf("broke off its answer: %w", broken)
}

// complaint gives the error in a reply, ready to follow a statement.
func complaint(reply []byte) string {
	for _, found := range gjson.GetManyBytes(reply, "error.message", "error", "detail") {
		if found.String() != "" {
			return ": " + found.String()
		}
	}
	return ""
}
