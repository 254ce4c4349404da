package httpguard

import (
	"context"
	"time"

	"golang.org/x/sync/semaphore"
)

// Load is what a request holds. Its size alone says little of the memory that
// it will take: two bytes can decode to a span of several hundred.
type Load struct {
	Bytes int
	// Records counts events, spans, log records and metrics, and Parts what they are made of.
	Records, Parts int
	// Documents counts the objects at the top of a JSON body, which should be one.
	Documents int
}

// Cost estimates the bytes that a Load keeps alive on its way through the default pipeline.
func (l Load) Cost() int64 {
	return 4*int64(l.Bytes) + 1500*int64(l.Records) + 50*int64(l.Parts)
}

const (
	// Capacity is the Cost of the requests that may be decoded at once.
	Capacity = 128 << 20
	// patience is how long a request waits for room: half of an OTLP client's usual time-out.
	patience = 5 * time.Second
)

// room is shared by all ports, as the process's memory is.
var room = semaphore.NewWeighted(Capacity)

// Admit waits for room to decode a request, or gives ErrOverloaded. Requests
// go in the order they came, so a large one is not starved, and one that costs
// more than there is room for goes alone. The caller must leave after the reply.
func Admit(ctx context.Context, cost int64) (leave func(), err error) {
	cost = min(cost, Capacity)
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	if room.Acquire(ctx, cost) != nil {
		return nil, ErrOverloaded
	}
	return func() { room.Release(cost) }, nil
}
