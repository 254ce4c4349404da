package httpguard

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"sync"
	"sync/atomic"
	"time"
)

// DefaultBudget is the usual limit of a Budget, in bytes.
const DefaultBudget = 32 << 20

// ReadTimeout is how long a client has to send one request.
const ReadTimeout = 30 * time.Second

// ErrOverloaded is the error of a request for which there is no room now.
var ErrOverloaded = errors.New("too much data is waiting to be stored: send this again shortly")

// ErrRecordTooLarge is a pipeline's refusal of a request for the size of one record.
var ErrRecordTooLarge = errors.New("one span, event or log record is too large to be forwarded (record_limit), so nothing of the request was taken")

// Budget bounds the bodies of all requests in flight, before they are decoded.
// Bytes are charged as they arrive, so a client that announces much and sends
// little holds little. It is safe for concurrent use.
type Budget struct {
	// Limit may be passed by one request at a time, so that a large one gets in among small ones.
	Limit     int64
	used      atomic.Int64
	overdrawn atomic.Bool
}

// Body is a request's body, held against a Budget.
type Body struct {
	buffer    *bytes.Buffer
	budget    *Budget
	held      int64
	overdrawn bool
}

var buffers = sync.Pool{New: func() any { return new(bytes.Buffer) }}

// Once earnest bytes of a body have arrived, its announced length is believed, up to maxBelieved.
const (
	earnest     = 1 << 20
	maxBelieved = 64 << 20
)

// Read reads all of a request's body, or gives ErrOverloaded. If it succeeds, the caller must Release the body.
func (b *Budget) Read(r *http.Request) (*Body, error) {
	body := &Body{buffer: buffers.Get().(*bytes.Buffer), budget: b}
	err := body.fill(r.Body, r.ContentLength)
	if err == nil {
		return body, nil
	}
	body.Release()
	if errors.Is(err, ErrOverloaded) {
		// A client that is cut off while it sends may never see that it should try again.
		if _, failure := io.Copy(io.Discard, r.Body); failure != nil {
			err = failure
		}
	}
	return nil, err
}

func (b *Body) fill(source io.Reader, announced int64) error {
	if earnest < announced && announced <= maxBelieved {
		n, err := b.buffer.ReadFrom(charging{io.LimitReader(source, earnest), b})
		if err != nil || n < earnest {
			return err
		}
		// Doubling would take up to three times the body's size, often only to find no room for its end.
		if !b.charge(announced) {
			return ErrOverloaded
		}
		b.buffer.Grow(int(announced-n) + bytes.MinRead)
	}
	_, err := b.buffer.ReadFrom(charging{source, b})
	return err
}

type charging struct {
	source io.Reader
	body   *Body
}

func (c charging) Read(p []byte) (int, error) {
	n, err := c.source.Read(p)
	if !c.body.charge(int64(c.body.buffer.Len() + n)) {
		return 0, ErrOverloaded
	}
	return n, err
}

// charge raises what the body holds to size, and reports whether there is room.
func (b *Body) charge(size int64) bool {
	if b.overdrawn || size <= b.held {
		return true
	}
	used := b.budget.used.Add(size - b.held)
	b.held = size
	if used <= b.budget.Limit {
		return true
	}
	b.refund()
	b.overdrawn = b.budget.overdrawn.CompareAndSwap(false, true)
	return b.overdrawn
}

func (b *Body) refund() {
	b.budget.used.Add(-b.held)
	b.held = 0
}

// Bytes is valid until Discard or Release.
func (b *Body) Bytes() []byte { return b.buffer.Bytes() }

// Discard frees the bytes, which still count until Release: what was decoded from
// them takes their place. Buffers of the usual batch's size are used again.
func (b *Body) Discard() {
	if b.buffer != nil && b.buffer.Cap() <= 8<<20 {
		b.buffer.Reset()
		buffers.Put(b.buffer)
	}
	b.buffer = nil
}

// Release ends the request.
func (b *Body) Release() {
	b.Discard()
	b.refund()
	if b.overdrawn {
		b.budget.overdrawn.Store(false)
	}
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
