package export

import (
	"bufio"
	"context"
	"errors"
	"io"

	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/agentcol/agentcol/internal/query"
	"github.com/agentcol/agentcol/internal/term"
)

// OTLPJSON writes a run's records without loss, as one OTLP request in JSON a
// line. A small run with no log records is a single request.
func OTLPJSON(ctx context.Context, w io.Writer, s query.Reader, ref string) error {
	out := bufio.NewWriter(w)
	writeLine := func(doc []byte, err error) error {
		if err == nil {
			_, err = out.Write(append(term.EscapeJSON(doc), '\n'))
		}
		return err
	}
	lines := newRequests(DefaultRequestBytes, new(int),
		func(_ context.Context, td ptrace.Traces) error {
			return writeLine((&ptrace.JSONMarshaler{}).MarshalTraces(td))
		},
		func(_ context.Context, ld plog.Logs) error { return writeLine((&plog.JSONMarshaler{}).MarshalLogs(ld)) })
	if err := lines.addRun(ctx, s, ref, true); err != nil {
		return err
	}
	return errors.Join(lines.Flush(ctx), out.Flush())
}
