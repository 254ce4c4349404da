package provider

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

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"
)

// maxReplyBytes is far above any real reply.
const maxReplyBytes = 4 << 20

type object = map[string]any

// speaker gives the role of a Request's turn.
func speaker(turn int) string {
	if turn%2 == 1 {
		return "assistant"
	}
	return "user"
}

// statusError is a failure that the server reported. Its code is 200 only if a
// reply said that it had failed, and named no status of its own.
type statusError struct {
	code                int
	message, retryAfter string
}

func (e *statusError) Error() string { return fmt.Sprintf("HTTP %d", e.code) }

// noRedirects is the HTTP client. A redirect would carry the key and the trace to an address that the user did not name.
var noRedirects = &http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}

// post sends body to a path below the base URL, once, and gives the JSON of a reply that reports no failure.
func (c *Client) post(ctx context.Context, path string, header http.Header, body object) (gjson.Result, error) {
	// Models write a schema's properties in the order given, so that order must not vary.
	encoded, err := json.Marshal(body, json.Deterministic(true), jsontext.AllowInvalidUTF8(true))
	if err != nil {
		return gjson.Result{}, err
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, strings.TrimRight(c.baseURL, "/")+"/"+path, bytes.NewReader(encoded))
	if err != nil {
		return gjson.Result{}, err
	}
	req.Header = header
	req.Header.Set("Content-Type", "application/json")
	req.Header.Set("Accept", "application/json")
	req.Header.Set("User-Agent", "agentcol")
	if c.apiKey != "" {
		req.Header.Set("Authorization", "Bearer "+c.apiKey)
	}
	resp, err := noRedirects.Do(req)
	if failure, ok := errors.AsType[*url.Error](err); ok {
		return gjson.Result{}, failure.Err // Without the URL, whose path may hold a secret.
	}
	defer resp.Body.Close()
	return readReply(resp)
}

func readReply(resp *http.Response) (gjson.Result, error) {
	text, err := io.ReadAll(http.MaxBytesReader(nil, resp.Body, maxReplyBytes))
	reply := gjson.ParseBytes(text)
	switch {
	case resp.StatusCode >= http.StatusMultipleChoices:
		// The status is worth reporting even if the body breaks off.
		return reply, &statusError{code: resp.StatusCode, message: complaint(reply), retryAfter: resp.Header.Get("Retry-After")}
	case err != nil:
		return reply, err
	case !jsontext.Value(text).IsValid(jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true)):
		return reply, errors.New("it is not JSON")
	}
	return reply, failureIn(reply)
}

// failureIn gives the error inside a reply that came with status 200. A gateway
// that has sent its status before the model answers can report a failure in no other way.
func failureIn(reply gjson.Result) error {
	if reply.IsArray() {
		reply = reply.Get("0")
	}
	failure := reply.Get("error")
	if failure.Str == "" && len(failure.Map()) == 0 {
		return nil
	}
	code := int(failure.Get("code").Int())
	if code < http.StatusBadRequest || code > 599 {
		code = http.StatusOK
	}
	return &statusError{code: code, message: complaint(reply)}
}

// complaint finds the words of an error, which compatible servers and proxies put in various places.
func complaint(reply gjson.Result) (message string) {
	for _, path := range []string{"error.message", "0.error.message", "error", "message", "detail"} {
		message = cmp.Or(message, reply.Get(path).String())
	}
	return message
}

// textOf reads a message's content: a string, or blocks, of which those of reasoning are left out.
func textOf(content gjson.Result) string {
	var text strings.Builder
	text.WriteString(content.Str)
	for _, block := range content.Get(`#(type=="text")#.text`).Array() {
		text.WriteString(block.Str)
	}
	return text.String()
}
