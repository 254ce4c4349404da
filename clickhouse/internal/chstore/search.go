package chstore

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/agentcol/agentcol/internal/model"
	"github.com/agentcol/agentcol/internal/query"
	"github.com/agentcol/agentcol/internal/record"
	"github.com/agentcol/agentcol/internal/walk"
)

// search is one search. ClickHouse sieves some hours at a time, from the latest, for the bundles
// that may hold the text. Their runs are then searched as on any engine.
type search struct {
	*Store
	state
	text     string
	probes   []string
	found    func(model.Hit) bool
	waiting  walk.Hits
	searched map[string]bool
}

var errEnough = errors.New("enough hits")

// Search implements query.Reader.
func (s *Store) Search(ctx context.Context, text string, found func(model.Hit) bool) error {
	sieve, err := walk.NewSieve(text, nil)
	if err != nil {
		return err
	}
	st, err := s.settle(ctx)
	if err == nil {
		err = (&search{Store: s, state: st, text: text, probes: sieve.Probes(), found: found, searched: map[string]bool{}}).run(ctx)
	}
	if errors.Is(err, errEnough) {
		return nil
	}
	return err
}

func (s *search) run(ctx context.Context) error {
	for before, hours := int64(math.MaxUint32), int64(1); ; {
		var last uint32
		more, err := s.one(ctx, `SELECT hour FROM agentcol_records WHERE hour < `+number(before)+` ORDER BY hour DESC LIMIT 1`, &last)
		if !more {
			s.waiting.Give(math.MinInt64, s.found)
			return err
		}
		before = max(0, int64(last)+1-hours)
		start := time.Now()
		bundles, ends, err := s.suspects(ctx, fmt.Sprintf(`hour BETWEEN %d AND %d`, before, last))
		if time.Since(start) < 250*time.Millisecond {
			hours = min(4*hours, 1<<20)
		}
		ends = append(ends, before*int64(time.Hour))
		for n := 16; err == nil && len(ends) > 0; n = min(2*n, 256) {
			n = min(n, len(bundles))
			err = s.searchFamily(ctx, bundles[:n])
			if err == nil && !s.waiting.Give(ends[n], s.found) {
				err = errEnough
			}
			bundles, ends = bundles[n:], ends[n:]
			if len(bundles) == 0 {
				break
			}
		}
		if err != nil {
			return err
		}
	}
}

// mayHold is the Sieve's first test of a column.
func (s *search) mayHold(column string) string {
	if len(s.probes) == 0 {
		return "1"
	}
	return `multiSearchAnyCaseInsensitive(` + column + `, ` + texts(s.probes) + `)`
}

// suspects gives the bundles that may hold the text in some hours, each with its last end there, latest first.
func (s *search) suspects(ctx context.Context, hours string) (bundles []uint64, ends []int64, err error) {
	pieces := map[int64]bool{0: true}
	found, err := values[int64](ctx, s.conn, `SELECT DISTINCT id FROM agentcol_pieces WHERE `+hours+` AND `+s.mayHold("text"))
	for len(found) > 0 && err == nil {
		for _, id := range found {
			pieces[id] = true
		}
		found, err = values[int64](ctx, s.conn, `SELECT DISTINCT id FROM agentcol_pieces WHERE `+hours+` AND arrayExists(part -> part IN found, parts)`, setOf("found", slices.Values(found)))
		found = slices.DeleteFunc(found, func(id int64) bool { return pieces[id] })
	}
	if err != nil {
		return nil, nil, err
	}
	var bundle uint64
	var end int64
	err = s.each(ctx, `SELECT bundle, max(end_ns) FROM agentcol_records WHERE `+hours+` GROUP BY bundle
		HAVING max(arrayExists(piece -> piece IN found, pieces) OR `+s.mayHold("attrs")+` OR `+s.mayHold("rest")+`) ORDER BY 2 DESC`, []any{&bundle, &end}, func() error {
		bundles, ends = append(bundles, bundle), append(ends, end)
		return nil
	}, setOf("found", maps.Keys(pieces)))
	return bundles, ends, err
}

// searchFamily searches the runs that hold records of some bundles, unless it has already.
func (s *search) searchFamily(ctx context.Context, bundles []uint64) error {
	f, err := s.fetch(ctx, bundles, s.anyDeleted)
	if err != nil || len(f.spots) == 0 {
		return err
	}
	names := map[string]bool{}
	for _, r := range f.records {
		if name := f.RunOf(&r.Facts); !s.searched[name] && slices.Contains(bundles, r.bundle) {
			names[name] = true
		}
	}
	runs, err := s.readRuns(ctx, `(hour, id) IN spots AND listed ORDER BY end_ns DESC, first_seq DESC`, spotSet(maps.Keys(f.spots)))
	if err != nil {
		return err
	}
	runs = slices.DeleteFunc(runs, func(r *runRow) bool { return !names[r.bundleName()] })
	var facts []*record.Facts
	for _, r := range runs {
		facts, s.searched[r.bundleName()] = append(facts, f.Run(r.bundleName())...), true
	}
	contents := s.newContents(ctx, nil)
	sieve, suspects, err := s.sift(f, contents, facts)
	for _, r := range runs {
		if err != nil || suspects[r.bundleName()] == nil {
			continue
		}
		result, failure := s.assembleToShow(ctx, f, r)
		if errors.Is(failure, query.ErrNotFound) {
			continue
		}
		var hits []model.Hit
		err = failure
		if err == nil {
			hits, err = walk.Walker{Source: contents}.SearchRun(ctx, &r.Run, result, sieve, suspects[r.bundleName()])
		}
		s.waiting.Add(hits)
	}
	return err
}

// sift gives the suspects among some records, by their runs and keys.
func (s *search) sift(f *family, c *contents, facts []*record.Facts) (sieve *walk.Sieve, suspects map[string]map[int64]walk.Suspect, err error) {
	shown, suspects := map[int64]bool{}, map[string]map[int64]walk.Suspect{}
	sieve, err = walk.NewSieve(s.text, func(id int64) error {
		if !shown[id] {
			shown[id] = true
			sieve.Show(id, c.pieces.Stored(id))
		}
		return nil
	})
	for n := 0; len(facts) > 0 && err == nil; facts = facts[n:] {
		n, err = c.fetch(facts[:min(len(facts), recordsPerFetch)], func(row record.Stored, rec record.Record) error {
			c.keep(rec)
			suspect, is, err := sieve.Sift(row, func() (record.Record, error) { return rec, nil })
			if run := f.RunOf(rec.Facts); is {
				if suspects[run] == nil {
					suspects[run] = map[int64]walk.Suspect{}
				}
				suspects[run][rec.Key] = suspect
			}
			return err
		})
	}
	return sieve, suspects, err
}
