package store

import (
	"context"
	"strings"

	"github.com/agentcol/agentcol/internal/erase"
	"github.com/agentcol/agentcol/internal/query"
)

// eraser is an erase.Finder. It also finds a run that is too damaged to be assembled.
type eraser struct{ querier }

func (e eraser) runs(where string, args ...any) (runs []erase.Run, err error) {
	var r erase.Run
	err = each(e, `SELECT run_id, session_id, user_id, start_ns FROM run_rollups WHERE `+where, args, []any{&r.Name, &r.SessionID, &r.User, &r.Start},
		func() error { runs = append(runs, r); return nil })
	return runs, err
}

func (e eraser) Exactly(ref string) ([]erase.Run, error) { return e.runs(hasRef+` AND +listed`, ref) }

func (e eraser) OfUsers(ids []string) ([]erase.Run, error) {
	args := []any{}
	for _, id := range ids {
		args = append(args, id)
	}
	return e.runs(`user_id IN (NULL`+strings.Repeat(", ?", len(ids))+`)`, args...)
}

func (e eraser) OfSessions(refs []string) (runs []erase.Run, err error) {
	ids := make([]int64, len(refs))
	for i, ref := range refs {
		ids[i], err = findSession(e, ref)
		if err != nil {
			return nil, err
		}
	}
	return e.runs(`session IN (SELECT value FROM json_each(?))`, jsonList(ids))
}

// Delete implements query.Control.
func (s *Store) Delete(ctx context.Context, target query.Target) (runs int64, err error) {
	s.deleting.Lock()
	defer s.deleting.Unlock()
	var d *erase.Deletion
	var resumed bool
	err = s.readSettled(ctx, func(q querier) (err error) {
		d, err = erase.Resolve(eraser{q}, target)
		if err == nil {
			resumed, err = one(q, `SELECT 1 FROM deleted WHERE scope = ? AND key = ?`, []any{requests, d.Request}, new(int))
		}
		return err
	})
	if err != nil {
		return 0, err
	}
	// The loose records go first: once the runs are gone, nothing says which they are.
	loose, err := s.deleteLoose(ctx, d)
	if err != nil {
		return 0, err
	}
	err = s.write(ctx, func(t *txn) error {
		runs = 0
		for _, name := range d.Runs {
			n, err := t.doom(d.Request, `run_id = ?`, name)
			if err != nil {
				return err
			}
			runs += n
		}
		if runs == 0 {
			return nil
		}
		return t.bury(requests, d.Request)
	})
	if err != nil {
		return 0, err
	}
	if runs == 0 && loose == 0 && !resumed {
		return 0, erase.NotFound(target)
	}
	return runs, s.finishDeletions(ctx)
}

// deleteLoose reads all the records outside listed runs, deletes those that d takes, and counts them.
func (s *Store) deleteLoose(ctx context.Context, d *erase.Deletion) (deleted int, err error) {
	if len(d.Users)+len(d.Sessions) == 0 {
		return 0, nil
	}
	const selectLoose = `SELECT run, attrs, ` + factsColumns + ` FROM records WHERE seq > ?1 AND seq <= ?1 + ?2
		AND (SELECT NOT listed OR ` + runlessSQL + ` FROM run_rollups WHERE id = run)`
	for after, more := int64(0), true; more; {
		found := map[int64][]int64{}
		err := s.read(ctx, func(q querier) error {
			var runID int64
			var attrs string
			var row factsRow
			err := each(q, selectLoose, []any{after, usualStride.records}, append([]any{&runID, &attrs}, row.fields()...), func() error {
				if rec, _ := row.facts(nil); d.Takes(rec.Facts, erase.SessionOf(rec.Facts, attrs)) { // A damaged record is judged by what can be read of it.
					found[runID] = append(found[runID], rec.Seq)
				}
				return nil
			})
			if err == nil {
				more, err = one(q, `SELECT seq - 1 FROM records WHERE seq > ? ORDER BY seq LIMIT 1`, []any{after + int64(usualStride.records)}, &after)
			}
			return err
		})
		if err == nil && len(found) > 0 {
			err = s.write(ctx, func(t *txn) error {
				n, err := t.deleteFound(d.Request, found)
				deleted += n
				return err
			})
		}
		if err != nil {
			return deleted, err
		}
	}
	return deleted, nil
}

// deleteFound deletes records, given by run and seq, as part of a request.
func (t *txn) deleteFound(request int64, found map[int64][]int64) (deleted int, err error) {
	const these = `seq IN (SELECT value FROM json_each(?)) AND +run = ?`
	t.unwatched = true
	for id, seqs := range found {
		r, err := t.runByID(id)
		if err != nil {
			return 0, err
		} else if r == nil {
			continue
		}
		if err := t.buryRecords(r, these, jsonList(seqs), id); err != nil {
			return 0, err
		}
		r.facts, r.loaded = nil, false
		n, err := t.deleteRecords(r, these, jsonList(seqs), id)
		if err != nil {
			return 0, err
		}
		deleted += n
	}
	return deleted, t.bury(requests, request)
}

// resumeDeletions finishes what an interrupted request left, if anything.
func (s *Store) resumeDeletions(ctx context.Context) error {
	s.deleting.Lock()
	defer s.deleting.Unlock()
	return s.finishDeletions(ctx)
}

// finishDeletions takes the requests under way to their end, at which no byte of their runs is left.
func (s *Store) finishDeletions(ctx context.Context) error {
	var pending []int64
	err := s.read(ctx, func(q querier) (err error) {
		pending, err = column[int64](q, `SELECT key FROM deleted WHERE scope = ?`, requests)
		return err
	})
	if err != nil || len(pending) == 0 {
		return err
	}
	if err := s.purge(ctx, nil); err != nil {
		return err
	}
	// A large session's row still has the deleted run's prompt.
	if err := s.settle(ctx); isUnavailable(err) || ctx.Err() != nil {
		return err
	}
	if err := s.scrub(ctx); err != nil {
		return err
	}
	if err := s.writer.submit(ctx, &job{outside: s.writer.emptyLog}); err != nil {
		return err
	}
	return s.write(ctx, func(t *txn) error {
		_, err := t.exec(`DELETE FROM deleted WHERE scope = ? AND key IN (SELECT value FROM json_each(?))`, requests, jsonList(pending))
		return err
	})
}
