package keepqueuedextension

import (
	"context"
	"crypto/sha256"
	"fmt"
	"sync"
	"sync/atomic"

	lru "github.com/hashicorp/golang-lru/v2"
	"go.uber.org/zap"
)

// verdict is what a reply says about the batch that it answers.
type verdict int

const (
	taken verdict = iota
	// later says nothing about the batch: an outage, a wrong key or address, a redirect.
	later
	// failed is an error inside the backend, which may or may not come from the batch.
	failed
	tooLarge
	refused
)

// maxStrikes is how often a batch may fail, each time after others were taken,
// before it counts as refused. A few such batches would else stop the queue for good.
const maxStrikes = 20

const advice = "check the endpoint and the key"

type answer struct {
	verdict verdict
	// status names the kind of reply, and err explains it. Both are empty if the batch was taken.
	status string
	err    error
}

// exchange is one request of an exporter, over either protocol.
type exchange struct {
	// signal and format are those of the batch, whose body is worked out only if it is needed.
	signal, format string
	body           func() ([]byte, error)
	// send makes another request like this one.
	send func(body []byte) answer
}

// backend decides what becomes of the batches sent to one address. It is safe for concurrent use.
type backend struct {
	logger *zap.Logger
	shelf  *shelf
	// takenCount counts the requests that succeeded.
	takenCount atomic.Int64
	// retried holds what is known of the batches that the exporters are retrying.
	retried *lru.Cache[[sha256.Size]byte, progress]

	mu      sync.Mutex
	trouble string
}

type progress struct {
	// done counts the first records, which have been taken or set aside.
	done int
	// strikes counts failures, the last of which came at takenCount.
	strikes    int
	takenCount int64
}

func newBackend(m *middleware, name string, resends bool) *backend {
	logger := m.logger.With(zap.String("backend", name))
	retried, _ := lru.New[[sha256.Size]byte, progress](256) // It fails only for a size below 1.
	return &backend{logger: logger, shelf: newShelf(m, logger, name, resends), retried: retried}
}

// settle takes the first answer to a request, and gives the one for the exporter:
// taken, later, or refused if all of the batch has been set aside.
func (b *backend) settle(ctx context.Context, x exchange, first answer) answer {
	last := first
	switch first.verdict {
	case taken:
		b.takenCount.Add(1)
	case failed, tooLarge, refused:
		body, err := x.body()
		if err != nil {
			last = answer{later, first.status, fmt.Errorf("%w, and the request cannot be read again: %w", first.err, err)}
			break
		}
		last = b.salvage(ctx, x, batch{x.signal, x.format, body}, first)
	}
	b.note(last)
	if last.verdict == taken {
		b.resend(ctx, x)
	}
	return last
}

// salvage delivers what it can of a batch that was not taken whole.
func (b *backend) salvage(ctx context.Context, x exchange, whole batch, first answer) answer {
	key := sha256.Sum256(whole.body)
	p, again := b.retried.Get(key)
	count := b.takenCount.Load()
	if first.verdict != failed {
		p.strikes = 0
	} else if again && count > p.takenCount {
		p.strikes++
	}
	p.takenCount = count
	last := answer{later, first.status, first.err}
	if first.verdict != failed || p.strikes >= maxStrikes {
		s := splitter{whole: whole, send: x.send, done: p.done, blameFailures: first.verdict == failed,
			setAside: func(part batch, why answer) error { return b.shelf.put(ctx, part, why) }}
		last, p.done = s.run(first), s.done
	}
	if last.verdict == later {
		b.retried.Add(key, p)
	} else {
		b.retried.Remove(key)
	}
	return last
}

// resend gives what an earlier process set aside another try, now that the backend takes data.
func (b *backend) resend(ctx context.Context, x exchange) {
	b.shelf.offer(x.signal, x.format, func(old batch) (kept, settled bool) {
		a := x.send(old.body)
		if a.verdict == tooLarge || a.verdict == refused {
			a = b.salvage(ctx, x, old, a)
		}
		return a.verdict != taken, a.verdict != later
	})
}

// note warns once for each spell of one trouble. The exporters report their
// retries only at the info level, where it would pass unseen.
func (b *backend) note(a answer) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if a.verdict != later {
		b.trouble = ""
		return
	}
	if a.status != b.trouble {
		b.logger.Warn("A backend is not taking data, which waits in its queue", zap.Error(a.err))
	}
	b.trouble = a.status
}
