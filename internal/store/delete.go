package store

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/cespare/xxhash/v2"
	"github.com/tidwall/gjson"

	"github.com/agentcol/agentcol/internal/query"
	"github.com/agentcol/agentcol/internal/record"
)

// A deletion is what a query.Target comes to in the database.
type deletion struct {
	// request is a hash of the target, by which an interrupted deletion is found again.
	request int64
	// where and args select the runs.
	where string
	args  []any
	// Outside those runs lie a coding agent's raw log records, and events with no run
	// id. They go if they name one of the users, or one of the sessions within the period.
	users       []string
	sessions    map[string]bool
	from, until int64
}

// Delete implements query.Control.
func (s *Store) Delete(ctx context.Context, target query.Target) (runs int64, err error) {
	s.deleting.Lock()
	defer s.deleting.Unlock()
	var d *deletion
	var resumed bool
	err = s.readSettled(ctx, func(q querier) (err error) {
		if d, err = resolve(q, target); err == nil {
			resumed, err = one(q, `SELECT 1 FROM deleted WHERE scope = ? AND key = ?`, []any{requests, d.request}, new(int))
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
	err = s.write(ctx, func(t *txn) (err error) {
		if runs, err = t.doom(d.request, d.where, d.args...); err != nil || runs == 0 {
			return err
		}
		return t.bury(requests, d.request)
	})
	if err != nil {
		return 0, err
	}
	if runs == 0 && loose == 0 && !resumed {
		return 0, fmt.Errorf("%s: %w", describe(target), query.ErrNotFound)
	}
	return runs, s.finishDeletions(ctx)
}

func describe(target query.Target) string {
	switch {
	case len(target.User) > 0:
		return "that user" // The id is not repeated, as logs would keep it.
	case target.Session != "":
		return fmt.Sprintf("session %q", target.Session)
	}
	return fmt.Sprintf("run %q", target.Run)
}

func resolve(q querier, target query.Target) (*deletion, error) {
	d := &deletion{request: int64(xxhash.Sum64String(fmt.Sprintf("%q", target)) | 2), where: "0", sessions: map[string]bool{}, until: math.MaxInt64}
	switch {
	case len(target.User) > 0:
		d.users = slices.DeleteFunc(slices.Clone(target.User), func(id string) bool { return id == "" })
		if len(d.users) == 0 {
			return d, nil
		}
		// A session's runs do not all repeat its user.
		d.where = `NOT ` + runlessSQL + ` AND (user_id IN (@) OR (user_id = '' AND session IN (SELECT session FROM run_rollups WHERE user_id IN (@) AND session != 0)))`
		d.where = strings.ReplaceAll(d.where, "@", placeholders(len(d.users)))
		for _, id := range slices.Concat(d.users, d.users) {
			d.args = append(d.args, id)
		}
	case target.Session != "":
		id, err := findSession(q, target.Session)
		if err != nil {
			return nil, err
		}
		d.where, d.args, d.sessions[target.Session] = `session = ?`, []any{id}, true
	default:
		var r rollup // A run too damaged to be assembled must still be deleted.
		if found, err := one(q, selectRuns+` WHERE `+hasRef+` AND +listed`, []any{target.Run}, r.fields()...); !found {
			return d, err
		}
		d.where, d.args = `id = ?`, []any{r.id}
		// A run's share of its session's loose records lasts until the next run starts.
		const slack = int64(2 * time.Millisecond)
		_, err := one(q, `SELECT iif(min(start_ns) < ?2, ?2 - ?3, 0), coalesce(min(start_ns) FILTER (WHERE start_ns > ?2) - ?3, ?4) FROM run_rollups WHERE session = ?1`,
			[]any{r.session, r.start, slack, d.until}, &d.from, &d.until)
		if err != nil {
			return nil, err
		}
	}
	sessions, err := column[string](q, `SELECT DISTINCT session_id FROM run_rollups WHERE session_id != '' AND `+d.where, d.args...)
	for _, id := range sessions {
		d.sessions[id] = true
	}
	return d, err
}

// takes reports whether a loose record goes.
func (d *deletion) takes(f *record.Facts, attrs string) bool {
	session := f.Session
	if session == "" && f.Has(record.Log) { // Format 1 has a log record's session only under the client's name.
		session = gjson.Get(attrs, `[session\.id,conversation\.id].0`).Str
	}
	return slices.Contains(d.users, f.User) || (d.sessions[session] && d.from <= f.End && f.End < d.until)
}

// deleteLoose reads all the records outside listed runs, deletes those that d takes, and counts them.
func (s *Store) deleteLoose(ctx context.Context, d *deletion) (deleted int, err error) {
	if len(d.users)+len(d.sessions) == 0 {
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
				if rec, _ := row.facts(nil); d.takes(rec.Facts, attrs) { // A damaged record is judged by what can be read of it.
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
				n, err := t.deleteFound(d.request, found)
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
