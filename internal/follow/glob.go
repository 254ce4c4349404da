package follow

import (
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// glob is a pattern beneath the last folder that has no wildcard.
type glob struct {
	base, pattern string
	// isNew says that the glob has never been searched, so rotated files that it finds are from before its time.
	isNew bool
	// isGuess is set for one of Settings.Guesses.
	isGuess bool
}

func newGlob(text string) (glob, error) {
	base, pattern := doublestar.SplitPattern(filepath.ToSlash(filepath.Clean(text)))
	base, err := filepath.Abs(filepath.FromSlash(base))
	return glob{base: base, pattern: pattern}, err
}

func (g glob) String() string { return filepath.Join(g.base, g.pattern) }

// rotatedNames find the name that a file had before it was rotated.
var rotatedNames = []*regexp.Regexp{
	// events.jsonl.1, events.jsonl.old
	regexp.MustCompile(`^(.+)\.(?:\d+|old)()$`),
	// events.jsonl-20270102, events.jsonl.2027-01-02_15. logrotate adds .backup if the writer made the new file first.
	regexp.MustCompile(`^(.+?)[._-]\d{4}[\dTZ._:-]*(?:backup)?()$`),
	// events.1.jsonl, events-2027-01-02T15-04-05.000.jsonl. A name such as agent-2.jsonl is more likely another writer's.
	regexp.MustCompile(`^(.+?)(?:\.\d{1,3}|[._-]\d{4}-?\d\d-?\d\d[\dTZ._:-]*)(\.[a-zA-Z]\w*)$`),
}

// original gives the name, matched by the glob, of which name is a rotation, or "".
func (g glob) original(name string) string {
	dir, plain := path.Split(strings.TrimSuffix(name, ".gz"))
	for _, form := range rotatedNames {
		if parts := form.FindStringSubmatch(plain); parts != nil && doublestar.MatchUnvalidated(g.pattern, dir+parts[1]+parts[2]) {
			return dir + parts[1] + parts[2]
		}
	}
	if isCompressed(name) && doublestar.MatchUnvalidated(g.pattern, dir+plain) {
		return dir + plain
	}
	return ""
}

// folder is one that a search looked into. Its stamp is zero if it does not exist.
type folder struct {
	path  string
	stamp stamp
}

func statFolder(path string) folder {
	if info, err := os.Stat(path); err == nil {
		return folder{path, stampOf(info)}
	}
	return folder{path: path}
}

// search gives the names that the glob matches, and the folders whose change could alter that.
func (g glob) search() (names []string, folders map[string]folder) {
	tree := &noting{FS: os.DirFS(g.base), base: g.base, folders: map[string]folder{}}
	names, _ = doublestar.Glob(tree, g.pattern, doublestar.WithFilesOnly()) // The receiver has checked the pattern.
	slices.Sort(names)
	return names, tree.folders
}

// noting stamps each folder just before it is looked into.
type noting struct {
	fs.FS
	base    string
	folders map[string]folder
}

func (n *noting) note(name string) {
	if _, noted := n.folders[name]; !noted {
		n.folders[name] = statFolder(filepath.Join(n.base, name))
	}
}

func (n *noting) ReadDir(name string) ([]fs.DirEntry, error) {
	n.note(name)
	return fs.ReadDir(n.FS, name)
}

func (n *noting) Stat(name string) (fs.FileInfo, error) {
	n.note(path.Dir(name))
	return fs.Stat(n.FS, name)
}
