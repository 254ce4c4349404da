package store

import (
	"slices"
	"strings"

	"github.com/agentcol/agentcol/internal/rollup"
)

// runRow is a row of run_rollups.
type runRow struct {
	id int64
	rollup.Run
	// settled is the Revision that the figures are of.
	records, settled int64
	// doomed is the column that migrations/2.sql describes.
	doomed int64
	// session is 0 until the run has been assembled.
	session int64
}

var (
	// rollupColumns leave out those that only the writer needs of a whole row.
	rollupColumns = slices.Concat([]string{
		"id", "run_id", "listed", "records", "revision", "settled", "touched_ms", "ends_ms", "stop", "open_status", "final_status", "session", "finding_codes",
		"ahead_ns", "unrecognised",
	}, rollup.FigureColumns, []string{"details", "traits"})
	allColumns = append(slices.Clip(rollupColumns), "buckets", "doomed", "terms", "timings", "attributes", "labels")

	selectRollupByID = `SELECT ` + strings.Join(allColumns, ", ") + ` FROM run_rollups WHERE id = ?`
	insertRollup     = `INSERT INTO run_rollups (` + strings.Join(allColumns, ", ") + `) VALUES (` + placeholders(len(allColumns)) + `)`
	updateRollup     = `UPDATE run_rollups SET ` + strings.Join(allColumns[2:], " = ?, ") + ` = ? WHERE id = ?`
)

func placeholders(n int) string { return "?" + strings.Repeat(", ?", n-1) }

func qualified(table string, columns []string) string {
	return table + "." + strings.Join(columns, ", "+table+".")
}

func (r *runRow) fields() []any {
	fields := append(make([]any, 0, len(allColumns)+1),
		&r.id, &r.Name, &r.Listed, &r.records, &r.Revision, &r.settled, &r.TouchedMS, &r.EndsMS, &r.Stop, &r.Open, &r.Final, &r.session, &r.Codes,
		&r.Ahead, &r.Unrecognised)
	return append(r.AppendFields(fields), &r.Details, &r.Traits)
}

func (r *runRow) allFields() []any {
	return append(r.fields(), &r.Buckets, &r.doomed, &r.Terms, &r.Timings, &r.Attributes, &r.Labels)
}

// values replaces each pointer with what it points to, sparing database/sql its reflection.
func values(fields []any) []any {
	for i, field := range fields {
		switch p := field.(type) {
		case *int64:
			fields[i] = *p
		case *string:
			fields[i] = *p
		case *bool:
			fields[i] = *p
		case *[]byte:
			fields[i] = *p
		}
	}
	return fields
}

func count(b bool) int64 {
	if b {
		return 1
	}
	return 0
}
