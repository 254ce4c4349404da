package store

import (
	"encoding/json"
	"slices"

	"github.com/agentcol/agentcol/internal/record"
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
	err := each(q, `SELECT `+factsColumns+` FROM records WHERE `+inRun, []any{run.id}, row.fields(), func() error {
		var spare *record.Facts
		if len(all) < len(slab) {
			spare = &slab[len(all)]
		}
		rec, err := row.facts(spare)
		all = append(all, rec)
		return err
	})
	return all, err
}

func factsOf(records []stored) []*record.Facts {
	facts := make([]*record.Facts, len(records))
	for i, rec := range records {
		facts[i] = rec.Facts
	}
	return facts
}

// readRecords gives the whole records of which facts are the small part, in the
// same order. Their origins have only an id, in Hash. Any that are gone are left out.
func readRecords(q querier, facts []*record.Facts) ([]record.Record, error) {
	seqs, positions := make([]int64, len(facts)), make(map[int64]int, len(facts))
	for i, f := range facts {
		seqs[i], positions[f.Seq] = f.Seq, i
	}
	list, err := json.Marshal(seqs)
	if err != nil {
		return nil, err
	}
	records := make([]record.Record, len(facts))
	origins := map[int64]*record.Origin{}
	var seq, key, origin int64
	var rec record.Record
	err = each(q, `SELECT seq, s.key, origin, rest, attrs FROM json_each(?) j CROSS JOIN records s ON seq = j.value`,
		[]any{string(list)}, []any{&seq, &key, &origin, &rec.Rest, &rec.Attrs}, func() error {
			if origins[origin] == nil {
				origins[origin] = &record.Origin{Hash: origin}
			}
			// After a deletion, another record can get the same seq.
			if rec.Facts, rec.Origin = facts[positions[seq]], origins[origin]; rec.Key == key {
				records[positions[seq]] = rec
			}
			return nil
		})
	return slices.DeleteFunc(records, func(r record.Record) bool { return r.Facts == nil }), err
}
