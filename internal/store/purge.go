package store

import (
	"context"
	"fmt"

	"github.com/agentcol/agentcol/internal/erase"
	"github.com/agentcol/agentcol/internal/place"
)

// A run is deleted in two steps. It is marked as doomed, after which it takes
// no more records. Then it is purged, in as many transactions as its size
// needs, by whichever process gets to it.

// byRetention is run_rollups.doomed for a run that nobody asked to have deleted.
const byRetention = 1

// marked is the condition of the index runs_marked, which a query must repeat to use it.
const marked = `(doomed OR ahead_ns OR unrecognised != '')`

// A stride is how much one transaction may delete, so that ingest never waits long behind it.
type stride struct{ runs, records, bytes, pages int }

var (
	usualStride = stride{runs: 100, records: 1500, bytes: 8 << 20, pages: 256}
	// tightStride needs a few hundred kilobytes of log.
	tightStride = stride{runs: 2, records: 20, bytes: 256 << 10, pages: 8}
)

// recordsPerStep is how many records go between two looks at the bytes that went with them.
const recordsPerStep = 100

// doom marks the runs that a condition selects, and counts the listed ones that were not marked yet.
func (t *txn) doom(mark int64, where string, args ...any) (listed int64, err error) {
	var id, isListed int64
	err = each(t, fmt.Sprintf(`UPDATE run_rollups SET doomed = %d WHERE NOT doomed AND (%s) RETURNING id, listed`, mark, where), args, []any{&id, &isListed}, func() error {
		if r := t.cache.byID[id]; r != nil {
			r.doomed = mark
		}
		listed += isListed
		return nil
	})
	return listed, err
}

// purge deletes the doomed runs and gives their space back. When there are none
// left it calls more, if that is not nil, which may doom others.
func (s *Store) purge(ctx context.Context, more func(*txn, stride) error) error {
	for busy := true; busy; {
		step := s.strideForDisk()
		err := s.write(ctx, func(t *txn) error {
			ids, err := t.doomedRuns(step)
			if len(ids) == 0 && err == nil && more != nil {
				err = more(t, step)
				if err == nil {
					ids, err = t.doomedRuns(step)
				}
			}
			busy = len(ids) > 0
			if err != nil {
				return err
			}
			return t.purgeSome(ids, step)
		})
		if err == nil && (step == tightStride || !busy) {
			err = s.vacuum(ctx)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (t *txn) doomedRuns(step stride) ([]int64, error) {
	return column[int64](t, `SELECT id FROM run_rollups WHERE `+marked+` AND doomed > 0 UNION ALL
		SELECT id FROM run_rollups WHERE `+marked+` AND doomed < 0 LIMIT ?`, step.runs)
}

// purgeSome deletes one transaction's worth of these runs.
func (t *txn) purgeSome(ids []int64, step stride) error {
	t.unwatched = true
	defer t.overwriteFreedPages(true)
	for _, id := range ids {
		r, err := t.runByID(id)
		if err != nil {
			return err
		}
		t.overwriteFreedPages(r.doomed != byRetention)
		// The run leaves every list and total at once.
		r.facts, r.loaded, r.Listed = nil, false, false
		for r.records > 0 {
			if step.records <= 0 || t.freedBytes > step.bytes {
				return nil
			}
			n, err := t.purgeRecords(r, min(step.records, recordsPerStep))
			if err != nil {
				return err
			}
			step.records -= n
		}
	}
	return nil
}

// overwriteFreedPages is on, but for retention, whose writes it would double.
func (t *txn) overwriteFreedPages(on bool) {
	pragma := `PRAGMA secure_delete = FAST`
	if on {
		pragma = `PRAGMA secure_delete = ON`
	}
	_, _ = t.conn.ExecContext(context.Background(), pragma) // It only sets a flag.
}

func (t *txn) purgeRecords(r *run, limit int) (int, error) {
	const some = `seq IN (SELECT seq FROM records WHERE run = ?` + boundLimit + `)`
	if r.doomed != byRetention {
		if err := t.buryRecords(r, some, r.id, limit); err != nil {
			return 0, err
		}
		if !place.IsRunless(r.Name) {
			if err := t.bury(erase.ScopeNamed(r.Name), erase.WholeRun); err != nil {
				return 0, err
			}
		}
	}
	n, err := t.deleteRecords(r, some, r.id, limit)
	if err != nil {
		return 0, err
	}
	if n < limit {
		r.records = 0 // Even if the count was damaged.
	}
	return n, t.savePieces()
}

// buryRecords leaves the hashes of the records of r that a condition selects.
func (t *txn) buryRecords(r *run, where string, args ...any) error {
	var row factsRow
	return each(t, `SELECT `+factsColumns+` FROM records WHERE `+where, args, row.fields(), func() error {
		rec, _ := row.facts(nil) // A damaged record must still be deleted.
		return t.bury(erase.ScopeOf(rec.Facts, r.Name), rec.Key)
	})
}

// vacuum returns the free pages to the file system.
func (s *Store) vacuum(ctx context.Context) error {
	for free := 1; free > 0; {
		step := s.strideForDisk()
		err := s.write(ctx, func(t *txn) error {
			// SQLite frees one page for each row that it steps through.
			if err := each(t, fmt.Sprintf(`PRAGMA incremental_vacuum(%d)`, step.pages), nil, nil, func() error { return nil }); err != nil {
				return err
			}
			before := free
			_, err := one(t, `PRAGMA freelist_count`, nil, &free)
			if free == before {
				free = 0 // The file was made without incremental vacuum.
			}
			return err
		})
		if err == nil && (step == tightStride || free == 0) {
			err = s.writer.submit(ctx, &job{outside: s.writer.truncateLog})
		}
		if err != nil {
			return err
		}
	}
	s.keepReserve()
	return nil
}
