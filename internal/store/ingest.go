package store

import (
	"context"

	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/agentcol/agentcol/internal/record"
)

// WriteTraces returns nil once the spans are committed. Spans that are already
// stored are skipped, so after an error the caller can send them all again.
func (s *Store) WriteTraces(ctx context.Context, td ptrace.Traces) error {
	return s.Write(ctx, record.FromTraces(td), false)
}

// WriteLogs is WriteTraces for log records.
func (s *Store) WriteLogs(ctx context.Context, ld plog.Logs) error {
	return s.Write(ctx, record.FromLogs(ld), false)
}

// Write commits a batch and releases it. The runs of an imported batch are
// history: they are not waiting for more steps.
func (s *Store) Write(ctx context.Context, batch *record.Batch, imported bool) error {
	defer batch.Release()
	if len(batch.Records) == 0 {
		return nil
	}
	return s.writer.submit(ctx, &job{bytes: batch.Bytes, write: func(t *txn) error {
		p := placement{txn: t, touched: t.now.UnixMilli()}
		if imported {
			p.touched = 0
		}
		return p.ingest(batch.Records)
	}})
}

func (p *placement) ingest(records []record.Record) error {
	// Records that name their run go first, since the others may be placed by them.
	var unnamed []*record.Record
	var facts []*record.Facts
	for i := range records {
		r := &records[i]
		if name, ok := ownRun(r.Facts); !ok {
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

// insert stores a record in the named run, unless it is there already.
func (p *placement) insert(rec *record.Record, name string) (err error) {
	var r *run
	if name == "" {
		r, err = p.runlessPage(rec.Key)
	} else {
		r, err = p.needRun(name)
	}
	if err != nil {
		return err
	}
	origin, err := p.originID(rec.Origin)
	if err != nil {
		return err
	}
	// Assembly has the last word, but a good guess saves it rewriting the row.
	isStep := rec.CanBeStep() && (rec.Parent != 0 || !rec.IsContainer())
	var call, rest any
	if key := callKey(rec.Facts); key != 0 {
		call = key
	}
	if rec.Rest != nil {
		rest = rec.Rest
	}
	added, err := p.exec(`INSERT OR IGNORE INTO records VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)`,
		p.lastSeq+1, r.id, rec.Key, origin, call, isStep, rec.Type(), rec.SpanName, rec.End, rec.End-rec.Start, rec.Packed, rest, rec.Attrs)
	if added == 0 {
		return err
	}
	p.lastSeq++
	rec.Seq, p.added = p.lastSeq, append(p.added, rec)
	p.originRefs[origin]++
	if call != nil {
		p.calls = append(p.calls, rec.Facts)
	}
	return p.arrive(r, stored{rec.Facts, isStep})
}

// arrive accounts for a record that is now in r, new or moved.
func (p *placement) arrive(r *run, rec stored) error {
	p.change(r)
	r.records++
	r.touchedMS = p.touched
	if r.loaded {
		r.facts = append(r.facts, rec)
	}
	if r.listed = r.listed || rec.IsAgent(); r.session == 0 {
		r.end = max(r.end, rec.End) // query.Retention goes by this until the run is assembled.
	}
	return p.index(r, rec.Facts)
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

// deleteRecords runs a DELETE that returns the origin of each row, on records of r.
func (t *txn) deleteRecords(r *run, query string, args ...any) (int, error) {
	origins, err := column[int64](t, query, args...)
	for _, origin := range origins {
		t.originRefs[origin]--
	}
	r.records -= int64(len(origins))
	t.change(r)
	return len(origins), err
}
