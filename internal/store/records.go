package store

import (
	"context"
	"database/sql"
	"encoding/json"

	"github.com/agentcol/agentcol/internal/piece"
	"github.com/agentcol/agentcol/internal/record"
	"github.com/agentcol/agentcol/internal/trait"
	"github.com/agentcol/agentcol/internal/walk"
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

func readFacts(q querier, run *runRow) ([]stored, error) {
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

// nullable scans NULL as "".
type nullable string

func (n *nullable) Scan(value any) error {
	var text sql.NullString
	err := text.Scan(value)
	*n = nullable(text.String)
	return err
}

// restColumn gives the value of records.rest, which is bytes or NULL.
func restColumn(row record.Stored) []byte {
	if row.Rest == "" {
		return nil
	}
	return []byte(row.Rest)
}

// rowOf gives the stored form of a record. Its pieces are kept only if holdRow follows.
func (t *txn) rowOf(rec *record.Record) (record.Stored, error) {
	if rec.HasPieces() && t.pieces.recent == nil {
		if err := t.recallPieces(); err != nil {
			return record.Stored{}, err
		}
	}
	return rec.Link(t.pieceID), nil
}

func (t *txn) holdRow(row record.Stored, n int64) {
	t.hold(row.Attrs, n)
	if record.IsJSON(row.Rest) {
		t.hold(row.Rest, n)
	}
}

// load is the inverse of rowOf. It also gives the number of bytes that were read for the record.
func load(q querier, pieces *piece.Loader, row record.Stored) (rec record.Record, read int, err error) {
	read, err = pieces.Load(row.Pieces(), func(ids []int64, found func(int64, string)) error {
		var id int64
		var text string
		return each(q, `SELECT p.id, text FROM json_each(?) j CROSS JOIN pieces p ON p.id = j.value`, []any{jsonList(ids)}, []any{&id, &text},
			func() error { found(id, text); return nil })
	})
	if err == nil {
		rec, err = row.Unlink(pieces)
	}
	return rec, len(row.Attrs) + len(row.Rest) + read, err
}

// A read of a large run stays brief by ending soon after this many bytes.
const bytesPerRead = 4 << 20

// contents reads whole records, and keeps what they share.
type contents struct {
	origins map[int64]*record.Origin
	pieces  piece.Loader
}

// NewReader implements walk.Source.
func (s *Store) NewReader(ctx context.Context, facts []*record.Facts) *walk.Reader {
	var c contents
	return &walk.Reader{Wanted: facts, Read: func(facts []*record.Facts) (records []record.Record, err error) {
		err = s.read(ctx, func(q querier) (err error) { records, err = c.read(q, facts); return err })
		return records, err
	}}
}

// readRecords gives a few records at once.
func readRecords(q querier, facts []*record.Facts) ([]record.Record, error) {
	var c contents
	reader := walk.Reader{Wanted: facts, Read: func(facts []*record.Facts) ([]record.Record, error) { return c.read(q, facts) }}
	return reader.Next(len(facts))
}

func (c *contents) read(q querier, facts []*record.Facts) ([]record.Record, error) {
	seqs := make([]int64, len(facts))
	for i, f := range facts {
		seqs[i] = f.Seq
	}
	rows, err := q.query(`SELECT j.key, s.key, origin, rest, attrs FROM json_each(?) j CROSS JOIN records s ON seq = j.value`, jsonList(seqs))
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	records, bytes := make([]record.Record, len(facts)), 0
	for rows.Next() {
		var i, key, origin int64
		var row record.Stored
		if err := rows.Scan(&i, &key, &origin, (*nullable)(&row.Rest), &row.Attrs); err != nil {
			return nil, err
		}
		if facts[i].Key != key {
			continue // After a deletion, another record can get the same seq.
		}
		rec, read, err := load(q, &c.pieces, row)
		if err != nil {
			return nil, err
		}
		rec.Origin, err = c.origin(q, origin)
		if err != nil {
			return nil, err
		}
		rec.Facts = facts[i]
		records[i], bytes = rec, bytes+read
		if bytes > bytesPerRead {
			return records[:i+1], nil
		}
	}
	return records, rows.Err()
}

func (c *contents) origin(q querier, id int64) (*record.Origin, error) {
	if o := c.origins[id]; o != nil {
		return o, nil
	}
	if c.origins == nil {
		c.origins = map[int64]*record.Origin{}
	}
	o := &record.Origin{}
	c.origins[id] = o
	_, err := one(q, `SELECT hash, body FROM origins WHERE id = ?`, []any{id}, &o.Hash, &o.Body)
	return o, err
}

// jsonList gives numbers as one argument for json_each.
func jsonList(numbers []int64) string {
	list, _ := json.Marshal(numbers) // Numbers cannot fail.
	return string(list)
}
