package importer

import (
	"bytes"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	_ "modernc.org/sqlite" // The driver.

	"github.com/agentcol/agentcol/internal/event"
)

const (
	sqliteMagic = "SQLite format 3\x00"
	// maxCopySize bounds the temporary copy of a database.
	maxCopySize = 8 << 30
)

// readSQLite reads agentmaker's database. SQLite cannot read a stream, nor a WAL
// without writing an index beside it, so those are read from a private copy.
func (in *input) readSQLite(ctx context.Context, content io.Reader, file *os.File) error {
	path := regularPath(file)
	if wal, err := os.Stat(path + "-wal"); path != "" && (err != nil || wal.Size() == 0) {
		return in.readRows(ctx, path, "immutable=1")
	}
	dir, err := os.MkdirTemp("", "agentcol-import-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	copied := filepath.Join(dir, "traces.db")
	if path == "" {
		err = writeCopy(copied, content)
	} else {
		err = snapshot(copied, path)
	}
	if err != nil {
		return in.broken(0, err)
	}
	return in.readRows(ctx, copied, "mode=rw")
}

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

// snapshot copies a database that may be in use. Only a checkpoint, which
// changes the main file, can make the two copies disagree.
func snapshot(copied, path string) error {
	for range 5 {
		before, err := os.Stat(path)
		if err != nil {
			return err
		}
		err = errors.Join(copyFile(copied, path), copyFile(copied+"-wal", path+"-wal"))
		if after, statErr := os.Stat(path); statErr == nil && after.ModTime().Equal(before.ModTime()) {
			return err
		}
	}
	return errors.New("the database kept changing while it was copied")
}

// copyFile takes a missing file for an empty one: a WAL goes when its writer closes.
func copyFile(copied, path string) error {
	file, err := os.Open(path)
	if errors.Is(err, os.ErrNotExist) {
		return writeCopy(copied, strings.NewReader(""))
	}
	if err != nil {
		return err
	}
	defer file.Close()
	return writeCopy(copied, file)
}

func writeCopy(path string, content io.Reader) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	n, err := io.Copy(file, io.LimitReader(content, maxCopySize+1))
	if n > maxCopySize {
		err = fmt.Errorf("the database is larger than %d GiB", maxCopySize>>30)
	}
	return errors.Join(err, file.Close())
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
