package record

import (
	"encoding/binary"
	"math"
	"slices"
	"sync"
	"time"
	"unsafe"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/agentcol/agentcol/internal/attr"
	"github.com/agentcol/agentcol/internal/piece"
	"github.com/agentcol/agentcol/internal/trait"
)

// Record is a span or log record in its stored form.
type Record struct {
	*Facts
	Origin *Origin
	// Packed is the packed form of Facts.
	Packed []byte
	// Attrs is the attributes as a JSON object.
	Attrs piece.Text
	// Rest is an OTLP request with what the other parts leave out. Most spans
	// have none. It is protobuf, unless it is JSON with pieces cut out.
	Rest piece.Text
}

// Size is about how many bytes the whole record takes.
func (r Record) Size() int {
	const facts = 200
	return facts + r.Attrs.Len() + r.Rest.Len()
}

// Origin is a resource and an instrumentation scope, which many records share.
type Origin struct {
	// Body is an OTLP traces request with that resource and scope, and no span.
	Body []byte
	Hash int64

	service string
	program trait.Attributes
	source  uint32
	flags   Flag
}

// Batch is the records of one request. Their Packed and Attrs live in its
// buffer and end with Release; their Facts do not.
type Batch struct {
	Records []Record
	// Bytes is the most that the records can add to the database.
	Bytes int
	buf   []byte
	// draft is the record being read, which add copies.
	draft Facts
}

// maxPooledBuffer keeps one large request from raising the process's memory for good.
const maxPooledBuffer = 4 << 20

// blockBytes is the size of the buffers in which a large batch goes on.
const blockBytes = 2 << 20

var batches = sync.Pool{New: func() any { return new(Batch) }}

// Release lets the batch's memory be used again.
func (b *Batch) Release() {
	if cap(b.buf) <= maxPooledBuffer {
		clear(b.Records)
		*b = Batch{Records: b.Records[:0], buf: b.buf[:0]}
		batches.Put(b)
	}
}

// FromTraces encodes every span of td, which it does not change.
func FromTraces(td ptrace.Traces) *Batch {
	b := batches.Get().(*Batch)
	b.Records = slices.Grow(b.Records, td.SpanCount())
	for _, rs := range td.ResourceSpans().All() {
		for _, ss := range rs.ScopeSpans().All() {
			origin := newOrigin(rs.Resource(), rs.SchemaUrl(), ss.Scope(), ss.SchemaUrl())
			for _, span := range ss.Spans().All() {
				b.addSpan(origin, span)
			}
		}
	}
	return b
}

// FromLogs encodes every log record of ld, which it does not change.
func FromLogs(ld plog.Logs) *Batch {
	b := batches.Get().(*Batch)
	twins := map[int64]int64{}
	for _, rl := range ld.ResourceLogs().All() {
		for _, sl := range rl.ScopeLogs().All() {
			origin := newOrigin(rl.Resource(), rl.SchemaUrl(), sl.Scope(), sl.SchemaUrl())
			for _, log := range sl.LogRecords().All() {
				// A log record has no id, so its content is its identity. Equal
				// records in one request are as many records.
				r := b.addLog(origin, log)
				if n := twins[r.Key]; !r.Has(Keyed) {
					twins[r.Key]++
					r.Key += n
				}
			}
		}
	}
	return b
}

func newOrigin(resource pcommon.Resource, resourceSchema string, scope pcommon.InstrumentationScope, scopeSchema string) *Origin {
	td := ptrace.NewTraces()
	rs := td.ResourceSpans().AppendEmpty()
	resource.CopyTo(rs.Resource())
	rs.SetSchemaUrl(resourceSchema)
	ss := rs.ScopeSpans().AppendEmpty()
	scope.CopyTo(ss.Scope())
	ss.SetSchemaUrl(scopeSchema)

	o := &Origin{Body: marshalTraces(td), source: hashText("scope " + scope.Name()), program: trait.OfProgram(resource)}
	o.Hash = int64(hashBytes(o.Body))
	if service, ok := resource.Attributes().Get(attr.ServiceName); ok && service.Str() != attr.UnknownService {
		o.service = label(service)
	}
	switch scope.Name() {
	case attr.LogScope:
		o.flags = BuiltFromLogs
	case attr.FileScope:
		o.flags = Filed
	}
	return o
}

func marshalTraces(td ptrace.Traces) []byte {
	body, _ := (&ptrace.ProtoMarshaler{}).MarshalTraces(td) // It cannot fail.
	return body
}

// Bits of Facts.envelope, and of an OTLP span's flags.
const (
	statusShift, flagsShift = 3, 5
	remoteParentFlag        = 0x200
)

func (b *Batch) addSpan(origin *Origin, span ptrace.Span) {
	status := span.Status()
	f := &b.draft
	*f = Facts{
		Trace: span.TraceID(), Span: spanNumber(span.SpanID()), Parent: spanNumber(span.ParentSpanID()),
		SpanName: span.Name(), Source: origin.source,
		envelope: int64(span.Kind()&7) | int64(status.Code()&3)<<statusShift | int64(span.Flags())<<flagsShift,
	}
	f.Start, f.End = nanos(span.StartTimestamp()), nanos(span.EndTimestamp())
	if span.Flags()&remoteParentFlag != 0 {
		f.Flags |= RemoteParent
	}
	rd := reader{Facts: f}
	attrs := b.readAttributes(&rd, origin, span.Attributes())
	rd.finish(status.Code() == ptrace.StatusCodeError, failureText(span))
	rd.readTraits(span.Attributes())
	if f.Has(Filed) {
		f.readFiled(span.Attributes())
	}
	f.readEvaluationEvents(span.Events())
	f.repairTimes()

	var rest []byte
	if needsRest(span, f) {
		td := ptrace.NewTraces()
		bare := td.ResourceSpans().AppendEmpty().ScopeSpans().AppendEmpty().Spans().AppendEmpty()
		span.CopyTo(bare)
		bare.Attributes().Clear()
		rest = marshalTraces(td)
	}
	switch id := spanNumber(span.SpanID()); {
	case f.Has(Keyed):
	case id != 0:
		f.Key = SpanKey(f.Trace, id)
	default: // A span with no id is not valid OTLP, but need not be lost.
		f.Key = SpanKey(f.Trace, hashBytes([]byte(attrs+f.SpanName))+uint64(f.Start))
	}
	b.add(origin, f, attrs, rest)
}

// needsRest reports whether the span has something that Facts cannot give back.
func needsRest(span ptrace.Span, f *Facts) bool {
	return span.Events().Len() > 0 || span.Links().Len() > 0 || span.Status().Message() != "" || span.TraceState().AsRaw() != "" ||
		span.DroppedAttributesCount()|span.DroppedEventsCount()|span.DroppedLinksCount() != 0 ||
		f.Trace != span.TraceID() || f.Span != spanNumber(span.SpanID()) ||
		uint64(f.Start) != uint64(span.StartTimestamp()) || uint64(f.End) != uint64(span.EndTimestamp())
}

// failureText is the span's status message, or else its exception's.
func failureText(span ptrace.Span) string {
	if text := span.Status().Message(); text != "" || span.Status().Code() != ptrace.StatusCodeError {
		return text
	}
	for _, event := range span.Events().All() {
		if message, ok := event.Attributes().Get("exception.message"); ok {
			return message.AsString()
		}
	}
	return ""
}

func (b *Batch) addLog(origin *Origin, log plog.LogRecord) *Facts {
	ld := plog.NewLogs()
	bare := ld.ResourceLogs().AppendEmpty().ScopeLogs().AppendEmpty().LogRecords().AppendEmpty()
	log.CopyTo(bare)
	bare.Attributes().Clear()
	rest, _ := (&plog.ProtoMarshaler{}).MarshalLogs(ld) // It cannot fail.

	f := &b.draft
	*f = Facts{Flags: Log, Trace: log.TraceID(), Parent: spanNumber(log.SpanID()), SpanName: log.EventName(), Source: origin.source ^ 2}
	f.End = nanos(log.Timestamp())
	if f.End == 0 {
		f.End = nanos(log.ObservedTimestamp())
	}
	rd := reader{Facts: f}
	attrs := b.readAttributes(&rd, origin, log.Attributes())
	rd.finish(rd.errorType != "", "")
	rd.readTraits(log.Attributes())
	f.repairTimes()
	if latency, ok := log.Attributes().Get("latency_ms"); ok {
		f.Start = max(0, f.End-int64(min(number(latency), 1e12)*1e6))
	}
	if !f.Has(Keyed) {
		f.Key = int64(hashBytes(append([]byte(attrs), rest...))) ^ origin.Hash
	}
	return b.add(origin, f, attrs, rest)
}

// readAttributes shows each attribute to rd and gives them as JSON, less those that Facts gives back.
func (b *Batch) readAttributes(rd *reader, origin *Origin, attrs pcommon.Map) string {
	rd.Service, rd.Flags = origin.service, rd.Flags|origin.flags
	// Earlier records point into the buffer, so growing it would keep every copy of it alive.
	if len(b.buf) > blockBytes/2 && cap(b.buf)-len(b.buf) < blockBytes/32 {
		b.buf = make([]byte, 0, blockBytes)
	}
	start := len(b.buf)
	b.buf = append(b.buf, '{')
	buf := b.buf
	var runID, inferred pcommon.Value
	var hasRunID, hasInferred bool
	var long longValues
	for key, value := range attrs.All() {
		rd.read(key, value)
		switch {
		case key == attr.Kind && value.Str() == string(rd.Kind) && rd.Kind != "":
		case key == attr.RunID:
			runID, hasRunID = value, true
		case key == attr.RunInferred:
			inferred, hasInferred = value, true
		default:
			buf = long.appendMember(buf, key, value)
		}
	}
	if hasRunID && hasInferred && inferred.Bool() && IsTraceID(runID.Str(), rd.Trace) {
		rd.Flags |= elidedRun
	} else {
		if hasRunID {
			buf = appendMember(buf, attr.RunID, runID)
		}
		if hasInferred {
			buf = appendMember(buf, attr.RunInferred, inferred)
		}
	}
	buf = append(buf, '}')
	b.buf = buf
	// If the buffer grows later, this string keeps the old one alive.
	return unsafe.String(&b.buf[start], len(b.buf)-start)
}

// add keeps a copy of f that shares no memory with the request, as the store may cache it.
func (b *Batch) add(origin *Origin, f *Facts, attrs string, rest []byte) *Facts {
	rec := Record{Attrs: piece.Text{Template: attrs}, Rest: piece.Text{Template: string(rest)}, Facts: f, Origin: origin}.Split()
	if len(rec.Attrs.Parts) > 0 {
		b.buf = b.buf[:len(b.buf)-len(attrs)]
	}
	start := len(b.buf)
	b.buf = f.Pack(b.buf)
	end := len(b.buf)
	b.buf = append(append(b.buf, f.SpanName...), f.Run...)
	text := string(b.buf[start:])
	b.buf = b.buf[:end]

	packed, names := text[:end-start], text[end-start:]
	own := &Facts{Key: f.Key, Start: f.Start, End: f.End, SpanName: names[:len(f.SpanName)], Run: names[len(f.SpanName):], Program: origin.program}
	_ = own.Unpack(packed) // It was packed just now.
	rec.Facts, rec.Packed = own, b.buf[start:end:end]
	b.Records = append(b.Records, rec)
	b.Bytes += len(text) + len(attrs) + len(rest)
	return own
}

// repairTimes makes the times usable; Rest keeps those that the client sent.
func (f *Facts) repairTimes() {
	if f.Start == 0 && f.End == 0 {
		f.End, f.Flags = time.Now().UnixNano(), f.Flags|Estimated
	}
	if f.Start == 0 {
		f.Start = f.End
	}
	f.End = max(f.End, f.Start)
}

// nanos gives 0 for a time past 2116, which is a client's mistake and would overflow sums.
func nanos(t pcommon.Timestamp) int64 {
	if t > math.MaxInt64/2 {
		return 0
	}
	return int64(t)
}

func spanNumber(id pcommon.SpanID) uint64 { return binary.BigEndian.Uint64(id[:]) }
