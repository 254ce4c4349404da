package agenteventreceiver

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/cespare/xxhash/v2"

	"github.com/agentcol/agentcol/internal/event"
)

// fileID tells files apart whatever their names.
type fileID struct {
	Device uint64 `json:"device"`
	Inode  uint64 `json:"inode"`
}

// checkpoint is what is saved about a file. It holds none of the file's text.
type checkpoint struct {
	ID       fileID         `json:"id"`
	Path     string         `json:"path"`
	Position event.Position `json:"position"`
	// Mark recognises the content before Position.
	Mark uint64 `json:"mark"`
	// Identity goes into the event_id of events that have no identity of their
	// own. It comes from the file alone, so a restart without storage finds it again.
	Identity uint64 `json:"identity"`
}

// file is one followed file.
type file struct {
	checkpoint
	handle *os.File
	// info is from the latest scan, and drained from the last one read to its end.
	info, drained fs.FileInfo
	activeAt      time.Time
	// matched says that a glob names the file; gone, that it is to be forgotten.
	matched, gone bool
	// live says that whatever is unread has only just been written.
	live bool
}

func (f *file) changed() bool {
	return f.drained == nil || f.info.Size() != f.drained.Size() || !f.info.ModTime().Equal(f.drained.ModTime())
}

// restat sets info for a file that no glob names, to nil if it cannot be found.
func (f *file) restat() {
	f.info = nil
	if f.handle != nil {
		f.info, _ = f.handle.Stat()
	} else if id, info, err := statFile(f.Path); err == nil && id == f.ID {
		f.info = info
	}
}

func (f *file) open() error {
	if f.handle != nil {
		return nil
	}
	handle, err := openShared(f.Path)
	if err != nil {
		return err
	}
	// The name may have passed to another file since the scan.
	if info, err := handle.Stat(); err != nil || !os.SameFile(info, f.info) {
		handle.Close()
		return fs.ErrNotExist
	}
	f.handle = handle
	return nil
}

func (f *file) release() {
	if f.handle != nil {
		f.handle.Close()
		f.handle = nil
	}
}

// intact reports whether the file still holds what was read from it. One that
// cannot be opened gets the benefit of the doubt, until drain reports it.
func (f *file) intact() bool {
	if f.handle == nil {
		defer f.release()
	}
	return f.Position.Offset == 0 || f.open() != nil || (f.Mark != 0 && mark(f.handle, f.Position.Offset) == f.Mark)
}

// mark hashes both ends of the first n bytes. Unlike the size, it shows a file
// that was truncated and has grown back between two polls. It is 0 for a shorter file.
func mark(handle *os.File, n int64) uint64 {
	size := min(n, 1024)
	ends := make([]byte, 2*size)
	_, err1 := handle.ReadAt(ends[:size], 0)
	_, err2 := handle.ReadAt(ends[size:], n-size)
	if err1 != nil || err2 != nil {
		return 0
	}
	return xxhash.Sum64(ends)
}

// findRotated moves f to the file beside it that has its content: itself under a
// new name, or else a copy. A copy that a glob has just matched is not read again.
func (f *file) findRotated(known map[fileID]*file) bool {
	dir, name := filepath.Split(f.Path)
	stem, _, _ := strings.Cut(name, ".")
	entries, _ := os.ReadDir(filepath.Clean(dir)) // An unreadable folder holds no candidate.
	var found *file
	for _, entry := range entries {
		if f.Position.Offset == 0 || !strings.HasPrefix(entry.Name(), stem) {
			continue
		}
		candidate := &file{checkpoint: f.checkpoint}
		candidate.Path = dir + entry.Name()
		var err error
		if candidate.ID, candidate.info, err = statFile(candidate.Path); err != nil || !candidate.info.Mode().IsRegular() {
			continue
		}
		if other := known[candidate.ID]; other != nil && other != f && (other.Position.Offset > 0 || other.gone) {
			continue
		}
		if (found == nil || candidate.ID == f.ID) && candidate.open() == nil && candidate.intact() {
			found = candidate
		}
		candidate.release()
	}
	if found == nil {
		return false
	}
	f.matched = false
	if other := known[found.ID]; other != nil && other != f {
		other.release()
		other.gone, f.matched = true, other.matched
	}
	f.checkpoint, f.info, f.drained = found.checkpoint, found.info, nil
	return true
}
