package store

import (
	"context"

	"github.com/agentcol/agentcol/internal/piece"
	"github.com/agentcol/agentcol/internal/query"
	"github.com/agentcol/agentcol/internal/record"
)

// Upgrade implements query.Control. It cuts the records of format 1 into pieces,
// a few in each transaction, so it can stop anywhere and any process can go on.
func (s *Store) Upgrade(ctx context.Context, progress query.Progress) error {
	var done, total int64
	err := s.read(ctx, func(q querier) error {
		_, err := one(q, `SELECT split_seq, format1_seq FROM counters`, nil, &done, &total)
		return err
	})
	if err != nil || done >= total {
		return err
	}
	for done < total {
		progress(done, total)
		step := s.strideForDisk()
		err := s.write(ctx, func(t *txn) (err error) { done, err = t.splitSome(step); return err })
		if err == nil && (step == tightStride || done >= total) {
			err = s.vacuum(ctx)
		}
		if err != nil {
			return err
		}
	}
	progress(total, total)
	return nil
}

// splitSome gives the seq up to which the work is done.
func (t *txn) splitSome(step stride) (done int64, err error) {
	var total int64
	if _, err := one(t, `SELECT split_seq, format1_seq FROM counters`, nil, &done, &total); err != nil {
		return 0, err
	}
	seqs, err := column[int64](t, `SELECT seq FROM records WHERE seq > ? AND seq <= ? ORDER BY seq LIMIT ?`, done, total, step.records)
	if err != nil {
		return 0, err
	}
	if len(seqs) == 0 {
		done = total
	}
	t.overwriteFreedPages(false)
	defer t.overwriteFreedPages(true)
	for _, seq := range seqs {
		if t.freedBytes > step.bytes {
			break
		}
		if err := t.splitRecord(seq); err != nil {
			return 0, err
		}
		done = seq
	}
	_, err = t.exec(`UPDATE counters SET split_seq = ?`, done)
	return done, err
}

func (t *txn) splitRecord(seq int64) error {
	var runID, origin int64
	var call any
	var typ string
	var row factsRow
	var old record.Stored
	found, err := one(t, `SELECT run, origin, call, type, rest, attrs, `+factsColumns+` FROM records WHERE seq = ?`,
		[]any{seq}, append([]any{&runID, &origin, &call, &typ, (*nullable)(&old.Rest), &old.Attrs}, row.fields()...)...)
	if !found {
		return err
	}
	// A record that is damaged stays as it is. One that is not JSON may also be new, with the seq of one that was deleted.
	f, damage := row.facts(nil)
	if damage != nil || record.IsJSON(old.Rest) || !piece.IsHistory(old.Attrs) {
		return nil //nolint:nilerr // See above.
	}
	rec := record.Record{Facts: f.Facts, Attrs: piece.Text{Template: old.Attrs}, Rest: piece.Text{Template: old.Rest}}.Split()
	if len(rec.Attrs.Parts)+len(rec.Rest.Parts) == 0 {
		return nil
	}
	split, err := t.rowOf(&rec)
	if err != nil {
		return err
	}
	t.holdRow(split, 1)
	t.freedBytes += len(old.Attrs) + len(old.Rest)
	// SQLite joins pages that a deletion leaves nearly empty, but not those that an update does.
	if _, err := t.exec(`DELETE FROM records WHERE seq = ?`, seq); err != nil {
		return err
	}
	t.newRecords.add(seq, runID, row.key, origin, call, row.isStep, typ, row.name, row.end, row.nanos, row.packed, restColumn(split), split.Attrs)
	return nil
}
