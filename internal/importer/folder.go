package importer

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/bmatcuk/doublestar/v4"
)

// AnyFiles matches the files of a folder that may hold something to import.
var AnyFiles = []string{"**/*.{json,jsonl,ndjson,pb,jsonl.record}{,.gz,.zst}"}

// Find lists the files below a folder that match a glob. Those nearest the top come first, so that a session precedes its
// sub-agents, and then the oldest, so that it precedes its forks. Links to folders are not followed.
// A folder that cannot be read goes to refuse.
func Find(folder string, globs []string, refuse func(Rejection)) []string {
	type found struct {
		path  string
		depth int
		at    time.Time
	}
	var files []found
	_ = fs.WalkDir(os.DirFS(folder), ".", func(name string, entry fs.DirEntry, err error) error { // The function gives no error.
		path := filepath.Join(folder, filepath.FromSlash(name))
		switch unreadable, failed := errors.AsType[*fs.PathError](err); {
		case failed:
			refuse(Rejection{File: path, Error: unreadable.Err.Error()})
		case entry == nil:
		case entry.IsDir() && (entry.Name() == ".git" || entry.Name() == "node_modules"):
			return fs.SkipDir
		case slices.ContainsFunc(globs, func(glob string) bool { return doublestar.MatchUnvalidated(glob, name) }):
			if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
				files = append(files, found{path, strings.Count(name, "/"), info.ModTime()})
			}
		}
		return nil
	})
	slices.SortStableFunc(files, func(a, b found) int { return cmp.Or(cmp.Compare(a.depth, b.depth), a.at.Compare(b.at)) })
	paths := make([]string, len(files))
	for i, file := range files {
		paths[i] = file.path
	}
	return paths
}
