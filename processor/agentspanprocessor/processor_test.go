package agentspanprocessor

import (
	"context"
	"errors"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"go.opentelemetry.io/collector/component/componenttest"
	"go.opentelemetry.io/collector/consumer"
	"go.opentelemetry.io/collector/consumer/consumertest"
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/ptrace"
	"go.opentelemetry.io/collector/processor/processortest"
	"go.uber.org/zap"

	"github.com/agentcol/agentcol/internal/attr"
	"github.com/agentcol/agentcol/internal/dialect"
)

var builtinLabeler, _ = new(Config).Labeler()

type kv = map[string]any

// rig is a processor in front of a consumer that can be made to refuse.
type rig struct {
	*spanProcessor
	t        *testing.T
	sink     consumertest.TracesSink
	refusing atomic.Bool
}

func newRig(t *testing.T) *rig {
	r := &rig{t: t}
	next, _ := consumer.NewTraces(func(ctx context.Context, td ptrace.Traces) error {
		if r.refusing.Load() {
			return errBusy
		}
		return r.sink.ConsumeTraces(ctx, td)
	})
	r.spanProcessor = newSpanProcessor(createDefaultConfig().(*Config), builtinLabeler, zap.NewNop(), next)
	return r
}

func (r *rig) send(td ptrace.Traces) {
	r.t.Helper()
	if err := r.ConsumeTraces(context.Background(), td); (err != nil) != r.refusing.Load() {
		r.t.Fatalf("ConsumeTraces() = %v", err)
	}
}

// A sent span is one that reached the next consumer.
type sent struct {
	ptrace.Span
	service string
}

func (s sent) get(key string) string { return dialect.Get(s.Attributes(), key).AsString() }

// spans gives all that was sent so far: the steps, and the roots.
func (r *rig) spans() (steps, roots []sent) {
	for _, td := range r.sink.AllTraces() {
		for _, rs := range td.ResourceSpans().All() {
			for _, ss := range rs.ScopeSpans().All() {
				for _, span := range ss.Spans().All() {
					if s := (sent{span, dialect.Get(rs.Resource().Attributes(), attr.ServiceName).Str()}); s.get(attr.Role) == attr.RoleRoot {
						roots = append(roots, s)
					} else {
						steps = append(steps, s)
					}
				}
			}
		}
	}
	return steps, roots
}

func (r *rig) wantRoots(when string, n int) []sent {
	r.t.Helper()
	_, roots := r.spans()
	if len(roots) != n {
		r.t.Fatalf("%s: %d roots, want %d", when, len(roots), n)
	}
	return roots
}

const arrival = pcommon.Timestamp(1_800_000_000 * time.Second)

// batch makes spans from attributes, among which "type" is the name, and
// "trace", "id" and "parent" are small numbers that stand for ids.
func batch(scope string, spans ...kv) ptrace.Traces {
	td := ptrace.NewTraces()
	ss := td.ResourceSpans().AppendEmpty().ScopeSpans().AppendEmpty()
	ss.Scope().SetName(scope)
	for _, fields := range spans {
		span := ss.Spans().AppendEmpty()
		_ = span.Attributes().FromRaw(fields)
		span.SetStartTimestamp(arrival)
		span.SetEndTimestamp(arrival)
		span.Attributes().RemoveIf(func(key string, v pcommon.Value) bool {
			id := pcommon.SpanID{byte(v.Int()), byte(v.Int() >> 8), byte(v.Int() >> 16)}
			switch key {
			case "type":
				span.SetName(v.Str())
			case "trace":
				span.SetTraceID(pcommon.TraceID{id[0]})
			case "id":
				span.SetSpanID(id)
			case "parent":
				span.SetParentSpanID(id)
			default:
				return false
			}
			return true
		})
	}
	return td
}

func events(spans ...kv) ptrace.Traces { return batch(attr.EventScope, spans...) }

func TestEvents_BecomeOneTrace(t *testing.T) {
	run := []kv{
		{"type": "agent_call", "run_id": "r", "step_id": "a", "phase": "start"},
		{"type": "tool_call", "run_id": "r", "step_index": 1, "parent_step_id": "a", "latency_ms": 40, "session_id": "s"},
		{"type": "agent_call", "run_id": "r", "step_id": "a", "agent": "bot"},
		{"type": "run_end", "run_id": "r", "event_id": "e", "status": "blocked"},
	}
	r := newRig(t)
	r.send(events(run...))
	root := r.wantRoots("at run_end", 1)[0]
	steps, _ := r.spans()
	announce, tool, agent := steps[0], steps[1], steps[2]
	for _, s := range steps {
		if s.TraceID() != root.TraceID() || s.service != "bot" {
			t.Errorf("%s is in trace %v of %q, not the root's", s.Name(), s.TraceID(), s.service)
		}
	}
	if tool.ParentSpanID() != agent.SpanID() || agent.ParentSpanID() != root.SpanID() || !root.ParentSpanID().IsEmpty() {
		t.Error("the tool is not under the agent, under the root")
	}
	if announce.SpanID() == agent.SpanID() || announce.get(attr.StepSpanID) != agent.SpanID().String() {
		t.Error("the announcement must have an id of its own, and name the step's")
	}
	got := []string{root.service, root.get(attr.RunID), root.get(attr.SessionID), root.get(attr.Status), time.Duration(root.EndTimestamp() - root.StartTimestamp()).String()}
	if diff := cmp.Diff([]string{"bot", "r", "s", "blocked", "40ms"}, got); diff != "" {
		t.Errorf("the root:\n%s", diff)
	}

	restarted := newRig(t)
	later := events(run...)
	later.ResourceSpans().At(0).ScopeSpans().At(0).Spans().At(1).SetEndTimestamp(arrival + 5e9)
	restarted.send(later)
	again, _ := restarted.spans()
	for i, s := range again {
		if s.TraceID() != steps[i].TraceID() || s.SpanID() != steps[i].SpanID() {
			t.Errorf("resent later, to a new process, event %d has other ids", i)
		}
	}
}

func TestEvents_WithoutRun(t *testing.T) {
	r := newRig(t)
	r.send(events(kv{"type": "run_end"}, kv{"type": "run_end"}))
	r.send(batch("agentmaker", kv{"type": "rag_retrieve", "trace": 1, "id": 1}))
	_ = r.Shutdown(context.Background())
	r.wantRoots("without a run", 0)
	steps, _ := r.spans()
	for _, s := range steps {
		if s.get(attr.RunID) != "" || s.get(attr.EventType) == "" || s.TraceID().IsEmpty() {
			t.Errorf("got %v in trace %v", s.Attributes().AsRaw(), s.TraceID())
		}
	}
	if len(steps) != 3 || steps[0].SpanID() == steps[1].SpanID() {
		t.Error("events with nothing to know them by must each be a step")
	}
}

func TestEvents_JoinUpstreamTrace(t *testing.T) {
	const trace, span = "0af7651916cd43dd8448eb211c80319c", "b7ad6b7169203331"
	header := "00-" + trace + "-" + span + "-01"
	r := newRig(t)
	r.send(events(kv{"type": "x", "run_id": "a"}, kv{"type": "x", "run_id": "a", "traceparent": header}))
	r.send(events(kv{"type": "run_end", "run_id": "a", "traceparent": strings.Replace(header, "0af", "fff", 1)}))
	r.send(events(kv{"type": "late", "run_id": "a"}))
	steps, roots := r.spans()
	for _, s := range append(steps, roots...) {
		if s.TraceID().String() != trace {
			t.Errorf("%s left the upstream trace", s.Name())
		}
	}
	if got := roots[0].ParentSpanID().String(); got != span {
		t.Errorf("the root's parent is %q", got)
	}

	r = newRig(t)
	r.send(events(kv{"type": "x", "run_id": "b", "traceparent": "junk"}))
	r.send(events(kv{"type": "run_end", "run_id": "b", "traceparent": header}))
	steps, roots = r.spans()
	if root := roots[0]; steps[0].TraceID() != steps[1].TraceID() || !root.ParentSpanID().IsEmpty() || root.Links().At(0).SpanID().String() != span {
		t.Error("a traceparent that comes late must be a link, and not split the run")
	}
}

func TestSpans_GetRunID(t *testing.T) {
	chat := func(id, parent int) kv { return kv{attr.Operation: "chat", "trace": 1, "id": id, "parent": parent} }
	r := newRig(t)
	r.send(batch("app", chat(9, 8)))
	r.send(batch("app", chat(3, 2), kv{"trace": 1, "id": 2, "parent": 1}, kv{"trace": 1, "id": 1, "run_id": 7}, chat(5, 6), chat(6, 5)))
	r.send(batch("app", chat(4, 2)))
	var got []string
	steps, _ := r.spans()
	for _, s := range steps {
		got = append(got, s.get(attr.RunID)+" "+s.get(attr.RunInferred))
	}
	byTrace := pcommon.TraceID{1}.String() + " true"
	if diff := cmp.Diff([]string{byTrace, "7 true", " ", "7 ", byTrace, byTrace, "7 true"}, got); diff != "" {
		t.Error(diff)
	}
}

func TestSpans_MoveOnlyIfFlat(t *testing.T) {
	span := func(id int, operation string) kv {
		return kv{attr.Operation: operation, "run_id": "r", "trace": id, "id": id}
	}
	r := newRig(t)
	r.send(batch("app", kv{"trace": 5, "id": 50, "parent": 5}))
	r.sink.Reset()
	r.send(batch("app", span(1, "chat"), span(2, "invoke_agent"), span(3, ""), span(4, "execute_tool"), span(5, "execute_tool"),
		kv{attr.Operation: "chat", "run_id": "r", "trace": 4, "id": 40, "parent": 4}))
	_ = r.Shutdown(context.Background())
	root := r.wantRoots("at shutdown", 1)[0]
	steps, _ := r.spans()
	if s := steps[0]; s.TraceID() != root.TraceID() || s.ParentSpanID() != root.SpanID() || s.SpanID() != (pcommon.SpanID{1}) ||
		s.get(attr.OriginTraceID) != (pcommon.TraceID{1}).String() {
		t.Errorf("the parentless call was not moved under the root: %v", s.Attributes().AsRaw())
	}
	for i, s := range steps[1:] {
		if s.TraceID() == root.TraceID() {
			t.Errorf("span %d was moved", i+1)
		}
	}

	// A gateway sees each span alone, without the children that kept some in place.
	gateway := newRig(t)
	for _, s := range append(steps, root) {
		td := batch("app", kv{})
		s.CopyTo(td.ResourceSpans().At(0).ScopeSpans().At(0).Spans().At(0))
		gateway.send(td)
	}
	_ = gateway.Shutdown(context.Background())
	gateway.wantRoots("after a second agent_span", 1)
	again, _ := gateway.spans()
	for i, s := range again {
		if s.TraceID() != steps[i].TraceID() || !s.Attributes().Equal(steps[i].Attributes()) {
			t.Errorf("a second agent_span changed span %d", i)
		}
	}
}

func TestFactory_Logs(t *testing.T) {
	factory, sink, ctx := NewFactory(), new(consumertest.LogsSink), context.Background()
	p, err := factory.CreateLogs(ctx, processortest.NewNopSettings(factory.Type()), loadConfig(t, "agent_span"), sink)
	if err != nil {
		t.Fatal(err)
	}
	ld := plog.NewLogs()
	record := ld.ResourceLogs().AppendEmpty().ScopeLogs().AppendEmpty().LogRecords().AppendEmpty()
	record.SetEventName("gen_ai.client.inference.operation.details")
	_ = record.Attributes().FromRaw(kv{attr.RequestModel: "acme-1.5", attr.InputTokens: 1e6, attr.OutputTokens: 1e6, "app.thread": "s"})
	if err := errors.Join(p.Start(ctx, componenttest.NewNopHost()), p.ConsumeLogs(ctx, ld), p.Shutdown(ctx)); err != nil {
		t.Fatal(err)
	}
	if got := record.Attributes().AsRaw(); sink.LogRecordCount() != 1 || got[attr.Cost] != 3.0 || got[attr.SessionID] != "s" {
		t.Errorf("the configured price and names gave %v", got)
	}
}
