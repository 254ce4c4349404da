package follow

import (
	"io/fs"
	"os"
	"time"

	"github.com/agentcol/agentcol/internal/event"
	"github.com/agentcol/agentcol/internal/sessionfile"
)

// fileID tells files apart whatever their names. A deleted file's is soon used again.
type fileID struct {
	Device uint64 `json:"device"`
	Inode  uint64 `json:"inode"`
}

// stamp changes when a file is written.
type stamp struct {
	Size    int64 `json:"size"`
	ModTime int64 `json:"mod_time"`
}

func stampOf(info fs.FileInfo) stamp { return stamp{info.Size(), info.ModTime().UnixNano()} }

// recent reports whether a write now could leave the time as it is: some file systems count in steps of two seconds.
func (s stamp) recent() bool { return time.Since(time.Unix(0, s.ModTime)).Abs() < 2*time.Second }

// cursor is all that a reader needs to go on where it stopped. It is saved with
// the file, and moves only past what the pipeline has taken.
type cursor struct {
	Position event.Position `json:"position"`
	// Identity goes into the event_id of events that have no identity of their own.
	Identity uint64 `json:"identity"`
	// IsSession marks a coding agent's session file.
	IsSession bool `json:"session,omitempty"`
}

// checkpoint is what is saved about a file. It holds none of the file's text.
type checkpoint struct {
	ID   fileID `json:"id"`
	Path string `json:"path"`
	fingerprint
	cursor
	// Origin stays with the content when that is copied. It is the first inode
	// where it can be, so that reading again with no saved offsets gives the same ids.
	Origin uint64 `json:"origin"`
	// Packed is the stamp of a compressed file that has been read to its end. Such a
	// file never changes, so this spares unpacking it to know it again.
	Packed stamp `json:"packed,omitzero"`
	// Skip marks a rotated file that has nothing to give, and is known so that it is not taken for a new one.
	Skip bool `json:"skip,omitempty"`
}

// standing says why a file is followed.
type standing int

const (
	// named by a glob.
	named standing = iota
	// rotated from a name that a glob matches.
	rotated
	// A stray has left the globs under some other name.
	stray
	// A lost file's content has no known name, though a handle may still reach it.
	lost
)

// file is one generation of content, which is followed from name to name and into its copies.
type file struct {
	checkpoint
	// key names the saved checkpoint, and unsaved says that it is stale.
	key     string
	unsaved bool

	standing standing
	// family is the name that the content was written under.
	family string
	handle *os.File
	// session is the reader of a session file that is in use.
	session *sessionfile.Reader
	// seen is from the latest look, and drained from the last one that was read to its end.
	seen, drained stamp
	// length is the latest size that was surely this content's.
	length   int64
	activeAt time.Time
	// live says that whatever is unread has only just been written, and ended
	// that the file has been read as one that will grow no more.
	live, ended, forgotten bool
	// singlyUntil is the offset up to which events are sent one by one, to find those that are refused.
	singlyUntil int64
}

func (f *file) changed() bool { return f.seen != f.drained }

// readable is false for a file that was empty at the last scan, and for one that is out of reach.
func (f *file) readable() bool { return f.Marked > 0 && (f.standing != lost || f.handle != nil) }

func (f *file) unread() bool { return f.changed() && f.readable() }

// missed is about how many bytes were seen but are now out of reach.
func (f *file) missed() int64 {
	// A position is before the last line's end.
	unread := f.length - f.Position.Offset - int64(len("\r\n"))
	if f.standing != lost || f.readable() || f.Skip || f.Packed != (stamp{}) {
		return 0
	}
	return unread
}

func (f *file) stat() (fileID, fs.FileInfo, error) {
	if f.standing == lost {
		return statHandle(f.handle)
	}
	return statPath(f.Path)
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
	if id, _, err := statHandle(handle); err != nil || id != f.ID {
		handle.Close()
		return fs.ErrNotExist
	}
	f.handle = handle
	return nil
}

func (f *file) release() {
	f.session = nil
	if f.handle != nil {
		f.handle.Close()
		f.handle = nil
	}
}

// inspect calls look with the file's content, and leaves the file open only if it was.
func (f *file) inspect(look func(content)) error {
	if f.handle == nil {
		defer f.release()
	}
	if err := f.open(); err != nil {
		return err
	}
	look(f.content())
	return nil
}

// intact reports whether the file still holds what was seen in it. One that
// cannot be opened gets the benefit of the doubt, since drain checks again.
func (f *file) intact() bool {
	ok := true
	_ = f.inspect(func(c content) { ok = c.has(f.fingerprint) })
	return ok
}
