// Package store keeps records in SQLite and answers for the runs they form.
//
// One goroutine writes. It commits whatever is waiting in one transaction,
// with the rollups of the runs that it touched, and then answers each caller.
// Rollups of very large runs and sessions are left pending instead, so that a
// write costs the same however large its run is; they are settled in the
// background, and before any read that needs them. Reads are short and go
// through a pool of connections. Other processes may use the file at any time.
package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/cenkalti/backoff/v5"
	"modernc.org/sqlite"

	"github.com/agentcol/agentcol/internal/query"
	"github.com/agentcol/agentcol/internal/report"
	"github.com/agentcol/agentcol/internal/walk"
)

// Memory is the path of a store that is never written to disk.
const Memory = ":memory:"

// lockTimeout is how long a write waits for another process's lock.
const lockTimeout = 2 * time.Second

// Store is an open database. It is safe for concurrent use.
type Store struct {
	query.Common
	walk.Walker
	report.Reporter

	// path is absolute, or Memory.
	path string
	dsn  string
	// users counts the opens not yet closed; openMu guards it.
	users int

	readers *sql.DB
	// stops is prepared once, since every request with events runs it.
	stops *sql.Stmt
	// reading is held shared by each read, and alone to empty the write-ahead log.
	reading sync.RWMutex
	writer  *writer

	// files are the database and its log, as they were when it was opened.
	files map[string]fs.FileInfo

	// settings are set in a collector. In any other process, saved is the last policy read from the database.
	settings atomic.Pointer[query.Settings]
	saved    atomic.Pointer[savedPolicy]
	// policySaved is settings, once the database has their policy.
	policySaved atomic.Pointer[query.Settings]
	// listening is set once the collector has made up for the time that it was down.
	listening atomic.Bool

	settling, deleting sync.Mutex
	watchers           sync.Map
	recent             walk.Recent
	// stopUpkeep ends the background work that Configure began, and waits for it.
	stopUpkeep func()
}

var (
	openMu sync.Mutex
	open   = map[string]*Store{}
)

func init() {
	// As durable as fsync, without its write of the file's times. Where there is none, fsync stays.
	_, _ = sqlite.Fdatasync(true)
}

// Open opens the database at path, creating it with mode 0600 if need be.
// Every Open of one path in a process gives the same Store, and needs its own Close.
func Open(path string) (*Store, error) { return openShared(path, true) }

// OpenExisting is Open for readers: where there is no file it gives ErrNoDatabase.
func OpenExisting(path string) (*Store, error) { return openShared(path, false) }

func openShared(path string, create bool) (*Store, error) {
	s := &Store{path: path}
	s.Common, s.Walker, s.Reporter = query.Common{Basis: s}, walk.Walker{Source: s}, report.Reporter{Source: s}
	if path != Memory {
		var err error
		s.path, err = filepath.Abs(path)
		if err != nil {
			return nil, err
		}
	}
	openMu.Lock()
	defer openMu.Unlock()
	if shared := open[s.path]; shared != nil {
		shared.users++
		return shared, nil
	}
	if _, err := os.Stat(s.path); !create && path != Memory && errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%w at %s", query.ErrNoDatabase, path)
	}
	if err := s.open(); err != nil {
		return nil, fmt.Errorf("cannot open the database %s: %w", path, explain(err))
	}
	s.users, open[s.path] = 1, s
	return s, nil
}

func (s *Store) open() error {
	s.dsn = "file:/agentcol?vfs=memdb"
	if s.path != Memory {
		if err := createFile(s.path); err != nil && !errors.Is(err, fs.ErrExist) {
			return err
		}
		s.dsn = (&url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(s.path), "/"), RawQuery: "mode=rw"}).String()
	}
	s.dsn += fmt.Sprintf("&_busy_timeout=%d", lockTimeout.Milliseconds())

	// Processes that create the file at the same moment can find it locked without a wait.
	w, err := backoff.Retry(context.Background(), func() (*writer, error) {
		w, err := newWriter(s)
		if err != nil && !isBusy(err) && (!isDiskError(err) || !s.spendReserve()) {
			return nil, backoff.Permanent(err)
		}
		return w, err
	}, backoff.WithBackOff(backoff.NewConstantBackOff(20*time.Millisecond)), backoff.WithMaxElapsedTime(2*lockTimeout))
	if err != nil {
		return err
	}
	s.readers, err = sql.Open("sqlite", s.dsn+"&_query_only=1")
	if err != nil {
		return errors.Join(err, w.conn.Close(), w.db.Close())
	}
	const readers = 4
	s.readers.SetMaxOpenConns(readers)
	s.readers.SetMaxIdleConns(readers)
	s.stops, err = s.readers.Prepare(selectStops)
	if err != nil {
		return errors.Join(err, s.readers.Close(), w.conn.Close(), w.db.Close())
	}
	s.writer = w
	s.noteFiles()
	go w.run()
	return nil
}

// createFile makes an empty file that only its owner can read, and its folder.
// It never opens a file that exists: closing one would drop SQLite's locks on it.
func createFile(path string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	f, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	return f.Close()
}

// Close ends one use of the store. The last one settles pending rollups and closes the file.
func (s *Store) Close() error {
	openMu.Lock()
	defer openMu.Unlock()
	s.users--
	if s.users != 0 {
		return nil
	}
	delete(open, s.path)
	s.recent.Forget()
	ctx := context.Background()
	if s.stopUpkeep != nil {
		s.stopUpkeep()
		if err := s.noteListening(ctx); err != nil {
			s.warn(cannotNoteListening, err)
		}
	}
	err := s.saveDrops(ctx)
	if s.writer.commits.Load() > 0 {
		// What cannot be settled now stays pending, and nothing is lost.
		if err := s.settle(ctx); err != nil {
			s.warn("cannot update the figures of large runs", err)
		}
	}
	return errors.Join(err, s.readers.Close(), s.writer.close())
}

// querier is a transaction of the writer or of a reader.
type querier interface {
	query(query string, args ...any) (*sql.Rows, error)
}

type snapshot struct {
	ctx context.Context
	tx  *sql.Tx
}

func (s snapshot) query(query string, args ...any) (*sql.Rows, error) {
	return s.tx.QueryContext(s.ctx, query, args...)
}

// read runs f on one state of the database. f must be brief and wait for nothing else.
func (s *Store) read(ctx context.Context, f func(querier) error) error {
	s.reading.RLock()
	defer s.reading.RUnlock()
	if err := ctx.Err(); err != nil {
		return err
	}
	// Being brief, a read is not interrupted: database/sql would discard its connection.
	ctx = context.WithoutCancel(ctx)
	tx, err := s.readers.BeginTx(ctx, &sql.TxOptions{ReadOnly: true})
	if err != nil {
		return explain(err)
	}
	defer func() { _ = tx.Rollback() }()
	return explain(f(snapshot{ctx, tx}))
}

// readSettled is read with every rollup up to date. A database that cannot be
// written now is still read, with the last rollups of its largest runs.
func (s *Store) readSettled(ctx context.Context, f func(querier) error) error {
	if err := s.settle(ctx); err != nil {
		s.warn("cannot update the figures of large runs", err)
	}
	return s.read(ctx, f)
}

// each scans every row of a query into dest, and calls row after each.
func each(q querier, query string, args, dest []any, row func() error) error {
	rows, err := q.query(query, args...)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		if err := rows.Scan(dest...); err != nil {
			return err
		}
		if err := row(); err != nil {
			return err
		}
	}
	return rows.Err()
}

// one scans the row of a query that gives at most one, and reports whether there was any.
func one(q querier, query string, args []any, dest ...any) (found bool, err error) {
	err = each(q, query, args, dest, func() error { found = true; return nil })
	return found, err
}

// column gives the values of a query with one column.
func column[T any](q querier, query string, args ...any) ([]T, error) {
	values := []T{}
	var value T
	err := each(q, query, args, []any{&value}, func() error { values = append(values, value); return nil })
	return values, err
}

// Revision changes with every write, by any process.
func (s *Store) Revision(ctx context.Context) (revision int64, err error) {
	err = s.read(ctx, func(q querier) error {
		_, err := one(q, `SELECT revision FROM counters`, nil, &revision)
		return err
	})
	return revision, err
}
