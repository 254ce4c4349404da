package store

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/agentcol/agentcol/internal/upkeep"
)

const (
	// maxWaitingBytes and maxWaitingJobs bound what may wait for the writer; past either, writes are refused.
	maxWaitingBytes = 32 << 20
	maxWaitingJobs  = 4096
	// maxCommitBytes stops a commit from gathering more, so that no caller waits long behind it.
	maxCommitBytes = 4 << 20
)

// job is work for the writer.
type job struct {
	// write runs in a transaction, which it shares with other jobs if bytes is above 0.
	write func(*txn) error
	bytes int
	// outside runs between transactions, in place of write.
	outside func() error
	done    chan error
}

// writer owns the one connection that writes. Only its goroutine touches the fields after jobs.
type writer struct {
	store   *Store
	commits atomic.Int64
	waiting atomic.Int64
	// failure is why the last records could not be stored, if that is the disk.
	failure atomic.Pointer[diskFailure]
	// closing guards closed, and so the closing of jobs.
	closing sync.RWMutex
	closed  bool
	stopped chan struct{}
	jobs    chan *job

	db                    *sql.DB
	conn                  *sql.Conn
	stmts                 map[string]*sql.Stmt
	execs                 map[string]driver.Stmt
	args                  []driver.NamedValue
	newRecords, pieceRows bulk
	cache                 cache
	pieces                pieceIndex
	// stamped is set once the database knows which rules this process writes by.
	stamped bool
	wal     walState
}

func newWriter(s *Store) (_ *writer, err error) {
	w := &writer{store: s, stopped: make(chan struct{}), jobs: make(chan *job, maxWaitingJobs), stmts: map[string]*sql.Stmt{}, execs: map[string]driver.Stmt{}}
	w.newRecords, w.pieceRows = newBulk("records", 13), newBulk("pieces", 4)
	// On macOS, only fullfsync takes a commit or a checkpoint past the disk's own cache.
	w.db, err = sql.Open("sqlite", s.dsn+"&_txlock=immediate&_pragma=fullfsync(1)")
	if err != nil {
		return nil, err
	}
	ctx := context.Background()
	err = s.migrate(ctx, w.db)
	if err == nil {
		w.conn, err = w.db.Conn(ctx)
	}
	if err != nil {
		return nil, errors.Join(err, w.db.Close())
	}
	_, err = w.conn.ExecContext(ctx, fmt.Sprintf(`PRAGMA synchronous = FULL; PRAGMA cache_size = -12288; PRAGMA temp_store = MEMORY;
		PRAGMA secure_delete = ON; PRAGMA wal_autocheckpoint = %d; PRAGMA journal_size_limit = %d`, walPages, walTarget))
	if err != nil {
		return nil, errors.Join(err, w.conn.Close(), w.db.Close())
	}
	return w, nil
}

// submit gives j to the writer and waits for the outcome. It does not give up
// when its caller does: the job uses the caller's memory, and is bounded in time.
func (w *writer) submit(ctx context.Context, j *job) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	size := int64(j.bytes)
	waiting := w.waiting.Add(size)
	defer w.waiting.Add(-size)
	if size > 0 && waiting > maxWaitingBytes && waiting > size {
		return errOverloaded
	}
	j.done = make(chan error, 1)
	if err := w.enqueue(j); err != nil {
		return err
	}
	return explain(<-j.done)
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

// write runs f in a transaction of its own.
func (s *Store) write(ctx context.Context, f func(*txn) error) error {
	return s.writer.submit(ctx, &job{write: f})
}

func (w *writer) run() {
	defer close(w.stopped)
	var next *job
	for {
		if next == nil {
			next = <-w.jobs
			if next == nil {
				return
			}
		}
		group, bytes := []*job{next}, next.bytes
		for next = nil; bytes > 0 && bytes < maxCommitBytes && len(w.jobs) > 0 && next == nil; {
			if j := <-w.jobs; j.bytes > 0 {
				group, bytes = append(group, j), bytes+j.bytes
			} else {
				next = j
			}
		}
		err := w.perform(group)
		w.noteOutcome(bytes, err)
		// What has queued up behind another process's lock has waited as long, and holds memory.
		for isBusy(err) && len(w.jobs) > 0 {
			group = append(group, <-w.jobs)
		}
		for _, j := range group {
			j.done <- err
		}
		w.trimLog()
		w.copyLog(bytes)
	}
}

func (w *writer) perform(group []*job) error {
	if group[0].outside != nil {
		return group[0].outside()
	}
	if err := w.admit(group); err != nil {
		return err
	}
	if w.store.path == Memory { // It has no log, so readers and the writer take turns.
		w.store.reading.Lock()
		defer w.store.reading.Unlock()
	}
	if _, err := w.exec(`BEGIN IMMEDIATE`); err != nil {
		return err
	}
	var t *txn
	err := upkeep.Contain(func() (err error) { t, err = w.transact(group); return err })
	if err == nil {
		_, err = w.exec(`COMMIT`)
	}
	if err != nil {
		w.newRecords.discard()
		w.pieceRows.discard()
		_, _ = w.exec(`ROLLBACK`) // It fails if SQLite has rolled back already.
		w.cache, w.pieces = cache{}, pieceIndex{}
		return err
	}
	w.commits.Add(1)
	t.notifyWatchers()
	for _, do := range t.committed {
		do()
	}
	return w.store.checkFiles() // What was written to a removed file is lost.
}

func (w *writer) transact(group []*job) (t *txn, err error) {
	t, err = w.begin()
	if err != nil {
		return nil, err
	}
	for _, j := range group {
		if err := j.write(t); err != nil {
			return nil, err
		}
	}
	return t, t.flush()
}

// boundLimit is for a statement that the writer runs often. With a bare parameter there, SQLite compiles it anew each time.
const boundLimit = ` LIMIT +?`

// exec gives the number of rows changed.
func (w *writer) exec(query string, args ...any) (changed int64, err error) {
	if err := w.writeBulks(); err != nil {
		return 0, err
	}
	return w.execNow(query, args)
}

// execNow goes straight to the driver: database/sql's checks and copies of each argument were a tenth of a write.
func (w *writer) execNow(query string, args []any) (changed int64, err error) {
	w.args = w.args[:0]
	for i, arg := range args {
		if n, ok := arg.(int); ok {
			arg = int64(n)
		}
		w.args = append(w.args, driver.NamedValue{Ordinal: i + 1, Value: arg})
	}
	defer clear(w.args)
	err = w.conn.Raw(func(conn any) (err error) {
		stmt := w.execs[query]
		if stmt == nil {
			stmt, err = conn.(driver.Conn).Prepare(query)
			if err != nil {
				return err
			}
			w.execs[query] = stmt
		}
		result, err := stmt.(driver.StmtExecContext).ExecContext(context.Background(), w.args)
		if err == nil {
			changed, err = result.RowsAffected()
		}
		return err
	})
	return changed, err
}

func (w *writer) query(query string, args ...any) (*sql.Rows, error) {
	if err := w.writeBulks(); err != nil {
		return nil, err
	}
	if w.stmts[query] == nil {
		stmt, err := w.conn.PrepareContext(context.Background(), query)
		if err != nil {
			return nil, err
		}
		w.stmts[query] = stmt
	}
	return w.stmts[query].Query(args...)
}

// close finishes the waiting jobs and closes the connection.
func (w *writer) close() error {
	w.closing.Lock()
	w.closed = true
	close(w.jobs)
	w.closing.Unlock()
	<-w.stopped
	w.wal.copying.Lock() // For good: it waits for the last copy.
	var err error
	for _, stmt := range w.stmts {
		err = errors.Join(err, stmt.Close())
	}
	for _, stmt := range w.execs {
		err = errors.Join(err, stmt.Close())
	}
	return errors.Join(err, w.conn.Close(), w.db.Close())
}
