package store

import (
	"context"

	"github.com/agentcol/agentcol/internal/assemble"
	"github.com/agentcol/agentcol/internal/erase"
	"github.com/agentcol/agentcol/internal/model"
	"github.com/agentcol/agentcol/internal/query"
	"github.com/agentcol/agentcol/internal/record"
	"github.com/agentcol/agentcol/internal/rollup"
	"github.com/agentcol/agentcol/internal/walk"
)

// finder is a walk.Finder.
type finder struct{ querier }

func (f finder) rows(where string, args ...any) (rows []runRow, err error) {
	var r runRow
	err = each(f, selectRuns+` WHERE `+where, args, r.fields(), func() error { rows = append(rows, r); return nil })
	return rows, err
}

func (f finder) Latest() ([]runRow, error) {
	return f.rows(`listed = 1 AND +session != 0 ORDER BY end_ns DESC, id DESC LIMIT 1`)
}

func (f finder) Exactly(ref string) ([]runRow, error) { return f.rows(namedRun, ref) }

func (f finder) Starting(prefix string) (rows []runRow, names []string, err error) {
	rows, err = f.rows(`run_id >= ? AND run_id < ? AND +session != 0 LIMIT 2`, prefix, prefixEnd(prefix))
	for i := range rows {
		names = append(names, rows[i].Name)
	}
	return rows, names, err
}

func (f finder) WasDeleted(name string) (bool, error) {
	return one(f, `SELECT 1 FROM deleted WHERE scope = ? AND key = ?`, []any{erase.ScopeNamed(name), erase.WholeRun}, new(int))
}

// Run implements query.Reader.
func (s *Store) Run(ctx context.Context, ref string) (run model.Run, err error) {
	err = s.readSettled(ctx, func(q querier) error {
		r, err := walk.Find(finder{q}, ref)
		if err == nil {
			run, err = r.Model()
		}
		return err
	})
	return run, err
}

// readRun calls f with the row of the run that ref names, which may be pending.
func (s *Store) readRun(ctx context.Context, ref string, f func(querier, *runRow) error) error {
	var exact []runRow
	err := s.read(ctx, func(q querier) (err error) {
		exact, err = (finder{q}).Exactly(ref)
		if len(exact) == 0 || err != nil {
			return err
		}
		return f(q, &exact[0])
	})
	if len(exact) > 0 || err != nil {
		return err
	}
	// Which run is the latest, or has a prefix, is known only once every run has been assembled.
	return s.readSettled(ctx, func(q querier) error {
		r, err := walk.Find(finder{q}, ref)
		if err != nil {
			return err
		}
		return f(q, &r)
	})
}

// Assembled implements walk.Source.
func (s *Store) Assembled(ctx context.Context, ref string) (*rollup.Run, *assemble.Result, error) {
	var r *runRow
	var kept *assemble.Result
	var facts []stored
	var policy *query.Policy
	err := s.readRun(ctx, ref, func(q querier, row *runRow) (err error) {
		r, kept = row, s.recent.Get(&row.Run)
		if r.Revision > r.settled {
			policy, err = s.policyIn(q)
		}
		if kept == nil && err == nil {
			facts, err = readFacts(q, r)
		}
		return err
	})
	if err != nil {
		return nil, nil, err
	}
	behind := r.Revision > r.settled
	if kept != nil {
		return &r.Run, kept, r.Show(kept, behind, policy)
	}
	result, err := s.recent.Assemble(&r.Run, factsOf(facts), behind, policy)
	return &r.Run, result, err
}

// Facts implements walk.Source.
func (s *Store) Facts(ctx context.Context, ref string) ([]*record.Facts, error) {
	var facts []stored
	err := s.readRun(ctx, ref, func(q querier, r *runRow) (err error) { facts, err = readFacts(q, r); return err })
	return factsOf(facts), err
}
