package store

import (
	"context"
	"fmt"
	"os"
	"sync"
	"time"
)

// SQLite reuses its write-ahead log only at a moment when no reader needs it,
// which under steady reads never comes. So past walTarget the writer makes one.
const (
	walTarget = 24 << 20
	// Past walUrgent it waits for this process's reads; below, it tries again later.
	walUrgent = 36 << 20
	// Past walLimit, which only another process's read can cause, it refuses records.
	walLimit = 52 << 20
	// walWait is how long it waits for other processes' reads, and the pause between such waits.
	walWait = 100 * time.Millisecond
)

const (
	// The log is copied into the database beside the writer, after each copyEvery bytes of records. That
	// leaves little for the writer's own copy, at walPages pages, after which SQLite starts the log anew.
	copyEvery = 3 << 20
	walPages  = 1024
)

type walState struct {
	size      int64
	notBefore time.Time
	// uncopied counts the bytes written since the last copy began; copying is held during one.
	uncopied int
	copying  sync.Mutex
}

// copyLog starts a copy of the log into the database, if enough has been written and none is under way.
func (w *writer) copyLog(written int) {
	w.wal.uncopied += written
	if w.wal.uncopied < copyEvery || w.store.path == Memory || !w.wal.copying.TryLock() {
		return
	}
	w.wal.uncopied = 0
	go func() {
		defer w.wal.copying.Unlock()
		defer w.store.keepReserve()
		// If this fails, so does the writer's own copy, and the log grows until trimLog says why.
		_, _ = w.db.Exec(`PRAGMA wal_checkpoint(PASSIVE)`)
	}()
}

// trimLog empties the log if it has grown too long.
func (w *writer) trimLog() {
	w.wal.size = 0
	if info, err := os.Stat(w.store.path + "-wal"); err == nil {
		w.wal.size = info.Size()
	}
	if w.wal.size <= walTarget || time.Now().Before(w.wal.notBefore) {
		return
	}
	if w.wal.size > walUrgent {
		w.store.reading.Lock()
	} else if !w.store.reading.TryLock() {
		return
	}
	defer w.store.reading.Unlock()
	if err := w.truncateLog(); err != nil {
		w.store.warn("cannot empty the write-ahead log", err)
	}
}

// truncateLog copies the log into the database and cuts it to nothing, unless a reader is in the way.
func (w *writer) truncateLog() error {
	w.wal.copying.Lock()
	defer w.wal.copying.Unlock()
	setWait := func(d time.Duration) error {
		_, err := w.conn.ExecContext(context.Background(), fmt.Sprintf(`PRAGMA busy_timeout = %d`, d.Milliseconds()))
		return err
	}
	if err := setWait(walWait); err != nil {
		return err
	}
	var busy bool
	var frames, copied int
	_, err := one(w, `PRAGMA wal_checkpoint(TRUNCATE)`, nil, &busy, &frames, &copied)
	if err != nil || busy {
		w.wal.notBefore = time.Now().Add(walWait)
	} else {
		w.wal.size = 0
	}
	if restoreErr := setWait(lockTimeout); restoreErr != nil {
		return restoreErr
	}
	return err
}

// emptyLog is truncateLog for a log that holds deleted data, and must not stay.
func (w *writer) emptyLog() error {
	w.store.reading.Lock()
	defer w.store.reading.Unlock()
	for range lockTimeout / walWait {
		w.wal.size = 1
		if err := w.truncateLog(); err != nil || w.wal.size == 0 {
			return err
		}
	}
	return errLogInUse
}

func (w *writer) logIsFull() bool {
	if w.wal.size > walLimit {
		w.wal.notBefore = time.Time{}
		w.trimLog()
	}
	return w.wal.size > walLimit
}
