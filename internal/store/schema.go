package store

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"embed"
	"errors"
	"fmt"
)

// applicationID marks the file as ours: "AgCo".
const applicationID = 0x4167436f

// The file migrations/N.sql brings a database from format N-1 to N. A released one is never changed.
//
//go:embed migrations/*.sql
var migrations embed.FS

// currentFormat is the number of the last migration.
const currentFormat = 2

// statusSQL is the status of the run r now. Silence ends a run without any write.
const statusSQL = `CASE WHEN r.open_status != '' AND r.ends_ms > (julianday('now') - 2440587.5) * 86400000 THEN r.open_status ELSE r.final_status END`

// formatVersion gives 0 for an empty database, and refuses one that this program must not touch.
func formatVersion(ctx context.Context, conn *sql.Conn) (int, error) {
	var id, version, tables int
	err := conn.QueryRowContext(ctx, `SELECT application_id, user_version, (SELECT count(*) FROM sqlite_master)
		FROM pragma_application_id, pragma_user_version`).Scan(&id, &version, &tables)
	switch {
	case err != nil:
		return 0, err
	case id == 0 && version == 0 && tables == 0:
		return 0, nil
	case id != applicationID:
		return 0, errors.New(`it is another program's SQLite file, and was left as it is; choose another path, or read agentmaker's files with "agentcol import"`)
	case version > currentFormat:
		return 0, fmt.Errorf("a newer agentcol wrote it (format %d; this one reads up to %d): upgrade agentcol", version, currentFormat)
	}
	return version, nil
}

// migrate brings the database to the current format, or changes nothing.
func (s *Store) migrate(ctx context.Context, db *sql.DB) error {
	conn, err := db.Conn(ctx)
	if err != nil {
		return err
	}
	defer conn.Close()
	version, err := formatVersion(ctx, conn)
	if err != nil {
		return err
	}
	if version == 0 {
		// Both hold only if set before the first page is written.
		if _, err := conn.ExecContext(ctx, `PRAGMA page_size = 16384; PRAGMA auto_vacuum = INCREMENTAL`); err != nil {
			return err
		}
	}
	if s.path != Memory {
		var mode string
		if err := conn.QueryRowContext(ctx, `PRAGMA journal_mode = WAL`).Scan(&mode); err != nil {
			return err
		}
		if mode != "wal" {
			return errors.New("its file system does not support SQLite's write-ahead log; use a local disk")
		}
	}
	if version == currentFormat {
		return nil
	}
	if version > 0 {
		// An older agentcol would go on writing the older format. This lock is had only with no other process on the file.
		if _, err := conn.ExecContext(ctx, `PRAGMA locking_mode = EXCLUSIVE`); err != nil {
			return err
		}
		// The lock goes with the connection.
		defer func() { _ = conn.Raw(func(any) error { return driver.ErrBadConn }) }()
	}
	tx, err := conn.BeginTx(ctx, nil)
	if isBusy(err) && version > 0 {
		return explained{fmt.Sprintf("it has format %d, and cannot be moved to format %d while another program has it open; stop that one first", version, currentFormat), err}
	} else if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }()
	// Another process may have got here first.
	version, err = formatVersion(ctx, conn)
	if err != nil {
		return err
	}
	for version < currentFormat {
		version++
		script, err := migrations.ReadFile(fmt.Sprintf("migrations/%d.sql", version))
		if err == nil {
			_, err = tx.ExecContext(ctx, fmt.Sprintf("%s;\nPRAGMA application_id = %d; PRAGMA user_version = %d", script, applicationID, version))
		}
		if err != nil {
			return fmt.Errorf("moving it to format %d: %w", version, explain(err))
		}
	}
	return tx.Commit()
}
