package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/agentcol/agentcol/internal/query"
	"github.com/agentcol/agentcol/internal/upkeep"
)

// settle brings the pending rollups up to date. It reads and assembles each
// run outside the writer, which only has to save the result.
func (s *Store) settle(ctx context.Context) error {
	s.settling.Lock()
	defer s.settling.Unlock()
	// Runs come first, since settling one changes its session.
	return errors.Join(
		s.settleEach(ctx, `SELECT id FROM run_rollups WHERE revision > settled`, s.settleRun),
		s.settleEach(ctx, `SELECT id FROM session_rollups WHERE pending`, s.settleSession))
}

// settleEach goes on past a damaged run, but not past a failure of the whole database.
func (s *Store) settleEach(ctx context.Context, pending string, settle func(context.Context, int64) error) (failure error) {
	var ids []int64
	if err := s.read(ctx, func(q querier) (err error) { ids, err = column[int64](q, pending); return err }); err != nil {
		return err
	}
	for _, id := range ids {
		err := upkeep.Contain(func() error { return settle(ctx, id) })
		if err != nil && (ctx.Err() != nil || isUnavailable(err)) {
			return err
		}
		failure = cmp.Or(failure, err)
	}
	return failure
}

func (s *Store) settleRun(ctx context.Context, id int64) error {
	var seen runRow
	var facts []stored
	var policy *query.Policy
	err := s.read(ctx, func(q querier) error {
		found, err := one(q, selectRollupByID, []any{id}, seen.allFields()...)
		if !found {
			return err
		}
		policy, err = s.policyIn(q)
		if err != nil {
			return err
		}
		facts, err = readFacts(q, &seen)
		if err != nil {
			return fmt.Errorf("run %s: %w", seen.Ref(), err)
		}
		return nil
	})
	if err != nil || len(facts) == 0 {
		return err
	}
	result, err := seen.Assemble(factsOf(facts), policy)
	if err != nil {
		return err
	}
	return s.write(ctx, func(t *txn) error {
		r, err := t.runByID(id)
		// The result is of no use if the run has since been settled, deleted in part, or stopped.
		if r == nil || r.settled >= seen.Revision || !r.Listed || r.Stop != seen.Stop {
			return err
		}
		t.save(r)
		r.settled = seen.Revision
		return t.apply(r, result, facts)
	})
}
