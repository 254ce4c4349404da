// Package follow reads files of events, and coding agents' sessions, as they grow and are rotated.
//
// A file's position moves only once the pipeline has taken the events before
// it; a refused batch is read again from the file. Every event gets an identity
// that outlasts a crash, so reading again stores nothing twice. A line is lost
// only if no file holds it any more by the time that the pipeline takes data.
package follow

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"time"

	"go.opentelemetry.io/collector/pdata/ptrace"
	"go.uber.org/zap"
)

const (
	// saveInterval is how stale saved offsets may be.
	saveInterval = time.Second
	// retryInterval is the least wait after the pipeline refused a batch.
	retryInterval = time.Second
	// linger is how long a file that left the globs is read after its last
	// change, since its writer may still have it open.
	linger = time.Minute
	// scanRest keeps scans to a small share of one core, however large the globs.
	scanRest = 20
)

// Pipeline takes the events. It must be safe for concurrent use.
type Pipeline interface {
	// SendSpans returns once they are safe. An error that is not permanent has them sent again.
	SendSpans(ctx context.Context, spans ptrace.Traces) error
	// Drop counts events that will never be sent.
	Drop(ctx context.Context, cause string, n int)
}

// Settings says what to follow. Store may be nil, and then each start reads the files again.
type Settings struct {
	Globs []string
	// Guesses are more globs, of which it is enough that one matches.
	Guesses  []string
	Pipeline Pipeline
	Store    Store
	Logger   *zap.Logger
}

// Follower polls the files that match its globs. It belongs to one goroutine.
type Follower struct {
	Settings
	globs   []glob
	offsets offsets
	// files is in the order of reading.
	files   []*file
	folders []folder

	polls int
	// stale asks for a scan. After the first, the files that are met are being written, and no backlog.
	stale, scanned bool
	scannedAt      time.Time
	// mustSave holds back all events until a new file is on record.
	mustSave bool
	savedAt  time.Time
	// warned holds the last problem logged about each subject.
	warned map[string]string
}

// New loads the saved offsets and finds the files. It sends nothing.
func New(ctx context.Context, set Settings) (*Follower, error) {
	f := &Follower{Settings: set, offsets: offsets{store: set.Store}, warned: map[string]string{}}
	var err error
	f.files, err = f.offsets.load(ctx)
	if err != nil {
		return nil, fmt.Errorf("reading the followed files' offsets: %w", err)
	}
	for i, text := range slices.Concat(set.Globs, set.Guesses) {
		g, err := newGlob(text)
		if err != nil {
			return nil, err
		}
		g.isNew, g.isGuess = !slices.Contains(f.offsets.globs, g.String()), i >= len(set.Globs)
		f.globs = append(f.globs, g)
	}
	now := time.Now()
	for _, file := range f.files {
		file.activeAt = now
	}
	f.scan(now)
	_ = f.save(ctx, now) // It is logged, and tried again before anything is sent.
	return f, nil
}

// Run follows the files until ctx ends, and then lets the batches in flight finish.
func (f *Follower) Run(ctx context.Context, interval time.Duration) {
	defer f.close(context.WithoutCancel(ctx))
	var wait time.Duration
	var nextScan time.Time
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(wait):
		}
		now := time.Now()
		f.watch(now)
		if f.stale && now.After(nextScan) {
			f.scan(now)
			nextScan = now.Add(scanRest * time.Since(now))
		}
		more, err := f.read(ctx, now)
		f.warn("Events from files are waiting for the pipeline", "", err)
		switch {
		case err != nil:
			wait = max(interval, retryInterval)
		case more:
			wait = 0
		default:
			wait = interval
		}
	}
}

// read gives each file a turn, and reports whether one has more to read.
func (f *Follower) read(ctx context.Context, now time.Time) (more bool, err error) {
	if f.mustSave {
		err = f.save(ctx, now)
	}
	// behind holds the families in which an earlier file has more, which comes first.
	behind := map[string]bool{}
	turns := 0
	for _, file := range f.files {
		// A rotated file stays on record once it has ended, and the others are forgotten.
		kept := file.standing == named || (file.standing == rotated && file.ended)
		final := !kept && !file.unread() && now.Sub(file.activeAt) > linger
		if (!final && !file.unread()) || err != nil || ctx.Err() != nil || behind[file.family] {
			continue
		}
		var again bool
		again, err = f.turn(ctx, file, now, final)
		if again {
			behind[file.family] = true
		}
		turns++
		if turns%maxOpenFiles == 0 {
			f.holdOpen()
		}
	}
	if turns > 0 || err != nil || f.scannedAt.Equal(now) {
		f.sweep()
		f.holdOpen()
	}
	if !f.mustSave && now.Sub(f.savedAt) >= saveInterval {
		_ = f.save(ctx, now) // It is logged. Stale offsets cost only some reading again.
	}
	return len(behind) > 0, err
}

// turn reads from one file. Its error is the pipeline's.
func (f *Follower) turn(ctx context.Context, file *file, now time.Time, final bool) (more bool, err error) {
	if file.readable() {
		err = f.drain(ctx, file, now, final)
	}
	switch {
	case errors.Is(err, errRefused):
		return false, err
	case errors.Is(err, errReplaced) || errors.Is(err, fs.ErrNotExist):
		file.release()
		f.stale = true
		return false, nil
	case err != nil:
		file.drained = file.seen // The next change is worth another try.
	}
	if missed := file.missed(); missed > 0 {
		f.Logger.Warn("A followed file went before all of it was read", zap.String("file", file.Path), zap.Int64("unread_bytes", missed))
	}
	f.warn("Cannot read a followed file", file.Path, err)
	file.ended = final
	if final {
		file.release()
		file.forgotten = file.standing != rotated
	}
	return file.unread(), nil
}

// sweep removes the forgotten files.
func (f *Follower) sweep() {
	f.files = slices.DeleteFunc(f.files, func(file *file) bool {
		if file.forgotten {
			file.release()
			f.offsets.forget(file)
		}
		return file.forgotten
	})
}

// warn logs a problem once, however many polls meet it.
func (f *Follower) warn(message, path string, err error) {
	subject := message + path
	switch {
	case err == nil || errors.Is(err, fs.ErrNotExist) && path != "":
		delete(f.warned, subject)
	case f.warned[subject] != err.Error():
		f.warned[subject] = err.Error()
		f.Logger.Warn(message, zap.Error(err))
	}
}

func (f *Follower) save(ctx context.Context, now time.Time) error {
	err := f.offsets.save(ctx, f.files)
	f.warn("Cannot save the followed files' offsets", "", err)
	f.mustSave, f.savedAt = f.mustSave && err != nil, now
	return err
}

func (f *Follower) close(ctx context.Context) {
	_ = f.save(ctx, time.Now()) // It is logged.
	for _, file := range f.files {
		file.release()
	}
}
