package chstore

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/agentcol/agentcol/internal/place"
	"github.com/agentcol/agentcol/internal/query"
	"github.com/agentcol/agentcol/internal/record"
	"github.com/agentcol/agentcol/internal/upkeep"
)

const (
	// bundlesPerFetch bounds the memory of settling.
	bundlesPerFetch = 4000
	// A family is settled in the background no more often than every restPerRecord for
	// each of its records, so that a large one takes about a tenth of a core.
	restPerRecord = 100 * time.Microsecond
	// A reader settles up to fewBundles for another process at once. It gives a busier one some patience first.
	fewBundles = 200
	patience   = 2 * time.Second
	// abandonedAfter is when a collector takes over what another process has left.
	abandonedAfter = 10 * time.Second
)

// How much of what this process wrote is to be settled.
const whatIsDue, everything = false, true

// settleOwn settles what this process wrote.
func (s *Store) settleOwn(ctx context.Context, all bool) error {
	unlock, err := lock(ctx, s.settling)
	if err != nil {
		return err
	}
	defer unlock()
	jobs, stored := s.writer.held.all()
	bundles, version, err := s.pending(ctx)
	if err != nil {
		return err
	}
	now := time.Now()
	maps.DeleteFunc(s.resting, func(_ uint64, until time.Time) bool { return until.Before(now) })
	if !all {
		bundles = slices.DeleteFunc(bundles, func(id uint64) bool { return !s.resting[id].IsZero() })
	}
	// An import's bundles may have been settled between their listing and the end of its commit.
	for _, j := range jobs[:stored] {
		bundles = slices.AppendSeq(bundles, maps.Keys(j.uncounted))
	}
	slices.Sort(bundles)
	bundles = slices.Compact(bundles)
	if err := s.settleBundles(ctx, bundles, settling{jobs: jobs[:stored]}); err != nil {
		return err
	}
	s.writer.held.release(stored)
	return s.settled(ctx, bundles, version)
}

// settle makes the rows of runs cover every write that has been acknowledged, by any process.
func (s *Store) settle(ctx context.Context) (st state, err error) {
	if err := s.settleOwn(ctx, everything); err != nil {
		return st, err
	}
	st, err = s.readState(ctx)
	awaited, deadline := st.backlogs, time.Now().Add(patience)
	for err == nil && len(awaited) > 0 {
		isBusy := func(b backlog) bool { return len(b.bundles) > fewBundles && st.now-b.at < int64(patience) }
		if !slices.ContainsFunc(awaited, isBusy) || time.Now().After(deadline) {
			return st, s.settleFor(ctx, awaited)
		}
		time.Sleep(25 * time.Millisecond)
		st, err = s.readState(ctx)
		awaited = slices.DeleteFunc(awaited, func(was backlog) bool {
			return !slices.ContainsFunc(st.backlogs, func(b backlog) bool { return b.writer == was.writer && b.oldest <= was.version })
		})
	}
	return st, err
}

// settleFor settles other processes' backlogs, and marks each as done unless it has grown meanwhile.
func (s *Store) settleFor(ctx context.Context, backlogs []backlog) error {
	unlock, err := lock(ctx, s.settling)
	if err != nil {
		return err
	}
	defer unlock()
	var bundles []uint64
	for _, b := range backlogs {
		bundles = append(bundles, b.bundles...)
	}
	slices.Sort(bundles)
	err = s.settleBundles(ctx, slices.Compact(bundles), settling{})
	for i := 0; i < len(backlogs) && err == nil; i++ {
		err = s.saveWriter(ctx, backlog{writer: backlogs[i].writer, version: backlogs[i].version + 1, bundles: []uint64{}})
	}
	return err
}

// settleAbandoned settles what a process that has died, or cannot reach ClickHouse, had yet to.
func (s *Store) settleAbandoned(ctx context.Context, st state) error {
	left := slices.DeleteFunc(st.backlogs, func(b backlog) bool { return st.now-b.at < int64(abandonedAfter) })
	if len(left) == 0 {
		return nil
	}
	return s.settleFor(ctx, left)
}

// settleBundles writes the runs of the bundles' families. The journal must have listed the bundles, and the caller holds Store.settling.
func (s *Store) settleBundles(ctx context.Context, bundles []uint64, t settling) (err error) {
	if len(bundles) == 0 {
		return nil
	}
	t.state, err = s.readState(ctx)
	if err != nil {
		return err
	}
	t.policy, err = s.currentPolicy(ctx)
	for some := range slices.Chunk(bundles, bundlesPerFetch) {
		if err == nil {
			err = s.settleFamily(ctx, some, &t)
		}
	}
	return err
}

// settling is the work on one family.
type settling struct {
	state
	*family
	policy *query.Policy
	// jobs are those whose records are at hand.
	jobs []*job
	// purging is set for a purge, which needs no telling of what is buried.
	purging bool
}

func (s *Store) settleFamily(ctx context.Context, bundles []uint64, t *settling) (err error) {
	t.family, err = s.fetch(ctx, bundles, t.anyDeleted)
	if err != nil || len(t.spots) == 0 {
		return err
	}
	earlier, err := s.readRuns(ctx, `(hour, id) IN spots AND records > 0`, spotSet(maps.Keys(t.spots)))
	if err != nil {
		return err
	}
	runs := t.assemble(earlier)
	if err := t.apply(runs, s.newContents(ctx, t.jobs)); err != nil {
		return err
	}
	if t.damage != nil {
		s.warn("a run is damaged, and its figures may be wrong", t.damage)
	}
	if err := s.insertTies(ctx, runTies(runs), t.now); err != nil {
		return err
	}
	// Every spot gets a row, since someone who saw less may have put a run in any.
	empty := maps.Clone(t.spots)
	for _, r := range runs {
		delete(empty, r.spot)
	}
	for at := range empty {
		runs = append(runs, settledRun{runRow: &runRow{spot: at}})
	}
	if err := s.insertRuns(ctx, runs, t.state); err != nil {
		return err
	}
	s.stops.note(runs)
	t.countImports()
	s.rest(t.family)
	if t.purging {
		return nil
	}
	return s.doomBuried(ctx, t.family, t.now)
}

// assemble gives a row for each run of the family, from its earlier one if there is any.
func (t *settling) assemble(earlier []*runRow) (runs []settledRun) {
	rows, signals := map[string]*runRow{}, map[string][]*stored{}
	for _, r := range earlier {
		rows[r.bundleName()] = r
	}
	for _, signal := range t.signals {
		signals[signal.Run] = append(signals[signal.Run], signal)
	}
	for name, at := range t.first {
		if len(t.Run(name)) == 0 {
			continue
		}
		r := settledRun{runRow: cmp.Or(rows[name], &runRow{})}
		r.spot, r.Name, r.session = at, name, at.bundle
		if other, _ := rival(name); place.IsRunless(name) && len(t.Run(other)) > 0 {
			r.Name += displaced
		}
		if err := upkeep.Contain(func() error { return t.assembleRun(&r, signals[name]) }); err != nil {
			t.damage, r.result = fmt.Errorf("run %s: %w", r.Ref(), err), nil
		}
		runs = append(runs, r)
	}
	return runs
}

func (t *settling) assembleRun(r *settledRun, signals []*stored) error {
	changed, err := t.advance(r.runRow, signals, t.policy)
	if changed {
		r.Revision = int64(t.version)
	}
	if r.Listed && err == nil {
		r.result, err = r.Assemble(t.Run(r.bundleName()), t.policy)
	}
	return err
}

// apply gives each run its figures. It reads the prompts that are new all at once.
func (t *settling) apply(runs []settledRun, contents *contents) error {
	var inputs []*record.Facts
	for _, r := range runs {
		if r.result != nil && r.NeedsPrompt(r.result) {
			for _, step := range r.result.Inputs() {
				inputs = append(inputs, step.Parts...)
			}
		}
	}
	if err := contents.prefetch(inputs); isUnavailable(err) {
		return err
	}
	for i := range runs {
		r := &runs[i]
		var err error
		if r.result != nil {
			r.buckets, err = r.Apply(r.result, t.policy, time.Unix(0, t.now), contents.all)
		}
		switch {
		case isUnavailable(err):
			return err
		case err != nil:
			t.damage = fmt.Errorf("run %s: %w", r.Ref(), err)
			r.ForgetPrompt()
			r.buckets, err = r.Apply(r.result, t.policy, time.Unix(0, t.now), func([]*record.Facts) ([]record.Record, error) { return nil, nil })
		case r.result == nil:
			r.unlist(t.Run(r.bundleName()))
		}
		if err != nil {
			return err
		}
		if r.Listed {
			r.Unrecognised = ""
		}
		if r.SessionID != "" {
			r.session = sessionKey(r.SessionID)
		}
	}
	return nil
}

// isUnavailable tells a failure of the whole database from the damage of one run.
func isUnavailable(err error) bool {
	_, is := errors.AsType[failure](err)
	return is || errors.Is(err, context.Canceled)
}

func (r *runRow) unlist(facts []*record.Facts) {
	r.Listed, r.Open, r.Final, r.End = false, "", "", 0
	for _, f := range facts {
		r.End = max(r.End, f.End)
	}
	r.Clear()
}

// runTies are those by which the rows of runs are found.
func runTies(runs []settledRun) (ties []tieRow) {
	for _, r := range runs {
		if r.SessionID != "" {
			ties = append(ties, tieRow{Tie: place.Tie{Kind: tieSession, Key: r.session}, spot: r.spot})
		}
		if r.Stop {
			ties = append(ties, tieRow{Tie: place.Tie{Kind: tieStop}, spot: r.spot})
		}
	}
	return ties
}

// rest notes until when the bundles of large families are left alone.
func (s *Store) rest(f *family) {
	sizes := map[uint64]int{}
	for _, r := range f.records {
		sizes[f.leaders[r.bundle]]++
	}
	now := time.Now()
	for id, leader := range f.leaders {
		if rest := time.Duration(sizes[leader]) * restPerRecord; rest > settleEvery {
			s.resting[id] = now.Add(rest)
		}
	}
}
