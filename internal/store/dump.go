package store

import (
	"context"
	"errors"
	"fmt"
	"iter"

	"github.com/agentcol/agentcol/internal/query"
	"github.com/agentcol/agentcol/internal/record"
	"github.com/agentcol/agentcol/internal/rollup"
)

// EachRun visits every run, listed or not, with its records in the order of their arrival. It passes over those that are being deleted.
func (s *Store) EachRun(ctx context.Context, progress query.Progress, visit func(*rollup.Run, iter.Seq2[record.Record, error]) error) error {
	ids, err := s.runIDs(ctx)
	for i := 0; i < len(ids) && err == nil; i++ {
		progress(int64(i), int64(len(ids)))
		r, records, failure := s.wholeRun(ctx, ids[i])
		err = failure
		if records != nil && err == nil {
			err = visit(&r.Run, records)
		}
	}
	return err
}

func (s *Store) runIDs(ctx context.Context) (ids []int64, err error) {
	err = s.readSettled(ctx, func(q querier) (err error) {
		ids, err = column[int64](q, `SELECT id FROM run_rollups ORDER BY id`)
		return err
	})
	return ids, err
}

// wholeRun gives no records for a run that is gone or doomed.
func (s *Store) wholeRun(ctx context.Context, id int64) (r runRow, records iter.Seq2[record.Record, error], err error) {
	var facts []stored
	err = s.read(ctx, func(q querier) error {
		found, err := one(q, selectRollupByID, []any{id}, r.allFields()...)
		if found && r.doomed == 0 {
			facts, err = readFacts(q, &r)
		}
		return err
	})
	if err != nil {
		return r, nil, fmt.Errorf("run %s: %w", r.Ref(), err)
	}
	if len(facts) > 0 {
		records = s.NewReader(ctx, factsOf(facts)).All
	}
	return r, records, nil
}

// Rest is what a database holds besides its runs, tokens and policy.
type Rest struct {
	// Tombstones gives when each was made, by its scope and key.
	Tombstones map[[2]int64]int64
	// Bookmarks are by owner and key, and Verdicts by the name of the run.
	Bookmarks map[string]map[string][]byte
	Verdicts  map[string]Verdict
	Dropped   map[string]int64
}

// Verdict is a saved diagnosis.
type Verdict struct {
	State int64
	JSON  string
}

// ReadRest gives all of it.
func (s *Store) ReadRest(ctx context.Context) (*Rest, error) {
	r := &Rest{map[[2]int64]int64{}, map[string]map[string][]byte{}, map[string]Verdict{}, map[string]int64{}}
	var stone [2]int64
	var n int64
	var name, key, value string
	return r, s.read(ctx, func(q querier) error {
		return errors.Join(
			each(q, `SELECT scope, key, max(until_ns, 1) FROM deleted WHERE scope != ?`, []any{requests}, []any{&stone[0], &stone[1], &n}, func() error { r.Tombstones[stone] = n; return nil }),
			each(q, `SELECT run_id, v.revision, verdict FROM verdicts v JOIN run_rollups ON id = run`, nil, []any{&name, &n, &value}, func() error { r.Verdicts[name] = Verdict{n, value}; return nil }),
			each(q, `SELECT cause, count FROM dropped`, nil, []any{&name, &n}, func() error { r.Dropped[name] = n; return nil }),
			each(q, `SELECT owner, key, value FROM bookmarks`, nil, []any{&name, &key, &value}, func() error {
				if r.Bookmarks[name] == nil {
					r.Bookmarks[name] = map[string][]byte{}
				}
				r.Bookmarks[name][key] = []byte(value)
				return nil
			}))
	})
}
