// Package playground lets people chat with an agent behind an OpenAI-compatible
// endpoint, and finds the runs that each of their messages caused.
package playground

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"go.opentelemetry.io/collector/config/configopaque"

	"github.com/agentcol/agentcol/internal/model"
	"github.com/agentcol/agentcol/internal/term"
)

const (
	chatPath           = "/chat/completions"
	defaultChatTimeout = 10 * time.Minute
	// maxAnswer bounds an agent's whole reply, the framing of its chunks included.
	maxAnswer = 64 << 20
)

// Config names the agent to chat with.
type Config struct {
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
func (p *Config) Validate() error {
	if p.Timeout < 0 {
		return errors.New("timeout must not be negative")
	}
	_, err := p.url()
	return err
}

func (p *Config) url() (*url.URL, error) {
	u, err := url.Parse(p.Endpoint)
	if err != nil || u.Host == "" || (u.Scheme != "http" && u.Scheme != "https") {
		return nil, errors.New("endpoint must be an http:// or https:// URL, such as http://127.0.0.1:8000/v1")
	}
	u.Path = strings.TrimSuffix(strings.TrimSuffix(u.Path, "/"), chatPath) + chatPath
	return u, nil
}

// Message is one of a conversation, as the agent is sent it.
type Message struct {
	Role    string `json:"role"`
	Content string `json:"content"`
}

// request is one message to the agent, with the conversation before it.
type request struct {
	user, sessionID, traceID string
	messages                 []Message
}

// agentClient follows no redirect, so that the conversation and the key go only where the configuration says.
var agentClient = &http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}

// ask passes each piece of the agent's answer to onText. The notice says why the answer is not a whole reply, if it is not.
func (p *Config) ask(ctx context.Context, r request, onText func(string)) (notice string, err error) {
	target, err := p.url()
	if err != nil {
		return "", err
	}
	timeout := cmp.Or(p.Timeout, defaultChatTimeout)
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	a := &answer{onText: onText}
	err = p.post(ctx, target, r, a)
	if err == nil {
		return a.notice(), nil
	}
	if errors.Is(ctx.Err(), context.DeadlineExceeded) {
		err = fmt.Errorf("did not finish within %s (playground.timeout)", timeout)
	}
	// Only the host is named: the rest of the URL may hold a key, and an agent may echo one.
	text := fmt.Sprintf("The agent at %s %v", target.Host, err)
	if p.APIKey != "" {
		text = strings.ReplaceAll(text, string(p.APIKey), "***")
	}
	return "", errors.New(term.Line(text, 1000))
}

// post's errors continue the sentence "The agent at HOST".
func (p *Config) post(ctx context.Context, target *url.URL, r request, a *answer) error {
	body, err := json.Marshal(map[string]any{"model": cmp.Or(p.Model, "default"), "messages": r.messages, "user": r.user, "stream": true}, model.JSONOptions)
	if err != nil {
		return err
	}
	post, err := http.NewRequestWithContext(ctx, http.MethodPost, target.String(), bytes.NewReader(body))
	if err != nil {
		return err
	}
	post.Header.Set("Content-Type", "application/json")
	post.Header.Set("Traceparent", "00-"+r.traceID+"-"+randomHex(8)+"-01")
	post.Header.Set("X-Session-Id", r.sessionID)
	post.Header.Set("X-User-Id", r.user)
	if p.APIKey != "" {
		post.Header.Set("Authorization", "Bearer "+string(p.APIKey))
	}
	response, err := agentClient.Do(post)
	if err != nil {
		return fmt.Errorf("cannot be reached (%w). Is it running, and is playground.endpoint right?", errors.Unwrap(err))
	}
	defer response.Body.Close()
	response.Body = http.MaxBytesReader(nil, response.Body, maxAnswer)
	return a.read(response)
}
