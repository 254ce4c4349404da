package agentspanprocessor

import (
	"cmp"
	"context"
	"strconv"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/ptrace"
	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/trace"

	"github.com/agentcol/agentcol/internal/attr"
	"github.com/agentcol/agentcol/internal/dialect"
	"github.com/agentcol/agentcol/internal/model"
)

// flatBatch is the part of a batch that has no place in a trace yet: the
// receiver's events, and parentless steps that name their run.
type flatBatch struct {
	members []member
	// runless are the receiver's events that name no run.
	runless []*item
	// annotations are the receiver's events that say something of a run, without opening it or keeping it open.
	annotations []*item
	// runs holds what this batch says of each run, in order of appearance.
	runs []*run
}

type member struct {
	*item
	of *run
}

func (it *item) received() bool { return it.Event != nil && it.Event.Received }

func (p *spanProcessor) gather(items []item) (flat flatBatch) {
	var byID map[string]*run
	var source, resource pcommon.Resource
	for i := range items {
		it := &items[i]
		if it.RunID == "" && it.received() {
			flat.runless = append(flat.runless, it)
		}
		if it.RunID != "" && it.received() && it.Event.Role == attr.RoleAnnotation {
			flat.annotations = append(flat.annotations, it)
			continue
		}
		if it.RunID == "" || !it.received() && !p.moves(it) {
			continue
		}
		r := byID[it.RunID]
		if r == nil {
			if byID == nil {
				byID = map[string]*run{}
			}
			// The batch's own resource is not ours to keep.
			if source != it.resource {
				source, resource = it.resource, pcommon.NewResource()
				source.CopyTo(resource)
			}
			r = &run{id: it.RunID, resource: resource, received: it.received()}
			byID[it.RunID], flat.runs = r, append(flat.runs, r)
		}
		r.note(it)
		flat.members = append(flat.members, member{it, r})
	}
	return flat
}

// moves decides whether a span that names its run belongs under that run's root.
func (p *spanProcessor) moves(it *item) bool {
	if it.Placed || it.Kind == "" || !it.span.ParentSpanID().IsEmpty() {
		return false
	}
	if it.Event == nil && (it.Kind == model.KindAgent || it.Kind == model.KindNode) {
		return false
	}
	if p.ancestors.isParent(it) {
		// A later agent_span may not see the children, and must decide the same.
		it.span.Attributes().PutBool(attr.RunInferred, false)
		return false
	}
	return true
}

// note adds a step to what the batch says of its run.
func (r *run) note(it *item) {
	step := run{start: it.span.StartTimestamp(), end: it.span.EndTimestamp(), session: it.Session, user: it.User}
	if e := it.Event; e != nil {
		step.agent, step.outcome, step.ended = e.Agent, e.Outcome, e.Ends
		step.started, step.announced = e.Role == attr.RoleStart, e.Role == attr.RoleStart || e.Role == attr.RoleAnnounce
		if e.TraceParent != "" && r.upstream.span.IsEmpty() {
			step.upstream = parseTraceParent(e.TraceParent)
		}
	}
	r.merge(&step)
}

// parseTraceParent gives the zero value for an invalid header, as W3C Trace Context asks.
func parseTraceParent(header string) spanRef {
	ctx := propagation.TraceContext{}.Extract(context.Background(), propagation.MapCarrier{"traceparent": header})
	parent := trace.SpanContextFromContext(ctx)
	return spanRef{pcommon.TraceID(parent.TraceID()), pcommon.SpanID(parent.SpanID())}
}

// place gives the spans their ids. Those of events follow from their content,
// so that a resend is the same span to every backend.
func (f *flatBatch) place(td ptrace.Traces) {
	services := map[ptrace.Span]string{}
	for _, it := range f.runless {
		it.span.SetTraceID(dialect.TraceID(strconv.FormatUint(it.Event.Key, 16)))
		it.span.SetSpanID(dialect.SpanID(it.Event.Key))
		if upstream := parseTraceParent(it.Event.TraceParent); !upstream.span.IsEmpty() {
			upstream.linkFrom(it.span)
		}
		services[it.span] = it.Event.Agent
	}
	for _, it := range f.annotations {
		it.span.SetTraceID(dialect.TraceID(it.RunID))
		it.span.SetSpanID(dialect.SpanID(dialect.Hash(it.RunID, strconv.FormatUint(it.Event.Key, 16))))
		it.span.SetParentSpanID(dialect.RootID(it.RunID))
		services[it.span] = it.Event.Agent
	}
	for _, m := range f.members {
		span, parent := m.span, dialect.RootID(m.RunID)
		if m.received() {
			span.SetSpanID(dialect.SpanID(dialect.Hash(m.RunID, strconv.FormatUint(m.Event.Key, 16))))
			parent = m.nest(parent)
			services[span] = cmp.Or(m.Event.Agent, m.of.agent)
		} else {
			span.Attributes().PutStr(attr.OriginTraceID, span.TraceID().String())
		}
		span.SetTraceID(m.of.trace)
		span.SetParentSpanID(parent)
	}
	groupByService(td, services)
}

// nest applies an event's step_id and gives its parent.
func (m member) nest(root pcommon.SpanID) pcommon.SpanID {
	e := m.Event
	stepSpan := func(stepID string) pcommon.SpanID { return dialect.SpanID(dialect.Hash("step", m.RunID, stepID)) }
	if e.StepID != "" && e.Role == attr.RoleAnnounce {
		m.span.Attributes().PutStr(attr.StepSpanID, stepSpan(e.StepID).String())
	} else if e.StepID != "" && e.Role == "" {
		m.span.SetSpanID(stepSpan(e.StepID))
	}
	if e.ParentStepID == "" || e.ParentStepID == e.StepID {
		return root
	}
	return stepSpan(e.ParentStepID)
}

func (ref spanRef) linkFrom(span ptrace.Span) {
	link := span.Links().AppendEmpty()
	link.SetTraceID(ref.trace)
	link.SetSpanID(ref.span)
}

// groupByService puts each of the receiver's spans under a resource that names its agent.
func groupByService(td ptrace.Traces, services map[ptrace.Span]string) {
	grouped := ptrace.NewResourceSpansSlice()
	td.ResourceSpans().RemoveIf(func(rs ptrace.ResourceSpans) bool {
		before := rs.ScopeSpans().Len()
		rs.ScopeSpans().RemoveIf(func(ss ptrace.ScopeSpans) bool {
			if ss.Scope().Name() != attr.EventScope {
				return false
			}
			groups := map[string]ptrace.SpanSlice{}
			ss.Spans().RemoveIf(func(span ptrace.Span) bool {
				service, ours := services[span]
				if !ours {
					return false
				}
				if _, exists := groups[service]; !exists {
					groups[service] = appendGroup(grouped, rs.Resource(), service)
				}
				span.MoveTo(groups[service].AppendEmpty())
				return true
			})
			return ss.Spans().Len() == 0
		})
		return before > 0 && rs.ScopeSpans().Len() == 0
	})
	grouped.MoveAndAppendTo(td.ResourceSpans())
}

// appendGroup adds a copy of a resource, renamed if service is not empty, with an empty attr.EventScope.
func appendGroup(to ptrace.ResourceSpansSlice, resource pcommon.Resource, service string) ptrace.SpanSlice {
	rs := to.AppendEmpty()
	resource.CopyTo(rs.Resource())
	if _, named := resource.Attributes().Get(attr.ServiceName); service != "" || !named {
		rs.Resource().Attributes().PutStr(attr.ServiceName, cmp.Or(service, attr.UnknownService))
	}
	ss := rs.ScopeSpans().AppendEmpty()
	ss.Scope().SetName(attr.EventScope)
	return ss.Spans()
}
