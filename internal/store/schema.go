package store

import (
	"context"
	"database/sql"
	_ "embed"
	"errors"
	"fmt"
	"strings"
)

// applicationID marks the file as ours: "AgCo".
const applicationID = 0x4167436f

//go:embed schema.sql
var schemaTemplate string

// migrations[i] brings a database from format version i to i+1. A released
// migration is never changed; a new format adds one.
var migrations = []string{
	strings.NewReplacer(
		"{{sums}}", strings.Join(sumColumns, " INTEGER NOT NULL, ")+" INTEGER NOT NULL",
		"{{status}}", statusSQL, "{{runless}}", runlessSQL, "{{run_id}}", runIDSQL,
		// Going through seq gives each run's steps in the order of their arrival.
		"{{step}}", `json_insert(json_set(s.attrs, '$.type', s.type, '$.run_id', `+runIDSQL+`), '$.name', s.name, '$.latency_ms', s.nanos / 1e6) AS event,
       strftime('%Y-%m-%dT%H:%M:%fZ', s.end_ns / 1e9, 'unixepoch') AS created_at
FROM run_rollups r CROSS JOIN records s ON s.seq IN (SELECT seq FROM records WHERE run = r.id)
WHERE s.is_step AND +r.listed`,
		"{{totals}}", `llm_calls, tool_calls, input_tokens, output_tokens, input_tokens + output_tokens AS total_tokens,
       cache_read_tokens, cache_write_tokens, reasoning_tokens, CASE WHEN priced > 0 THEN cost_nano / 1e9 END AS cost_usd,
       unpriced AS unpriced_calls, missing AS usage_missing, errors, warnings, active_ns / 1e6 AS active_ms,
       strftime('%Y-%m-%dT%H:%M:%fZ', start_ns / 1e9, 'unixepoch') AS started_at,
       strftime('%Y-%m-%dT%H:%M:%fZ', end_ns / 1e9, 'unixepoch') AS ended_at`,
	).Replace(schemaTemplate),
}

// sumColumns are the columns of assemble.Sums, in the order of its Fields.
var sumColumns = []string{
	"steps", "llm_calls", "tool_calls", "runs", "failures", "micros",
	"input_tokens", "output_tokens", "cache_read_tokens", "cache_write_tokens", "reasoning_tokens", "cost_nano", "priced", "unpriced", "missing",
}

// runIDSQL is a run's id as users see it.
const runIDSQL = `CASE WHEN NOT ` + runlessSQL + ` THEN run_id END`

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
	case version > len(migrations):
		return 0, fmt.Errorf("a newer agentcol wrote it (format %d; this one reads up to %d): upgrade agentcol", version, len(migrations))
	}
	return version, nil
}

// migrate brings the database to the current format, or changes nothing.
func migrate(ctx context.Context, conn *sql.Conn, wal bool) error {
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
	if wal {
		var mode string
		if err := conn.QueryRowContext(ctx, `PRAGMA journal_mode = WAL`).Scan(&mode); err != nil {
			return err
		}
		if mode != "wal" {
			return errors.New("its file system does not support SQLite's write-ahead log; use a local disk")
		}
	}
	if version == len(migrations) {
		return nil
	}
	tx, err := conn.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }()
	// Another process may have got here first.
	if version, err = formatVersion(ctx, conn); err != nil {
		return err
	}
	script := strings.Join(migrations[version:], ";\n") + fmt.Sprintf(";PRAGMA application_id = %d; PRAGMA user_version = %d", applicationID, len(migrations))
	if _, err := tx.ExecContext(ctx, script); err != nil {
		return err
	}
	return tx.Commit()
}
