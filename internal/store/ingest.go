package store

import (
	"context"
	"slices"

	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/agentcol/agentcol/internal/place"
	"github.com/agentcol/agentcol/internal/query"
	"github.com/agentcol/agentcol/internal/record"
)

// WriteTraces returns nil once the spans are committed. Spans that are already
// stored are skipped, so after an error the caller can send them all again.
func (s *Store) WriteTraces(ctx context.Context, td ptrace.Traces) error {
	return s.writeBatch(ctx, record.FromTraces(td))
}

// WriteLogs is WriteTraces for log records.
func (s *Store) WriteLogs(ctx context.Context, ld plog.Logs) error {
	return s.writeBatch(ctx, record.FromLogs(ld))
}

func (s *Store) writeBatch(ctx context.Context, batch *record.Batch) error {
	defer batch.Release()
	if len(batch.Records) == 0 {
		return nil
	}
	return s.writer.submit(ctx, &job{bytes: batch.Bytes, write: func(t *txn) error {
		p := t.newPlacement()
		p.touched = t.now.UnixMilli()
		if im := query.ImportOf(ctx); im != nil {
			p.touched, p.receipt, p.restoring = 0, &query.Receipt{}, im.Restore
			t.committed = append(t.committed, func() { im.Add(p.receipt) })
		}
		if err := t.stampRules(); err != nil {
			return err
		}
		return p.ingest(batch.Records)
	}})
}

func (p *placement) ingest(records []record.Record) error {
	facts := make([]*record.Facts, len(records))
	for i := range records {
		facts[i] = records[i].Facts
	}
	return p.placer.Place(facts, func(i int, run string) error { return p.insert(&records[i], run) })
}

// insert stores a record in the named run, unless it is there already or was deleted.
func (p *placement) insert(rec *record.Record, name string) error {
	if gone, err := p.wasDeleted(rec.Facts, name); gone || err != nil {
		return err
	}
	var r *run
	var err error
	if name == "" {
		r, err = p.runlessPage(rec.Key)
	} else {
		r, err = p.needRun(name)
	}
	if err != nil {
		return err
	}
	if r.doomed != 0 {
		p.countDeleted(rec.Facts)
		return nil
	}
	first, err := p.addUnlessKnown(rec, r)
	if err != nil {
		return err
	}
	if first == nil {
		p.arrive(r, stored{rec.Facts, guessStep(rec.Facts)})
		return p.placer.Arrive(r.Name, rec.Facts)
	}
	if key, differs := place.OtherKey(first, rec.Facts); differs {
		rec.Key = key
		return p.insert(rec, name)
	}
	p.receipt.Count(r.Ref(), rec.Facts, query.Known)
	return nil
}

// guessStep gives a new record's is_step. Assembly has the last word, but a good guess saves it rewriting the row.
func guessStep(f *record.Facts) bool { return f.CanBeStep() && (f.Parent != 0 || !f.IsContainer()) }

// addUnlessKnown gives the run's record with rec's key, if there is one already.
func (p *placement) addUnlessKnown(rec *record.Record, r *run) (first *record.Facts, err error) {
	// A small run's keys are at hand, so its rows can wait to be written together.
	small := r.records <= maxInlineRecords
	if small {
		if err := p.loadFacts(r); err != nil {
			return nil, err
		}
		if i := slices.IndexFunc(r.facts, func(s stored) bool { return s.Key == rec.Key }); i >= 0 {
			return r.facts[i].Facts, nil
		}
	}
	origin, err := p.originID(rec.Origin)
	if err != nil {
		return nil, err
	}
	row, err := p.rowOf(rec)
	if err != nil {
		return nil, err
	}
	values := []any{p.lastSeq + 1, r.id, rec.Key, origin, callColumn(rec.Facts), guessStep(rec.Facts), rec.Type(), rec.SpanName, rec.End, rec.End - rec.Start, rec.Packed, restColumn(row), row.Attrs}
	if small {
		p.newRecords.add(values...)
	} else if added, err := p.exec(`INSERT OR IGNORE INTO records VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)`, values...); err != nil {
		return nil, err
	} else if added == 0 {
		var known factsRow
		_, err := one(p, `SELECT `+factsColumns+` FROM records WHERE run = ? AND key = ?`, []any{r.id, rec.Key}, known.fields()...)
		first, _ := known.facts(nil) // A damaged record is known all the same.
		return first.Facts, err
	}
	p.receipt.Count(r.Ref(), rec.Facts, query.New)
	p.lastSeq++
	rec.Seq, p.added = p.lastSeq, append(p.added, rec)
	p.originRefs[origin]++
	if rec.HasPieces() {
		p.holdRow(row, 1)
	}
	return nil, nil
}

func callColumn(f *record.Facts) any {
	if key := place.CallKey(f); key != 0 {
		return key
	}
	return nil
}

// arrive accounts for a record that is now in r, new or moved.
func (p *placement) arrive(r *run, rec stored) {
	p.change(r)
	r.records++
	p.receipt.Meet(r.Ref())
	r.Arrive(rec.Facts, p.touched, p.now)
	if r.loaded {
		r.facts = append(r.facts, rec)
	}
	r.note(rec.Facts)
	if r.session == 0 {
		r.End = max(r.End, rec.End) // query.Retention goes by this until the run is assembled.
	}
}

// note is Note, by which a doomed run is not listed again.
func (r *run) note(f *record.Facts) {
	if r.doomed == 0 {
		r.Note(f)
	}
}

func (t *txn) originID(o *record.Origin) (int64, error) {
	if id := t.cache.origins[o.Hash]; id != 0 {
		return id, nil
	}
	var id int64
	_, err := one(t, `INSERT INTO origins (hash, refs, body) VALUES (?, 0, ?) ON CONFLICT (hash) DO UPDATE SET refs = refs RETURNING id`,
		[]any{o.Hash, o.Body}, &id)
	t.cache.origins[o.Hash] = id
	t.originRefs[id] += 0 // It goes again if every record that uses it is a resend.
	return id, err
}

func (t *txn) saveOriginRefs() error {
	for id, added := range t.originRefs {
		if _, err := t.exec(`UPDATE origins SET refs = refs + ? WHERE id = ?`, added, id); err != nil {
			return err
		}
		if added > 0 {
			continue
		}
		hashes, err := column[int64](t, `DELETE FROM origins WHERE id = ? AND refs = 0 RETURNING hash`, id)
		if err != nil {
			return err
		}
		for _, hash := range hashes {
			delete(t.cache.origins, hash)
		}
	}
	return nil
}

// deleteRecords deletes the records of r that a condition selects, and counts them.
func (t *txn) deleteRecords(r *run, where string, args ...any) (n int, err error) {
	var origin int64
	var row record.Stored
	err = each(t, `DELETE FROM records WHERE `+where+` RETURNING origin, rest, attrs`, args, []any{&origin, (*nullable)(&row.Rest), &row.Attrs}, func() error {
		t.originRefs[origin]--
		t.holdRow(row, -1)
		t.freedBytes += len(row.Rest) + len(row.Attrs)
		n++
		return nil
	})
	r.records -= int64(n)
	t.change(r)
	return n, err
}
