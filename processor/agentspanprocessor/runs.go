package agentspanprocessor

import (
	"cmp"
	"math"
	"strings"
	"sync"
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"
	"go.opentelemetry.io/collector/pdata/pcommon"

	"github.com/agentcol/agentcol/internal/dialect"
	"github.com/agentcol/agentcol/internal/model"
)

// maxName bounds the names that are kept in memory. A longer session, user or
// agent stays off the root, and a run with a longer id gets its root at once.
const maxName = 1024

// A run is what its root will say: from all batches so far, or as the report of one.
type run struct {
	id       string
	resource pcommon.Resource
	// received says that the resource is the receiver's, which names no service.
	received bool
	// trace is settled by the run's first batch, so that a traceparent that
	// comes later cannot split the run. The root then links to upstream.
	trace                pcommon.TraceID
	upstream             spanRef
	start, end           pcommon.Timestamp
	session, user, agent string
	outcome              model.RunStatus

	started, announced, ended bool

	seen time.Time
	// batches counts those that held a step of the run and were not refused.
	batches int
}

func (r *run) merge(other *run) {
	r.start, r.end = min(cmp.Or(r.start, other.start), cmp.Or(other.start, r.start)), max(r.end, other.end)
	r.session, r.user, r.agent = keep(r.session, other.session), keep(r.user, other.user), keep(r.agent, other.agent)
	r.upstream = cmp.Or(r.upstream, other.upstream)
	if r.outcome == unfinished { // Its root was refused, so it may wait again.
		r.outcome = ""
	}
	if r.outcome != model.RunFailed {
		r.outcome = cmp.Or(other.outcome, r.outcome)
	}
	r.started, r.announced, r.ended = r.started || other.started, r.announced || other.announced, r.ended || other.ended
}

// unfinished is the outcome on a root that could not wait for its run's end. The run may well go on.
const unfinished = model.RunStatus(model.StatusUnfinished)

func (r *run) cutShort() {
	if !r.ended {
		r.outcome = unfinished
	}
}

// keep gives the first name, or else a copy of the second, which may be a slice of a whole request.
func keep(first, second string) string {
	if first != "" || len(second) > maxName {
		return first
	}
	return strings.Clone(second)
}

// closedRun is what a late step needs to join a run that has its root.
type closedRun struct {
	trace pcommon.TraceID
	agent string
}

// runTable decides when each run gets its one root. Every run that it takes in
// is returned as closed exactly once, unless that is undone. A closed run
// belongs to the caller. The table is safe for concurrent use.
type runTable struct {
	config *Config

	mu sync.Mutex
	// open is ordered by last step. Its own limit is never reached, since add
	// evicts first; undo may leave it above MaxOpenRuns until the next add.
	open   *simplelru.LRU[string, *run]
	closed *simplelru.LRU[uint64, closedRun]
}

func newRunTable(config *Config) *runTable {
	t := &runTable{config: config}
	// These fail only for a size below 1.
	t.open, _ = simplelru.NewLRU[string, *run](math.MaxInt, nil)
	t.closed, _ = simplelru.NewLRU[uint64, closedRun](2*max(config.MaxOpenRuns, defaultMaxOpenRuns), nil)
	return t
}

// A change is what one batch did to the table.
type change struct{ counted, closed []*run }

// add takes in a batch's reports, and completes each with its run's trace and agent.
func (t *runTable) add(reports []*run, now time.Time) (c change) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, report := range reports {
		r, isOpen := t.open.Get(report.id)
		if !isOpen {
			if past, isClosed := t.closed.Get(dialect.Hash(report.id)); isClosed {
				report.trace, report.agent = past.trace, cmp.Or(past.agent, report.agent)
				continue
			}
			r = &run{id: strings.Clone(report.id), resource: report.resource, received: report.received, trace: report.upstream.trace}
			if r.trace.IsEmpty() {
				r.trace = dialect.TraceID(r.id)
			}
			t.open.Add(r.id, r)
		}
		r.merge(report)
		r.seen = now
		r.batches++
		report.trace, report.agent = r.trace, r.agent
		c.counted = append(c.counted, r)
		if report.ended || len(r.id) > maxName {
			c.closed = append(c.closed, t.close(r))
		}
	}
	for t.open.Len() > t.config.MaxOpenRuns {
		_, oldest, _ := t.open.GetOldest()
		oldest.cutShort()
		c.closed = append(c.closed, t.close(oldest))
	}
	return c
}

func (t *runTable) close(r *run) *run {
	t.open.Remove(r.id)
	t.closed.Add(dialect.Hash(r.id), closedRun{r.trace, r.agent})
	return r
}

// undo follows a refused batch. Its roots are owed again, to a resend or to a
// sweep, except those of runs of which nothing has been accepted.
func (t *runTable) undo(c change) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, r := range c.closed {
		t.closed.Remove(dialect.Hash(r.id))
		if !t.open.Contains(r.id) {
			t.open.Add(r.id, r)
		}
	}
	for _, r := range c.counted {
		r.batches--
		if current, _ := t.open.Peek(r.id); r.batches == 0 && current == r {
			t.open.Remove(r.id)
		}
	}
}

func (t *runTable) closeSilent(now time.Time) []*run {
	return t.closeIf(func(r *run) bool {
		if !r.announced || r.ended {
			return now.Sub(r.seen) >= t.config.IdleTimeout
		}
		if now.Sub(r.seen) < t.config.AbandonAfter {
			return false
		}
		if r.started {
			r.outcome = model.RunAbandoned
		}
		return true
	})
}

func (t *runTable) closeAll() []*run {
	return t.closeIf(func(r *run) bool {
		r.cutShort()
		return true
	})
}

func (t *runTable) closeIf(over func(*run) bool) (closed []*run) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, r := range t.open.Values() {
		if over(r) {
			closed = append(closed, t.close(r))
		}
	}
	return closed
}
