package record

import (
	"sync/atomic"
	"unicode/utf8"

	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/cespare/xxhash/v2"

	"github.com/agentcol/agentcol/internal/history"
	"github.com/agentcol/agentcol/internal/model"
	"github.com/agentcol/agentcol/internal/piece"
)

const (
	// alwaysSplit is the size from which a record is split even if nothing in it is known to repeat.
	alwaysSplit = 8 << 10
	// openingBytes is how much of its first message a record is recognised by.
	openingBytes = 256
)

// sightings remembers some of the hashes that it was last shown. It affects only where text is kept, never what is read back.
type sightings [1 << 12]atomic.Uint64

func (s *sightings) has(hash uint64) bool { return s[hash%uint64(len(s))].Load() == hash }

// add reports whether the hash was there already.
func (s *sightings) add(hash uint64) bool { return s[hash%uint64(len(s))].Swap(hash) == hash }

// openings are those of recent records, and talkative the traces that have had one split.
var openings, talkative sightings

// repeats reports whether a record opens its messages as a recent one did.
func repeats(attrs string) bool {
	opening := attrs[history.NextItem(attrs, 0):]
	opening = opening[:history.ValueLen(opening[:min(len(opening), openingBytes)])]
	return opening != "" && openings.add(xxhash.Sum64String(opening))
}

// Split gives a whole record with its pieces cut out. A small one stays whole
// unless it shows signs of a conversation: rows for pieces that never come again only cost time.
func (r Record) Split() Record {
	attrs, trace := r.Attrs.Template, hashBytes(r.Trace[:])
	switch {
	case r.Kind == model.KindTool:
		if len(attrs) >= alwaysSplit || talkative.has(trace) {
			r.Attrs = piece.Split(attrs, piece.Values)
		}
	case len(attrs) >= history.Worthwhile && (repeats(attrs) || len(attrs) >= alwaysSplit || talkative.has(trace)):
		r.Attrs = piece.Split(attrs, piece.Attributes)
		talkative.add(trace)
	}
	// Some clients send their history as span events, or as the bodies of log records.
	if len(r.Rest.Template) >= history.Worthwhile {
		if doc, err := r.restAsJSON(); err == nil && utf8.Valid(doc) {
			if split := piece.Split(string(doc), piece.Strings); len(split.Template) < len(r.Rest.Template) {
				r.Rest = split
			}
		}
	}
	return r
}

func (r Record) restAsJSON() ([]byte, error) {
	if r.Has(Log) {
		ld, err := (&plog.ProtoUnmarshaler{}).UnmarshalLogs([]byte(r.Rest.Template))
		if err != nil {
			return nil, err
		}
		return (&plog.JSONMarshaler{}).MarshalLogs(ld)
	}
	td, err := (&ptrace.ProtoUnmarshaler{}).UnmarshalTraces([]byte(r.Rest.Template))
	if err != nil {
		return nil, err
	}
	return (&ptrace.JSONMarshaler{}).MarshalTraces(td)
}

// IsJSON tells the two forms of a Rest apart. Only JSON can have pieces cut out.
func IsJSON[T string | []byte](rest T) bool { return len(rest) > 0 && rest[0] == '{' }
