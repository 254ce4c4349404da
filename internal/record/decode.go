package record

import (
	"encoding/binary"
	"fmt"

	"github.com/tidwall/gjson"
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/agentcol/agentcol/internal/attr"
)

// Decode gives records back as OTLP. Records that share an Origin share a resource.
func Decode(records []Record) (ptrace.Traces, plog.Logs, error) {
	td, ld := ptrace.NewTraces(), plog.NewLogs()
	spans, logs := map[*Origin]ptrace.SpanSlice{}, map[*Origin]plog.LogRecordSlice{}
	for _, r := range records {
		_, hasSpans := spans[r.Origin]
		_, hasLogs := logs[r.Origin]
		if (r.Has(Log) && !hasLogs) || (!r.Has(Log) && !hasSpans) {
			rs, err := onlyResource(r.Origin.Body)
			if err != nil {
				return td, ld, err
			}
			if ss := rs.ScopeSpans().At(0); r.Has(Log) {
				rl := ld.ResourceLogs().AppendEmpty()
				sl := rl.ScopeLogs().AppendEmpty()
				rs.Resource().MoveTo(rl.Resource())
				rl.SetSchemaUrl(rs.SchemaUrl())
				ss.Scope().MoveTo(sl.Scope())
				sl.SetSchemaUrl(ss.SchemaUrl())
				logs[r.Origin] = sl.LogRecords()
			} else {
				spans[r.Origin] = ss.Spans()
				rs.MoveTo(td.ResourceSpans().AppendEmpty())
			}
		}
		var err error
		if r.Has(Log) {
			err = r.decodeLog(logs[r.Origin].AppendEmpty())
		} else {
			err = r.decodeSpan(spans[r.Origin].AppendEmpty())
		}
		if err != nil {
			return td, ld, err
		}
	}
	return td, ld, nil
}

func onlyResource(body []byte) (ptrace.ResourceSpans, error) {
	var unmarshaler ptrace.Unmarshaler = &ptrace.ProtoUnmarshaler{}
	if IsJSON(body) {
		unmarshaler = &ptrace.JSONUnmarshaler{}
	}
	td, err := unmarshaler.UnmarshalTraces(body)
	if err != nil || td.ResourceSpans().Len() != 1 || td.ResourceSpans().At(0).ScopeSpans().Len() != 1 {
		return ptrace.ResourceSpans{}, errDamaged
	}
	return td.ResourceSpans().At(0), nil
}

// restSpan is the span in Rest, which has everything but attributes.
func (r Record) restSpan() (ptrace.Span, error) {
	rs, err := onlyResource([]byte(r.Rest.String()))
	if err != nil || rs.ScopeSpans().At(0).Spans().Len() != 1 {
		return ptrace.Span{}, errDamaged
	}
	return rs.ScopeSpans().At(0).Spans().At(0), nil
}

func (r Record) decodeSpan(span ptrace.Span) error {
	if r.Rest.Template != "" {
		rest, err := r.restSpan()
		if err != nil {
			return err
		}
		rest.MoveTo(span)
	} else {
		span.SetTraceID(r.Trace)
		span.SetSpanID(spanID(r.Span))
		span.SetParentSpanID(spanID(r.Parent))
		span.SetName(r.SpanName)
		span.SetStartTimestamp(pcommon.Timestamp(r.Start))
		span.SetEndTimestamp(pcommon.Timestamp(r.End))
		span.SetKind(ptrace.SpanKind(r.envelope & 7))
		span.Status().SetCode(ptrace.StatusCode(r.envelope >> statusShift & 3))
		span.SetFlags(uint32(r.envelope >> flagsShift))
	}
	r.decodeAttributes(span.Attributes())
	return nil
}

func (r Record) decodeLog(log plog.LogRecord) error {
	var unmarshaler plog.Unmarshaler = &plog.ProtoUnmarshaler{}
	if IsJSON(r.Rest.Template) {
		unmarshaler = &plog.JSONUnmarshaler{}
	}
	ld, err := unmarshaler.UnmarshalLogs([]byte(r.Rest.String()))
	if err != nil || ld.LogRecordCount() != 1 {
		return fmt.Errorf("log record: %w", errDamaged)
	}
	ld.ResourceLogs().At(0).ScopeLogs().At(0).LogRecords().At(0).MoveTo(log)
	r.decodeAttributes(log.Attributes())
	return nil
}

func (r Record) decodeAttributes(attrs pcommon.Map) {
	readMap(gjson.Parse(r.Attrs.String()), attrs)
	if _, kept := attrs.Get(attr.Kind); !kept && r.Kind != "" {
		attrs.PutStr(attr.Kind, string(r.Kind))
	}
	if r.Has(elidedRun) {
		attrs.PutStr(attr.RunID, r.Trace.String())
		attrs.PutBool(attr.RunInferred, true)
	}
}

func spanID(n uint64) (id pcommon.SpanID) {
	binary.BigEndian.PutUint64(id[:], n)
	return id
}
