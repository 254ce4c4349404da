package store

import (
	"context"
	"encoding/json"

	"github.com/agentcol/agentcol/internal/record"
	"github.com/agentcol/agentcol/internal/trait"
)

const factsColumns = `seq, key, is_step, name, end_ns, nanos, facts`

// factsRow receives factsColumns.
type factsRow struct {
	seq, key, isStep, end, nanos int64
	name                         string
	packed                       []byte
}

func (r *factsRow) fields() []any {
	return []any{&r.seq, &r.key, &r.isStep, &r.name, &r.end, &r.nanos, &r.packed}
}

// facts decodes the row, into spare if that is not nil.
func (r *factsRow) facts(spare *record.Facts) (stored, error) {
	if spare == nil {
		spare = new(record.Facts)
	}
	*spare = record.Facts{Seq: r.seq, Key: r.key, SpanName: r.name, Start: r.end - r.nanos, End: r.end}
	return stored{spare, r.isStep != 0}, spare.Unpack(string(r.packed))
}

// inRun selects a run's records in the order of the file, which is that of their arrival.
const inRun = `seq IN (SELECT seq FROM records WHERE run = ?)`

func readFacts(q querier, run *rollup) ([]stored, error) {
	all, slab := make([]stored, 0, run.records), make([]record.Facts, run.records)
	var row factsRow
	var origin int64
	origins := make([]int64, 0, run.records)
	err := each(q, `SELECT `+factsColumns+`, origin FROM records WHERE `+inRun, []any{run.id}, append(row.fields(), &origin), func() error {
		var spare *record.Facts
		if len(all) < len(slab) {
			spare = &slab[len(all)]
		}
		rec, err := row.facts(spare)
		all, origins = append(all, rec), append(origins, origin)
		return err
	})
	if err != nil {
		return all, err
	}
	programs := map[int64]trait.Attributes{}
	for i, id := range origins {
		if _, known := programs[id]; !known {
			var body []byte
			if _, err := one(q, `SELECT body FROM origins WHERE id = ?`, []any{id}, &body); err != nil {
				return all, err
			}
			programs[id] = record.ProgramOf(body)
		}
		all[i].Program = programs[id]
	}
	return all, nil
}

func factsOf(records []stored) []*record.Facts {
	facts := make([]*record.Facts, len(records))
	for i, rec := range records {
		facts[i] = rec.Facts
	}
	return facts
}

// contentRow is the two columns of a record that can name pieces.
type contentRow struct {
	rest  []byte
	attrs string
}

// linkedRest gives rest if it can name pieces, and otherwise "".
func (c contentRow) linkedRest() string {
	if record.IsJSON(c.rest) {
		return string(c.rest)
	}
	return ""
}

func (t *txn) rowOf(rec *record.Record) (row contentRow, err error) {
	rest, err := t.link(rec.Rest)
	if rest != "" {
		row.rest = []byte(rest)
	}
	if err == nil {
		row.attrs, err = t.link(rec.Attrs)
	}
	return row, err
}

func (t *txn) holdRow(row contentRow, n int64) {
	t.hold(row.attrs, n)
	t.hold(row.linkedRest(), n)
}

// load is the inverse of rowOf. It also gives the number of bytes that were read for the record.
func (l *pieceLoader) load(q querier, row contentRow) (rec record.Record, read int, err error) {
	rec.Rest.Template = string(row.rest)
	var inAttrs, inRest int
	if rec.Attrs, inAttrs, err = l.unlink(q, row.attrs); err == nil && record.IsJSON(row.rest) {
		rec.Rest, inRest, err = l.unlink(q, rec.Rest.Template)
	}
	return rec, len(row.attrs) + len(row.rest) + inAttrs + inRest, err
}

// A read of a large run stays brief by ending at this many records, or soon after this many bytes.
const (
	recordsPerRead = 500
	bytesPerRead   = 4 << 20
)

// recordReader gives the whole records of which facts are the small part, in order and a few at a time.
type recordReader struct {
	// in runs a function on one state of the database.
	in func(func(querier) error) error
	// wanted are yet to be read. ready are read and not yet given; one that is gone has no Facts.
	wanted  []*record.Facts
	ready   []record.Record
	origins map[int64]*record.Origin
	pieces  pieceLoader
}

func (s *Store) newRecordReader(ctx context.Context, facts []*record.Facts) *recordReader {
	return &recordReader{in: func(f func(querier) error) error { return s.read(ctx, f) }, wanted: facts}
}

// readRecords gives a few records at once.
func readRecords(q querier, facts []*record.Facts) ([]record.Record, error) {
	reader := recordReader{in: func(f func(querier) error) error { return f(q) }, wanted: facts}
	return reader.next(len(facts))
}

// next gives the next n records, less any that have been deleted.
func (r *recordReader) next(n int) (records []record.Record, err error) {
	for ; n > 0 && len(r.ready)+len(r.wanted) > 0; n-- {
		if len(r.ready) == 0 {
			if err := r.in(r.fill); err != nil {
				return nil, err
			}
		}
		if rec := r.ready[0]; rec.Facts != nil {
			records = append(records, rec)
		}
		r.ready = r.ready[1:]
	}
	return records, nil
}

func (r *recordReader) fill(q querier) error {
	facts := r.wanted[:min(len(r.wanted), recordsPerRead)]
	seqs := make([]int64, len(facts))
	for i, f := range facts {
		seqs[i] = f.Seq
	}
	rows, err := q.query(`SELECT j.key, s.key, origin, rest, attrs FROM json_each(?) j CROSS JOIN records s ON seq = j.value`, jsonList(seqs))
	if err != nil {
		return err
	}
	defer rows.Close()
	r.ready = make([]record.Record, len(facts))
	bytes := 0
	for rows.Next() {
		var i, key, origin int64
		var row contentRow
		if err := rows.Scan(&i, &key, &origin, &row.rest, &row.attrs); err != nil {
			return err
		}
		if facts[i].Key != key {
			continue // After a deletion, another record can get the same seq.
		}
		rec, read, err := r.pieces.load(q, row)
		if err != nil {
			return err
		}
		if rec.Origin, err = r.origin(q, origin); err != nil {
			return err
		}
		rec.Facts = facts[i]
		r.ready[i] = rec
		bytes += read
		if bytes > bytesPerRead {
			r.ready = r.ready[:i+1]
			break
		}
	}
	r.wanted = r.wanted[len(r.ready):]
	return rows.Err()
}

func (r *recordReader) origin(q querier, id int64) (*record.Origin, error) {
	if o := r.origins[id]; o != nil {
		return o, nil
	}
	if r.origins == nil {
		r.origins = map[int64]*record.Origin{}
	}
	o := &record.Origin{}
	r.origins[id] = o
	_, err := one(q, `SELECT hash, body FROM origins WHERE id = ?`, []any{id}, &o.Hash, &o.Body)
	return o, err
}

// jsonList gives numbers as one argument for json_each.
func jsonList(numbers []int64) string {
	list, _ := json.Marshal(numbers) // Numbers cannot fail.
	return string(list)
}
