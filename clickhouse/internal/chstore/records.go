package chstore

import (
	"cmp"
	"context"
	"encoding/binary"
	"iter"
	"maps"
	"math"
	"slices"
	"time"

	"go.opentelemetry.io/collector/pdata/ptrace"
	"golang.org/x/sync/errgroup"

	"github.com/agentcol/agentcol/internal/erase"
	"github.com/agentcol/agentcol/internal/piece"
	"github.com/agentcol/agentcol/internal/place"
	"github.com/agentcol/agentcol/internal/record"
)

// The values of agentcol_records.mode.
const (
	live uint8 = iota
	imported
	// restored is imported past the tombstones that were there.
	restored
	// These two are signals: no records, but news about the run that is named as their bundle.
	stopRequest
	outage
	// superseded is all that is left of a record that a rebuild put in another bundle.
	superseded
)

func hourOf(nanos int64) uint32 { return uint32(nanos / int64(time.Hour)) }

// spot is where the rows of a bundle lie for one hour.
type spot struct {
	hour   uint32
	bundle uint64
}

func spotSet(spots iter.Seq[spot]) *set {
	s := &set{name: "spots", columns: []string{"hour", "UInt32", "bundle", "UInt64"}}
	for at := range spots {
		s.add(at.hour, at.bundle)
	}
	return s
}

// entry is a row of agentcol_records on its way in.
type entry struct {
	record.Record
	bundle string
	mode   uint8
	// edition is 0 but for what a rebuild writes.
	edition uint64
}

func (e *entry) spot() spot { return spot{hourOf(e.End), place.BundleID(e.bundle)} }

// longAgo is the start of a request to stop that was made in another database.
const longAgo = -1

// signal gives the entry of a signal. Its End only says under which hour it is kept.
func signal(r *runRow, mode uint8, since int64) entry {
	f := &record.Facts{Start: since, End: int64(r.hour) * int64(time.Hour)}
	return entry{Record: record.Record{Facts: f, Origin: &record.Origin{}}, bundle: r.Name, mode: mode}
}

// tieRow is a row of agentcol_ties.
type tieRow struct {
	place.Tie
	spot
	place.Report
}

// The kinds of tie that placing has no use for.
const (
	// tieSession leads from a session to the row of a run that is, or was, in it.
	tieSession place.TieKind = 100 + iota
	// tieStop leads to the row of a run that is, or was, asked to stop. Its Key is 0.
	tieStop
)

func (s *Store) insertTies(ctx context.Context, ties []tieRow, seq int64) error {
	fields := make([]any, 0, 8)
	return s.insert(ctx, "agentcol_ties", "kind, tie, bundle, hour, source, start_ns, end_ns, seq", len(ties), func(n int) []any {
		t := &ties[n]
		return append(fields, (*uint8)(&t.Kind), &t.Key, &t.bundle, &t.hour, &t.Source, &t.Start, &t.End, &seq)
	})
}

func tiesOf(entries []entry) []tieRow {
	ties := map[tieRow]bool{}
	for i := range entries {
		e := &entries[i]
		at := e.spot()
		ties[tieRow{Tie: place.Tie{Kind: place.TieBundle, Key: at.bundle}, spot: at}] = true
		if e.mode <= restored {
			place.Ties(e.bundle, e.Facts, func(t place.Tie, r place.Report) { ties[tieRow{t, at, r}] = true }, nil)
		}
	}
	return slices.Collect(maps.Keys(ties))
}

// pieceKey names a piece within its hour, which is how far it is shared: so it expires with its records.
type pieceKey struct {
	hour uint32
	id   int64
}

func pieceID(p *piece.Piece) int64 { return int64(binary.BigEndian.Uint64(p.Hash[8:]) >> 1) }

// knownPieces is how many pieces are sure to be remembered since they were last used.
const knownPieces = 1 << 17

// pieceIndex has pieces that the database held in one epoch.
type pieceIndex struct {
	epoch uint64
	// recent takes the place of older when it is full.
	recent, older map[pieceKey]bool
}

// add reports whether the piece was there already.
func (x *pieceIndex) add(key pieceKey) bool {
	if x.recent[key] {
		return true
	}
	known := x.older[key]
	if x.recent == nil || len(x.recent) >= knownPieces {
		x.recent, x.older = map[pieceKey]bool{}, x.recent
	}
	x.recent[key] = true
	return known
}

// insertPieces stores those of the entries' pieces that are not known to be there in an epoch.
func (w *writer) insertPieces(ctx context.Context, entries []entry, epoch uint64) error {
	if w.pieces.epoch != epoch {
		w.pieces = pieceIndex{epoch: epoch}
	}
	var hours []uint32
	var pieces []*piece.Piece
	var add func(hour uint32, parts []*piece.Piece)
	add = func(hour uint32, parts []*piece.Piece) {
		for _, p := range parts {
			if !w.pieces.add(pieceKey{hour, pieceID(p)}) {
				hours, pieces = append(hours, hour), append(pieces, p)
				add(hour, p.Parts)
			}
		}
	}
	for i := range entries {
		add(hourOf(entries[i].End), entries[i].Attrs.Parts)
		add(hourOf(entries[i].End), entries[i].Rest.Parts)
	}
	var parts []int64
	err := w.insert(ctx, "agentcol_pieces", "hour, id, epoch, text, parts", len(pieces), func(n int) []any {
		parts = appendIDs(parts[:0], pieces[n].Parts)
		return []any{&hours[n], pieceID(pieces[n]), &epoch, pieces[n].Link(pieceID), parts}
	})
	if err != nil {
		w.pieces = pieceIndex{}
	}
	return err
}

func appendIDs(ids []int64, pieces []*piece.Piece) []int64 {
	for _, p := range pieces {
		ids = append(ids, pieceID(p))
	}
	return ids
}

const recordColumns = `hour, bundle, end_ns, key, digest, edition, seq, mode, bundle_name, start_ns, name, facts, program, origin, attrs, rest, size,
	session_id, user_id, trace, span, parent, kind, scope, service, model, pieces`

func (s *Store) insertRecords(ctx context.Context, entries []entry) error {
	scopes := map[*record.Origin]string{}
	// The row is used again and again, since the driver copies what it is given.
	var row struct {
		spot
		record.Stored
		edition        uint64
		size           uint32
		session, scope string
		trace          []byte
		pieces         []int64
	}
	fields := make([]any, 0, 32)
	return s.insert(ctx, "agentcol_records", recordColumns, len(entries), func(n int) []any {
		e := &entries[n]
		if _, known := scopes[e.Origin]; !known {
			scopes[e.Origin] = scopeOf(e.Origin)
		}
		row.spot, row.Stored, row.edition, row.size = e.spot(), e.Link(pieceID), cmp.Or(e.edition, uint64(math.MaxInt64-e.Seq)), uint32(e.Size())
		row.session, row.scope, row.trace = erase.SessionOf(e.Facts, row.Attrs), scopes[e.Origin], e.Trace[:]
		row.pieces = appendIDs(appendIDs(row.pieces[:0], e.Attrs.Parts), e.Rest.Parts)
		return append(fields, &row.hour, &row.bundle, &e.End, &e.Key, &e.Digest, &row.edition, &e.Seq, &e.mode, &e.bundle, &e.Start, &e.SpanName, &e.Packed,
			(*string)(&e.Program), &e.Origin.Body, &row.Attrs, &row.Rest, &row.size,
			&row.session, &e.User, &row.trace, &e.Span, &e.Parent, (*string)(&e.Kind), &row.scope, &e.Service, &e.Model, row.pieces)
	})
}

func scopeOf(o *record.Origin) string {
	td, _ := (&ptrace.ProtoUnmarshaler{}).UnmarshalTraces(o.Body) // A signal's has nothing.
	for _, rs := range td.ResourceSpans().All() {
		for _, ss := range rs.ScopeSpans().All() {
			return ss.Scope().Name()
		}
	}
	return ""
}

// store writes entries so that whoever sees a record also sees its ties and pieces, and then lists their bundles as changed.
func (w *writer) store(ctx context.Context, entries []entry, before clock) error {
	var group errgroup.Group
	group.Go(func() error { return w.insertTies(ctx, tiesOf(entries), w.lastSeq) })
	group.Go(func() error { return w.insertPieces(ctx, entries, before.epoch) })
	if err := group.Wait(); err != nil {
		return err
	}
	// The records may be there even after an error.
	err := w.insertRecords(ctx, entries)
	group.Go(func() error {
		// A purge that began meanwhile may not have seen the records, and so take their pieces. It spares those of its own epoch.
		after, err := w.readClock(ctx)
		for ; err == nil && after.epoch != before.epoch; after, err = w.readClock(ctx) {
			if err := w.insertPieces(ctx, entries, after.epoch); err != nil {
				return err
			}
			before = after
		}
		return err
	})
	bundles := make([]uint64, len(entries))
	for i := range entries {
		bundles[i] = place.BundleID(entries[i].bundle)
	}
	return cmp.Or(err, w.touch(ctx, slices.Values(bundles)), group.Wait())
}
