package chstore

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/agentcol/agentcol/internal/place"
)

// A purge rewrites the parts that hold what agentcol_doomed lists for it. Any process can take it up, and every step can be done twice.
type purge struct {
	// ID is when it began, in Unix nanoseconds. It spares what arrived later.
	ID          int64
	ByRetention bool
	// Request is that of its erase.Deletion.
	Request int64
	// PassedAt is when its first pass ended. A deletion has a second, for what commits and settlings that were under way wrote after that.
	PassedAt int64
}

// The values of agentcol_doomed.what.
const (
	// doomedFigures is a bundle whose earlier rows of runs may hold something of a doomed record.
	doomedFigures uint8 = iota
	// doomedBundle takes all of a bundle's rows, and doomedRecord those with a key.
	doomedBundle
	doomedRecord
	doomedVerdict
	doomedPiece
)

type doom struct {
	what uint8
	spot
	key int64
}

// doomed gives what must go with a family's buried records, and with the runs that go whole.
func (f *family) doomed(runs map[string]bool) (doomed []doom) {
	// A bundle goes whole unless some other record is in it, or in the run that has its name, and so its row and signals.
	keys, hit, spared := map[[2]uint64]bool{}, map[uint64]bool{}, map[uint64]bool{}
	for _, r := range f.records {
		if run := f.RunOf(&r.Facts); r.buried {
			keys[[2]uint64{r.bundle, uint64(r.key)}], hit[r.bundle] = true, true
		} else if run != "" {
			spared[r.bundle], spared[place.BundleID(run)] = true, true
		}
	}
	if len(keys) == 0 {
		return nil
	}
	for _, r := range f.records {
		// A copy that was left out as a resend goes with the first.
		if spared[r.bundle] && keys[[2]uint64{r.bundle, uint64(r.key)}] && (r.buried || f.RunOf(&r.Facts) == "") {
			doomed = append(doomed, doom{doomedRecord, r.spot, r.key})
		}
	}
	for at := range f.spots {
		what := doomedFigures
		if hit[at.bundle] && !spared[at.bundle] {
			what = doomedBundle
		}
		doomed = append(doomed, doom{what: what, spot: at})
	}
	for name := range f.first {
		if runs[name] {
			doomed = append(doomed, doom{what: doomedVerdict, spot: spot{bundle: place.BundleID(name)}})
		}
	}
	return doomed
}

func (s *Store) insertDoomed(ctx context.Context, p *purge, doomed []doom) error {
	return s.insert(ctx, "agentcol_doomed", "purge, what, hour, bundle, key", len(doomed), func(n int) []any {
		d := &doomed[n]
		return []any{&p.ID, &d.what, &d.hour, &d.bundle, &d.key}
	})
}

func (s *Store) savePurge(ctx context.Context, p *purge) error {
	return s.saveJSON(ctx, purgeOwner, number(p.ID), p)
}

func (s *Store) readPurges(ctx context.Context) (purges []*purge, err error) {
	notes, err := s.Bookmarks(ctx, purgeOwner)
	for _, key := range slices.Sorted(maps.Keys(notes)) {
		p := &purge{}
		purges, err = append(purges, p), errors.Join(err, json.Unmarshal(notes[key], p))
	}
	return purges, err
}

// secondPassAfter is past the end of any commit that was under way, and leaves a purge to its own process at first.
// It is a variable only so that a test need not wait.
var secondPassAfter = 2 * timeout

// resumePurges makes the passes that are due.
func (s *Store) resumePurges(ctx context.Context) error {
	unlock, err := lock(ctx, s.purging)
	if err != nil {
		return err
	}
	defer unlock()
	purges, err := s.readPurges(ctx)
	for _, p := range purges {
		if err == nil && s.writer.now()-max(p.ID, p.PassedAt) > int64(secondPassAfter) {
			err = s.pass(ctx, p)
		}
	}
	return err
}

// listed selects some columns of what a purge has doomed.
func (p *purge) listed(columns string, what ...uint8) string {
	kinds := strings.ReplaceAll(strings.Trim(fmt.Sprintf("%d", what), "[]"), " ", ", ")
	return fmt.Sprintf(`(SELECT DISTINCT %s FROM agentcol_doomed WHERE purge = %d AND what IN (%s))`, columns, p.ID, kinds)
}

// pass takes a purge through all its steps. The caller holds Store.purging.
func (s *Store) pass(ctx context.Context, p *purge) error {
	if err := s.catchUp(ctx, "agentcol_doomed"); err != nil {
		return err
	}
	hours, err := values[uint32](ctx, s.conn, p.listed("hour", doomedFigures, doomedBundle))
	if err != nil {
		return err
	}
	unhush, err := s.hush(ctx, hours)
	if err != nil {
		return err
	}
	var version uint64
	resettle := func() (err error) { version, err = s.resettle(ctx, p); return err }
	bundles := p.listed("bundle", doomedFigures, doomedBundle)
	steps := []func() error{
		func() error {
			if p.ByRetention {
				return nil
			}
			return resettle() // The runs leave every list and total at once.
		},
		func() error {
			return s.remove(ctx, "agentcol_records", fmt.Sprintf(`seq <= %d AND ((hour, bundle) IN %s OR (hour, bundle, key) IN %s)`,
				p.ID, p.listed("hour, bundle", doomedBundle), p.listed("hour, bundle, key", doomedRecord)))
		},
		func() error {
			if !p.ByRetention {
				return nil // A deleted run keeps its ties and an empty row, which are only hashes, so that no late row can take its place.
			}
			return s.remove(ctx, "agentcol_ties", fmt.Sprintf(`seq <= %d AND (hour, bundle) IN %s`, p.ID, p.listed("hour, bundle", doomedBundle)))
		},
		resettle,
		func() error {
			return s.remove(ctx, "agentcol_runs", fmt.Sprintf(`version < %d AND id IN %s`, version, bundles))
		},
		func() error {
			return s.remove(ctx, "agentcol_notes", fmt.Sprintf(`owner = %s AND version <= %d AND key IN %s`,
				text(verdictOwner), (p.ID+int64(timeout)*min(p.PassedAt, 1))/1000, p.listed("toString(bundle)", doomedVerdict)))
		},
		func() error { return s.sweep(ctx, p, hours) },
		unhush,
		func() error { return s.endPass(ctx, p) },
	}
	for i := 0; i < len(steps) && err == nil; i++ {
		err = steps[i]()
	}
	s.recent.Forget()
	return err
}

// resettle settles those of a purge's bundles that are still there, and gives a version below which their rows are out of date.
func (s *Store) resettle(ctx context.Context, p *purge) (uint64, error) {
	bundles, err := values[uint64](ctx, s.conn, `SELECT DISTINCT bundle FROM agentcol_ties WHERE kind = 0 AND tie IN `+p.listed("bundle", doomedFigures, doomedBundle))
	if err == nil {
		err = s.touch(ctx, slices.Values(append(bundles, 0))) // The version rises even if there are none.
	}
	if err != nil {
		return 0, err
	}
	st, err := s.readState(ctx)
	if err != nil {
		return 0, err
	}
	// A settling that was under way may have an older version, so these are done here whatever it does.
	unlock, err := lock(ctx, s.settling)
	if err != nil {
		return 0, err
	}
	defer unlock()
	return st.version, s.settleBundles(ctx, bundles, settling{purging: true})
}

// remove rewrites the parts that have such rows, and waits until every replica has.
func (s *Store) remove(ctx context.Context, table, where string) error {
	// Each replica works out the condition for itself.
	if err := s.eachHost(s.options.Auth.Database, func(host *conn) error { return host.catchUp(ctx, "agentcol_doomed") }); err != nil {
		return err
	}
	if found, err := s.one(ctx, `SELECT true FROM `+table+` WHERE `+where+` LIMIT 1`, new(bool)); !found {
		return err
	}
	return s.exec(ctx, `ALTER TABLE `+table+` DELETE WHERE `+where+` SETTINGS mutations_sync = 2, allow_nondeterministic_mutations = 1`)
}

// sweep removes the pieces of some hours that no record leads to.
func (s *Store) sweep(ctx context.Context, p *purge, hours []uint32) error {
	// From here on, writers store again the pieces that they use.
	if err := s.saveJSON(ctx, engineOwner, "epoch", p.ID); err != nil {
		return err
	}
	st, err := s.readState(ctx)
	if err == nil {
		hours, err = values[uint32](ctx, s.conn, `SELECT DISTINCT hour FROM agentcol_pieces WHERE hour IN hours`, setOf("hours", slices.Values(hours)))
	}
	for i := 0; i < len(hours) && err == nil; i++ {
		err = s.doomUnusedPieces(ctx, p, hours[i])
	}
	if err != nil {
		return err
	}
	return s.remove(ctx, "agentcol_pieces", fmt.Sprintf(`epoch < %d AND (hour, id) IN %s`, st.epoch, p.listed("hour, key", doomedPiece)))
}

func (s *Store) doomUnusedPieces(ctx context.Context, p *purge, hour uint32) error {
	unused := map[int64][]int64{}
	var id int64
	var parts []int64
	err := s.each(ctx, `SELECT id, parts FROM agentcol_pieces WHERE hour = `+number(hour), []any{&id, &parts}, func() error { unused[id] = parts; return nil })
	if err != nil {
		return err
	}
	var use func(id int64)
	use = func(id int64) {
		parts := unused[id]
		delete(unused, id)
		for _, part := range parts {
			use(part)
		}
	}
	err = s.each(ctx, `SELECT DISTINCT arrayJoin(pieces) FROM agentcol_records WHERE hour = `+number(hour), []any{&id}, func() error { use(id); return nil })
	if err != nil {
		return err
	}
	var doomed []doom
	for id := range unused {
		doomed = append(doomed, doom{doomedPiece, spot{hour: hour}, id})
	}
	return s.insertDoomed(ctx, p, doomed)
}

func (s *Store) endPass(ctx context.Context, p *purge) error {
	if !p.ByRetention && p.PassedAt == 0 {
		p.PassedAt = s.writer.now()
		return s.savePurge(ctx, p)
	}
	if err := s.SaveBookmarks(ctx, purgeOwner, map[string][]byte{number(p.ID): nil}); err != nil {
		return err
	}
	return s.exec(ctx, `ALTER TABLE agentcol_doomed DROP PARTITION `+number(p.ID))
}
