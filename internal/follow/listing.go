package follow

import (
	"cmp"
	"os"
	"path"
	"path/filepath"
	"slices"

	"go.uber.org/zap"
)

// entry is a file as one scan finds it on disk.
type entry struct {
	path     string
	id       fileID
	stamp    stamp
	standing standing
	// original is the path that it was rotated from, if any.
	original string
	// predates says that it was there before its glob was first followed.
	predates bool
	// taken says that a followed file has its content.
	taken bool

	head     []byte
	haveHead bool
}

// listing is one scan's view of the disk. Files outside the globs are added as they are asked for.
type listing struct {
	// entries holds the named and the rotated files.
	entries []*entry
	byID    map[fileID]*entry
	byPath  map[string]*entry
	folders []folder
	// untaken holds, for some folders, the files that no followed file had when it was made.
	untaken map[string][]*entry
}

func (f *Follower) list() *listing {
	l := &listing{byID: map[fileID]*entry{}, byPath: map[string]*entry{}, untaken: map[string][]*entry{}}
	guessed := false
	for _, g := range f.globs {
		names, folders := g.search()
		guessed = guessed || g.isGuess && len(names) > 0
		if len(names) == 0 && !g.isGuess && !f.scanned {
			f.Logger.Warn("No file matches yet", zap.Stringer("files", g))
		}
		for _, name := range names {
			l.add(g, name, named)
		}
		for dir, folder := range folders {
			l.folders = append(l.folders, folder)
			for _, name := range fileNames(folder.path) {
				if _, matched := slices.BinarySearch(names, path.Join(dir, name)); !matched {
					l.add(g, path.Join(dir, name), rotated)
				}
			}
		}
	}
	if len(f.Guesses) > 0 && !guessed && !f.scanned {
		f.Logger.Warn("No file matches yet", zap.Strings("files", f.Guesses))
	}
	slices.SortStableFunc(l.entries, oldestFirst)
	return l
}

// oldestFirst puts a rotated file before its successor. Within one tick of the clock, a higher number is older.
func oldestFirst(a, b *entry) int {
	return cmp.Or(cmp.Compare(a.stamp.ModTime, b.stamp.ModTime), cmp.Compare(len(b.original), len(a.original)), cmp.Compare(b.path, a.path))
}

func fileNames(dir string) (names []string) {
	entries, _ := os.ReadDir(dir) // An unreadable folder has nothing to follow.
	for _, e := range entries {
		if !e.IsDir() {
			names = append(names, e.Name())
		}
	}
	return names
}

func (l *listing) add(g glob, name string, as standing) {
	original := g.original(name)
	if as == rotated && original == "" {
		return
	}
	e := l.at(filepath.Join(g.base, name))
	if e == nil {
		return
	}
	if e.standing == stray {
		l.entries, e.predates = append(l.entries, e), true
	}
	if original != "" {
		e.original = filepath.Join(g.base, original)
		if isCompressed(name) {
			as = rotated // Whatever the glob says, it is never written to.
		}
	}
	e.standing, e.predates = min(e.standing, as), e.predates && g.isNew
}

// at gives the regular file at a path, or nil. A file with several names has one entry.
func (l *listing) at(path string) *entry {
	if e, known := l.byPath[path]; known {
		return e
	}
	id, info, err := statPath(path)
	if err != nil || !info.Mode().IsRegular() {
		l.byPath[path] = nil
		return nil
	}
	if l.byID[id] == nil {
		l.byID[id] = &entry{path: path, id: id, stamp: stampOf(info), standing: stray}
	}
	l.byPath[path] = l.byID[id]
	return l.byID[id]
}

func (l *listing) untakenIn(dir string) []*entry {
	entries, known := l.untaken[dir]
	if !known {
		for _, name := range fileNames(dir) {
			if e := l.at(filepath.Join(dir, name)); e != nil && !e.taken {
				entries = append(entries, e)
			}
		}
		slices.SortStableFunc(entries, oldestFirst)
		l.untaken[dir] = entries
	}
	return entries
}

// unfinished reports whether e is a compressed copy of a file that is still there, and so may be half written.
func (l *listing) unfinished(e *entry) bool {
	if !isCompressed(e.path) {
		return false
	}
	source := l.at(e.path[:len(e.path)-len(".gz")])
	return source != nil && source.path != e.original
}

func (e *entry) inspect(look func(content)) error {
	return (&file{checkpoint: checkpoint{ID: e.id, Path: e.path}}).inspect(look)
}

// start gives the first bytes of the text, or none if it cannot be read.
func (e *entry) start() []byte {
	if !e.haveHead {
		_ = e.inspect(func(c content) { e.head = c.head() })
		e.haveHead = true
	}
	return e.head
}

func (e *entry) has(p fingerprint) (ok bool) {
	if p.startsLike(e.start()) {
		_ = e.inspect(func(c content) { ok = c.has(p) })
	}
	return ok
}
