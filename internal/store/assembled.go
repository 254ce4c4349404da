package store

import (
	"context"
	"time"

	"github.com/agentcol/agentcol/internal/assemble"
	"github.com/agentcol/agentcol/internal/query"
)

// keepAssembled is how long the last large run that was read stays in memory,
// for someone who is opening one of its steps after another.
const keepAssembled = 30 * time.Second

// assembly is a run at one revision. It is never changed.
type assembly struct {
	id, revision int64
	over         bool
	result       *assemble.Result
}

// readRun calls f with the row of the run that ref names, which may be pending.
func (s *Store) readRun(ctx context.Context, ref string, f func(querier, *rollup) error) error {
	exact := false
	err := s.read(ctx, func(q querier) error {
		r, err := findRun(q, ref, true)
		exact = err == nil
		if exact {
			return f(q, r)
		}
		return nil
	})
	if exact || err != nil {
		return err
	}
	// Which run is the latest, or has a prefix, is known only once every run has been assembled.
	return s.readSettled(ctx, func(q querier) error {
		r, err := findRun(q, ref, false)
		if err != nil {
			return err
		}
		return f(q, r)
	})
}

// assembled gives a run as its records now stand, with its rollup to match.
func (s *Store) assembled(ctx context.Context, ref string) (r *rollup, result *assemble.Result, err error) {
	var facts []stored
	// A settled run keeps the budgets that it was settled with, so that it agrees with every list.
	var policy *query.Policy
	now, last := time.Now(), s.lastAssembled.Load()
	err = s.readRun(ctx, ref, func(q querier, row *rollup) (err error) {
		r = row
		if r.revision > r.settled {
			if policy, err = s.policyIn(q); err != nil {
				return err
			}
		}
		if last != nil && last.id == r.id && last.revision == r.revision && last.over != r.status(now).Active() {
			result = last.result
			return nil
		}
		facts, err = readFacts(q, r)
		return err
	})
	if err != nil {
		return nil, nil, err
	}
	if result == nil {
		if result, err = r.assemble(facts, policy); err != nil {
			return nil, nil, err
		}
	}
	if r.revision > r.settled {
		r.endsMS = r.endTime(result, policy, now)
	}
	if err := r.take(result, 0); err != nil || facts == nil {
		return r, result, err
	}
	fresh := &assembly{r.id, r.revision, !r.status(now).Active(), result}
	if fresh.over {
		result.Close()
	}
	if len(facts) > maxInlineRecords {
		s.lastAssembled.Store(fresh)
		s.forgetAssembled.Reset(keepAssembled)
	}
	return r, result, nil
}
