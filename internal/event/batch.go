package event

import (
	"cmp"
	"encoding/binary"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/agentcol/agentcol/internal/attr"
)

// fewFields is the count up to which a linear search for a key beats a map.
const fewFields = 32

// Batch gathers events that arrive together. The zero value is ready to use.
type Batch struct {
	// Traceparent is given to events that have none.
	Traceparent string
	// Stoppable says that the sender reads the stop list.
	Stoppable bool
	// Late says that the events did not just happen, so that even a lone
	// untimed one has an estimated time.
	Late bool
	// Undated says that they are history, so that the time between two batches is no part of their run.
	Undated bool

	traces ptrace.Traces
	spans  ptrace.SpanSlice
	count  int
	// runs holds every run's untimed steps, in input order.
	runs  map[string][]untimed
	ended []string
}

type untimed struct {
	span    ptrace.Span
	latency int64
	// stage and index order the steps.
	stage int
	index int64
}

// Len is the number of events added.
func (b *Batch) Len() int { return b.count }

// RunIDs lists the runs that the events name.
func (b *Batch) RunIDs() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(b.runs)), func(id string) bool { return id == "" })
}

// Ended lists the runs that have a run_end among the events.
func (b *Batch) Ended() []string { return b.ended }

// Add copies an event into the batch.
func (b *Batch) Add(e *Event) {
	b.count++
	if b.count == 1 {
		b.traces, b.runs = ptrace.NewTraces(), map[string][]untimed{}
		scope := b.traces.ResourceSpans().AppendEmpty().ScopeSpans().AppendEmpty()
		scope.Scope().SetName(attr.EventScope)
		b.spans = scope.Spans()
	}
	span := b.spans.AppendEmpty()
	span.SetName(e.typ)
	setRandomIDs(span)
	attributes := span.Attributes()
	putFields(attributes, e.fields)
	if b.Traceparent != "" && !e.joinsTrace {
		attributes.PutStr("traceparent", b.Traceparent)
	}
	if b.Stoppable {
		attributes.PutBool(attr.Stoppable, true)
	}
	if e.typ == "run_end" {
		b.ended = append(b.ended, e.runID)
	}
	steps, known := b.runs[e.runID]
	if e.end == 0 {
		b.runs[e.runID] = append(steps, newUntimed(span, e, steps))
		return
	}
	setTime(span, e.end)
	if !known {
		b.runs[e.runID] = nil
	}
}

func newUntimed(span ptrace.Span, e *Event, earlier []untimed) untimed {
	step := untimed{span: span, latency: e.latency, index: e.index}
	if !e.hasIndex {
		// It stays behind the step that it followed.
		step.index = math.MinInt64
		if len(earlier) > 0 {
			step.index = earlier[len(earlier)-1].index
		}
	}
	// A run's start and end bound its steps. Their latency, if any, is the whole run's.
	switch e.typ {
	case "run_start":
		step.stage, step.latency = -1, 0
	case "run_end":
		step.stage, step.latency = 1, 0
	}
	if e.isAnnotation() { // It ends on arrival, so that it is later than any sent before.
		step.stage, step.latency = 2, 0
	}
	return step
}

// Traces ends a batch that is not empty. Each run's untimed steps are laid end
// to end, so that the last one ends at arrival.
func (b *Batch) Traces(arrival time.Time) ptrace.Traces {
	for _, steps := range b.runs {
		slices.SortStableFunc(steps, func(a, b untimed) int {
			return cmp.Or(cmp.Compare(a.stage, b.stage), cmp.Compare(a.index, b.index))
		})
		end := arrival.UnixNano()
		for _, step := range slices.Backward(steps) {
			setTime(step.span, end)
			end = max(end-step.latency, 1)
			if b.Late || b.count > 1 {
				step.span.Attributes().PutBool(attr.Estimated, true)
			}
			if b.Undated {
				step.span.Attributes().PutBool(attr.Undated, true)
			}
		}
	}
	return b.traces
}

func setTime(span ptrace.Span, end int64) {
	span.SetStartTimestamp(pcommon.Timestamp(end))
	span.SetEndTimestamp(pcommon.Timestamp(end))
}

// setRandomIDs keeps spans valid in a pipeline without agent_span, which replaces the ids.
func setRandomIDs(span ptrace.Span) {
	var id pcommon.TraceID
	binary.LittleEndian.PutUint64(id[:8], rand.Uint64())
	binary.LittleEndian.PutUint64(id[8:], rand.Uint64()|1)
	span.SetTraceID(id)
	span.SetSpanID(pcommon.SpanID(id[8:]))
}

func putFields(attributes pcommon.Map, fields []field) {
	if len(fields) > fewFields {
		// Each Put searches all the keys; FromRaw does not.
		raw, value := make(map[string]any, len(fields)), pcommon.NewValueEmpty()
		for i := range fields {
			fields[i].copyTo(value)
			raw[fields[i].key] = value.AsRaw()
		}
		_ = attributes.FromRaw(raw) // It fails only for types that AsRaw never gives.
		return
	}
	// The spare room is for what agent_span adds.
	attributes.EnsureCapacity(len(fields) + 12)
	for i := range fields {
		fields[i].copyTo(attributes.PutEmpty(fields[i].key))
	}
}

func (f *field) copyTo(value pcommon.Value) {
	switch f.kind {
	case kindInt:
		value.SetInt(f.n)
	case kindBool:
		value.SetBool(f.n != 0)
	case kindNumber:
		// Integers beyond int64, and what overflows a double, keep their digits as text.
		if x, ok := f.float(); ok && strings.ContainsAny(f.text, ".eE") {
			value.SetDouble(x)
			return
		}
		fallthrough
	default:
		value.SetStr(f.text)
	}
}

// ChunkFull reports whether a stretch of a long input is worth a commit of its own.
func ChunkFull(events int, bytes int64) bool { return events >= 2000 || bytes >= 2<<20 }
