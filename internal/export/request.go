package export

import (
	"context"

	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/agentcol/agentcol/internal/query"
)

const (
	// DefaultRequestBytes is below the limits of the usual backends.
	DefaultRequestBytes = 3_000_000
	// framing is more than the bytes that protobuf puts around a record, or around a resource and its scope.
	framing = 16
)

// request is the OTLP request that is being filled for one signal.
type request[T any] struct {
	data        T
	size, count int
	limit       int
	empty       func() T
	send        func(context.Context, T) error
	// partial is where send leaves the count of records rejected from a request that succeeded.
	partial            *int
	accepted, rejected int
}

// requests packs records into OTLP requests of bounded size.
type requests struct {
	spans request[ptrace.Traces]
	logs  request[plog.Logs]
}

func newRequests(limit int, partial *int, spans func(context.Context, ptrace.Traces) error, logs func(context.Context, plog.Logs) error) *requests {
	return &requests{
		request[ptrace.Traces]{data: ptrace.NewTraces(), empty: ptrace.NewTraces, send: spans, limit: limit, partial: partial},
		request[plog.Logs]{data: plog.NewLogs(), empty: plog.NewLogs, send: logs, limit: limit, partial: partial},
	}
}

// addRun sends the requests that the run's records fill up.
func (s *requests) addRun(ctx context.Context, db query.Reader, ref string, withLogs bool) error {
	return db.Records(ctx, ref, func(td ptrace.Traces, ld plog.Logs) error {
		if err := s.addSpans(ctx, td); err != nil || !withLogs {
			return err
		}
		return s.addLogs(ctx, ld)
	})
}

// Flush sends what is left.
func (s *requests) Flush(ctx context.Context) error {
	if err := s.spans.flush(ctx); err != nil {
		return err
	}
	return s.logs.flush(ctx)
}

// reserve makes room for a record. It reports whether the record's resource
// and scope must be added first, as for the first record of a scope or a request.
func (r *request[T]) reserve(ctx context.Context, size, originSize int, firstOfScope bool) (bool, error) {
	if r.size+size+originSize+2*framing > r.limit {
		if err := r.flush(ctx); err != nil {
			return false, err
		}
	}
	needsOrigin := firstOfScope || r.count == 0
	if needsOrigin {
		r.size += originSize + framing
	}
	r.size, r.count = r.size+size+framing, r.count+1
	return needsOrigin, nil
}

func (r *request[T]) flush(ctx context.Context) error {
	if r.count == 0 {
		return nil
	}
	*r.partial = 0
	rejected := r.count
	if err := r.send(ctx, r.data); err == nil {
		rejected = min(*r.partial, r.count)
	} else if r.size <= r.limit || ctx.Err() != nil {
		return err // Only a record too large for any request may fail without ending the export.
	}
	r.accepted, r.rejected = r.accepted+r.count-rejected, r.rejected+rejected
	r.data, r.size, r.count = r.empty(), 0, 0
	return nil
}

func (s *requests) addSpans(ctx context.Context, td ptrace.Traces) error {
	var sizer ptrace.ProtoMarshaler
	for _, rs := range td.ResourceSpans().All() {
		// The store gives each scope a resource of its own. Emptied of spans, that is the origin to copy.
		spans := ptrace.NewSpanSlice()
		rs.ScopeSpans().At(0).Spans().MoveAndAppendTo(spans)
		originSize := sizer.ResourceSpansSize(rs)
		for i, span := range spans.All() {
			needsOrigin, err := s.spans.reserve(ctx, sizer.SpanSize(span), originSize, i == 0)
			if err != nil {
				return err
			}
			origins := s.spans.data.ResourceSpans()
			if needsOrigin {
				rs.CopyTo(origins.AppendEmpty())
			}
			span.MoveTo(origins.At(origins.Len() - 1).ScopeSpans().At(0).Spans().AppendEmpty())
		}
	}
	return nil
}

// addLogs is addSpans for log records, with which pdata shares no type.
func (s *requests) addLogs(ctx context.Context, ld plog.Logs) error {
	var sizer plog.ProtoMarshaler
	for _, rl := range ld.ResourceLogs().All() {
		records := plog.NewLogRecordSlice()
		rl.ScopeLogs().At(0).LogRecords().MoveAndAppendTo(records)
		originSize := sizer.ResourceLogsSize(rl)
		for i, record := range records.All() {
			needsOrigin, err := s.logs.reserve(ctx, sizer.LogRecordSize(record), originSize, i == 0)
			if err != nil {
				return err
			}
			origins := s.logs.data.ResourceLogs()
			if needsOrigin {
				rl.CopyTo(origins.AppendEmpty())
			}
			record.MoveTo(origins.At(origins.Len() - 1).ScopeLogs().At(0).LogRecords().AppendEmpty())
		}
	}
	return nil
}
