package record

import (
	"unicode/utf8"

	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/agentcol/agentcol/internal/history"
	"github.com/agentcol/agentcol/internal/model"
	"github.com/agentcol/agentcol/internal/piece"
)

// minToolRecord is lower than for others, as a tool's result comes again in every later call.
const minToolRecord = 768

// Split gives a whole record with its pieces cut out. A small one stays whole:
// rows for its pieces would take longer to write than they could save.
func (r Record) Split() Record {
	switch size := len(r.Attrs.Template); {
	case r.Kind == model.KindTool && size >= minToolRecord:
		r.Attrs = piece.Split(r.Attrs.Template, piece.Values)
	case size >= history.Worthwhile:
		r.Attrs = piece.Split(r.Attrs.Template, piece.Attributes)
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
