package store

import (
	"context"
	"crypto/rand"
	"errors"
	"io/fs"
	"math"
	"os"
	"path/filepath"

	"github.com/shirou/gopsutil/v4/disk"
)

// Deleting needs room too, for its log. So ingest stops short of filling the
// disk, and a large database keeps a file in reserve in case something else does.
const (
	// maxHeadroom is what ingest leaves free, or on a small disk a tenth of it.
	maxHeadroom  = 16 << 20
	reserveBytes = 1 << 20
	// reserveFrom is the size of database from which there is a reserve.
	reserveFrom = 16 * reserveBytes
)

var (
	errDiskFull = errors.New("the database's disk is full: make room, or delete old runs with `agentcol prune`")
	errRemoved  = errors.New("the database's file was removed or replaced while in use, so nothing can be stored; start agentcol again")
)

// noteFiles remembers which files are open.
func (s *Store) noteFiles() {
	s.files = map[string]fs.FileInfo{}
	for _, path := range []string{s.path, s.path + "-wal"} {
		if info, err := os.Stat(path); err == nil && s.path != Memory {
			os.SameFile(info, info) // Windows reads a file's id only when first asked.
			s.files[path] = info
		}
	}
}

// checkFiles fails if the open files are no longer those at the path.
func (s *Store) checkFiles() error {
	for path, opened := range s.files {
		if now, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) || (err == nil && !os.SameFile(opened, now)) {
			return errRemoved
		}
	}
	return nil
}

// space gives the disk's free bytes and its headroom. A disk that will not say has plenty.
func (s *Store) space() (free, headroom int64) {
	usage, err := disk.Usage(filepath.Dir(s.path))
	if s.path == Memory || err != nil || usage.Total == 0 {
		return math.MaxInt64, 0
	}
	return int64(usage.Free), min(maxHeadroom, int64(usage.Total/10))
}

func (s *Store) hasRoom(bytes int64) bool {
	free, headroom := s.space()
	return free-headroom >= bytes
}

// admit refuses jobs that must not be tried.
func (w *writer) admit(group []*job) error {
	bytes := 0
	for _, j := range group {
		bytes += j.bytes
	}
	switch {
	case bytes == 0:
		return nil
	case w.logIsFull():
		return errLogPinned
	// Records go into the log, and from there into the database, with what the log already holds.
	case !w.store.hasRoom(2*int64(bytes) + w.wal.size):
		w.store.reading.Lock()
		err := w.truncateLog()
		w.store.reading.Unlock()
		if err != nil || !w.store.hasRoom(2*int64(bytes)+w.wal.size) {
			return errDiskFull
		}
	}
	return nil
}

// noteOutcome keeps, for Health, how the last write of records went.
func (w *writer) noteOutcome(bytes int, err error) {
	if bytes > 0 && (isDiskError(err) || errors.Is(err, errDiskFull)) {
		w.failure.Store(&diskFailure{explain(err), bytes})
	} else if bytes > 0 && err == nil {
		w.failure.Store(nil)
	}
}

// diskFailure is a write of records that the disk refused.
type diskFailure struct {
	err   error
	bytes int
}

// Health implements query.Control.
func (s *Store) Health(ctx context.Context) error {
	if _, err := s.Revision(ctx); err != nil {
		return err
	}
	if err := s.checkFiles(); err != nil {
		return err
	}
	failure := s.writer.failure.Load()
	if failure == nil {
		failure = &diskFailure{}
	} else if isDiskError(failure.err) {
		// Nothing is sent to a collector that is reported ill, so it has to find out for itself.
		if err := s.writer.submit(ctx, &job{bytes: failure.bytes, write: func(t *txn) error { return t.probeDisk(failure.bytes) }}); err != nil {
			return err
		}
	}
	if !s.hasRoom(2 * int64(failure.bytes)) {
		return errDiskFull
	}
	return nil
}

// probeDisk writes about so many bytes, and keeps none.
func (t *txn) probeDisk(bytes int) error {
	if _, err := t.exec(`INSERT INTO pieces VALUES (0, 0, zeroblob(?), '')`, min(bytes, maxCommitBytes)); err != nil {
		return err
	}
	_, err := t.exec(`DELETE FROM pieces WHERE id = 0`)
	return err
}

func (s *Store) reservePath() string { return s.path + "-reserve" }

// keepReserve makes the reserve if it is due and missing. One that cannot be made is no reason to refuse records.
func (s *Store) keepReserve() {
	info, err := os.Stat(s.path)
	if err != nil || info.Size() < reserveFrom {
		return
	}
	if _, err := os.Stat(s.reservePath()); errors.Is(err, fs.ErrNotExist) && s.hasRoom(reserveBytes) {
		// Random bytes, since a file system may compress zeros to nothing.
		filler := make([]byte, reserveBytes)
		_, _ = rand.Read(filler)
		_ = os.WriteFile(s.reservePath(), filler, 0o600)
	}
}

// spendReserve reports whether there was one.
func (s *Store) spendReserve() bool { return s.path != Memory && os.Remove(s.reservePath()) == nil }

// strideForDisk takes small steps while the disk is nearly full.
func (s *Store) strideForDisk() stride {
	free, _ := s.space()
	if free >= 2*int64(usualStride.bytes) {
		return usualStride
	}
	if free < reserveBytes {
		s.spendReserve()
	}
	return tightStride
}
