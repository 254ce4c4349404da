package backend

import (
	"encoding/hex"
	"slices"
	"strings"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/agentcol/agentcol/internal/attr"
	"github.com/agentcol/agentcol/internal/dialect"
	"github.com/agentcol/agentcol/internal/model"
)

// A run is what is kept for a root that is yet to come.
type run struct {
	// bounds are its run_start and run_end. announced are its steps that have begun,
	// by the id that their span will have; a request with no id is under the empty one.
	bounds    []held
	announced map[pcommon.SpanID]held
	// prompt is that of the first model call, and answer that of the last, for a root that has neither.
	prompt, answer       string
	promptAt, answeredAt pcommon.Timestamp
	// closed is set once the root has gone out.
	closed bool
	bytes  int
}

// held is a span that was taken out of its batch, in a request of its own.
type held struct {
	ptrace.Span
	request ptrace.Traces
	bytes   int
}

func (h held) release(to ptrace.Traces) {
	h.request.ResourceSpans().MoveAndAppendTo(to.ResourceSpans())
}

// isRoot reports whether a span is the top of its run.
func isRoot(span ptrace.Span) bool {
	return span.ParentSpanID().IsEmpty() || text(span, attr.Role) == attr.RoleRoot
}

// runOf names a run by the root that agent_span makes for it, or else by its trace.
func runOf(span ptrace.Span) spanRef {
	ref := spanRef{trace: span.TraceID()}
	made := text(span, attr.EventType) != "" || text(span, attr.OriginTraceID) != "" || text(span, attr.Role) == attr.RoleRoot
	if id := text(span, attr.RunID); id != "" && made {
		ref.span = dialect.RootID(id)
	}
	return ref
}

func (s *Shaper) run(ref spanRef) *run {
	r, known := s.runs.Get(ref)
	if !known {
		r = &run{}
		s.runs.Add(ref, r)
	}
	return r
}

func (s *Shaper) account(r *run, bytes int) {
	r.bytes += bytes
	s.heldBytes += bytes
}

func (s *Shaper) evict(to ptrace.Traces) {
	_, r, _ := s.runs.RemoveOldest()
	for _, h := range r.bounds {
		h.release(to)
	}
	s.empty(r, to)
}

// empty lets go of all that a run holds. Its unfinished steps go out as they were announced.
func (s *Shaper) empty(r *run, to ptrace.Traces) {
	for _, h := range r.announced {
		h.release(to)
	}
	s.heldBytes -= r.bytes
	*r = run{closed: true}
}

// holdMarkers takes the spans that are no steps out of a batch, and joins announcements to their steps.
func (s *Shaper) holdMarkers(td, released ptrace.Traces) {
	for span := range spansOf(td) {
		if text(span, attr.Role) == attr.RoleRoot {
			s.run(runOf(span)).closed = false // It is sent again if its batch was refused.
		}
	}
	td.ResourceSpans().RemoveIf(func(rs ptrace.ResourceSpans) bool {
		rs.ScopeSpans().RemoveIf(func(ss ptrace.ScopeSpans) bool {
			ss.Spans().RemoveIf(func(span ptrace.Span) bool {
				return s.hold(span, released, func() held { return takeOut(span, rs, ss) })
			})
			return ss.Spans().Len() == 0
		})
		return rs.ScopeSpans().Len() == 0
	})
	// A step may come before its announcement in a batch.
	for span := range spansOf(td) {
		if text(span, attr.EventType) != "" && text(span, "step_id") != "" {
			s.completeStep(span, span.SpanID())
			s.folded.Add(spanRef{span.TraceID(), span.SpanID()}, struct{}{})
		}
	}
}

// hold reports whether a span is to leave its batch.
func (s *Shaper) hold(span ptrace.Span, released ptrace.Traces, take func() held) bool {
	role := text(span, attr.Role)
	if role == "" && text(span, attr.Kind) == string(model.KindLLM) && text(span, attr.EventType) == "" {
		s.completeStep(span, pcommon.SpanID{})
	}
	if role == "" {
		return false
	}
	ref, self := runOf(span), spanRef{span.TraceID(), span.SpanID()}
	switch step := announcedID(span); {
	case (role == attr.RoleStart || role == attr.RoleEnd) && !ref.span.IsEmpty():
		r := s.run(ref)
		if r.closed {
			// Too late for the root. Unless it is a resend, it is all that says what it does.
			return s.folded.Contains(self)
		}
		h := take()
		r.bounds = append(r.bounds, h)
		s.account(r, h.bytes)
	case role == attr.RoleRequest || role == attr.RoleAnnounce && !step.IsEmpty():
		if s.folded.Contains(spanRef{span.TraceID(), step}) {
			return true
		}
		r := s.run(ref)
		if earlier, ok := r.announced[step]; ok {
			s.account(r, -earlier.bytes)
			if earlier.SpanID() != span.SpanID() && role == attr.RoleRequest {
				earlier.release(released) // It got no answer.
			}
		} else if r.announced == nil {
			r.announced = map[pcommon.SpanID]held{}
		}
		r.announced[step] = take()
		s.account(r, r.announced[step].bytes)
	default:
		return false
	}
	return true
}

func announcedID(span ptrace.Span) (id pcommon.SpanID) {
	if bytes, err := hex.DecodeString(text(span, attr.StepSpanID)); err == nil {
		copy(id[:], bytes)
	}
	return id
}

func takeOut(span ptrace.Span, from ptrace.ResourceSpans, scope ptrace.ScopeSpans) held {
	h := held{request: ptrace.NewTraces()}
	rs := h.request.ResourceSpans().AppendEmpty()
	from.Resource().CopyTo(rs.Resource())
	ss := rs.ScopeSpans().AppendEmpty()
	scope.Scope().CopyTo(ss.Scope())
	h.Span = ss.Spans().AppendEmpty()
	span.CopyTo(h.Span)
	// A string may be a slice of its whole request.
	h.SetName(strings.Clone(h.Name()))
	for _, value := range h.Attributes().All() {
		if value.Type() == pcommon.ValueTypeStr {
			value.SetStr(strings.Clone(value.Str()))
		}
	}
	const overhead = 1024
	h.bytes = sizer.TracesSize(h.request) + overhead
	return h
}

// ownAttributes describe a held span itself, and not the run or step that it tells of.
var ownAttributes = []string{
	attr.Role, attr.Kind, attr.Key, attr.EventType, attr.StepSpanID, attr.Estimated, attr.Undated, attr.Stoppable, attr.OriginTraceID,
	"phase", "timestamp", "event_id", "latency_ms", attr.StepIndex,
}

// fold gives a span the attributes that it lacks from a held one.
func fold(into ptrace.Span, from held) {
	taken := map[string]bool{}
	for name := range into.Attributes().All() {
		taken[name] = true
	}
	for name, value := range from.Attributes().All() {
		if !taken[name] && !slices.Contains(ownAttributes, name) {
			value.CopyTo(into.Attributes().PutEmpty(name))
		}
	}
}

// completeStep joins to a step what was announced under an id.
func (s *Shaper) completeStep(span ptrace.Span, id pcommon.SpanID) {
	r, known := s.runs.Peek(runOf(span))
	if !known {
		return
	}
	h, ok := r.announced[id]
	if !ok {
		return
	}
	delete(r.announced, id)
	s.account(r, -h.bytes)
	fold(span, h)
	if id.IsEmpty() || span.StartTimestamp() == span.EndTimestamp() {
		span.SetStartTimestamp(min(span.StartTimestamp(), h.StartTimestamp()))
	}
	if span.Name() == text(span, attr.EventType) {
		span.SetName(h.Name())
	}
	if text(h.Span, "parent_step_id") != "" {
		span.SetParentSpanID(h.ParentSpanID())
	}
}
