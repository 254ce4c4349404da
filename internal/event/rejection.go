package event

import (
	"errors"
	"fmt"
)

// Cause classifies a Rejection, for counters.
type Cause string

// The causes of rejection.
const (
	CauseInvalidJSON  Cause = "invalid_json"
	CauseInvalidEvent Cause = "invalid_event"
	// CauseTooLarge is an event past MaxSize, MaxDepth or MaxFields.
	CauseTooLarge Cause = "event_too_large"
)

// Rejection is the error for one piece of input that is not an event. Reading
// goes on after it. Its Message never quotes the input.
type Rejection struct {
	Line    int    `json:"line"`
	Message string `json:"error"`
	Cause   Cause  `json:"-"`
	// OTLP is set if the input is an OTLP request instead.
	OTLP *OTLP `json:"-"`
}

func (r *Rejection) Error() string { return fmt.Sprintf("line %d: %s", r.Line, r.Message) }

// OTLP is an OTLP JSON request met among events.
type OTLP struct {
	// Signal is traces, logs or metrics.
	Signal string
	Body   []byte
}

// MaxListed is how many rejections are kept to be shown.
const MaxListed = 1000

// Rejections counts bad input in bounded memory. The zero value is ready to use.
type Rejections struct {
	First   []*Rejection
	Count   int
	ByCause map[Cause]int
}

// Add counts err if it is a Rejection, and reports whether it was.
func (r *Rejections) Add(err error) bool {
	rejection, ok := errors.AsType[*Rejection](err)
	if !ok {
		return false
	}
	if r.ByCause == nil {
		r.ByCause = map[Cause]int{}
	}
	r.ByCause[rejection.Cause]++
	r.Count++
	if r.Count <= MaxListed {
		r.First = append(r.First, &Rejection{Line: rejection.Line, Message: rejection.Message, Cause: rejection.Cause})
	}
	return true
}
