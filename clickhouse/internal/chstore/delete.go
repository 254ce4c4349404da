package chstore

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/agentcol/agentcol/internal/erase"
	"github.com/agentcol/agentcol/internal/place"
	"github.com/agentcol/agentcol/internal/query"
	"github.com/agentcol/agentcol/internal/record"
	"github.com/agentcol/agentcol/internal/rollup"
)

// eraser is an erase.Finder.
type eraser struct{ finder }

func erasable(rows []*runRow, err error) (runs []erase.Run, _ error) {
	for _, r := range rows {
		runs = append(runs, erase.Run{Name: r.bundleName(), SessionID: r.SessionID, User: r.User, Start: r.Start})
	}
	return runs, err
}

func (e eraser) Exactly(ref string) ([]erase.Run, error) {
	return erasable(e.finder.Exactly(ref))
}

func (e eraser) OfUsers(ids []string) ([]erase.Run, error) {
	return erasable(e.readRuns(e.ctx, narrowly(`listed AND has(`+texts(ids)+`, user_id)`)))
}

func (e eraser) OfSessions(refs []string) ([]erase.Run, error) {
	keys := []uint64{0}
	for _, ref := range refs {
		key := sessionKey(ref)
		if strings.HasPrefix(ref, rollup.OwnSession) {
			var err error
			key, err = e.findSession(e.ctx, ref)
			if err != nil {
				return nil, err
			}
		}
		keys = append(keys, key)
	}
	return erasable(e.readRuns(e.ctx, inSessions("sessions"), setOf("sessions", slices.Values(keys))))
}

// Delete implements query.Control. Tombstones hide the records from settling, and a purge then removes them.
func (s *Store) Delete(ctx context.Context, target query.Target) (runs int64, err error) {
	unlock, err := lock(ctx, s.purging)
	if err != nil {
		return 0, err
	}
	defer unlock()
	st, err := s.settle(ctx)
	if err != nil {
		return 0, err
	}
	d, err := erase.Resolve(eraser{finder{s, ctx}}, target)
	if err != nil {
		return 0, err
	}
	p := &purge{ID: st.now, Request: d.Request}
	took, err := s.bury(ctx, d, p)
	if err == nil && took {
		err = s.savePurge(ctx, p)
	}
	if err != nil {
		return 0, err
	}
	purges, err := s.readPurges(ctx)
	purges = slices.DeleteFunc(purges, func(p *purge) bool { return p.PassedAt != 0 || p.ByRetention })
	if err == nil && !slices.ContainsFunc(purges, func(p *purge) bool { return p.Request == d.Request }) {
		err = erase.NotFound(target)
	}
	for i := 0; i < len(purges) && err == nil; i++ {
		err = s.pass(ctx, purges[i])
	}
	if err != nil {
		return 0, err
	}
	return int64(len(d.Runs)), s.checkReleasedCopies(ctx)
}

// bury leaves tombstones for all that a deletion takes, dooms it, and reports whether there was any.
func (s *Store) bury(ctx context.Context, d *erase.Deletion, p *purge) (took bool, err error) {
	whole, bundles := map[string]bool{}, map[uint64]bool{}
	for _, name := range d.Runs {
		whole[name], bundles[place.BundleID(name)] = true, true
	}
	sessions := map[locator]string{}
	var at locator
	var session string
	err = s.each(ctx, `SELECT bundle, end_ns, seq, session_id FROM agentcol_records WHERE user_id IN (SELECT arrayJoin(`+texts(d.Users)+`))
		OR session_id IN (SELECT arrayJoin(`+texts(slices.Collect(maps.Keys(d.Sessions)))+`))`, []any{&at.bundle, &at.end, &at.seq, &session}, func() error {
		bundles[at.bundle], sessions[at] = true, session
		return nil
	})
	for some := range slices.Chunk(slices.Collect(maps.Keys(bundles)), bundlesPerFetch) {
		var f *family
		if err == nil {
			f, err = s.fetch(ctx, some, true)
		}
		if err != nil {
			return false, err
		}
		stones := tombstones{}
		for name := range f.first {
			run := rollup.Run{Name: name}
			facts := f.Run(name)
			run.Listed = slices.ContainsFunc(facts, (*record.Facts).IsAgent)
			for _, rec := range facts {
				if whole[name] || (erase.IsLoose(&run) && d.Takes(rec, sessions[locatorOf(rec)])) {
					row := f.rows[rec]
					row.buried, stones[[2]int64{erase.ScopeOf(rec, name), rec.Key}], stones[[2]int64{erase.ScopeOf(rec, name), row.key}] = true, p.ID, p.ID
				}
			}
			if whole[name] && !place.IsRunless(name) {
				stones[[2]int64{erase.ScopeNamed(name), erase.WholeRun}] = p.ID
			}
		}
		doomed := f.doomed(whole)
		took = took || len(doomed) > 0
		err = cmp.Or(s.insertTombstones(ctx, stones), s.insertDoomed(ctx, p, doomed))
	}
	return took, err
}

func (s *Store) insertTombstones(ctx context.Context, stones tombstones) error {
	keys := slices.Collect(maps.Keys(stones))
	return s.insert(ctx, "agentcol_deleted", "scope, key, at_ns", len(keys), func(n int) []any { return []any{keys[n][0], keys[n][1], stones[keys[n]]} })
}

// doomBuried has a collector purge the records that came while their run was being deleted, or that an interrupted deletion left.
func (s *Store) doomBuried(ctx context.Context, f *family, now int64) error {
	if !slices.ContainsFunc(f.records, func(r *stored) bool { return r.buried }) {
		return nil
	}
	p := &purge{ID: now}
	if err := s.insertDoomed(ctx, p, f.doomed(nil)); err != nil {
		return err
	}
	return s.savePurge(ctx, p)
}
