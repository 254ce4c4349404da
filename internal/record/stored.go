package record

import (
	"iter"
	"reflect"
	"slices"

	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/agentcol/agentcol/internal/piece"
)

// Stored is a record's Attrs and Rest as an engine keeps them, with an id in each mark.
type Stored struct{ Attrs, Rest string }

// HasPieces reports whether any were cut out of the record.
func (r *Record) HasPieces() bool { return len(r.Attrs.Parts)+len(r.Rest.Parts) > 0 }

// Link gives the stored form of the record's content.
func (r *Record) Link(id func(*piece.Piece) int64) Stored {
	return Stored{Rest: r.Rest.Link(id), Attrs: r.Attrs.Link(id)}
}

// Pieces lists those that the record names, once for each mark.
func (s Stored) Pieces() iter.Seq[int64] {
	return func(yield func(int64) bool) {
		for id := range piece.IDs(s.Attrs) {
			if !yield(id) {
				return
			}
		}
		if IsJSON(s.Rest) {
			piece.IDs(s.Rest)(yield)
		}
	}
}

// Unlink is the inverse of Link, once the loader has the Pieces. The record has no Facts or Origin.
func (s Stored) Unlink(from *piece.Loader) (rec Record, err error) {
	rec.Rest.Template = s.Rest
	rec.Attrs, err = from.Unlink(s.Attrs)
	if err == nil && IsJSON(s.Rest) {
		rec.Rest, err = from.Unlink(s.Rest)
	}
	return rec, err
}

// Relabeler applies today's dialects and prices to stored records, in place.
type Relabeler interface {
	RelabelTraces(ptrace.Traces)
	RelabelLogs(plog.Logs)
}

// Relabel gives the record as today's rules make it, and whether that is otherwise.
func (r Record) Relabel(rules Relabeler) (fresh Record, changed bool, err error) {
	td, ld, err := Decode([]Record{r})
	if err != nil {
		return r, false, err
	}
	rules.RelabelTraces(td)
	rules.RelabelLogs(ld)
	// These batches are not released, so their records stay.
	fresh = slices.Concat(FromTraces(td).Records, FromLogs(ld).Records)[0]
	// A record that came with no time has that of its arrival.
	fresh.Seq, fresh.Key, fresh.Start, fresh.End = r.Seq, r.Key, r.Start, r.End
	was := *r.Facts
	was.Run = fresh.Run
	return fresh, !reflect.DeepEqual(&was, fresh.Facts) || r.Attrs.String() != fresh.Attrs.String(), nil
}

// Again makes a record that was read back fit to be stored anew.
func (r Record) Again() Record {
	r.Packed = r.Pack(nil)
	if len(r.Attrs.Parts) == 0 && !IsJSON(r.Rest.Template) {
		return r.Split()
	}
	r.Attrs.Rehash()
	r.Rest.Rehash()
	return r
}
