// Package export writes stored runs as events, OTLP or Markdown, or sends them
// to an OTLP endpoint. It holds one run in memory at a time.
package export

import (
	"bufio"
	"context"
	"io"

	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/agentcol/agentcol/internal/model"
	"github.com/agentcol/agentcol/internal/store"
	"github.com/agentcol/agentcol/internal/term"
)

// Reader is a store, or a view of one that withholds content.
type Reader interface {
	Detail(ctx context.Context, ref string, content store.Content) (*model.RunDetail, error)
	Records(ctx context.Context, ref string) (ptrace.Traces, plog.Logs, error)
}

// JSONL writes a run as agent events, one a line, which import reads back to
// the same totals. It writes steps, not records, so a call that was reported
// twice is one event.
func JSONL(ctx context.Context, w io.Writer, s Reader, ref string) error {
	run, err := s.Detail(ctx, ref, store.WithAttributes)
	if err != nil {
		return err
	}
	out := bufio.NewWriter(w)
	write := func(e *event) {
		_, _ = out.Write(term.EscapeJSON(e.line)) // Flush reports the first error.
		_, _ = out.WriteString("}\n")
	}
	// Events that have no run id are no run, and so have no start or end.
	if run.RunID != nil {
		write(startEvent(run))
	}
	var top string
	if e, covers := rootUsageEvent(run); e != nil {
		td, _, err := s.Records(ctx, run.Ref)
		if err != nil {
			return err
		}
		e.text("event_id", rootEventID(run, td))
		if write(e); covers {
			top = rootStepID
		}
	}
	for i := range run.Timeline {
		write(stepEvent(run, &run.Timeline[i], top))
	}
	if run.RunID != nil && !midStep(run) {
		write(endEvent(run))
	}
	return out.Flush()
}
