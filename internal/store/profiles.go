package store

import (
	"cmp"
	"context"

	"github.com/agentcol/agentcol/internal/query"
	"github.com/agentcol/agentcol/internal/rollup"
	"github.com/agentcol/agentcol/internal/tally"
)

// idsPerRead keeps each read of Profiles brief, and its rows few.
const idsPerRead = 2048

// Profiles implements query.Reader. It goes by id, so that a run which changes
// meanwhile is still met once, and reads the next rows while it visits the last.
func (s *Store) Profiles(ctx context.Context, f query.Filter, parts query.Parts, visit func(*query.Profile)) error {
	var c conditions
	var from, last int64
	err := s.readSettled(ctx, func(q querier) (err error) {
		c, err = selection(q, f, "r")
		if err != nil {
			return err
		}
		bounds, args := `SELECT coalesce(min(id), 1), coalesce(max(id), 0) FROM run_rollups r WHERE `+c.sql(), c.args
		if len(c.clauses) == 1 { // All runs are wanted, and there is no need to look at each.
			bounds = `SELECT coalesce((SELECT min(id) FROM run_rollups), 1), coalesce((SELECT max(id) FROM run_rollups), 0)`
		}
		_, err = one(q, bounds, args, &from, &last)
		return err
	})
	var p query.Profile
	var rows, spare []rollup.Profile
	for ; err == nil && (from <= last || len(rows) > 0); from += idsPerRead {
		next := make(chan error, 1)
		go func() {
			var err error
			spare, err = s.readProfiles(ctx, c, parts, from, min(from+idsPerRead-1, last), spare[:0])
			next <- err
		}()
		err = cmp.Or(visitRows(rows, &p, visit), <-next)
		rows, spare = spare, rows
	}
	return err
}

// readProfiles appends the rows from one id to another.
func (s *Store) readProfiles(ctx context.Context, c conditions, parts query.Parts, first, last int64, rows []rollup.Profile) ([]rollup.Profile, error) {
	var r rollup.Profile
	columns := `run_id, agent, user_id, session_id, ` + statusSQL + `, finding_codes, start_ns, end_ns, coalesce(CAST(traits AS TEXT), '')`
	dest := []any{&r.Name, &r.Agent, &r.User, &r.Session, &r.Status, &r.Codes, &r.Start, &r.End, &r.Traits}
	if parts&query.WithFigures != 0 {
		columns, dest = columns+`, coalesce(CAST(buckets AS TEXT), '')`, append(dest, &r.Buckets)
	}
	if parts&query.WithTimings != 0 {
		columns, dest = columns+`, coalesce(CAST(timings AS TEXT), '')`, append(dest, &r.Timings)
	}
	err := s.read(ctx, func(q querier) error {
		return each(q, `SELECT `+columns+` FROM run_rollups r NOT INDEXED WHERE id BETWEEN ? AND ? AND `+c.sql(), append([]any{first, last}, c.args...), dest, func() error {
			rows = append(rows, r)
			return nil
		})
	})
	return rows, err
}

// visitRows unpacks each row into p.
func visitRows(rows []rollup.Profile, p *query.Profile, visit func(*query.Profile)) error {
	for i := range rows {
		if err := rows[i].Unpack(p); err != nil {
			return err
		}
		visit(p)
	}
	return nil
}

// Tallies implements query.Reader.
func (s *Store) Tallies(ctx context.Context, g query.Grouping) ([]*query.Group, *tally.Tally, error) {
	return query.TallyProfiles(ctx, s, g)
}
