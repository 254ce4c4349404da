package chstore

import (
	"context"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/agentcol/agentcol/internal/record"
)

// The rows of contrib's exporter are turned back into OTLP. It kept every value as text.

// rowsPerBatch is how many are decoded at once.
const rowsPerBatch = 2000

// pairs is a Map, in its order.
type pairs struct{ keys, values []string }

func pairsSQL(column string) string {
	return fmt.Sprintf(`CAST(mapKeys(%s) AS Array(String)), mapValues(%[1]s)`, column)
}

// isText matches the names of attributes that are text even where they look like a number.
var isText = regexp.MustCompile(`(?i)(^|[._])(id|name|version|model|agent|tool|user|session|value|content|text|prompt|input|output|result|arguments|message|error|reason|query|response)$`)

// putInto gives each value the type that it most likely had.
func (p pairs) putInto(attrs pcommon.Map) {
	for i, key := range p.keys {
		value := attrs.PutEmpty(key)
		value.SetStr(p.values[i])
		if !isText.MatchString(key) {
			retype(value, strings.HasSuffix(key, "finish_reasons"))
		}
	}
}

// retype changes a text only into a value that the exporter would have written as that text.
func retype(value pcommon.Value, isList bool) {
	text, guess := value.Str(), pcommon.NewValueEmpty()
	var list []any
	if n, err := strconv.ParseInt(text, 10, 64); err == nil {
		guess.SetInt(n)
	} else if x, err := strconv.ParseFloat(text, 64); err == nil && json.Valid([]byte(text)) {
		guess.SetDouble(x)
	} else if text == "true" || text == "false" {
		guess.SetBool(text == "true")
	} else if !isList || json.Unmarshal([]byte(text), &list) != nil || guess.FromRaw(list) != nil {
		return
	}
	if guess.AsString() == text {
		guess.MoveTo(value)
	}
}

func (p pairs) putResource(resource pcommon.Resource) {
	for i, key := range p.keys {
		resource.Attributes().PutStr(key, p.values[i])
	}
}

func traceID(text string) (id pcommon.TraceID) {
	bytes, _ := hex.DecodeString(text) // The exporter wrote it, or nothing.
	copy(id[:], bytes)
	return id
}

func spanID(text string) (id pcommon.SpanID) {
	whole := traceID(text)
	return pcommon.SpanID(whole[:8])
}

// spanRow is a row of otel_traces.
type spanRow struct {
	start                                                                 int64
	duration                                                              uint64
	trace, span, parent, state, name, kind, scope, version, code, message string
	resource, attrs                                                       pairs
	eventTimes                                                            []int64
	eventNames, linkTraces, linkSpans, linkStates                         []string
	eventKeys, eventValues, linkKeys, linkValues                          [][]string
}

func (s *Store) readReleasedSpans(ctx context.Context, rest string, store func(*record.Batch) error) error {
	var r spanRow
	td, rows, origin := ptrace.NewTraces(), 0, ""
	var spans ptrace.SpanSlice
	nested := func(column string) string {
		return fmt.Sprintf(`arrayMap(m -> CAST(mapKeys(m) AS Array(String)), %s), arrayMap(m -> mapValues(m), %[1]s)`, column)
	}
	err := s.each(ctx, `SELECT toUnixTimestamp64Nano(Timestamp), toUInt64(Duration), TraceId, SpanId, ParentSpanId, TraceState, SpanName, SpanKind, ScopeName, ScopeVersion,
		StatusCode, StatusMessage, `+pairsSQL("ResourceAttributes")+`, `+pairsSQL("SpanAttributes")+`, arrayMap(t -> toUnixTimestamp64Nano(t), Events.Timestamp),
		CAST(Events.Name AS Array(String)), `+nested("Events.Attributes")+`, Links.TraceId, Links.SpanId, Links.TraceState, `+nested("Links.Attributes")+rest,
		[]any{
			&r.start, &r.duration, &r.trace, &r.span, &r.parent, &r.state, &r.name, &r.kind, &r.scope, &r.version, &r.code, &r.message,
			&r.resource.keys, &r.resource.values, &r.attrs.keys, &r.attrs.values, &r.eventTimes, &r.eventNames, &r.eventKeys, &r.eventValues,
			&r.linkTraces, &r.linkSpans, &r.linkStates, &r.linkKeys, &r.linkValues,
		}, func() error {
			if next := fmt.Sprintf("%q", []any{r.resource, r.scope, r.version}); next != origin {
				rs := td.ResourceSpans().AppendEmpty()
				ss := rs.ScopeSpans().AppendEmpty()
				r.resource.putResource(rs.Resource())
				ss.Scope().SetName(r.scope)
				ss.Scope().SetVersion(r.version)
				origin, spans = next, ss.Spans()
			}
			r.decode(spans.AppendEmpty())
			rows++
			if rows < rowsPerBatch {
				return nil
			}
			batch := record.FromTraces(td)
			td, rows, origin = ptrace.NewTraces(), 0, ""
			return store(batch)
		})
	if err != nil {
		return err
	}
	return store(record.FromTraces(td))
}

func (r *spanRow) decode(span ptrace.Span) {
	span.SetTraceID(traceID(r.trace))
	span.SetSpanID(spanID(r.span))
	span.SetParentSpanID(spanID(r.parent))
	span.TraceState().FromRaw(r.state)
	span.SetName(r.name)
	span.SetStartTimestamp(pcommon.Timestamp(r.start))
	span.SetEndTimestamp(pcommon.Timestamp(uint64(r.start) + r.duration))
	for kind := range ptrace.SpanKindConsumer + 1 {
		if kind.String() == r.kind {
			span.SetKind(kind)
		}
	}
	for code := range ptrace.StatusCodeError + 1 {
		if code.String() == r.code {
			span.Status().SetCode(code)
		}
	}
	span.Status().SetMessage(r.message)
	r.attrs.putInto(span.Attributes())
	for i, name := range r.eventNames {
		event := span.Events().AppendEmpty()
		event.SetName(name)
		event.SetTimestamp(pcommon.Timestamp(r.eventTimes[i]))
		pairs{r.eventKeys[i], r.eventValues[i]}.putInto(event.Attributes())
	}
	for i, trace := range r.linkTraces {
		link := span.Links().AppendEmpty()
		link.SetTraceID(traceID(trace))
		link.SetSpanID(spanID(r.linkSpans[i]))
		link.TraceState().FromRaw(r.linkStates[i])
		pairs{r.linkKeys[i], r.linkValues[i]}.putInto(link.Attributes())
	}
}

// logRow is a row of otel_logs.
type logRow struct {
	at                                                     int64
	flags, severity                                        uint8
	trace, span, severityText, body, scope, version, event string
	resource, attrs                                        pairs
}

func (s *Store) readReleasedLogs(ctx context.Context, rest string, store func(*record.Batch) error) error {
	var r logRow
	all := &record.Batch{}
	err := s.each(ctx, `SELECT toUnixTimestamp64Nano(Timestamp), TraceFlags, SeverityNumber, TraceId, SpanId, SeverityText, Body, ScopeName, ScopeVersion, EventName, `+
		pairsSQL("ResourceAttributes")+`, `+pairsSQL("LogAttributes")+rest, []any{
		&r.at, &r.flags, &r.severity, &r.trace, &r.span, &r.severityText, &r.body, &r.scope, &r.version, &r.event, &r.resource.keys, &r.resource.values, &r.attrs.keys, &r.attrs.values,
	}, func() error {
		// Each is a request of its own, since equal rows are resends, and equal records in one request are not.
		all.Records = append(all.Records, record.FromLogs(r.decode()).Records...)
		if len(all.Records) < rowsPerBatch {
			return nil
		}
		batch := all
		all = &record.Batch{}
		return store(batch)
	})
	if err != nil {
		return err
	}
	return store(all)
}

func (r *logRow) decode() plog.Logs {
	ld := plog.NewLogs()
	rl := ld.ResourceLogs().AppendEmpty()
	sl := rl.ScopeLogs().AppendEmpty()
	log := sl.LogRecords().AppendEmpty()
	r.resource.putResource(rl.Resource())
	sl.Scope().SetName(r.scope)
	sl.Scope().SetVersion(r.version)
	log.SetTimestamp(pcommon.Timestamp(r.at))
	log.SetFlags(plog.LogRecordFlags(r.flags))
	log.SetSeverityNumber(plog.SeverityNumber(r.severity))
	log.SetSeverityText(r.severityText)
	log.SetTraceID(traceID(r.trace))
	log.SetSpanID(spanID(r.span))
	log.SetEventName(r.event)
	r.attrs.putInto(log.Attributes())
	// A body that was a map, as a message is, became its JSON.
	var members map[string]any
	if strings.HasPrefix(r.body, "{") && json.Unmarshal([]byte(r.body), &members) == nil && log.Body().FromRaw(members) == nil {
		sortMembers(log.Body())
	} else if r.body != "" {
		log.Body().SetStr(r.body)
	}
	return ld
}

// sortMembers gives every copy of a body the same bytes, by which a resend is known.
func sortMembers(value pcommon.Value) {
	switch value.Type() {
	case pcommon.ValueTypeSlice:
		for _, item := range value.Slice().All() {
			sortMembers(item)
		}
	case pcommon.ValueTypeMap:
		sorted := pcommon.NewMap()
		for _, key := range slices.Sorted(maps.Keys(maps.Collect(value.Map().All()))) {
			member, _ := value.Map().Get(key)
			sortMembers(member)
			member.MoveTo(sorted.PutEmpty(key))
		}
		sorted.MoveTo(value.Map())
	default:
	}
}
