package follow

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// scan brings the followed files up to date with the disk, however many
// rotations it has missed: each finds its content again, and what is left is new.
func (f *Follower) scan(now time.Time) {
	l := f.list()
	f.folders, f.scannedAt = l.folders, now
	f.stale = slices.ContainsFunc(l.folders, func(d folder) bool { return d.stamp.recent() })

	// unmoved holds the names that have kept their inode: if those are rotated, it is by copying.
	unmoved := map[string]*file{}
	origins := map[uint64]bool{}
	for _, file := range f.files {
		origins[file.Origin] = true
		if file.standing == lost && file.Marked > 0 {
			continue
		}
		if e := l.at(file.Path); e != nil && e.id == file.ID {
			unmoved[e.path] = file
		}
		l.confirm(file, now)
	}
	for _, file := range f.files {
		f.begin(file, origins)
		if file.standing == lost && file.Marked > 0 {
			l.relocate(file, now)
		}
	}
	for _, e := range l.entries {
		if !e.taken && !l.unfinished(e) && !l.copyOf(e, unmoved[e.original]) {
			f.begin(f.adopt(e, now), origins)
		}
	}
	f.sweep()
	f.offsets.noteGlobs(f.globs)
	f.scanned = true
}

// confirm looks for a file by its inode, and loses it unless that still has its content.
func (l *listing) confirm(f *file, now time.Time) {
	e := l.byID[f.ID]
	if e == nil || e.taken {
		f.lose(now)
		return
	}
	switch {
	case f.Marked == 0:
		// What has since filled an empty file may be a copy, so it is judged like a new file.
		f.forgotten = e.stamp.Size > 0 && e.stamp != f.drained && e.standing != stray
	case !f.isIn(e):
		f.release()
		f.lose(now)
		return
	}
	if !f.forgotten {
		f.take(e, now)
	}
}

// isIn reports whether the file's inode, found as e, still has its content.
func (f *file) isIn(e *entry) bool {
	if f.Packed != (stamp{}) {
		return e.stamp == f.Packed
	}
	there := file{checkpoint: checkpoint{ID: e.id, Path: e.path, fingerprint: f.fingerprint}, handle: f.handle}
	return (e.stamp == f.drained && !e.stamp.recent()) || there.intact()
}

func (f *file) lose(now time.Time) {
	if f.standing != lost {
		f.standing, f.activeAt = lost, now
	}
	f.forgotten = f.Marked == 0 && f.handle == nil
	f.look()
}

// take makes e the place of the file's content.
func (f *file) take(e *entry, now time.Time) {
	if f.ID != e.id {
		f.release()
		f.drained = stamp{}
	}
	if f.ID != e.id || f.Path != e.path {
		f.ID, f.Path, f.activeAt, f.unsaved = e.id, e.path, now, true
	}
	if e.standing != stray || f.family == "" {
		f.family = cmp.Or(e.original, e.path)
	}
	f.standing, f.seen, e.taken = e.standing, e.stamp, true
	f.length = e.stamp.Size
	if f.Packed != (stamp{}) {
		f.Packed, f.drained = e.stamp, e.stamp
	}
	if f.Skip && f.standing == named {
		f.Skip, f.drained, f.unsaved = false, stamp{}, true
	}
}

// relocate looks for a lost file's content: in itself, in its place, or in a
// file beside it whose name starts the same.
func (l *listing) relocate(f *file, now time.Time) {
	dir, name := filepath.Split(f.Path)
	stem, _, _ := strings.Cut(name, ".")
	free := func(e *entry) bool {
		return e != nil && !e.taken && !l.unfinished(e) && (f.Packed == stamp{} || f.Packed.Size == e.stamp.Size)
	}
	place := l.at(f.Path)
	truncated := place != nil && place.id == f.ID && place.standing == named
	var shorter *entry
	for _, candidates := range [][]*entry{{l.byID[f.ID], place}, l.untakenIn(dir)} {
		for _, e := range candidates {
			if !free(e) || (e.id != f.ID && !strings.HasPrefix(filepath.Base(e.path), stem)) {
				continue
			}
			// A handle is given up only for a file that has all that it reaches.
			if e.has(f.fingerprint) && (f.handle == nil || !e.endsBefore(f.seen.Size)) {
				f.take(e, now)
				return
			}
			if truncated && shorter == nil && e.original != "" && f.Head != 0 && f.startsLike(e.start()) && e.endsBefore(f.Marked) {
				shorter = e
			}
		}
	}
	// Lines that were written between a copy and its truncation were read, and are not in the copy.
	if shorter != nil {
		f.take(shorter, now)
		_ = f.inspect(func(c content) { f.fingerprint = c.whole() })
		f.Skip = true
	}
}

func (e *entry) endsBefore(offset int64) (ok bool) {
	_ = e.inspect(func(c content) { ok = len(c.sample(offset-1, 1)) == 0 })
	return ok
}

// copyOf reports whether e may be a copy of a file that has yet to be truncated. It is taken up once that has been.
func (l *listing) copyOf(e *entry, known *file) bool {
	if known == nil || len(e.start()) == 0 {
		return false
	}
	source := l.at(e.original)
	var copied fingerprint
	if bytes.HasPrefix(source.start(), e.start()) {
		_ = e.inspect(func(c content) { copied = c.whole() })
	}
	// The source may have been truncated since it was confirmed.
	return (copied.Marked > 0 && source.has(copied)) || (source.taken && known.ID == source.id && !known.intact())
}

func (f *Follower) adopt(e *entry, now time.Time) *file {
	adopted := &file{key: f.offsets.newKey(), live: f.scanned}
	adopted.Skip = e.predates && e.standing == rotated
	adopted.take(e, now)
	f.files = append(f.files, adopted)
	return adopted
}

var errNotText = errors.New("is compressed or UTF-16, and cannot be followed: use agentcol import")

// begin gives a file that has its first content a fingerprint, which is saved before any of its events is sent.
func (f *Follower) begin(file *file, origins map[uint64]bool) {
	if file.Marked > 0 || file.forgotten {
		return
	}
	file.drained = file.seen
	if file.seen.Size == 0 {
		return
	}
	var head []byte
	err := file.inspect(func(c content) {
		head = c.head()
		switch {
		case file.Skip && !c.compressed:
			file.fingerprint = c.whole()
		// The first few bytes of an event are those of any file.
		case len(head) == sampleSize || bytes.ContainsAny(head, "}\n"):
			file.fingerprint = c.fingerprint(int64(len(head)))
		}
	})
	// In UTF-16, an offset in the text is not one in the file.
	notText := len(head) >= 2 && slices.Contains([]string{"\x1f\x8b", "\xff\xfe", "\xfe\xff"}, string(head[:2]))
	if notText || (file.standing == named && isCompressed(file.Path)) {
		file.fingerprint, err = fingerprint{}, fmt.Errorf("%s %w", file.Path, errNotText)
	}
	f.warn("Cannot read a followed file", file.Path, err)
	if file.Marked == 0 {
		return
	}
	// Truncation leaves the inode, and the next generation's events must have other ids.
	file.Origin = file.ID.Inode
	for origins[file.Origin] {
		file.Origin += 1<<32 + 1
	}
	origins[file.Origin], file.unsaved, f.mustSave = true, true, true
	file.drained = stamp{}
}
