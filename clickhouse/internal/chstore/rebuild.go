package chstore

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/cenkalti/backoff/v5"

	"github.com/agentcol/agentcol/internal/piece"
	"github.com/agentcol/agentcol/internal/place"
	"github.com/agentcol/agentcol/internal/query"
	"github.com/agentcol/agentcol/internal/record"
	"github.com/agentcol/agentcol/internal/rules"
	"github.com/agentcol/agentcol/internal/upkeep"
)

// stamp says by which rules records were last written.
type stamp struct {
	Rules string
	// OutdatedUntil is the arrival up to which older ones wrote.
	OutdatedUntil int64
}

// stampRules notes, before a process first stores records, that those so far were made by other rules.
func (s *Store) stampRules(ctx context.Context, now int64) error {
	var was stamp
	if _, err := s.loadJSON(ctx, engineOwner, "rules", &was); err != nil || was.Rules == rules.Version() {
		return err
	}
	return s.markOutdated(ctx, now)
}

func (s *Store) markOutdated(ctx context.Context, until int64) error {
	return s.saveJSON(ctx, engineOwner, "rules", stamp{rules.Version(), until})
}

// Outdated implements query.Reader.
func (s *Store) Outdated(ctx context.Context) (bool, error) {
	var was stamp
	if found, err := s.loadJSON(ctx, engineOwner, "rules", &was); !found {
		return false, err
	}
	if was.Rules != rules.Version() {
		was.OutdatedUntil = math.MaxInt64
	}
	if was.OutdatedUntil == 0 {
		return false, nil
	}
	return s.one(ctx, `SELECT first_seq FROM agentcol_runs WHERE records > 0 AND first_seq <= `+number(was.OutdatedUntil)+` LIMIT 1`, new(int64))
}

// bundlesPerRebuild bounds what is held of runs at once, and bytesPerCommit of the records that are read from a database to be stored again.
const (
	bundlesPerRebuild = 1000
	bytesPerCommit    = 16 << 20
)

// Rebuild implements query.Control. It goes an hour at a time, and any run that it has not reached stays as it was.
func (s *Store) Rebuild(ctx context.Context, relabel query.Relabeler, progress query.Progress) (changed int64, err error) {
	st, err := s.settle(ctx)
	if err != nil {
		return 0, err
	}
	hours, err := values[uint32](ctx, s.conn, `SELECT DISTINCT hour FROM agentcol_records ORDER BY hour`)
	b := rebuild{Store: s, state: st, relabel: relabel, changed: map[string]bool{}, days: map[uint32]bool{}}
	for i := 0; i < len(hours) && err == nil; i++ {
		progress(int64(i), int64(len(hours)))
		err = b.redoHour(ctx, hours[i])
	}
	// An earlier edition must not outlast the deletion of its record.
	for day := range b.days {
		if err == nil {
			err = s.exec(ctx, `OPTIMIZE TABLE agentcol_records PARTITION `+number(day)+` FINAL`)
		}
	}
	if err == nil {
		err = s.markOutdated(ctx, 0)
	}
	if err != nil {
		return 0, err
	}
	return int64(len(b.changed)), b.damage
}

type rebuild struct {
	*Store
	state
	relabel query.Relabeler
	// changed are the runs whose figures did, and days those of which records did.
	changed map[string]bool
	days    map[uint32]bool
	damage  error
}

func (b *rebuild) redoHour(ctx context.Context, hour uint32) error {
	bundles, err := values[uint64](ctx, b.conn, `SELECT DISTINCT bundle FROM agentcol_records WHERE hour = `+number(hour))
	for some := range slices.Chunk(bundles, bundlesPerRebuild) {
		if err == nil {
			err = b.redo(ctx, hour, some)
		}
	}
	return err
}

// redo labels afresh the records that some bundles have in an hour, and settles their families.
func (b *rebuild) redo(ctx context.Context, hour uint32, bundles []uint64) error {
	f, err := b.fetch(ctx, bundles, b.anyDeleted)
	if err != nil || len(f.spots) == 0 {
		return err
	}
	before, err := b.fingerprints(ctx, f)
	if err != nil {
		return err
	}
	hours := map[uint32]bool{}
	for at := range f.spots {
		hours[at.hour] = true
	}
	unhush, err := b.hush(ctx, slices.Collect(maps.Keys(hours)))
	if err == nil {
		err = b.relabelRecords(ctx, f, hour, bundles)
	}
	if err == nil {
		err = b.touch(ctx, slices.Values(bundles))
	}
	if err == nil {
		err = b.settleOwn(ctx, everything)
	}
	if err != nil {
		return err
	}
	after, err := b.fingerprints(ctx, f)
	for _, prints := range []map[string]uint64{before, after} {
		for name := range prints {
			if _, existed := f.first[name]; existed && before[name] != after[name] {
				b.changed[name] = true
			}
		}
	}
	return cmp.Or(err, unhush())
}

func (b *rebuild) fingerprints(ctx context.Context, f *family) (map[string]uint64, error) {
	runs, err := b.readRuns(ctx, `(hour, id) IN spots AND listed`, spotSet(maps.Keys(f.spots)))
	prints := map[string]uint64{}
	for _, r := range runs {
		prints[r.bundleName()] = r.Fingerprint()
	}
	return prints, err
}

func (b *rebuild) relabelRecords(ctx context.Context, f *family, hour uint32, bundles []uint64) error {
	var facts []*record.Facts
	for _, r := range f.records {
		if r.hour == hour && !r.buried && slices.Contains(bundles, r.bundle) {
			facts = append(facts, &r.Facts)
		}
	}
	out, contents := b.newStream(ctx), b.newContents(ctx, nil)
	for len(facts) > 0 {
		some := facts[:min(len(facts), recordsPerFetch)]
		n, err := contents.fetch(some, func(_ record.Stored, old record.Record) error {
			var fresh record.Record
			var changed bool
			err := upkeep.Contain(func() (err error) { fresh, changed, err = old.Relabel(b.relabel); return err })
			if err != nil {
				b.damage = fmt.Errorf("run %s: %w", place.Ref(f.RunOf(old.Facts)), err)
			}
			if !changed {
				return nil
			}
			b.days[hour/24] = true
			return out.add(b.editions(f.rows[old.Facts], fresh)...)
		})
		if errors.Is(err, piece.ErrMissing) {
			b.damage, err = err, nil
		}
		if err != nil {
			return err
		}
		facts = facts[n:]
	}
	return out.flush()
}

// editions gives the entries that put a record in the place of a stored one.
func (b *rebuild) editions(old *stored, fresh record.Record) []entry {
	edition := math.MaxInt64 + uint64(b.now)
	fresh.Key = old.key
	e := entry{Record: fresh, bundle: place.Bundle(fresh.Facts), mode: old.mode, edition: edition}
	if e.bundle == "" && place.IsRunless(old.Run) {
		e.bundle = old.Run
	}
	if e.bundle == old.Run && fresh.Digest == old.Digest {
		return []entry{e}
	}
	where := &record.Facts{Seq: old.Seq, Key: old.key, Digest: old.Digest, Start: old.Start, End: old.End}
	return []entry{e, {Record: record.Record{Facts: where, Origin: &record.Origin{}}, bundle: old.Run, mode: superseded, edition: edition}}
}

// A stream stores entries that come from a database, in large commits.
type stream struct {
	*Store
	ctx context.Context
	job *job
}

func (s *Store) newStream(ctx context.Context) *stream { return &stream{s, ctx, &job{}} }

func (s *stream) add(entries ...entry) error {
	for _, e := range entries {
		s.job.entries, s.job.bytes = append(s.job.entries, e), s.job.bytes+e.Size()
	}
	if s.job.bytes < bytesPerCommit {
		return nil
	}
	return s.flush()
}

func (s *stream) flush() error {
	j := s.job
	s.job = &job{}
	_, err := backoff.Retry(s.ctx, func() (any, error) {
		err := s.writer.submit(s.ctx, j)
		if err != nil && !errors.Is(err, errOverloaded) {
			err = backoff.Permanent(err)
		}
		return nil, err
	})
	return err
}
