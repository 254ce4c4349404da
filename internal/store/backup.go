package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/agentcol/agentcol/internal/query"
)

// Backup writes a consistent copy of the database to a new file, with mode
// 0600, while writes go on. The file appears only once it is whole.
func (s *Store) Backup(ctx context.Context, dest string) error {
	if _, err := os.Lstat(dest); !errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%w: %s exists already", query.ErrInvalid, dest)
	}
	if err := s.backup(ctx, dest); err != nil {
		return fmt.Errorf("cannot write the backup %s: %w", dest, explain(err))
	}
	return nil
}

func (s *Store) backup(ctx context.Context, dest string) error {
	dest, err := filepath.Abs(dest)
	if err != nil {
		return err
	}
	partial, err := os.CreateTemp(filepath.Dir(dest), filepath.Base(dest)+".partial-*")
	if err != nil {
		return err
	}
	defer os.Remove(partial.Name())
	defer partial.Close()
	// The pool's connections are for brief reads, and refuse to write any file.
	db, err := sql.Open("sqlite", s.dsn)
	if err != nil {
		return err
	}
	defer db.Close()
	if _, err := db.ExecContext(ctx, `VACUUM INTO ?`, partial.Name()); err != nil {
		return err
	}
	if err := errors.Join(partial.Sync(), partial.Close()); err != nil {
		return err
	}
	return os.Rename(partial.Name(), dest)
}
