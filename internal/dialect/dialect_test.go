package dialect

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/agentcol/agentcol/internal/attr"
	"github.com/agentcol/agentcol/internal/model"
	"github.com/agentcol/agentcol/internal/price"
)

type kv = map[string]any

// testPrices keeps the expected costs apart from the catalogue: $1 a million
// tokens in, $10 out, $0.10 read and $2 written.
var testPrices, _ = price.NewList(price.Settings{Own: map[string]price.Price{"m": {Input: 1, Output: 10, CacheRead: new(0.1), CacheWrite: new(2.0)}}})

// A spanCase is a span and what must be on it afterwards. In want, nil means
// absent, and the keys "@name" and "@error" stand for the span's name and failure.
type spanCase struct {
	about, scope, name string
	version            string
	root               bool
	failure            string
	attrs              kv
	events             []spanEvent
	mapping            Mapping
	want               kv
}

type spanEvent struct {
	name  string
	attrs kv
}

func fill(attrs pcommon.Map, values kv) {
	for _, key := range slices.Sorted(maps.Keys(values)) {
		if err := attrs.PutEmpty(key).FromRaw(values[key]); err != nil {
			panic(err)
		}
	}
}

func (c spanCase) span() ptrace.Span {
	span := ptrace.NewSpan()
	span.SetName(c.name)
	span.SetSpanID(pcommon.SpanID{2})
	if !c.root {
		span.SetParentSpanID(pcommon.SpanID{1})
	}
	if c.failure != "" {
		span.Status().SetCode(ptrace.StatusCodeError)
		span.Status().SetMessage(c.failure)
	}
	fill(span.Attributes(), c.attrs)
	for _, e := range c.events {
		event := span.Events().AppendEmpty()
		event.SetName(e.name)
		fill(event.Attributes(), e.attrs)
	}
	return span
}

func readerIn(scopeName string, mapping Mapping) *Reader {
	r, scope := NewLabeler(mapping, testPrices).NewReader(), pcommon.NewInstrumentationScope()
	scope.SetName(scopeName)
	r.Enter(pcommon.NewResource(), scope)
	return r
}

func (c spanCase) reader() *Reader {
	r := readerIn(c.scope, c.mapping)
	r.scopeVersion = c.version
	return r
}

func snapshot(span ptrace.Span) kv {
	got := span.Attributes().AsRaw()
	got["@name"] = span.Name()
	if span.Status().Code() == ptrace.StatusCodeError {
		got["@error"] = span.Status().Message()
	}
	return got
}

func assertHas(t *testing.T, got, want kv) {
	t.Helper()
	for key, value := range want {
		if n, ok := value.(int); ok {
			value = int64(n)
		}
		if !cmp.Equal(got[key], value) {
			t.Errorf("%s\n got %#v\nwant %#v", key, got[key], value)
		}
	}
}

// check also asserts what holds for every span: the client's own attributes
// stay, and neither a second pass nor labelling it afresh changes anything.
func check(t *testing.T, cases ...spanCase) {
	t.Helper()
	for _, c := range cases {
		t.Run(c.about, func(t *testing.T) {
			span := c.span()
			before := span.Attributes().AsRaw()
			c.reader().Span(span)
			got := snapshot(span)
			assertHas(t, got, c.want)
			maps.DeleteFunc(before, func(key string, _ any) bool { _, stated := c.want[key]; return stated })
			assertHas(t, got, before)
			c.reader().Span(span)
			if diff := cmp.Diff(got, snapshot(span)); diff != "" {
				t.Errorf("a second pass changed the span:\n%s", diff)
			}
			c.reader().relabelSpan(span)
			guessed := cmpopts.IgnoreMapEntries(func(key string, _ any) bool { return got[key] == nil && (key == attr.RunID || key == attr.RunInferred) })
			if diff := cmp.Diff(got, snapshot(span), guessed); diff != "" {
				t.Errorf("labelling afresh changed the span:\n%s", diff)
			}
		})
	}
}

const (
	userHi       = `[{"role":"user","parts":[{"type":"text","content":"hi"}]}]`
	assistantBye = `[{"role":"assistant","parts":[{"type":"text","content":"bye"}]}]`
	assistantAsk = `[{"role":"assistant","parts":[{"type":"tool_call","id":"c1","name":"find","arguments":{"q":1}}]}]`
	toolReply    = `[{"role":"tool","parts":[{"type":"tool_call_response","id":"c1","response":"found"}]}]`
)

func TestMapping(t *testing.T) {
	mapping := Mapping{
		Attributes: map[string][]string{
			"kind": {"app.step"}, "model": {"model"}, "input_tokens": {"app.in"}, "output_tokens": {"app.out"},
			"session_id": {"app.thread"}, "run_id": {"app.job"}, "input": {"app.arg"}, "tool": {"app.fn"}, "status": {"app.result"},
		},
		Kinds: map[string]model.Kind{"Generation": model.KindLLM},
	}
	check(t,
		spanCase{
			about: "own names and kinds", mapping: mapping,
			attrs: kv{"app.step": "generation", "model": "m", "app.in": "100", "app.out": 10, "app.thread": 7, "session.id": "web", "app.job": "j"},
			want:  kv{attr.Kind: "llm", attr.RequestModel: "m", attr.InputTokens: 100, attr.Cost: 0.0002, attr.SessionID: "7", attr.RunID: "j"},
		},
		spanCase{
			about: "a tool by its name alone", mapping: mapping,
			attrs: kv{"app.fn": "find", "app.arg": `{"q":1}`, "app.result": "FAILED"},
			want:  kv{attr.Kind: "tool", attr.ToolName: "find", attr.ToolArguments: `{"q":1}`, "@error": ""},
		},
		spanCase{about: "our kind set by hand", attrs: kv{attr.Kind: "review", attr.Status: "approved"}, want: kv{attr.Operation: nil}},
	)
	for want, bad := range map[string]Mapping{
		`"sesion" is not one of`: {Attributes: map[string][]string{"sesion": {"a"}}},
		"is blank":               {Attributes: map[string][]string{"model": {" "}}},
		"both model and tool":    {Attributes: map[string][]string{"model": {"a"}, "tool": {"a"}}},
		"kinds::x":               {Kinds: map[string]model.Kind{"x": "lmm"}},
	} {
		if err := bad.Check(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("Check() = %v, want %q in it", err, want)
		}
	}
}

func TestSpan_Session(t *testing.T) {
	for key, want := range (kv{
		"session_id": "s", "session.id": "s", "app.SessionID": "s", "x-session-id": "s", "ai.settings.context.sessionId": "s",
		"mcp.session.id": nil, "http.cookie.sessionid": nil, "JSESSIONID": nil, "session.idle": nil, "langsmith.trace.session_id": nil, "previous.valid": nil,
	}) {
		check(t, spanCase{about: key, attrs: kv{key: "s"}, want: kv{attr.SessionID: want, attr.Kind: nil}})
	}

	r, resource := readerIn("", Mapping{}), pcommon.NewResource()
	resource.Attributes().PutStr("session.id", "whole-process")
	r.Enter(resource, pcommon.NewInstrumentationScope())
	if got := r.Span(spanCase{attrs: kv{attr.Operation: "chat"}}.span()).Session; got != "whole-process" {
		t.Errorf("the resource's session gave %q", got)
	}
}

func TestSpan_Width(t *testing.T) {
	const ms, end = 1_000_000, 9_000_000_000
	for _, c := range []struct {
		about     string
		start     pcommon.Timestamp
		latency   any
		wantStart pcommon.Timestamp
	}{
		{"no width", end, 250, end - 250*ms},
		{"a string", end, "1.5", end - 1.5*ms},
		{"no start", 0, 250, end - 250*ms},
		{"ended at once by an SDK", end - 30_000, 250, end - 250*ms},
		{"a real duration", end - 5*ms, 250, end - 5*ms},
		{"negative", end, -3, end},
		{"longer than time", end, 1e300, end},
	} {
		span := spanCase{attrs: kv{"latency_ms": c.latency}}.span()
		span.SetStartTimestamp(c.start)
		span.SetEndTimestamp(end)
		readerIn("", Mapping{}).Span(span)
		if span.StartTimestamp() != c.wantStart || span.EndTimestamp() != end {
			t.Errorf("%s: got %d..%d, want %d..%d", c.about, span.StartTimestamp(), span.EndTimestamp(), c.wantStart, end)
		}
	}
}

// FuzzSpan puts any text under any known name, in each dialect.
func FuzzSpan(f *testing.F) {
	names := slices.Sorted(maps.Keys(indexSources()))
	names = append(names, "llm.input_messages.0.message.content", "gen_ai.prompt.1.tool_calls.0.arguments")
	bases := []spanCase{
		{attrs: kv{attr.Operation: "chat"}},
		{attrs: kv{"openinference.span.kind": "CHAIN"}},
		{attrs: kv{"openinference.span.kind": "TOOL"}},
		{attrs: kv{"openinference.span.kind": "LLM"}},
		{attrs: kv{"ai.operationId": "ai.generateText.doGenerate"}},
		{attrs: kv{"langfuse.observation.type": "generation"}},
		{attrs: kv{"genkit:type": "action", "genkit:metadata:subtype": "model"}},
		{attrs: kv{"mlflow.spanType": `"LLM"`}},
		{attrs: kv{"mastra.span.type": "model_step"}},
		{attrs: kv{"app.model": "gpt-4o"}},
		{scope: "@voltagent/core", attrs: kv{"entity.type": "agent"}},
		{scope: "pydantic-ai", attrs: kv{attr.Operation: "chat"}},
		{scope: geminiScope, attrs: kv{attr.Operation: "tool_call", attr.ToolName: "t"}},
		{scope: attr.EventScope, name: "llm_call", attrs: kv{}},
	}
	for i, name := range names {
		for j, text := range []string{userHi, `{"messages":[["user",{"a":[1]}],{"type":"constructor","id":[]}]}`, `{"input":5,"total":"9"}`, "\xff["} {
			if !strings.HasPrefix(name, "agentcol.") {
				f.Add(uint8(i+j), uint16(i), text)
			}
		}
	}
	f.Fuzz(func(t *testing.T, base uint8, name uint16, text string) {
		c, key := bases[int(base)%len(bases)], names[int(name)%len(names)]
		span := c.span()
		span.Attributes().PutStr(key, text)
		readerIn(c.scope, Mapping{}).Span(span)
		for _, made := range []string{attr.InputMessages, attr.OutputMessages} {
			if got := Get(span.Attributes(), made).Str(); got != "" && got != text && !parse(got).IsArray() {
				t.Fatalf("%s=%q gave %s=%q", key, text, made, got)
			}
		}
		first := snapshot(span)
		readerIn(c.scope, Mapping{}).Span(span)
		if diff := cmp.Diff(first, snapshot(span)); diff != "" && !strings.HasPrefix(key, "agentcol.") {
			t.Fatalf("%s=%q: a second pass changed the span:\n%s", key, text, diff)
		}
	})
}
