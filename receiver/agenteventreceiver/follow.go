package agenteventreceiver

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"slices"
	"time"

	"github.com/bmatcuk/doublestar/v4"
	"go.opentelemetry.io/collector/extension/xextension/storage"
	"go.uber.org/zap"
)

const (
	offsetsKey = "files"
	// saveInterval is how stale saved offsets may be. Reading again is harmless.
	saveInterval = time.Second
	// retryInterval is the least wait after the pipeline refused a batch.
	retryInterval = time.Second
	// linger is how long a file that left the globs is read after its last
	// change, since its writer may still have it open.
	linger = time.Minute
	// maxOpenFiles stay open between polls, so that deleting them loses no line.
	maxOpenFiles = 256
)

// follower polls the files that match its globs. A file's position moves only
// once the pipeline has taken the events before it; a refused batch is read
// again from the file. It belongs to one goroutine.
type follower struct {
	globs   []string
	out     *outlet
	offsets storage.Client

	files []*file
	// polled says that files met from now on are being written, not a backlog.
	polled  bool
	unsaved bool
	savedAt time.Time
	// warned holds the last problem logged about each subject.
	warned map[string]string
}

func (f *follower) run(ctx context.Context, interval time.Duration) {
	for wait := time.Duration(0); ; {
		select {
		case <-ctx.Done():
			f.close(context.WithoutCancel(ctx))
			return
		case <-time.After(wait):
		}
		start := time.Now()
		f.scan(start)
		// However large the globs, looking takes a small share of one core.
		wait = max(interval, 20*time.Since(start))
		more, err := f.read(ctx, start)
		if f.warn("Events from files are waiting for the pipeline", "", err); err != nil {
			wait = max(wait, retryInterval)
		} else if more {
			wait = 0
		}
		if time.Since(f.savedAt) >= saveInterval {
			f.save(ctx)
		}
	}
}

// scan brings the list of files up to date with the disk.
func (f *follower) scan(now time.Time) {
	known := make(map[fileID]*file, len(f.files))
	for _, file := range f.files {
		file.matched = false
		known[file.ID] = file
	}
	var fresh []*file
	for _, path := range f.match() {
		id, info, err := statFile(path)
		if err != nil || !info.Mode().IsRegular() {
			continue
		}
		if known[id] == nil {
			known[id] = &file{checkpoint: checkpoint{ID: id}, live: f.polled}
			fresh = append(fresh, known[id])
		}
		known[id].Path, known[id].info, known[id].matched = path, info, true
	}
	for _, file := range f.files {
		fresh = append(fresh, f.track(file, known, now)...)
	}
	fresh = slices.DeleteFunc(fresh, isGone)
	// A rotated file's events come before those of its successor.
	slices.SortStableFunc(fresh, func(a, b *file) int { return a.info.ModTime().Compare(b.info.ModTime()) })
	f.files = append(slices.DeleteFunc(f.files, isGone), fresh...)
	f.polled = true
}

func (f *follower) match() []string {
	var paths []string
	for _, glob := range f.globs {
		matches, _ := doublestar.FilepathGlob(glob, doublestar.WithFilesOnly()) // Validate has checked the pattern.
		if len(matches) == 0 && !f.polled {
			f.out.log.Warn("No file matches yet", zap.String("files", glob))
		}
		paths = append(paths, matches...)
	}
	return paths
}

// track finds where the content read so far now is. If it was truncated from a
// file that still matches, track returns that file, to be read from its start.
func (f *follower) track(old *file, known map[fileID]*file, now time.Time) (restarted []*file) {
	if !old.matched {
		old.restat()
	}
	if old.info != nil && (!old.changed() || old.intact()) {
		return nil
	}
	f.unsaved = true
	old.release()
	if old.matched {
		restarted = []*file{{checkpoint: checkpoint{ID: old.ID, Path: old.Path}, info: old.info, matched: true, live: true}}
	}
	old.gone = !old.findRotated(known)
	old.activeAt = now
	return restarted
}

// read gives each file a turn, and reports whether one has more to read.
func (f *follower) read(ctx context.Context, now time.Time) (more bool, err error) {
	defer func() {
		f.files = slices.DeleteFunc(f.files, isGone)
		f.limitOpenFiles()
	}()
	turns := 0
	for _, file := range f.files {
		final := !file.matched && !file.changed() && now.Sub(file.activeAt) > linger
		if ctx.Err() != nil || (!file.changed() && !final) {
			continue
		}
		if turns++; turns%maxOpenFiles == 0 {
			f.limitOpenFiles()
		}
		before := file.Position
		err := file.drain(ctx, f.out, now, final)
		f.unsaved = f.unsaved || file.Position != before || final
		if errors.Is(err, errRefused) {
			return false, err
		}
		f.warn("Cannot read a followed file", file.Path, err)
		more = more || (err == nil && file.changed())
		if final {
			file.release()
			file.gone = true
		}
	}
	return more, nil
}

func isGone(f *file) bool { return f.gone }

// limitOpenFiles keeps the most recently written files open.
func (f *follower) limitOpenFiles() {
	open := slices.DeleteFunc(slices.Clone(f.files), func(file *file) bool { return file.handle == nil })
	if len(open) <= maxOpenFiles {
		return
	}
	slices.SortFunc(open, func(a, b *file) int { return b.info.ModTime().Compare(a.info.ModTime()) })
	for _, file := range open[maxOpenFiles:] {
		file.release()
	}
}

// warn logs a problem once, however many polls meet it.
func (f *follower) warn(message, path string, err error) {
	subject := message + path
	switch {
	case err == nil || errors.Is(err, os.ErrNotExist) && path != "":
		delete(f.warned, subject)
	case f.warned[subject] != err.Error():
		f.warned[subject] = err.Error()
		f.out.log.Warn(message, zap.Error(err))
	}
}

func (f *follower) load(ctx context.Context) error {
	f.warned = map[string]string{}
	data, err := f.offsets.Get(ctx, offsetsKey)
	if err != nil || data == nil {
		return err
	}
	return json.Unmarshal(data, &f.files)
}

func (f *follower) save(ctx context.Context) {
	if !f.unsaved {
		return
	}
	data, err := json.Marshal(f.files)
	if err == nil {
		err = f.offsets.Set(ctx, offsetsKey, data)
	}
	f.warn("Cannot save the followed files' offsets", "", err)
	f.unsaved, f.savedAt = err != nil, time.Now()
}

func (f *follower) close(ctx context.Context) {
	f.save(ctx)
	for _, file := range f.files {
		file.release()
	}
}
