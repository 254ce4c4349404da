package store

import (
	"context"
	"fmt"
	"time"

	"github.com/agentcol/agentcol/internal/query"
)

// Deleting goes in transactions of at most this many records and runs, and
// gives back this many pages in each, so that ingest never waits long behind it.
const (
	recordsPerDelete = 1500
	runsPerDelete    = 100
	pagesPerVacuum   = 256
)

// DeleteRun deletes the run with exactly this Ref.
func (s *Store) DeleteRun(ctx context.Context, ref string) error {
	var r *rollup
	err := s.readSettled(ctx, func(q querier) (err error) { r, err = findRun(q, ref, true); return err })
	if err == nil {
		_, err = s.deleteRuns(ctx, func(t *txn) ([]int64, error) {
			return column[int64](t, `SELECT id FROM run_rollups WHERE id = ?`, r.id)
		})
	}
	return err
}

// DeleteSession deletes every run of the session with exactly this Ref.
func (s *Store) DeleteSession(ctx context.Context, ref string) error {
	var id int64
	err := s.readSettled(ctx, func(q querier) (err error) { id, err = findSession(q, ref); return err })
	if err != nil {
		return err
	}
	if id < 0 {
		return fmt.Errorf("session %q: %w", ref, query.ErrNotFound)
	}
	_, err = s.deleteRuns(ctx, func(t *txn) ([]int64, error) {
		return column[int64](t, `SELECT id FROM run_rollups WHERE session = ? LIMIT ?`, id, runsPerDelete)
	})
	return err
}

// Prune deletes the oldest runs until the rest are within the limits, and gives the number deleted.
func (s *Store) Prune(ctx context.Context, keep query.Retention) (runs int64, err error) {
	if keep.MaxAge < 0 || keep.MaxBytes < 0 {
		return 0, fmt.Errorf("%w: limits of age and size cannot be negative", query.ErrInvalid)
	}
	choose := func(q querier) ([]int64, error) { return oldest(q, keep) }
	// Most calls find nothing to do, and need not disturb the writer.
	var ids []int64
	if err := s.read(ctx, func(q querier) (err error) { ids, err = choose(q); return err }); err != nil || len(ids) == 0 {
		return 0, err
	}
	return s.deleteRuns(ctx, func(t *txn) ([]int64, error) { return choose(t) })
}

// oldest chooses the next runs that retention removes.
func oldest(q querier, keep query.Retention) (ids []int64, err error) {
	var cutoff, used, records int64
	if keep.MaxAge > 0 {
		cutoff = time.Now().Add(-keep.MaxAge).UnixNano()
	}
	if _, err := one(q, `SELECT (page_count - freelist_count) * page_size, (SELECT coalesce(max(seq), 0) FROM records) - (SELECT coalesce(min(seq), 0) FROM records) + 1
		FROM pragma_page_count, pragma_freelist_count, pragma_page_size`, nil, &used, &records); err != nil {
		return nil, err
	}
	// excess estimates the records to delete for size, so that little more goes than must.
	var excess, id, end, size int64
	if keep.MaxBytes > 0 && used > keep.MaxBytes {
		excess = min(int64(float64(used-keep.MaxBytes)/float64(used)*float64(records)), recordsPerDelete)/2 + 1
	}
	const some = `SELECT * FROM (SELECT id, end_ns, records FROM run_rollups WHERE listed = %d ORDER BY end_ns LIMIT ?1)`
	err = each(q, fmt.Sprintf(some+` UNION ALL `+some+` ORDER BY end_ns, id LIMIT ?1`, 0, 1), []any{runsPerDelete}, []any{&id, &end, &size}, func() error {
		if end < cutoff || excess > 0 {
			ids, excess = append(ids, id), excess-size
		}
		return nil
	})
	return ids, err
}

// deleteRuns deletes what choose picks until it picks nothing, then gives the space back.
func (s *Store) deleteRuns(ctx context.Context, choose func(*txn) ([]int64, error)) (deleted int64, err error) {
	var unfinished int64 // a run so large that it takes several transactions
	for more := true; more && err == nil; {
		var gone int64
		err = s.write(ctx, func(t *txn) (err error) {
			ids := []int64{unfinished}
			if unfinished == 0 {
				ids, err = choose(t)
			}
			if more = len(ids) > 0; err == nil {
				gone, unfinished, err = t.deleteSome(ids)
			}
			return err
		})
		if err == nil {
			deleted += gone
		}
	}
	if err == nil {
		err = s.settle(ctx)
	}
	if err == nil {
		err = s.vacuum(ctx)
	}
	return deleted, err
}

// deleteSome deletes one transaction's worth of these runs. It counts the listed ones that are gone.
func (t *txn) deleteSome(ids []int64) (gone, unfinished int64, err error) {
	budget := recordsPerDelete
	t.deleting = true
	for _, id := range ids {
		r, err := t.runByID(id)
		if err != nil {
			return 0, 0, err
		}
		if r == nil {
			continue
		}
		r.facts, r.loaded = nil, false
		n, err := t.deleteRecords(r, `DELETE FROM records WHERE seq IN (SELECT seq FROM records WHERE run = ? LIMIT ?) RETURNING origin`, id, budget)
		if err != nil {
			return 0, 0, err
		}
		if n == budget && r.records > 0 {
			// The run leaves every list and total at once. If the process dies now, retention takes the rest.
			gone, r.listed = gone+count(r.listed), false
			return gone, id, nil
		}
		r.records, gone = 0, gone+count(r.listed)
		if budget -= n; budget == 0 {
			break
		}
	}
	return gone, 0, nil
}

// vacuum returns the free pages to the file system.
func (s *Store) vacuum(ctx context.Context) error {
	for free := 1; free > 0; {
		err := s.write(ctx, func(t *txn) error {
			// SQLite frees one page for each row that it steps through.
			if err := each(t, fmt.Sprintf(`PRAGMA incremental_vacuum(%d)`, pagesPerVacuum), nil, nil, func() error { return nil }); err != nil {
				return err
			}
			before := free
			_, err := one(t, `PRAGMA freelist_count`, nil, &free)
			if free == before {
				free = 0 // The file was made without incremental vacuum.
			}
			return err
		})
		if err != nil {
			return err
		}
	}
	return s.writer.submit(ctx, &job{outside: s.writer.truncateLog})
}
