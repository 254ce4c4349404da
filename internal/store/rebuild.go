package store

import (
	"context"
	"errors"
	"fmt"

	"github.com/agentcol/agentcol/internal/query"
	"github.com/agentcol/agentcol/internal/record"
	"github.com/agentcol/agentcol/internal/rules"
	"github.com/agentcol/agentcol/internal/upkeep"
)

// stampRules notes, before a process first stores records, that the runs so far were made by other rules.
func (t *txn) stampRules() error {
	if t.stamped {
		return nil
	}
	t.committed = append(t.committed, func() { t.stamped = true })
	_, err := t.exec(`UPDATE counters SET rules = ?1, outdated_id = last_id WHERE rules != ?1`, rules.Version())
	return err
}

// Outdated implements query.Reader.
func (s *Store) Outdated(ctx context.Context) (outdated bool, err error) {
	err = s.read(ctx, func(q querier) (err error) {
		outdated, err = one(q, `SELECT 1 FROM run_rollups WHERE id <= (SELECT iif(rules = ?, outdated_id, last_id) FROM counters) LIMIT 1`, []any{rules.Version()}, new(int))
		return err
	})
	return outdated, err
}

// Rebuild implements query.Control. Any run that it has not reached stays as it was.
func (s *Store) Rebuild(ctx context.Context, relabel query.Relabeler, progress query.Progress) (changed int64, err error) {
	before, err := s.fingerprints(ctx)
	if err != nil {
		return 0, err
	}
	ids, err := s.runIDs(ctx)
	if err != nil {
		return 0, err
	}
	b := rebuild{Store: s, relabel: relabel}
	var damage error
	for i, id := range ids {
		progress(int64(i), int64(len(ids)))
		err := upkeep.Contain(func() error { return b.addRun(ctx, id) })
		if b.failure != nil || ctx.Err() != nil {
			return 0, err
		}
		damage = errors.Join(damage, err)
	}
	if err := b.commit(ctx); err != nil {
		return 0, err
	}
	err = s.write(ctx, func(t *txn) error {
		_, err := t.exec(`UPDATE counters SET rules = ?, outdated_id = 0`, rules.Version())
		return err
	})
	if err != nil {
		return 0, err
	}
	after, err := s.fingerprints(ctx)
	for _, id := range ids {
		changed += count(after[id] != before[id])
	}
	return changed, errors.Join(err, damage)
}

// fingerprints stand for the figures of each listed run.
func (s *Store) fingerprints(ctx context.Context) (map[int64]uint64, error) {
	all := map[int64]uint64{}
	for after, more := int64(0), true; more; {
		more = false
		var r runRow
		err := s.readSettled(ctx, func(q querier) error {
			return each(q, selectRuns+` WHERE id > ? AND +session != 0 ORDER BY id LIMIT 1000`, []any{after}, r.fields(), func() error {
				all[r.id], after, more = r.Fingerprint(), r.id, true
				return nil
			})
		})
		if err != nil {
			return nil, err
		}
	}
	return all, nil
}

// rebuild labels records afresh outside the writer, and gathers those that changed for a transaction.
type rebuild struct {
	*Store
	relabel query.Relabeler
	runs    []int64
	records []record.Record
	bytes   int
	// failure is that of a transaction, as opposed to a damaged run.
	failure error
}

func (b *rebuild) addRun(ctx context.Context, id int64) error {
	r, records, err := b.wholeRun(ctx, id)
	if records == nil {
		return err
	}
	for rec, err := range records {
		if err == nil {
			err = b.add(ctx, rec)
		}
		if err != nil {
			return fmt.Errorf("run %s: %w", r.Ref(), err)
		}
	}
	b.runs = append(b.runs, id)
	if len(b.runs) < usualStride.runs {
		return nil
	}
	return b.commit(ctx)
}

func (b *rebuild) add(ctx context.Context, old record.Record) error {
	fresh, changed, err := old.Relabel(b.relabel)
	if !changed {
		return err
	}
	b.records, b.bytes = append(b.records, fresh), b.bytes+fresh.Size()
	if b.bytes < maxCommitBytes {
		return nil
	}
	return b.commit(ctx)
}

func (b *rebuild) commit(ctx context.Context) error {
	b.failure = b.writer.submit(ctx, &job{write: func(t *txn) error {
		t.unwatched = true
		p := t.newPlacement()
		for i := range b.records {
			if err := p.replace(&b.records[i]); err != nil {
				return err
			}
		}
		for _, id := range b.runs {
			if err := p.redo(id); err != nil {
				return err
			}
		}
		return p.placer.Heal()
	}})
	b.runs, b.records, b.bytes = nil, nil, 0
	return b.failure
}

// replace puts a record in the place of the stored one with its seq and key.
func (p *placement) replace(rec *record.Record) error {
	var runID int64
	var old record.Stored
	if found, err := one(p, `SELECT run, rest, attrs FROM records WHERE seq = ? AND key = ?`, []any{rec.Seq, rec.Key}, &runID, (*nullable)(&old.Rest), &old.Attrs); !found {
		return err
	}
	r, err := p.runByID(runID)
	if err != nil || r.doomed != 0 {
		return err
	}
	row, err := p.rowOf(rec)
	if err != nil {
		return err
	}
	p.holdRow(row, 1)
	p.holdRow(old, -1)
	r.facts, r.loaded = nil, false
	r.ForgetPrompt()
	p.change(r)
	if _, err := p.exec(`DELETE FROM turns WHERE run = ? AND key = ?`, r.id, rec.Key); err != nil {
		return err
	}
	_, err = p.exec(`UPDATE records SET call = ?, type = ?, facts = ?, rest = ?, attrs = ? WHERE seq = ?`,
		callColumn(rec.Facts), rec.Type(), rec.Packed, restColumn(row), row.Attrs, rec.Seq)
	return err
}

// redo has a run placed and assembled again. Its revision, and so its verdict, holds unless a record changed.
func (p *placement) redo(id int64) error {
	r, err := p.runByID(id)
	if r == nil || r.doomed != 0 {
		return err
	}
	if err := p.loadFacts(r); err != nil {
		return err
	}
	r.Reconsider(p.now)
	r.settled = 0
	p.save(r)
	for _, rec := range r.facts {
		r.note(rec.Facts)
		if err := p.placer.Arrive(r.Name, rec.Facts); err != nil {
			return err
		}
	}
	p.placer.Doubt(r.Name)
	return nil
}
