package chstore

import (
	"context"
	"fmt"
	"time"

	"github.com/agentcol/agentcol/internal/query"
)

// ageSQL is what retention goes by: a run's end, or its arrival if its sender's clock is ahead.
const ageSQL = `if(ahead_ns != 0, ahead_ns, end_ns)`

// notWaiting spares a run that waits for a person, however long ago it began to.
const notWaiting = `open_status != 'waiting'`

// Prune implements query.Control. It also finishes a pruning that was interrupted.
func (s *Store) Prune(ctx context.Context, keep query.Retention) (runs int64, err error) {
	if err := keep.Check(); err != nil {
		return 0, err
	}
	unlock, err := lock(ctx, s.purging)
	if err != nil {
		return 0, err
	}
	defer unlock()
	purges, err := s.readPurges(ctx)
	for _, p := range purges {
		if p.ByRetention && err == nil {
			err = s.pass(ctx, p)
		}
	}
	if keep.MaxAge > 0 && err == nil {
		runs, _, err = s.expire(ctx, fmt.Sprintf(`%s AND %s < %d`, notWaiting, ageSQL, time.Now().Add(-keep.MaxAge).UnixNano()))
	}
	for more := keep.MaxBytes > 0; more && err == nil; {
		var n int64
		n, more, err = s.makeRoom(ctx, keep.MaxBytes)
		runs += n
	}
	return runs, err
}

// makeRoom deletes about as many of the oldest runs as take the tables past a size, and reports whether there were any.
func (s *Store) makeRoom(ctx context.Context, maxBytes int64) (runs int64, found bool, err error) {
	var used int64
	_, err = s.one(ctx, `SELECT toInt64(sum(bytes_on_disk)) FROM system.parts WHERE database = currentDatabase() AND active
		AND table IN ('agentcol_records', 'agentcol_pieces', 'agentcol_runs', 'agentcol_ties')`, &used)
	if err != nil || used <= maxBytes {
		return 0, false, err
	}
	for _, which := range []string{notWaiting, "1"} { // Those that wait go when nothing else is left to make room.
		var cutoff int64
		_, err = s.one(ctx, fmt.Sprintf(`SELECT toInt64(quantileExactWeighted(%f)(%s, toUInt64(records))) FROM agentcol_runs FINAL WHERE records > 0 AND %s`,
			float64(used-maxBytes)/float64(used), ageSQL, which), &cutoff)
		if err == nil {
			runs, found, err = s.expire(ctx, fmt.Sprintf(`%s AND %s <= %d`, which, ageSQL, cutoff))
		}
		if found || err != nil {
			break
		}
	}
	return runs, found, err
}

// expire deletes the runs that meet a condition, counts the listed ones, and reports whether there were any at all.
func (s *Store) expire(ctx context.Context, condition string) (runs int64, found bool, err error) {
	st, err := s.settle(ctx)
	if err != nil {
		return 0, false, err
	}
	p := &purge{ID: st.now, ByRetention: true}
	expired := map[string]bool{}
	var bundles []uint64
	flush := func() error {
		f, err := s.fetch(ctx, bundles, st.anyDeleted)
		if err != nil {
			return err
		}
		for _, r := range f.records {
			r.buried = r.buried || expired[f.RunOf(&r.Facts)]
		}
		doomed := f.doomed(expired)
		for _, id := range bundles { // Its row goes even if ClickHouse's TTL has taken all else.
			doomed = append(doomed, doom{what: doomedFigures, spot: spot{bundle: id}})
		}
		expired, bundles = map[string]bool{}, nil
		return s.insertDoomed(ctx, p, doomed)
	}
	var r runRow
	err = s.each(ctx, `SELECT id, name, listed FROM agentcol_runs FINAL WHERE records > 0 AND `+condition+`
		AND hour IN (SELECT DISTINCT hour FROM agentcol_runs WHERE records > 0 AND `+condition+`)`, []any{&r.bundle, &r.Name, &r.Listed}, func() error {
		expired[r.bundleName()], bundles, found = true, append(bundles, r.bundle), true
		if r.Listed {
			runs++
		}
		if len(bundles) < bundlesPerFetch {
			return nil
		}
		return flush()
	})
	if err != nil || !found {
		return 0, false, err
	}
	if err := flush(); err != nil {
		return 0, false, err
	}
	if err := s.savePurge(ctx, p); err != nil {
		return 0, false, err
	}
	return runs, true, s.pass(ctx, p)
}

// retain applies a collector's retention, if no gateway has lately. Each time rewrites the oldest parts, so it is seldom.
func (s *Store) retain(ctx context.Context) error {
	keep := s.settings.Load().Retention
	if keep == (query.Retention{}) {
		return nil
	}
	every := min(keep.MaxAge/100, 6*time.Hour)
	if keep.MaxBytes > 0 && (keep.MaxAge == 0 || every > 10*time.Minute) {
		every = 10 * time.Minute
	}
	var last int64
	if _, err := s.loadJSON(ctx, engineOwner, "pruned", &last); err != nil || s.writer.now()-last < int64(every) {
		return err
	}
	if err := s.saveJSON(ctx, engineOwner, "pruned", s.writer.now()); err != nil {
		return err
	}
	_, err := s.Prune(ctx, keep)
	return err
}
