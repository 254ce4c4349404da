// Package spantest builds spans for tests, as they are after agent_span.
package spantest

import (
	"encoding/binary"
	"fmt"
	"maps"
	"slices"
	"time"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/agentcol/agentcol/internal/attr"
	"github.com/agentcol/agentcol/internal/model"
)

// Epoch is the time from which spans count their milliseconds.
var Epoch = time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC)

// Span is a span in brief. Small numbers stand for ids, and 0 for none.
type Span struct {
	Trace, ID, Parent uint64
	StartMS, EndMS    int64
	Kind              model.Kind
	Name, Scope       string
	// Failure is the message of an error status.
	Failure string
	Attrs   map[string]any
}

// New gives a span of trace 1.
func New(kind model.Kind, id, parent uint64, startMS, endMS int64) Span {
	return Span{Trace: 1, ID: id, Parent: parent, StartMS: startMS, EndMS: endMS, Kind: kind, Name: fmt.Sprint("span", id)}
}

// Event gives a flat event of a run, identified by n.
func Event(run string, n uint64, eventType string, kind model.Kind, startMS, endMS int64) Span {
	return New(kind, n, 1<<40, startMS, endMS).With(attr.RunID, run, attr.Key, int64(n), attr.EventType, eventType, attr.Stoppable, true)
}

// With adds attributes, given as keys and values in turn.
func (s Span) With(pairs ...any) Span {
	attrs := map[string]any{}
	maps.Copy(attrs, s.Attrs)
	for pair := range slices.Chunk(pairs, 2) {
		attrs[pair[0].(string)] = pair[1]
	}
	s.Attrs = attrs
	return s
}

// Tokens adds usage, at a millionth of a dollar for each token.
func (s Span) Tokens(input, output int) Span {
	return s.With(attr.InputTokens, input, attr.OutputTokens, output, attr.Cost, float64(input+output)/1e6, attr.RequestModel, "m")
}

// In moves the span to another trace.
func (s Span) In(trace uint64) Span { s.Trace = trace; return s }

// From names the span's instrumentation scope.
func (s Span) From(scope string) Span { s.Scope = scope; return s }

// Failing gives the span an error status.
func (s Span) Failing(message string) Span { s.Failure = message; return s }

// TraceID is the id that a number stands for. Its text is the name of the trace's run.
func TraceID(n uint64) (id pcommon.TraceID) {
	binary.BigEndian.PutUint64(id[:], n)
	return id
}

func spanID(n uint64) (id pcommon.SpanID) {
	binary.BigEndian.PutUint64(id[:], n)
	return id
}

// Traces puts the spans into one request, from the service "svc".
func Traces(spans ...Span) ptrace.Traces {
	td := ptrace.NewTraces()
	rs := td.ResourceSpans().AppendEmpty()
	rs.Resource().Attributes().PutStr(attr.ServiceName, "svc")
	var ss ptrace.ScopeSpans
	for i, s := range spans {
		if i == 0 || s.Scope != spans[i-1].Scope {
			ss = rs.ScopeSpans().AppendEmpty()
			ss.Scope().SetName(s.Scope)
		}
		span := ss.Spans().AppendEmpty()
		span.SetTraceID(TraceID(s.Trace))
		span.SetSpanID(spanID(s.ID))
		span.SetParentSpanID(spanID(s.Parent))
		span.SetName(s.Name)
		span.SetStartTimestamp(pcommon.NewTimestampFromTime(Epoch.Add(time.Duration(s.StartMS) * time.Millisecond)))
		span.SetEndTimestamp(pcommon.NewTimestampFromTime(Epoch.Add(time.Duration(s.EndMS) * time.Millisecond)))
		if err := span.Attributes().FromRaw(s.Attrs); err != nil {
			panic(err)
		}
		if s.Kind != "" {
			span.Attributes().PutStr(attr.Kind, string(s.Kind))
		}
		if s.Failure != "" {
			span.Status().SetCode(ptrace.StatusCodeError)
			span.Status().SetMessage(s.Failure)
		}
	}
	return td
}
