package chstore

import (
	"context"
	"maps"
	"slices"
	"sort"

	"github.com/agentcol/agentcol/internal/piece"
	"github.com/agentcol/agentcol/internal/place"
	"github.com/agentcol/agentcol/internal/record"
	"github.com/agentcol/agentcol/internal/walk"
)

const (
	// bytesPerRead ends a read of records, counted with their pieces put back.
	bytesPerRead = 64 << 20
	// maxKeptBytes bounds what a contents keeps for later.
	maxKeptBytes = 64 << 20
	// recordsPerFetch is how many are asked for at once where all will be needed.
	recordsPerFetch = 2000
)

// contents reads the whole records of which the facts of a family are the small part.
type contents struct {
	*Store
	ctx context.Context
	// jobs have records that need no reading.
	jobs    []*job
	pieces  piece.Loader
	origins map[string]*record.Origin
	kept    map[*record.Facts]record.Record
	bytes   int
}

func (s *Store) newContents(ctx context.Context, jobs []*job) *contents {
	return &contents{Store: s, ctx: ctx, jobs: jobs, origins: map[string]*record.Origin{}, kept: map[*record.Facts]record.Record{}}
}

// NewReader implements walk.Source.
func (s *Store) NewReader(ctx context.Context, facts []*record.Facts) *walk.Reader {
	return s.newContents(ctx, nil).NewReader(ctx, facts)
}

func (c *contents) NewReader(_ context.Context, facts []*record.Facts) *walk.Reader {
	return &walk.Reader{Wanted: facts, Read: c.read}
}

// all is a rollup.ReadFunc.
func (c *contents) all(facts []*record.Facts) ([]record.Record, error) {
	return c.NewReader(c.ctx, facts).Next(len(facts))
}

// prefetch reads as many of the records as may be kept, so that reading a few at a time takes no queries.
func (c *contents) prefetch(facts []*record.Facts) error {
	facts = slices.DeleteFunc(slices.Clone(facts), func(f *record.Facts) bool { _, has := c.atHand(f); return has })
	for len(facts) > 0 && c.bytes < maxKeptBytes {
		n, err := c.fetch(facts[:min(len(facts), recordsPerFetch)], func(_ record.Stored, rec record.Record) error { c.keep(rec); return nil })
		if err != nil {
			return err
		}
		facts = facts[n:]
	}
	return nil
}

func (c *contents) keep(rec record.Record) {
	if c.bytes < maxKeptBytes {
		c.kept[rec.Facts], c.bytes = rec, c.bytes+rec.Size()
	}
}

func (c *contents) atHand(f *record.Facts) (record.Record, bool) {
	if rec, has := c.kept[f]; has {
		return rec, true
	}
	// New entries are numbered one after another.
	i := sort.Search(len(c.jobs), func(i int) bool { return c.jobs[i].lastSeq >= f.Seq })
	if i < len(c.jobs) {
		entries := c.jobs[i].entries
		if n := int64(len(entries)) - 1 - (c.jobs[i].lastSeq - f.Seq); n >= 0 && entries[n].Seq == f.Seq && entries[n].Key == f.Key && entries[n].bundle == f.Run {
			return entries[n].Record, true
		}
	}
	return record.Record{}, false
}

// read is the Read of a walk.Reader.
func (c *contents) read(facts []*record.Facts) (records []record.Record, err error) {
	for _, f := range facts {
		rec, has := c.atHand(f)
		if !has {
			break
		}
		records = append(records, rec)
	}
	if len(records) > 0 {
		return records, nil
	}
	found := map[*record.Facts]record.Record{}
	n, err := c.fetch(facts, func(_ record.Stored, rec record.Record) error { found[rec.Facts] = rec; return nil })
	for _, f := range facts[:n] {
		records = append(records, found[f])
	}
	return records, err
}

// contentRow is what fetch selects.
type contentRow struct {
	record.Stored
	origin  *record.Origin
	edition uint64
	size    uint32
}

// fetch visits the records of the first facts, but for those that are gone, and says how many facts that was.
func (c *contents) fetch(facts []*record.Facts, visit func(record.Stored, record.Record) error) (n int, err error) {
	rows, err := c.readRows(facts)
	if err != nil {
		return 0, err
	}
	hours := map[uint32]bool{}
	var ids []int64
	for bytes := 0; n < len(facts) && bytes < bytesPerRead; n++ {
		if row := rows[locatorOf(facts[n])]; row.origin != nil {
			ids, hours[hourOf(facts[n].End)], bytes = slices.AppendSeq(ids, row.Pieces()), true, bytes+int(row.size)
		}
	}
	_, err = c.pieces.Load(slices.Values(ids), func(ids []int64, found func(int64, string)) error {
		var id int64
		var text string
		return c.each(c.ctx, `SELECT id, text FROM agentcol_pieces WHERE hour IN hours AND id IN ids LIMIT 1 BY id`, []any{&id, &text},
			func() error { found(id, text); return nil }, setOf("hours", maps.Keys(hours)), setOf("ids", slices.Values(ids)))
	})
	for i := 0; i < n && err == nil; i++ {
		row := rows[locatorOf(facts[i])]
		if row.origin == nil {
			continue
		}
		var rec record.Record
		rec, err = row.Unlink(&c.pieces)
		if err == nil {
			rec.Facts, rec.Origin = facts[i], row.origin
			err = visit(row.Stored, rec)
		}
	}
	return n, err
}

// locator tells a record from all others.
type locator struct {
	bundle   uint64
	end, seq int64
}

func locatorOf(f *record.Facts) locator { return locator{place.BundleID(f.Run), f.End, f.Seq} }

func (c *contents) readRows(facts []*record.Facts) (map[locator]contentRow, error) {
	wanted := &set{name: "wanted", columns: []string{"hour", "UInt32", "bundle", "UInt64", "end_ns", "Int64", "seq", "Int64"}}
	for _, f := range facts {
		wanted.add(hourOf(f.End), place.BundleID(f.Run), f.End, f.Seq)
	}
	rows := make(map[locator]contentRow, len(facts))
	var at locator
	var row contentRow
	var origin string
	err := c.each(c.ctx, `SELECT bundle, end_ns, seq, edition, size, origin, attrs, rest FROM agentcol_records WHERE (hour, bundle, end_ns, seq) IN wanted`,
		[]any{&at.bundle, &at.end, &at.seq, &row.edition, &row.size, &origin, &row.Attrs, &row.Rest}, func() error {
			if c.origins[origin] == nil {
				c.origins[origin] = &record.Origin{Body: []byte(origin)}
			}
			row.origin = c.origins[origin]
			if row.edition > rows[at].edition {
				rows[at] = row
			}
			return nil
		}, wanted)
	return rows, err
}
