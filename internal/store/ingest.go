package store

import (
	"cmp"
	"context"
	"encoding/binary"
	"slices"
	"time"

	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/cespare/xxhash/v2"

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
		p := placement{txn: t, touched: t.now.UnixMilli()}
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
	// Records that name their run, or lead their trace, go first, since the others may be placed by them.
	var unnamed []*record.Record
	var facts []*record.Facts
	for i := range records {
		r := &records[i]
		name, ok := ownRun(r.Facts)
		if !ok && r.LeadsTrace() {
			homes, err := p.homes([]*record.Facts{r.Facts}, "")
			if err != nil {
				return err
			}
			name, ok = homes[0], true
		}
		if !ok {
			unnamed, facts = append(unnamed, r), append(facts, r.Facts)
		} else if err := p.insert(r, name); err != nil {
			return err
		}
	}
	// All are resolved before any is inserted, so that a span and its descendants get one answer.
	homes, err := p.homes(facts, "")
	if err != nil {
		return err
	}
	for i, r := range unnamed {
		if err := p.insert(r, homes[i]); err != nil {
			return err
		}
	}
	return p.heal()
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
	switch {
	case err != nil:
		return err
	case first == nil:
		return p.arrive(r, stored{rec.Facts, guessStep(rec.Facts)})
	case first.Digest != 0 && rec.Digest != 0 && first.Digest != rec.Digest:
		// Its sender gave one event_id to events that say different things.
		rec.Key = otherKey(rec.Facts)
		return p.insert(rec, name)
	}
	p.receipt.Count(r.ref(), rec.Facts, query.Known)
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
	values := []any{p.lastSeq + 1, r.id, rec.Key, origin, callColumn(rec.Facts), guessStep(rec.Facts), rec.Type(), rec.SpanName, rec.End, rec.End - rec.Start, rec.Packed, row.rest, row.attrs}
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
	p.receipt.Count(r.ref(), rec.Facts, query.New)
	p.lastSeq++
	rec.Seq, p.added = p.lastSeq, append(p.added, rec)
	p.originRefs[origin]++
	p.holdRow(row, 1)
	if callKey(rec.Facts) != 0 {
		p.calls = append(p.calls, rec.Facts)
	}
	return nil, nil
}

// otherKey is the same for every copy of an event, so that a resend of this one is known too.
func otherKey(f *record.Facts) int64 {
	return int64(xxhash.Sum64(binary.LittleEndian.AppendUint32(binary.LittleEndian.AppendUint64(nil, uint64(f.Key)), f.Digest)))
}

func callColumn(f *record.Facts) any {
	if key := callKey(f); key != 0 {
		return key
	}
	return nil
}

// arrive accounts for a record that is now in r, new or moved.
func (p *placement) arrive(r *run, rec stored) error {
	p.change(r)
	r.records++
	p.receipt.Meet(r.ref())
	if rec.Role == record.RoleStart && r.stop && rec.Start > r.end && !r.status(p.now).Active() {
		r.stop = false // The id is being used again, and the request was for the run before.
	}
	if rec.Role != record.RoleRoot && rec.Role != record.RoleAnnotation { // These come late, and not from the run itself.
		r.touchedMS = p.touched
	}
	if now := p.now.UnixNano(); rec.Role != record.RoleAnnotation && r.ahead != 0 || rec.End > now+int64(time.Minute) {
		r.ahead = now
	}
	if r.loaded {
		r.facts = append(r.facts, rec)
	}
	r.note(rec.Facts)
	if r.session == 0 {
		r.end = max(r.end, rec.End) // query.Retention goes by this until the run is assembled.
	}
	return p.index(r, rec.Facts)
}

// note takes in what one of the run's records says of whether it is an agent's.
func (r *run) note(f *record.Facts) {
	r.listed = r.listed || (f.IsAgent() && r.doomed == 0)
	if f.Has(record.Unrecognised) {
		// The fullest mapping stands for the trace, in whatever order its spans come.
		if mark := f.Scope + "\n" + f.Mapping(); cmp.Or(cmp.Compare(len(mark), len(r.unrecognised)), cmp.Compare(mark, r.unrecognised)) > 0 {
			r.unrecognised = mark
		}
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
	var row contentRow
	err = each(t, `DELETE FROM records WHERE `+where+` RETURNING origin, rest, attrs`, args, []any{&origin, &row.rest, &row.attrs}, func() error {
		t.originRefs[origin]--
		t.holdRow(row, -1)
		t.freedBytes += len(row.rest) + len(row.attrs)
		n++
		return nil
	})
	r.records -= int64(n)
	t.change(r)
	return n, err
}
