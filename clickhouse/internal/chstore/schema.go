package chstore

import (
	"context"
	_ "embed"
	"fmt"
	"regexp"
	"strings"
	"time"

	views "github.com/agentcol/agentcol/deploy/clickhouse"
	"github.com/agentcol/agentcol/internal/query"
)

//go:embed schema.sql
var schema string

// currentFormat is that of schema.sql.
const currentFormat = 1

// tableSettings are those of every table.
const tableSettings = `default_compression_codec = 'ZSTD(1)', ` +
	// Success means on the disk. A merge is synced too, so the parts that it replaces can soon go.
	`fsync_after_insert = 1, fsync_part_directory = 1, min_rows_to_fsync_after_merge = 1, old_parts_lifetime = 10, ` +
	`cleanup_delay_period = 5, max_cleanup_delay_period = 30, ` +
	// A part of one file is synced sooner, and a deletion rewrites no more than the parts that it touches.
	`min_bytes_for_wide_part = 67108864, max_bytes_to_merge_at_max_space_in_pool = 4294967296`

var comment = regexp.MustCompile(`(?m)^\s*--.*\n`)

func statements(script string) []string {
	return strings.Split(strings.TrimSuffix(strings.TrimSpace(comment.ReplaceAllString(script, "")), ";"), ";\n")
}

// quoted gives the database's name as SQL.
func (c *conn) quoted() string {
	return "`" + strings.NewReplacer(`\`, `\\`, "`", "\\`").Replace(c.options.Auth.Database) + "`"
}

// prepare checks the database's format. It makes the tables if there are none, and either create is set or an earlier release has stored something.
func (c *conn) prepare(ctx context.Context, create bool) error {
	names, err := values[string](ctx, c, `SELECT concat(name, ' ', engine) FROM system.tables WHERE database = currentDatabase()`)
	if err != nil && codeOf(err) != unknownDatabase {
		return err
	}
	engines := map[string]string{}
	for _, line := range names {
		name, engine, _ := strings.Cut(line, " ")
		engines[name] = engine
	}
	var format int
	if engine, made := engines["agentcol_notes"]; made {
		if c.replicated && !strings.HasPrefix(engine, "Replicated") {
			return fmt.Errorf("the tables at %s are not replicated, and that setting holds only for new ones", c.address)
		}
		if !c.replicated && strings.HasPrefix(engine, "Replicated") {
			return fmt.Errorf("the tables at %s are replicated: add replicated=true to the address", c.address)
		}
		if _, err := c.loadJSON(ctx, engineOwner, "format", &format); err != nil {
			return err
		}
	}
	switch {
	case format > currentFormat:
		return fmt.Errorf("a newer agentcol wrote %s (format %d; this one reads up to %d): upgrade agentcol", c.address, format, currentFormat)
	case format == currentFormat:
		return nil
	case !create && engines[releasedSpans] == "":
		return fmt.Errorf("%w at %s", query.ErrNoDatabase, c.address)
	}
	if err := c.create(ctx, len(names) == 0); err != nil {
		return err
	}
	return c.saveJSON(ctx, engineOwner, "format", currentFormat)
}

// create makes what is missing, on every replica. Any number of processes may at once.
func (c *conn) create(ctx context.Context, databaseToo bool) error {
	if databaseToo || c.replicated {
		err := c.eachHost("", func(host *conn) error { return host.exec(ctx, `CREATE DATABASE IF NOT EXISTS `+c.quoted()) })
		if err != nil {
			return err
		}
	}
	return c.eachHost(c.options.Auth.Database, func(host *conn) error {
		for _, statement := range statements(schema) {
			if err := host.exec(ctx, c.definition(statement)); err != nil {
				return err
			}
		}
		return host.createViews(ctx)
	})
}

func (c *conn) definition(statement string) string {
	statement += ", " + tableSettings
	if !c.replicated {
		return statement
	}
	// A batch may equal an earlier one, and must be stored again if that was deleted.
	statement = strings.Replace(statement, "ReplacingMergeTree(", "ReplicatedReplacingMergeTree('/clickhouse/tables/{shard}/{database}/{table}', '{replica}', ", 1)
	return strings.Replace(statement, ", )", ")", 1) + ", replicated_deduplication_window = 0"
}

func (c *conn) createViews(ctx context.Context) error {
	for _, statement := range statements(views.SQL) {
		if err := c.exec(ctx, statement); err != nil {
			return err
		}
	}
	return nil
}

// catchUp waits until this replica has all that any had in these tables.
func (c *conn) catchUp(ctx context.Context, tables ...string) error {
	for i := 0; c.replicated && i < len(tables); i++ {
		if err := c.exec(ctx, `SYSTEM SYNC REPLICA `+tables[i]+` LIGHTWEIGHT`); err != nil {
			return err
		}
	}
	return nil
}

// SetTTL has ClickHouse itself drop each day of records, with its pieces and runs, so long after its end. 0 keeps them.
func (s *Store) SetTTL(ctx context.Context, ttl time.Duration) error {
	var was time.Duration
	if _, err := s.loadJSON(ctx, engineOwner, "ttl", &was); err != nil || was == ttl {
		return err
	}
	for _, table := range []string{"agentcol_runs", "agentcol_records", "agentcol_pieces", "agentcol_ties"} {
		// A DateTime ends in 2106.
		change := fmt.Sprintf(`MODIFY TTL toDateTime(least((intDiv(hour, 24) + 1) * 86400 + %d, 4294967295), 'UTC')`, int64(ttl.Seconds()))
		if ttl == 0 {
			change = `REMOVE TTL`
		}
		const badArguments = 36 // Another gateway has removed it.
		if err := s.exec(ctx, `ALTER TABLE `+table+` `+change); err != nil && codeOf(err) != badArguments {
			return err
		}
	}
	return s.saveJSON(ctx, engineOwner, "ttl", ttl)
}
