package api

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/agentcol/agentcol/internal/access"
	"github.com/agentcol/agentcol/internal/httpguard"
	"github.com/agentcol/agentcol/internal/model"
	"github.com/agentcol/agentcol/internal/query"
)

const (
	// maxJSONBody is far above any request but an upload; a long chat is the largest.
	maxJSONBody = 8 << 20
	// eventTimeout is how long a stream's reader may stall.
	eventTimeout = 30 * time.Second
)

// refusal is an error with its HTTP status.
type refusal struct {
	status  int
	message string
}

func (r refusal) Error() string { return r.message }

func badRequest(format string, args ...any) error {
	return refusal{http.StatusBadRequest, fmt.Sprintf(format, args...)}
}

func statusOf(err error) int {
	if r, ok := errors.AsType[refusal](err); ok {
		return r.status
	}
	switch {
	case errors.Is(err, access.ErrEnded):
		return http.StatusUnauthorized
	case errors.Is(err, query.ErrWithheld):
		return http.StatusForbidden
	case errors.Is(err, query.ErrNotFound):
		return http.StatusNotFound
	case errors.Is(err, query.ErrInvalid), errors.Is(err, query.ErrAmbiguous):
		return http.StatusBadRequest
	case errors.Is(err, query.ErrNotActive), errors.Is(err, query.ErrNotStoppable):
		return http.StatusConflict
	}
	// What remains is a store that is locked, full or closing.
	return http.StatusServiceUnavailable
}

// fail reports err, if there is one, in the form that the reply has taken.
func (c *call) fail(err error) {
	if err == nil {
		return
	}
	body := map[string]string{"error": err.Error()}
	if c.stream {
		_ = c.event(body) // The caller may be gone.
		return
	}
	status := statusOf(err)
	if status == http.StatusUnauthorized {
		c.w.Header().Set("WWW-Authenticate", "Bearer")
	}
	c.write(status, body)
}

// reply answers with v, unless err is set.
func (c *call) reply(v any, err error) error {
	if err == nil {
		c.write(http.StatusOK, v)
	}
	return err
}

func (c *call) write(status int, v any) {
	c.w.Header().Set("Content-Type", "application/json")
	c.w.WriteHeader(status)
	out := bufio.NewWriterSize(c.w, 32<<10)
	if json.MarshalWrite(out, v, model.JSONOptions) != nil || out.WriteByte('\n') != nil || out.Flush() != nil {
		panic(http.ErrAbortHandler) // Half a reply must not pass for a whole one.
	}
}

// startStream makes the reply a stream of server-sent events.
func (c *call) startStream() {
	c.stream = true
	c.w.Header().Set("Content-Type", "text/event-stream")
	c.w.Header().Set("X-Accel-Buffering", "no")
	_ = http.NewResponseController(c.w).Flush() // The first event reports a caller that is gone.
}

func (c *call) event(v any) error {
	data, err := json.Marshal(v, model.JSONOptions)
	if err != nil {
		return err
	}
	control := http.NewResponseController(c.w)
	_ = control.SetWriteDeadline(time.Now().Add(eventTimeout))
	defer control.SetWriteDeadline(time.Time{}) //nolint:errcheck // Not every writer has deadlines.
	if _, err := fmt.Fprintf(c.w, "data: %s\n\n", data); err != nil {
		return err
	}
	return control.Flush()
}

// decode reads the JSON body into v. An empty body leaves v as it is.
func (c *call) decode(v any) error {
	body, err := io.ReadAll(http.MaxBytesReader(c.w, c.r.Body, maxJSONBody))
	if err != nil {
		status, message := httpguard.ReadFailure(c.w, err)
		return refusal{status, message}
	}
	if len(body) == 0 {
		return nil
	}
	if err := json.Unmarshal(body, v, model.JSONOptions, json.RejectUnknownMembers(true)); err != nil {
		if wrong, ok := errors.AsType[*json.SemanticError](err); ok && wrong.JSONPointer != "" {
			return badRequest("the body's field %s is unknown or has the wrong type", wrong.JSONPointer)
		}
		return badRequest("the body must be a JSON object")
	}
	return nil
}
