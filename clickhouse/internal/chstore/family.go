package chstore

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"maps"
	"slices"

	"github.com/agentcol/agentcol/internal/erase"
	"github.com/agentcol/agentcol/internal/place"
	"github.com/agentcol/agentcol/internal/record"
)

// spotsOfIDs selects the spots of the bundles in the set ids.
const spotsOfIDs = `SELECT hour, bundle FROM agentcol_ties WHERE kind = 0 AND tie IN ids`

// stored is a row of agentcol_records, less its content. Its Run is the name of its bundle.
type stored struct {
	record.Facts
	spot
	// key is the Key that it came with.
	key     int64
	edition uint64
	mode    uint8
	// buried is set if it was deleted, and is yet to be purged.
	buried bool
}

// family is some bundles, with all others that can exchange records with them, and the runs that these form.
type family struct {
	*place.Memory
	// spots are all that the bundles have ever had.
	spots map[spot]bool
	// records and signals are in the order of their arrival.
	records, signals []*stored
	rows             map[*record.Facts]*stored
	// first is the first spot of each bundle that has records, by its name.
	first map[string]spot
	// leaders gives, for each bundle, the one that was asked for and led to it.
	leaders map[uint64]uint64
	// damage is that of records which were left out.
	damage error
}

// fetch reads and places the family of some bundles.
func (s *Store) fetch(ctx context.Context, bundles []uint64, anyDeleted bool) (*family, error) {
	f := &family{spots: map[spot]bool{}, first: map[string]spot{}, leaders: map[uint64]uint64{}}
	for _, id := range bundles {
		f.leaders[id] = id
	}
	sought := map[place.Tie]bool{}
	for len(bundles) > 0 {
		known := len(f.records)
		err := s.readBundles(ctx, f, bundles)
		if err == nil {
			bundles, err = s.followTies(ctx, f, f.records[known:], sought)
		}
		if err != nil {
			return nil, err
		}
	}
	bySeq := func(a, b *stored) int { return cmp.Or(cmp.Compare(a.Seq, b.Seq), cmp.Compare(a.Key, b.Key)) }
	slices.SortFunc(f.records, bySeq)
	slices.SortFunc(f.signals, bySeq)
	facts := make([]*record.Facts, len(f.records))
	f.rows = make(map[*record.Facts]*stored, len(facts))
	for i, r := range f.records {
		facts[i], f.rows[&r.Facts] = &r.Facts, r
	}
	var stones tombstones
	if anyDeleted {
		var err error
		stones, err = s.readTombstones(ctx, f.all)
		if err != nil {
			return nil, err
		}
	}
	f.Memory = place.All(facts, func(i int) string { return facts[i].Run }, func(i int, run string) bool {
		r := f.records[i]
		r.buried = stones.cover(&r.Facts, run, r.mode)
		return !r.buried
	})
	return f, nil
}

func (f *family) all(yield func(*record.Facts, string) bool) {
	for _, r := range f.records {
		if !yield(&r.Facts, r.Run) {
			return
		}
	}
}

func (s *Store) readBundles(ctx context.Context, f *family, bundles []uint64) error {
	spots := map[spot]bool{}
	var at spot
	err := s.each(ctx, spotsOfIDs, []any{&at.hour, &at.bundle}, func() error { spots[at], f.spots[at] = true, true; return nil }, setOf("ids", slices.Values(bundles)))
	if err != nil || len(spots) == 0 {
		return err
	}
	var row stored
	var packed string
	var slab []stored
	return s.each(ctx, `SELECT hour, bundle, key, edition, mode, seq, bundle_name, start_ns, end_ns, name, program, facts FROM agentcol_records FINAL WHERE (hour, bundle) IN spots`,
		[]any{&row.hour, &row.bundle, &row.key, &row.edition, &row.mode, &row.Seq, &row.Run, &row.Start, &row.End, &row.SpanName, (*string)(&row.Program), &packed}, func() error {
			if len(slab) == 0 {
				slab = make([]stored, min(16+len(f.records), 1024))
			}
			r := &slab[0]
			*r, slab = row, slab[1:]
			r.Key = r.key
			if err := r.Unpack(packed); err != nil {
				f.damage = fmt.Errorf("run %s: %w", place.Ref(r.Run), err) // It is placed by what can be read of it, so that it can be deleted.
			}
			f.add(r)
			return nil
		}, spotSet(maps.Keys(spots)))
}

func (f *family) add(r *stored) {
	switch r.mode {
	case superseded:
	case stopRequest, outage:
		f.signals = append(f.signals, r)
	default:
		f.records = append(f.records, r)
		if first, known := f.first[r.Run]; !known || r.hour < first.hour {
			f.first[r.Run] = r.spot
		}
	}
}

// seeker is a record that looks for a tie.
type seeker struct {
	place.Report
	leader uint64
}

// followTies gives the bundles that some records are tied to, and that the family lacks.
func (s *Store) followTies(ctx context.Context, f *family, records []*stored, sought map[place.Tie]bool) (found []uint64, err error) {
	seekers, wanted := map[place.Tie][]seeker{}, &set{name: "wanted", columns: []string{"kind", "UInt8", "tie", "UInt64"}}
	var leader uint64
	seek := func(t place.Tie, r place.Report) {
		if _, fetched := f.leaders[t.Key]; (fetched && t.Kind == place.TieBundle) || (sought[t] && r == place.Report{}) {
			return
		}
		if seekers[t] == nil {
			wanted.add(uint8(t.Kind), t.Key)
		}
		seekers[t], sought[t] = append(seekers[t], seeker{r, leader}), true
	}
	for _, r := range records {
		leader = f.leaders[r.bundle]
		place.Ties(r.Run, &r.Facts, nil, seek)
		if other, has := rival(r.Run); has {
			seek(place.Tie{Kind: place.TieBundle, Key: place.BundleID(other)}, place.Report{})
		}
	}
	if len(seekers) == 0 {
		return nil, nil
	}
	var t tieRow
	err = s.each(ctx, `SELECT kind, tie, bundle, source, start_ns, end_ns FROM agentcol_ties WHERE (kind, tie) IN wanted`,
		[]any{(*uint8)(&t.Kind), &t.Key, &t.bundle, &t.Source, &t.Start, &t.End}, func() error {
			if _, known := f.leaders[t.bundle]; known {
				return nil
			}
			if i := slices.IndexFunc(seekers[t.Tie], func(s seeker) bool { return t.Links(s.Report, t.Report) }); i >= 0 {
				f.leaders[t.bundle], found = seekers[t.Tie][i].leader, append(found, t.bundle)
			}
			return nil
		}, wanted)
	return found, err
}

// tombstones gives when each was made, by its scope and key.
type tombstones map[[2]int64]int64

// readTombstones gives those that may cover some records, each with its bundle.
func (s *Store) readTombstones(ctx context.Context, records iter.Seq2[*record.Facts, string]) (tombstones, error) {
	scopes := map[int64]bool{}
	for f, bundle := range records {
		scopes[erase.ScopeNamed(bundle)], scopes[erase.ScopeOf(f, bundle)] = true, true
	}
	stones := tombstones{}
	var stone [2]int64
	var at int64
	err := s.each(ctx, `SELECT scope, key, at_ns FROM agentcol_deleted WHERE scope IN scopes`, []any{&stone[0], &stone[1], &at}, func() error {
		stones[stone] = max(stones[stone], at)
		return nil
	}, setOf("scopes", maps.Keys(scopes)))
	return stones, err
}

// cover reports whether a record for the named run was deleted. One that was restored is covered only by a later deletion.
func (t tombstones) cover(f *record.Facts, run string, mode uint8) bool {
	if len(t) == 0 {
		return false
	}
	gone, _ := erase.Tombstones(func(scope, key int64) (int64, bool, error) {
		if at, found := t[[2]int64{scope, key}]; found && (mode != restored || at > f.Seq) {
			return at, true, nil
		}
		return 0, false, nil
	}).Cover(f, run)
	return gone
}
