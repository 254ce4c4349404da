package store

import (
	"context"
	"fmt"
	"time"

	"github.com/agentcol/agentcol/internal/query"
)

// Prune implements query.Control. It also finishes a pruning that was interrupted.
func (s *Store) Prune(ctx context.Context, keep query.Retention) (runs int64, err error) {
	if err := keep.Check(); err != nil {
		return 0, err
	}
	// Most calls find nothing to do, and need not disturb the writer.
	var ids []int64
	var unfinished bool
	err = s.read(ctx, func(q querier) (err error) {
		unfinished, err = one(q, `SELECT 1 FROM run_rollups WHERE `+marked+` AND doomed = ? LIMIT 1`, []any{byRetention}, new(int))
		if err == nil {
			ids, err = oldest(q, keep, usualStride)
		}
		return err
	})
	if err != nil || (len(ids) == 0 && !unfinished) {
		return 0, err
	}
	err = s.purge(ctx, func(t *txn, step stride) error {
		ids, err := oldest(t, keep, step)
		if err != nil {
			return err
		}
		n, err := t.doom(byRetention, `id IN (SELECT value FROM json_each(?))`, jsonList(ids))
		t.committed = append(t.committed, func() { runs += n })
		return err
	})
	return runs, err
}

// selectOldest lists runs by their end, or by their arrival if their sender's clock is ahead.
// One that waits for a person is not old, however long ago it began to.
var selectOldest = func() string {
	const some = `SELECT * FROM (SELECT id, %[1]s AS at, records FROM run_rollups WHERE %[2]s AND (?2 OR open_status != 'waiting' OR NOT listed) ORDER BY %[1]s LIMIT ?1)`
	return fmt.Sprintf(some, "end_ns", "listed = 0 AND NOT ahead_ns") + ` UNION ALL ` + fmt.Sprintf(some, "end_ns", "listed = 1 AND NOT ahead_ns") +
		` UNION ALL ` + fmt.Sprintf(some, "ahead_ns", marked+" AND doomed = 0 AND ahead_ns > 0") + ` ORDER BY at, id LIMIT ?1`
}()

// oldest chooses the next runs that retention removes.
func oldest(q querier, keep query.Retention, step stride) (ids []int64, err error) {
	if keep == (query.Retention{}) {
		return nil, nil
	}
	var cutoff, used, records int64
	if keep.MaxAge > 0 {
		cutoff = time.Now().Add(-keep.MaxAge).UnixNano()
	}
	if _, err := one(q, `SELECT (page_count - freelist_count) * page_size, (SELECT coalesce(max(seq), 0) FROM records) - (SELECT coalesce(min(seq), 0) FROM records) + 1
		FROM pragma_page_count, pragma_freelist_count, pragma_page_size`, nil, &used, &records); err != nil {
		return nil, err
	}
	// excess estimates the records to delete for size, so that little more goes than must.
	var excess, id, at, size int64
	if keep.MaxBytes > 0 && used > keep.MaxBytes {
		excess = min(int64(float64(used-keep.MaxBytes)/float64(used)*float64(records)), int64(step.records))/2 + 1
	}
	choose := func(waitingToo bool) error {
		return each(q, selectOldest, []any{step.runs, waitingToo}, []any{&id, &at, &size}, func() error {
			if (at < cutoff && !waitingToo) || excess > 0 {
				ids, excess = append(ids, id), excess-size
			}
			return nil
		})
	}
	err = choose(false)
	if err == nil && len(ids) == 0 && excess > 0 {
		err = choose(true) // Nothing else is left to make room.
	}
	return ids, err
}
