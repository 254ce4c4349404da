package alert

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"go.opentelemetry.io/collector/config/configopaque"
)

// The formats.
const (
	JSON  = "json"
	Slack = "slack"
)

const timeout = 10 * time.Second

// Webhook is where alerts go.
type Webhook struct {
	// URL is a secret, since Slack's is all that a sender needs.
	URL configopaque.String `mapstructure:"url"`
	// Format is JSON or Slack. If it is empty, the URL's host decides.
	Format  string                         `mapstructure:"format"`
	Headers map[string]configopaque.String `mapstructure:"headers"`
}

// Check finds a wrong setting. It never quotes the URL.
func (w *Webhook) Check() error {
	switch {
	case w.URL != "" && !IsWebAddress(string(w.URL)):
		return errors.New("url must start with http:// or https://, and name a host")
	case w.Format != "" && w.Format != JSON && w.Format != Slack:
		return errors.New("format must be json or slack")
	}
	return nil
}

// IsWebAddress reports whether text is a whole HTTP or HTTPS URL.
func IsWebAddress(text string) bool {
	u, err := url.Parse(text)
	return err == nil && (u.Scheme == "http" || u.Scheme == "https") && u.Hostname() != ""
}

func (w *Webhook) body(a Alert) any {
	u, _ := url.Parse(string(w.URL)) // Check has seen it.
	if w.Format == Slack || (w.Format == "" && u.Hostname() == "hooks.slack.com") {
		return a.slack()
	}
	return a
}

// client follows no redirect, which would carry the alert and the headers to an address that the user did not name.
var client = &http.Client{Timeout: timeout, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}

// Post sends an alert once. With an error it gives how long the receiver asked us to wait, or 0.
func (w *Webhook) Post(ctx context.Context, a Alert) (retryAfter time.Duration, err error) {
	body, err := json.Marshal(w.body(a.finish()))
	if err != nil {
		return 0, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, string(w.URL), bytes.NewReader(body))
	if err != nil {
		return 0, withoutURL(err)
	}
	request.Header.Set("Content-Type", "application/json")
	for name, value := range w.Headers {
		request.Header.Set(name, string(value))
	}
	request.Close = true // Alerts are too rare to keep a connection for.
	response, err := client.Do(request)
	if err != nil {
		return 0, withoutURL(err)
	}
	defer response.Body.Close()
	switch response.StatusCode / 100 {
	case 2:
		return 0, nil
	case 3:
		return 0, fmt.Errorf("the webhook answered %d, a redirect, which is not followed: give its final address", response.StatusCode)
	}
	seconds, _ := strconv.ParseUint(response.Header.Get("Retry-After"), 10, 16) // Slack gives seconds. Anything else leaves our own pause.
	return time.Duration(seconds) * time.Second, fmt.Errorf("the webhook answered %d", response.StatusCode)
}

func withoutURL(err error) error {
	if failure, ok := errors.AsType[*url.Error](err); ok {
		return failure.Err
	}
	return err
}
