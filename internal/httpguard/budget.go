package httpguard

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"sync/atomic"
	"time"
)

// DefaultBudget is the usual limit of a Budget, in bytes. Decoding and storing
// take a few times a body's size.
const DefaultBudget = 32 << 20

// ReadTimeout is how long a client has to send one request.
const ReadTimeout = 30 * time.Second

// ErrOverloaded is the read error of a request that does not fit its Budget.
var ErrOverloaded = errors.New("too much data is waiting to be stored: send this again shortly")

// Budget bounds the body bytes of all requests in flight. Bytes are charged as
// they arrive, so a client that announces much and sends little holds little.
// It is safe for concurrent use.
type Budget struct {
	// Limit may be passed only by a request that is alone in flight.
	Limit int64
	used  atomic.Int64
}

// Charge wraps a request's body. The caller must Release it after the reply.
func (b *Budget) Charge(body io.Reader) *Charged { return &Charged{budget: b, body: body} }

// Charged is a body whose bytes count against a Budget.
type Charged struct {
	budget *Budget
	body   io.Reader
	held   int64
}

func (c *Charged) Read(p []byte) (int, error) {
	n, err := c.body.Read(p)
	c.held += int64(n)
	if used := c.budget.used.Add(int64(n)); n > 0 && used > c.budget.Limit && used > c.held {
		// Giving way at once lets the competing requests finish.
		c.Release()
		return 0, ErrOverloaded
	}
	return n, err
}

// Release gives back what has been read.
func (c *Charged) Release() {
	c.budget.used.Add(-c.held)
	c.held = 0
}

// ReadFailure gives the reply to a request whose body could not be read, and
// sets Retry-After if sending it again can help.
func ReadFailure(w http.ResponseWriter, err error) (status int, message string) {
	if tooLarge, ok := errors.AsType[*http.MaxBytesError](err); ok {
		return http.StatusRequestEntityTooLarge, fmt.Sprintf("the body is larger than %d bytes (max_request_body_size): send smaller batches", tooLarge.Limit)
	}
	switch {
	case errors.Is(err, ErrOverloaded):
		w.Header().Set("Retry-After", "1")
		return http.StatusTooManyRequests, ErrOverloaded.Error()
	case errors.Is(err, os.ErrDeadlineExceeded):
		return http.StatusRequestTimeout, "the body did not arrive in time (read_timeout)"
	}
	return http.StatusBadRequest, "reading the body: " + err.Error()
}

// CauseTooLarge is the Cause of a request past a limit, whose records are lost.
const CauseTooLarge = "request_too_large"

// Cause names, for counters, why a request was refused before it was decoded.
func Cause(status int) string {
	switch status {
	case http.StatusUnauthorized:
		return "unauthorized"
	case http.StatusForbidden:
		return "forbidden"
	case http.StatusRequestTimeout:
		return "timeout"
	case http.StatusRequestEntityTooLarge:
		return CauseTooLarge
	case http.StatusTooManyRequests:
		return "overloaded"
	}
	return "unreadable"
}
