package store_test

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"

	"github.com/agentcol/agentcol/internal/enginetest"
	"github.com/agentcol/agentcol/internal/query"
	"github.com/agentcol/agentcol/internal/store"
)

func TestEngine(t *testing.T) {
	enginetest.Run(t, enginetest.Engine{Rounds: 10, New: func(t *testing.T) enginetest.Database { return file{openDB(t), map[int]string{}} }})
}

// file is an enginetest.Database.
type file struct {
	*db
	paths map[int]string
}

// Open gives each process the file by another name, and so a writer and caches of its own.
func (f file) Open(process int) query.Store {
	if f.paths[process] == "" {
		link := filepath.Join(f.t.TempDir(), "link")
		if err := os.Symlink(filepath.Dir(f.path), link); err != nil {
			f.t.Skip(err)
		}
		f.paths[process] = filepath.Join(link, filepath.Base(f.path))
	}
	return must(store.Open(f.paths[process]))
}

func (f file) Holds(texts []string) map[string]bool {
	all, held := f.bytesOnDisk(), map[string]bool{}
	for _, text := range texts {
		held[text] = bytes.Contains(all, []byte(text))
	}
	return held
}

func (f file) Check() { f.assertConsistent() }

// bytesOnDisk joins the database, its log and a fresh backup.
func (d *db) bytesOnDisk() (all []byte) {
	backup := filepath.Join(d.t.TempDir(), "backup.db")
	for _, path := range []string{d.path, d.path + "-wal", backup} {
		if path == backup {
			d.check(d.Backup(d.t.Context(), backup))
		}
		all = append(all, must(os.ReadFile(path))...)
	}
	return all
}
