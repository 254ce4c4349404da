package playground

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/tmaxmax/go-sse"
)

// answer reads an agent's chat completion, whole or in chunks.
type answer struct {
	onText func(string)
	// finish is the finish reason.
	finish                          string
	spoke, refused, reasoned, calls bool
}

// read gives errors that continue the sentence "The agent at HOST".
func (a *answer) read(response *http.Response) error {
	if response.StatusCode == http.StatusOK && strings.HasPrefix(response.Header.Get("Content-Type"), "text/event-stream") {
		return a.readChunks(response.Body)
	}
	body, err := io.ReadAll(response.Body)
	choice := gjson.GetBytes(body, "choices.0")
	switch {
	case response.StatusCode == http.StatusUnauthorized:
		// Providers quote part of a wrong key in their message.
		return errors.New("answered 401 Unauthorized: check playground.api_key")
	case response.StatusCode != http.StatusOK:
		return fmt.Errorf("answered %s%s", response.Status, quote(body))
	case err != nil:
		return fmt.Errorf("broke off its answer: %w", err)
	case !choice.Get("message").Exists():
		return fmt.Errorf("did not answer with a chat completion%s", quote(body))
	}
	a.take(choice, "message")
	return nil
}

func (a *answer) readChunks(body io.Reader) error {
	broken := io.ErrUnexpectedEOF
	for chunk, err := range sse.Read(body, &sse.ReadConfig{MaxEventSize: maxAnswer}) {
		if err != nil {
			broken = err
			break
		}
		data := bytes.TrimSpace([]byte(chunk.Data))
		if string(data) == "[DONE]" {
			return nil
		}
		if chunk.Type == "error" || complaint(data) != "" {
			return errors.New("failed" + quote(data))
		}
		a.take(gjson.GetBytes(data, "choices.0"), "delta")
	}
	if a.finish != "" {
		return nil
	}
	return fmt.Errorf("broke off its answer: %w", broken)
}

func (a *answer) take(choice gjson.Result, key string) {
	said := choice.Get(key)
	text, refusal := said.Get("content").Str, said.Get("refusal").Str
	if parts := said.Get("content"); parts.IsArray() {
		for _, part := range parts.Array() {
			text, refusal = text+part.Get("text").Str, refusal+part.Get("refusal").Str
		}
	}
	if text+refusal != "" {
		a.onText(text + refusal)
	}
	a.spoke = a.spoke || strings.TrimSpace(text) != ""
	a.refused = a.refused || refusal != ""
	a.reasoned = a.reasoned || cmp.Or(said.Get("reasoning_content").Str, said.Get("reasoning").Str) != ""
	a.calls = a.calls || said.Get("tool_calls.0").Exists()
	a.finish = cmp.Or(choice.Get("finish_reason").Str, a.finish)
}

// notice says why the answer is less than a whole reply, or is empty.
func (a *answer) notice() string {
	switch {
	case a.refused:
		return "The model refused to answer."
	case a.finish == "content_filter":
		return "A content filter withheld the reply, or the rest of it."
	case a.finish == "length" && !a.spoke && a.reasoned:
		return "The model reached its limit of tokens while it was still reasoning."
	case a.finish == "length":
		return "The reply was cut off at the limit of tokens."
	case a.calls:
		return "The reply asks for a tool call, which the playground does not make. The endpoint should be your agent, not its model."
	case !a.spoke:
		return "The agent's reply is empty."
	}
	return ""
}

// complaint gives the error in a reply that has the usual form of one.
func complaint(reply []byte) string {
	for _, found := range gjson.GetManyBytes(reply, "error.message", "error", "detail") {
		if found.String() != "" {
			return found.String()
		}
	}
	return ""
}

// quote gives what a reply says, ready to follow a statement.
func quote(reply []byte) string {
	said := string(bytes.TrimSpace(reply))
	if gjson.Valid(said) {
		said = cmp.Or(complaint(reply), said)
	}
	if said == "" {
		return ""
	}
	return ": " + said
}
