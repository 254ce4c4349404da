package record

import (
	"sync/atomic"
	"unicode/utf8"

	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/agentcol/agentcol/internal/history"
	"github.com/agentcol/agentcol/internal/model"
	"github.com/agentcol/agentcol/internal/piece"
)

// talkative remembers some of the traces that have lately had a record large enough to hold a history.
// It affects only where text is kept, never what is read back.
var talkative [1 << 12]atomic.Uint64

// Split gives a whole record with its pieces cut out. A small one stays whole,
// as rows for its pieces would take longer to write than they could save,
// unless it is a tool's result that later calls will repeat.
func (r Record) Split() Record {
	trace := hashBytes(r.Trace[:])
	slot, large := &talkative[trace%uint64(len(talkative))], len(r.Attrs.Template) >= history.Worthwhile
	switch {
	case r.Kind == model.KindTool && (large || slot.Load() == trace):
		r.Attrs = piece.Split(r.Attrs.Template, piece.Values)
	case large:
		r.Attrs = piece.Split(r.Attrs.Template, piece.Attributes)
		slot.Store(trace)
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
