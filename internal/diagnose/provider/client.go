package provider

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"time"

	"github.com/agentcol/agentcol/internal/term"
)

// Request is a conversation that ends with the user's turn.
type Request struct {
	System string
	// Turns alternate between the user and the model, starting with the user.
	Turns []string
	// Schema is the JSON Schema of the reply. Not every provider enforces it.
	Schema map[string]any
}

// Reply is what a model said.
type Reply struct {
	Text string
	// Flaw says why Text is incomplete, if the provider reported a reason.
	Flaw string
}

// The flaws of a Reply.
const (
	flawCutOff  = "it was cut off at the model's token limit"
	flawRefused = "the model declined to answer"
)

// Client talks to one model. It is not safe for concurrent use.
type Client struct {
	preset
	apiKey  string
	timeout time.Duration
	permit  func() error
	// plain is set once the endpoint has refused to enforce a format.
	plain bool
}

// New fails if c is invalid or a required key is not in the environment. It sends nothing.
func New(c *Config) (*Client, error) {
	p, err := c.resolve()
	if err != nil {
		return nil, err
	}
	if p.key() == "" && !p.keyOptional {
		return nil, fmt.Errorf("%s needs a key: set %s", p.name, p.keyEnv)
	}
	return &Client{preset: p, apiKey: p.key(), timeout: cmp.Or(c.Timeout, DefaultTimeout), permit: c.Permit}, nil
}

// Model is the name of the model in use.
func (c *Client) Model() string { return c.model }

// PromptBytes is how much of a trace a prompt may hold.
func (c *Client) PromptBytes() int { return c.promptBytes }

var formatRefusal = regexp.MustCompile(`(?i)response_format|json_schema|json_object|output_config|output format|structured output`)

// Ask sends one request, and a second only if the endpoint refuses the first
// for naming a format. Its errors are fit for users and never hold the key.
func (c *Client) Ask(ctx context.Context, req Request) (Reply, error) {
	if c.permit != nil {
		if err := c.permit(); err != nil {
			return Reply{}, err
		}
	}
	send := c.askOpenAI
	if c.name == "anthropic" {
		send = c.askAnthropic
	}
	limited, cancel := context.WithTimeout(ctx, c.timeout)
	defer cancel()
	reply, err := send(limited, req)
	if err == nil {
		return reply, nil
	}
	refusal, refused := errors.AsType[*statusError](err)
	if refused && !c.plain && (refusal.code == http.StatusBadRequest || refusal.code == http.StatusUnprocessableEntity) && formatRefusal.MatchString(refusal.message) {
		c.plain = true
		return c.Ask(ctx, req)
	}
	return Reply{}, errors.New(c.explain(cmp.Or(limited.Err(), err)))
}

func (c *Client) explain(err error) string {
	u, _ := url.Parse(c.baseURL) // New has checked it.
	who := c.name + " at " + u.Host
	if c.name == Custom {
		who = u.Host
	}
	if refusal, ok := errors.AsType[*statusError](err); ok {
		return who + " " + c.explainStatus(refusal)
	}
	_, tooLarge := errors.AsType[*http.MaxBytesError](err)
	_, unreachable := errors.AsType[net.Error](err)
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		return fmt.Sprintf("%s timed out after %v: try again, or raise the timeout", who, c.timeout)
	case errors.Is(err, context.Canceled):
		return "the request to " + who + " was cancelled"
	case tooLarge:
		return fmt.Sprintf("%s sent an unusable reply of more than %d MiB", who, maxReplyBytes>>20)
	case unreachable || errors.Is(err, io.EOF):
		return fmt.Sprintf("cannot reach %s: %s", who, c.quote(err.Error()))
	}
	return fmt.Sprintf("%s gave no usable reply (%s): check the base URL", who, c.quote(err.Error()))
}

func (c *Client) explainStatus(e *statusError) string {
	what, advice := "refused the request", ""
	switch {
	case e.code == http.StatusUnauthorized:
		// The provider's own text is left out: it often repeats a part of the key.
		if c.apiKey == "" {
			return "wants a key (HTTP 401): set " + c.keyEnv
		}
		return "rejected the key (HTTP 401): check " + c.keyEnv
	case e.code == http.StatusForbidden:
		advice = fmt.Sprintf("check that the key in %s may use %s", c.keyEnv, c.model)
	case e.code == http.StatusTooManyRequests:
		what, advice = "is at its rate limit or quota", "try again later"
		if wait, err := time.ParseDuration(e.retryAfter + "s"); err == nil {
			advice = "try again in " + wait.String()
		}
	case e.code == http.StatusNotFound:
		what, advice = "has no such model or path", "check the base URL and the model, "+c.model
	case e.code == http.StatusOK:
		what = "reported an error"
	case e.code < http.StatusBadRequest:
		what, advice = "answered with a redirect, which is not followed", "give the final address as the base URL"
	case e.code >= http.StatusInternalServerError:
		what, advice = "failed", "try again later"
	}
	detail := e.Error()
	if e.message != "" {
		detail += ": " + c.quote(e.message)
	}
	return strings.TrimSuffix(fmt.Sprintf("%s (%s): %s", what, detail, advice), ": ")
}

// quote makes a server's words safe to show.
func (c *Client) quote(text string) string {
	if c.apiKey != "" {
		text = strings.ReplaceAll(text, c.apiKey, "***")
	}
	return term.Line(text, 200)
}
