package chstore

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/ptrace"
	"golang.org/x/time/rate"

	"github.com/agentcol/agentcol/internal/erase"
	"github.com/agentcol/agentcol/internal/place"
	"github.com/agentcol/agentcol/internal/query"
	"github.com/agentcol/agentcol/internal/record"
	"github.com/agentcol/agentcol/internal/upkeep"
)

const (
	// maxWaitingBytes and maxWaitingJobs bound what may wait for the writer; past either, writes are refused.
	maxWaitingBytes = 64 << 20
	maxWaitingJobs  = 16384
	// Every commit makes parts for ClickHouse to merge, so those under smallCommit bytes are kept to smallCommits a second.
	smallCommit, smallCommits = 1 << 20, 10
	// maxHeldBytes is how far settling may fall behind before the writer waits for it.
	maxHeldBytes = 48 << 20
)

var (
	errClosed     = errors.New("the database is closed")
	errOverloaded = errors.New("the database is behind with its writes; try again")
)

// job is entries for the writer. Those with no Seq are new, and get one.
type job struct {
	entries []entry
	bytes   int
	// batch, if not nil, holds the entries' content, and is released once they are settled.
	batch *record.Batch
	// receipt is that of an import, or nil. uncounted are the bundles whose entries it lacks.
	receipt   *query.Receipt
	uncounted map[uint64]bool
	// lastSeq is the writer's, once the entries are numbered.
	lastSeq int64
	done    chan error
}

// writer commits whatever is waiting, and then answers each caller. Only its goroutine touches the fields after jobs.
type writer struct {
	*Store
	// skew is how far ClickHouse's clock is ahead of this one.
	skew    atomic.Int64
	queued  atomic.Bool
	waiting atomic.Int64
	held    held
	// closing guards closed, and so the closing of jobs.
	closing sync.RWMutex
	closed  bool
	stopped chan struct{}
	jobs    chan *job

	lastSeq int64
	pieces  pieceIndex
	// stamped is set once the database knows which rules this process writes by.
	stamped bool
}

func (w *writer) now() int64 { return time.Now().UnixNano() + w.skew.Load() }

func (w *writer) start(s *Store) {
	w.Store, w.jobs, w.stopped = s, make(chan *job, maxWaitingJobs), make(chan struct{})
	go w.run()
}

func (w *writer) stop() {
	w.closing.Lock()
	w.closed = true
	close(w.jobs)
	w.closing.Unlock()
	<-w.stopped
}

// WriteTraces implements query.Store.
func (s *Store) WriteTraces(ctx context.Context, td ptrace.Traces) error {
	return s.writeBatch(ctx, record.FromTraces(td))
}

// WriteLogs implements query.Store.
func (s *Store) WriteLogs(ctx context.Context, ld plog.Logs) error {
	return s.writeBatch(ctx, record.FromLogs(ld))
}

func (s *Store) writeBatch(ctx context.Context, batch *record.Batch) error {
	j, mode := &job{entries: make([]entry, len(batch.Records)), bytes: batch.Bytes, batch: batch}, live
	im := query.ImportOf(ctx)
	if im != nil {
		j.receipt, mode = &query.Receipt{}, imported
		if im.Restore {
			mode = restored
		}
	}
	for i, rec := range batch.Records {
		j.entries[i] = entry{Record: rec, bundle: place.Bundle(rec.Facts), mode: mode}
	}
	if err := s.writer.submit(ctx, j); err != nil || im == nil {
		return err
	}
	// Only placing tells which records are new, and in which runs.
	if err := s.settleOwn(ctx, everything); err != nil {
		return err
	}
	im.Add(j.receipt)
	return nil
}

// submit gives j to the writer and waits for the outcome. If ctx ends first, the job may yet be done.
func (w *writer) submit(ctx context.Context, j *job) error {
	if err := ctx.Err(); err != nil || len(j.entries) == 0 {
		return err
	}
	size := int64(j.bytes)
	j.done = make(chan error, 1)
	err := errOverloaded
	if waiting := w.waiting.Add(size); waiting <= maxWaitingBytes || waiting == size {
		err = w.enqueue(j)
	}
	if err != nil {
		w.waiting.Add(-size)
		return err
	}
	select {
	case err := <-j.done:
		return err
	case <-ctx.Done():
		return fmt.Errorf("ClickHouse at %s has not answered: %w", w.address, ctx.Err())
	}
}

func (w *writer) enqueue(j *job) error {
	w.closing.RLock()
	defer w.closing.RUnlock()
	if w.closed {
		return errClosed
	}
	select {
	case w.jobs <- j:
		return nil
	default:
		return errOverloaded
	}
}

func (w *writer) run() {
	defer close(w.stopped)
	pace := rate.NewLimiter(smallCommits, 10*smallCommits)
	for first := range w.jobs {
		for w.waiting.Load() < smallCommit && !pace.Allow() {
			time.Sleep(5 * time.Millisecond)
		}
		group := []*job{first}
		for len(w.jobs) > 0 {
			group = append(group, <-w.jobs)
		}
		err := upkeep.Contain(func() error { return w.commit(group) })
		// What has queued up behind a failure has waited as long, and holds memory.
		for err != nil && len(w.jobs) > 0 {
			group = append(group, <-w.jobs)
		}
		for _, j := range group {
			w.waiting.Add(-int64(j.bytes))
			j.done <- err
		}
	}
}

func (w *writer) commit(group []*job) error {
	ctx, cancel := context.WithTimeout(context.Background(), timeout)
	defer cancel()
	if w.held.size() > maxHeldBytes {
		if err := w.settleOwn(ctx, whatIsDue); err != nil {
			return err
		}
	}
	now, err := w.readClock(ctx)
	if err == nil && !w.stamped {
		err = w.stampRules(ctx, now.now)
		w.stamped = err == nil
	}
	if err == nil {
		err = w.choosePages(ctx, group)
	}
	if err == nil && now.anyDeleted {
		err = w.refuseDeleted(ctx, group)
	}
	if err != nil {
		return err
	}
	var entries []entry
	w.lastSeq = max(w.lastSeq, now.now)
	for _, j := range group {
		j.number(&w.lastSeq)
		j.lastSeq = w.lastSeq
		entries = append(entries, j.entries...)
	}
	if len(entries) == 0 {
		return nil
	}
	defer w.held.add(group)()
	return w.store(ctx, entries, now)
}

// number gives the new entries their order of arrival.
func (j *job) number(last *int64) {
	for i := range j.entries {
		e := &j.entries[i]
		if e.Seq == 0 {
			*last++
			e.Seq = *last
		}
		if e.mode == stopRequest || e.mode == outage {
			e.Key = e.Seq
		}
		if j.receipt != nil {
			if j.uncounted == nil {
				j.uncounted = map[uint64]bool{}
			}
			j.uncounted[place.BundleID(e.bundle)] = true
		}
	}
}

// refuseDeleted keeps what was deleted from the disk. Settling has the last word, since only it knows a record's run.
func (w *writer) refuseDeleted(ctx context.Context, group []*job) error {
	stones, err := w.readTombstones(ctx, func(yield func(*record.Facts, string) bool) {
		for _, j := range group {
			for i := range j.entries {
				if !yield(j.entries[i].Facts, j.entries[i].bundle) {
					return
				}
			}
		}
	})
	for _, j := range group {
		j.entries = slices.DeleteFunc(j.entries, func(e entry) bool {
			gone := e.mode <= imported && stones.cover(e.Facts, e.bundle, e.mode)
			if gone {
				j.receipt.Count("", e.Facts, query.Deleted)
				erase.CountRefused(e.Facts)
			}
			return gone
		})
	}
	return err
}

// held are the jobs whose records are yet to be settled, which spares reading their prompts back.
type held struct {
	mu   sync.Mutex
	jobs []*job
	// stored is how many of the first jobs have their bundles in the journal.
	stored, bytes int
}

// add holds jobs from before their records can be seen. The caller says when they have been stored.
func (h *held) add(jobs []*job) (stored func()) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, j := range jobs {
		h.jobs, h.bytes = append(h.jobs, j), h.bytes+j.bytes
	}
	return func() {
		h.mu.Lock()
		defer h.mu.Unlock()
		h.stored = len(h.jobs)
	}
}

func (h *held) size() int {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.bytes
}

// all gives the jobs, of which so many of the first are stored.
func (h *held) all() (jobs []*job, stored int) {
	h.mu.Lock()
	defer h.mu.Unlock()
	return slices.Clone(h.jobs), h.stored
}

// release lets go of the first jobs.
func (h *held) release(n int) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, j := range h.jobs[:n] {
		h.bytes -= j.bytes
		if j.batch != nil {
			j.batch.Release()
		}
	}
	h.jobs, h.stored = slices.Delete(h.jobs, 0, n), h.stored-n
}
