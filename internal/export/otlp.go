package export

import (
	"context"
	"io"

	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/agentcol/agentcol/internal/term"
)

// OTLPJSON writes a run's records without loss, as OTLP requests in JSON: a
// line of spans, and a line of log records if it has any.
func OTLPJSON(ctx context.Context, w io.Writer, s Reader, ref string) error {
	td, ld, err := s.Records(ctx, ref)
	writeLine := func(doc []byte, err error) error {
		if err == nil {
			_, err = w.Write(append(term.EscapeJSON(doc), '\n'))
		}
		return err
	}
	if err == nil && td.SpanCount() > 0 {
		err = writeLine((&ptrace.JSONMarshaler{}).MarshalTraces(td))
	}
	if err == nil && ld.LogRecordCount() > 0 {
		err = writeLine((&plog.JSONMarshaler{}).MarshalLogs(ld))
	}
	return err
}
