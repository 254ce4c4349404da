package chstore

import (
	"cmp"
	"context"
	"fmt"
	"iter"

	"github.com/agentcol/agentcol/internal/place"
	"github.com/agentcol/agentcol/internal/query"
	"github.com/agentcol/agentcol/internal/record"
	"github.com/agentcol/agentcol/internal/rollup"
	"github.com/agentcol/agentcol/internal/store"
)

// CopyFrom stores all that a SQLite database has, as history, and counts its listed runs. Doing it again adds only what is new there.
func (s *Store) CopyFrom(ctx context.Context, from *store.Store, progress query.Progress) (runs int64, err error) {
	rest, err := from.ReadRest(ctx)
	if err != nil {
		return 0, err
	}
	if err := cmp.Or(s.adoptPolicy(ctx, from), s.insertTombstones(ctx, rest.Tombstones)); err != nil {
		return 0, err
	}
	out := s.newStream(ctx)
	err = from.EachRun(ctx, progress, func(r *rollup.Run, records iter.Seq2[record.Record, error]) error {
		var first *record.Facts
		for rec, err := range records {
			if err != nil {
				return fmt.Errorf("run %s: %w", r.Ref(), err)
			}
			// One that the file has despite a tombstone of its own was restored there.
			mode := imported
			if tombstones(rest.Tombstones).cover(rec.Facts, r.Name, mode) {
				mode = restored
			}
			first, rec.Seq, rec.Run = cmp.Or(first, rec.Facts), 0, r.Name
			if err := out.add(entry{Record: rec.Again(), bundle: place.Bundle(rec.Facts), mode: mode}); err != nil {
				return err
			}
		}
		if r.Listed {
			runs++
		}
		if !r.Stop || first == nil {
			return nil
		}
		return out.add(signal(&runRow{spot: spot{hour: hourOf(first.End)}, Run: *r}, stopRequest, longAgo))
	})
	if err == nil {
		err = out.flush()
	}
	if err == nil {
		err = s.copyRest(ctx, from, rest)
	}
	if err != nil {
		return 0, err
	}
	return runs, s.settleOwn(ctx, everything)
}

func (s *Store) copyRest(ctx context.Context, from *store.Store, rest *store.Rest) error {
	notes := rest.Bookmarks
	notes[verdictOwner], notes[droppedOwner] = map[string][]byte{}, map[string][]byte{}
	for name, v := range rest.Verdicts {
		notes[verdictOwner][number(place.BundleID(name))] = fmt.Appendf(nil, `{"State":%d,"Verdict":%s}`, v.State, v.JSON)
	}
	for cause, n := range rest.Dropped {
		notes[droppedOwner]["sqlite "+cause] = []byte(number(n))
	}
	tokens, err := from.Tokens(ctx)
	for i := 0; i < len(tokens) && err == nil; i++ {
		err = s.AddToken(ctx, tokens[i])
	}
	for owner, changes := range notes {
		err = cmp.Or(err, s.SaveBookmarks(ctx, owner, changes))
	}
	if outdated, _ := from.Outdated(ctx); outdated && err == nil { // The file has just been read whole.
		err = s.markOutdated(ctx, s.writer.now())
	}
	return err
}

// adoptPolicy saves another database's policy, unless a gateway has saved one.
func (s *Store) adoptPolicy(ctx context.Context, from query.Control) error {
	if own, err := s.readPolicy(ctx); own != nil || err != nil {
		return err
	}
	policy, err := from.Policy(ctx)
	if policy == nil {
		return err
	}
	return s.savePolicy(ctx, *policy)
}
