package backend_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
	"go.opentelemetry.io/collector/consumer/consumertest"
	"go.opentelemetry.io/collector/pdata/ptrace"
	"go.opentelemetry.io/collector/processor/processortest"

	"github.com/agentcol/agentcol/internal/attr"
	"github.com/agentcol/agentcol/internal/backend"
	"github.com/agentcol/agentcol/internal/model"
	"github.com/agentcol/agentcol/internal/spantest"
	"github.com/agentcol/agentcol/processor/agentspanprocessor"
)

// shaped passes batches through agent_span and a Shaper, and gives what comes out, with what Flush gives.
func shaped(t *testing.T, maxTraceBytes int, batches ...[]spantest.Span) (spans []ptrace.Span) {
	t.Helper()
	var labelled consumertest.TracesSink
	factory := agentspanprocessor.NewFactory()
	processor, err := factory.CreateTraces(t.Context(), processortest.NewNopSettings(factory.Type()), factory.CreateDefaultConfig(), &labelled)
	for _, batch := range batches {
		if err == nil {
			err = processor.ConsumeTraces(t.Context(), spantest.Traces(batch...))
		}
	}
	if err != nil {
		t.Fatal(err)
	}
	shaper := backend.NewShaper(maxTraceBytes)
	all := labelled.AllTraces()
	for _, td := range all {
		shaper.Shape(td)
	}
	for _, td := range append(all, shaper.Flush()) {
		for _, rs := range td.ResourceSpans().All() {
			for _, ss := range rs.ScopeSpans().All() {
				for _, span := range ss.Spans().All() {
					spans = append(spans, span)
				}
			}
		}
	}
	return spans
}

func get(span ptrace.Span, name string) string {
	if value, ok := span.Attributes().Get(name); ok {
		return value.AsString()
	}
	return ""
}

func outline(spans []ptrace.Span) string {
	var lines []string
	for _, s := range spans {
		said := func(name string) string { return gjson.Get(get(s, name), "0.parts.0.content").Str }
		lines = append(lines, fmt.Sprintf("%s %dms (%s|%s)%s", s.Name(), (s.EndTimestamp()-s.StartTimestamp())/1e6,
			said(attr.InputMessages), said(attr.OutputMessages), s.Status().Message()))
	}
	slices.Sort(lines)
	return strings.Join(lines, "; ")
}

func event(eventType string, at int64, fields ...any) spantest.Span {
	s := spantest.New("", 1, 0, at, at).From(attr.EventScope).With(attr.RunID, "r", "timestamp", at).With(fields...)
	s.Name = eventType
	return s
}

func TestShaper_Events(t *testing.T) {
	type batch = []spantest.Span
	start, end := event("run_start", 0, "input", "Q"), event("run_end", 90, "output", "A")
	call := event("llm_call", 50, "model", "m", "latency_ms", 10, "input", "q", "output", "a")
	begun, done := event("graph_node", 10, "step_id", "s", "phase", "start", "name", "plan", "input", "i"), event("graph_node", 30, "step_id", "s", "output", "o")
	for name, c := range map[string]struct {
		batches []batch
		want    string
	}{
		"in one batch":        {[]batch{{start, call, end}}, "chat m 10ms (q|a); run 90ms (Q|A)"},
		"one by one":          {[]batch{{start}, {call}, {end}}, "chat m 10ms (q|a); run 90ms (Q|A)"},
		"markers sent twice":  {[]batch{{start}, {start, call, end}, {start, end}}, "chat m 10ms (q|a); run 90ms (Q|A)"},
		"a start too late":    {[]batch{{end}, {start}}, "run 0ms (|A); run_start 0ms (Q|)"},
		"no end before Flush": {[]batch{{start}}, "run_start 0ms (Q|)"},
		"only the calls tell": {[]batch{{call}, {event("run_end", 90)}}, "chat m 10ms (q|a); run 50ms (q|a)"},
		"a failure":           {[]batch{{start, event("run_end", 90, "status", "failed", "error", "no quota")}}, "run 90ms (Q|)no quota"},
		"an announced step":   {[]batch{{begun}, {done}, {begun}, {end}}, "plan 20ms (i|o); run 80ms (|A)"},
		"announced after":     {[]batch{{done, begun, end}}, "plan 20ms (i|o); run 80ms (|A)"},
		"never completed":     {[]batch{{begun}, {end}}, "plan 0ms (i|); run 80ms (|A)"},
	} {
		if got := outline(shaped(t, 0, c.batches...)); got != c.want {
			t.Errorf("%s:\n got %s\nwant %s", name, got, c.want)
		}
	}
}

func TestShaper_JoinsARequestToItsAnswer(t *testing.T) {
	half := func(id uint64, at int64) spantest.Span {
		return spantest.New(model.KindLLM, id, 1, at, at).From(attr.LogScope)
	}
	got := outline(shaped(t, 0, []spantest.Span{half(2, 0).With(attr.Role, attr.RoleRequest), half(3, 10).With(attr.Role, attr.RoleRequest)}, []spantest.Span{half(4, 50)}))
	if want := "span2 0ms (|); span4 40ms (|)"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestShaper_SendsContentOnce(t *testing.T) {
	span := spantest.New("", 2, 1, 0, 9).With("openinference.span.kind", "LLM", "llm.model_name", "m", "app.note", "kept",
		"input.value", `{"messages":[{"role":"user","content":"zebra"}]}`, "llm.input_messages.0.message.content", "zebra",
		"output.value", "yak", attr.SystemInstructions, "Be brief")
	got := shaped(t, 0, []spantest.Span{span})[0]
	if all := fmt.Sprint(got.Attributes().AsRaw()); strings.Count(all, "zebra") != 1 || strings.Count(all, "yak") != 1 || !strings.Contains(all, "kept") {
		t.Errorf("got %s", all)
	}
	if want := `[{"role":"assistant","parts":[{"type":"text","content":"yak"}],"finish_reason":"stop"}]`; get(got, attr.OutputMessages) != want {
		t.Errorf("got the output %s", get(got, attr.OutputMessages))
	}
	if want := `[{"type":"text","content":"Be brief"}]`; get(got, attr.SystemInstructions) != want {
		t.Errorf("got the instructions %s", get(got, attr.SystemInstructions))
	}
}

func TestShaper_KeepsALongConversationWithinTemposLimit(t *testing.T) {
	say := func(role string, n int) string {
		return fmt.Sprintf(`{"role":%q,"parts":[{"type":"text","content":"%d %s"}]}`, role, n, strings.Repeat("word ", 600))
	}
	const calls = 400
	var batches [][]spantest.Span
	history := ""
	for n := range calls {
		history += say("user", n)
		batches = append(batches, []spantest.Span{spantest.New(model.KindLLM, uint64(n+2), 1, int64(n), int64(n+1)).Tokens(5, 1).
			With(attr.InputMessages, "["+history+"]", attr.OutputMessages, "["+say("assistant", n)+"]")})
		history += "," + say("assistant", n) + ","
	}
	spans := shaped(t, backend.TempoMaxTraceBytes, append(batches, []spantest.Span{spantest.New(model.KindAgent, 1, 0, 0, calls)})...)
	size, trimmed := 0, map[string]int{}
	for _, s := range spans {
		size += (&ptrace.ProtoMarshaler{}).SpanSize(s)
		trimmed[get(s, backend.Trimmed)]++
		if messages := get(s, attr.InputMessages); get(s, backend.Trimmed) == "history" && (!gjson.Valid(messages) || gjson.Get(messages, "#").Int() != 1) {
			t.Fatalf("a trimmed history is %.100s", messages)
		}
	}
	if len(spans) != calls+1 || size > backend.TempoMaxTraceBytes || trimmed[""] == 0 || trimmed["history"] == 0 || trimmed["content"] == 0 {
		t.Errorf("got %d spans of %d bytes, trimmed as %v", len(spans), size, trimmed)
	}
	if root := outline(spans[calls:]); !strings.Contains(root, "(0 word") || !strings.Contains(root, "|399 word") {
		t.Errorf("the root is %.100s", root)
	}
}
