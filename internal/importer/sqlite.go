package importer

import (
	"bytes"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	_ "modernc.org/sqlite" // The driver.
	"modernc.org/sqlite/vfs"

	"github.com/agentcol/agentcol/internal/event"
)

const (
	sqliteMagic = "SQLite format 3\x00"
	// maxCopySize bounds the temporary copy of a database.
	maxCopySize = 8 << 30
)

// readSQLite reads agentmaker's database. A file is read where it is, and neither changed nor joined by another.
func (in *input) readSQLite(ctx context.Context, content io.Reader, file *os.File) error {
	path := regularPath(file)
	if path == "" {
		return in.readStream(ctx, content)
	}
	if wal, err := os.Stat(path + "-wal"); err != nil || wal.Size() == 0 {
		return in.readRows(ctx, path, "immutable=1")
	}
	if _, err := os.Stat(path + "-shm"); err == nil {
		return in.readRows(ctx, path, "mode=ro")
	}
	// With no index of the log, no program has the file open. Without locks, SQLite keeps its own index in memory.
	return in.readRows(ctx, path, "mode=ro&vfs="+locklessVFS+"&_pragma=locking_mode(EXCLUSIVE)")
}

// readStream reads a copy, as SQLite cannot read a stream. The copy has no
// name, so that its secrets go with the process however that ends.
func (in *input) readStream(ctx context.Context, content io.Reader) error {
	copied, err := namelessFile()
	if err != nil {
		return err
	}
	defer copied.Close()
	size, err := io.Copy(copied, io.LimitReader(content, maxCopySize+1))
	if size > maxCopySize {
		err = fmt.Errorf("the database is larger than %d GiB", maxCopySize>>30)
	}
	if err != nil {
		return in.broken(0, err)
	}
	name, files, err := vfs.New(onlyFile{copied, size})
	if err != nil {
		return err
	}
	defer files.Close()
	return in.readRows(ctx, "copy", "immutable=1&vfs="+name)
}

// onlyFile is a file system in which every name is that of one open file.
type onlyFile struct {
	file *os.File
	size int64
}

func (o onlyFile) Open(string) (fs.File, error) {
	return sharedFile{io.NewSectionReader(o.file, 0, o.size), o.file}, nil
}

type sharedFile struct {
	*io.SectionReader
	file *os.File
}

func (s sharedFile) Stat() (fs.FileInfo, error) { return s.file.Stat() }
func (sharedFile) Close() error                 { return nil }

// regularPath is the real path of a regular file, or else "".
func regularPath(file *os.File) string {
	if file == nil {
		return ""
	}
	path, _ := filepath.EvalSymlinks(file.Name())
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return ""
	}
	path, _ = filepath.Abs(path)
	return path
}

func (in *input) readRows(ctx context.Context, path, options string) error {
	uri := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/"), RawQuery: options}
	db, err := sql.Open("sqlite", uri.String())
	if err != nil {
		return err
	}
	defer db.Close()
	rows, err := queryTraces(ctx, db)
	if err != nil {
		return in.broken(0, err)
	}
	defer rows.Close()
	reader := event.Resume(nil, event.Position{}, false)
	var row int
	for rows.Next() {
		var text sql.RawBytes
		var createdAt string
		if err := rows.Scan(&row, &text, &createdAt); err != nil {
			return err
		}
		in.progress(len(text))
		reader.Continue(bytes.NewReader(text), row)
		met, err := in.readEvents(ctx, reader, createdAt)
		if err != nil {
			return err
		}
		if met == 0 {
			in.reject(row, event.CauseInvalidEvent, "the row has no event")
		}
	}
	if err := in.flush(ctx); err != nil || ctx.Err() != nil {
		return errors.Join(err, ctx.Err())
	}
	if err := rows.Err(); err != nil {
		return in.broken(row+1, err)
	}
	return nil
}

// queryTraces insists on a table: a view would run SQL of the file's choosing.
func queryTraces(ctx context.Context, db *sql.DB) (*sql.Rows, error) {
	var tables int
	if err := db.QueryRowContext(ctx, `SELECT count(*) FROM pragma_table_list('traces') WHERE type = 'table'`).Scan(&tables); err != nil {
		return nil, err
	}
	if tables == 0 {
		return nil, errors.New("it is not agentmaker's database, having no traces table (to move runs out of agentcol's, use agentcol export)")
	}
	return db.QueryContext(ctx, `SELECT rowid, event, coalesce(created_at, '') FROM traces ORDER BY rowid`)
}
