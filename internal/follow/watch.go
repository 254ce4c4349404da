package follow

import (
	"cmp"
	"math"
	"slices"
	"time"
)

const (
	// maxOpenFiles stay open, so that deleting them loses no line. They are those written last.
	maxOpenFiles = 256
	// quietPerPoll is how many files, besides the open ones in use, and how many folders one poll looks at.
	quietPerPoll = 400
	// rescanInterval bounds how long a change can hide, as when a file system keeps no times for folders.
	rescanInterval = time.Minute
)

// watch notes which files have grown, and whether a scan is needed. Its system
// calls do not grow with the number of files. Notifications would cost less at
// rest, but miss network disks, and fire for each write to a database in the same folder.
func (f *Follower) watch(now time.Time) {
	f.polls++
	// inTurn spreads n things over as many polls as they need.
	inTurn := func(i, n int) bool { return i/quietPerPoll == f.polls%((n+quietPerPoll-1)/quietPerPoll) }
	for i, file := range f.files {
		if file.session != nil && now.Sub(file.activeAt) > sessionLinger {
			file.session = nil
		}
		busy := file.handle != nil && now.Sub(file.activeAt) < linger
		if (busy || inTurn(i, len(f.files))) && !file.look() {
			f.stale = true
		}
	}
	for i, d := range f.folders {
		if inTurn(i, len(f.folders)) && statFolder(d.path) != d {
			f.stale = true
		}
	}
	if now.Sub(f.scannedAt) > rescanInterval {
		f.stale = true
	}
}

// look updates seen, and reports whether that is all that has changed.
func (f *file) look() bool {
	if f.standing == lost && f.handle == nil {
		return true
	}
	id, info, err := f.stat()
	if err != nil || id != f.ID {
		return false
	}
	f.seen = stampOf(info)
	return f.Marked > 0 || !f.changed()
}

// holdOpen keeps open the files with unread lines, and then those written last.
func (f *Follower) holdOpen() {
	var wanted []*file
	for _, file := range f.files {
		if file.handle != nil || (file.standing != lost && (file.changed() || file.Marked == 0)) {
			wanted = append(wanted, file)
		}
	}
	if len(wanted) > maxOpenFiles {
		slices.SortStableFunc(wanted, func(a, b *file) int { return cmp.Compare(b.urgency(), a.urgency()) })
		for _, file := range wanted[maxOpenFiles:] {
			file.release()
		}
	}
	for _, file := range wanted[:min(len(wanted), maxOpenFiles)] {
		_ = file.open() // Reading reports what cannot be opened.
	}
}

func (f *file) urgency() int64 {
	if f.changed() {
		return math.MaxInt64
	}
	return f.seen.ModTime
}
