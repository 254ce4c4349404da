package record_test

import (
	"math"
	"strconv"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/go-cmp/cmp"
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/agentcol/agentcol/internal/attr"
	"github.com/agentcol/agentcol/internal/model"
	"github.com/agentcol/agentcol/internal/record"
	"github.com/agentcol/agentcol/internal/spantest"
)

func firstSpan(td ptrace.Traces) ptrace.Span {
	return td.ResourceSpans().At(0).ScopeSpans().At(0).Spans().At(0)
}

func validJSON(text string) bool {
	return utf8.ValidString(text) && jsontext.Value(text).IsValid(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
}

// roundTrip checks that td's one span comes back the same, but for the order of its attributes.
func roundTrip(t *testing.T, td ptrace.Traces) {
	t.Helper()
	records := record.FromTraces(td).Records
	content := record.ContentOf(records)
	for _, text := range []string{records[0].Attrs.String(), string(record.AttributesOf(records)), "[" + string(content.Input) + "]"} {
		if !validJSON(text) {
			t.Errorf("not JSON: %.200s", text)
		}
	}
	back, _, err := record.Decode(records)
	if err != nil {
		t.Fatal(err)
	}
	sameBits := cmp.Comparer(func(a, b float64) bool { return a == b || (math.IsNaN(a) && math.IsNaN(b)) })
	if diff := cmp.Diff(firstSpan(td).Attributes().AsRaw(), firstSpan(back).Attributes().AsRaw(), sameBits); diff != "" {
		t.Error(diff)
	}
	var texts [2]string
	for i, traces := range []ptrace.Traces{td, back} {
		firstSpan(traces).Attributes().Clear()
		text, _ := (&ptrace.JSONMarshaler{}).MarshalTraces(traces)
		texts[i] = string(text)
	}
	if texts[0] != texts[1] {
		t.Errorf("sent %s\ngot  %s", texts[0], texts[1])
	}
}

func TestDecode_GivesBackEverySpanField(t *testing.T) {
	wide := map[string]any{}
	for i := range 1000 {
		wide[strconv.Itoa(i)] = []any{i, nil}
	}
	longJSON := `["` + strings.Repeat("a", 200) + `"]`
	base := spantest.New(model.KindLLM, 2, 1, 0, 10).From("scope").With(
		"text", "a\x00\"é", "json", `{"n": 1234567890123456789012345}`, "list as text", `[ "a"]`, "mark as text", `{"$map":{}}`, "broken", `{"a":}`,
		"deep", strings.Repeat("[", 5000)+strings.Repeat("]", 5000), "int", int64(9007199254740993), "least", int64(math.MinInt64), "double", 2.0, "tiny", 1e-300,
		"nan", math.NaN(), "inf", math.Inf(-1), "bytes", []byte{0, 255}, "empty", nil, "bool", true,
		"long", strings.Repeat("é\n", 50), attr.Input, strings.Repeat("é\n", 50), "long json", longJSON, "its copy", longJSON, "a reference as text", `{"$same":"long"}`,
		"list", []any{"[1]", 1, []any{}}, "map", map[string]any{"$map": map[string]any{}, "wide": wide},
		attr.RunID, spantest.TraceID(1).String(), attr.RunInferred, true)

	plain := spantest.Traces(base)
	firstSpan(plain).SetKind(ptrace.SpanKindConsumer)
	firstSpan(plain).SetFlags(0x301)
	firstSpan(plain).Status().SetCode(ptrace.StatusCodeOk)
	roundTrip(t, plain)

	full := spantest.Traces(base.Failing("boom").With(attr.RunID, "mine", attr.OriginTraceID, spantest.TraceID(7).String(), attr.StepSpanID, "ff"))
	full.ResourceSpans().At(0).SetSchemaUrl("https://example.test/schema")
	span := firstSpan(full)
	span.Events().AppendEmpty().Attributes().PutStr("k", "v")
	span.Links().AppendEmpty().SetTraceID(spantest.TraceID(9))
	span.TraceState().FromRaw("a=b")
	span.SetDroppedLinksCount(3)
	roundTrip(t, full)

	backwards := spantest.Traces(spantest.New("", 1, 0, 10, 0))
	roundTrip(t, backwards)
}

func TestDecode_GivesBackLogRecords(t *testing.T) {
	ld := plog.NewLogs()
	logs := ld.ResourceLogs().AppendEmpty().ScopeLogs().AppendEmpty().LogRecords()
	for range 2 {
		log := logs.AppendEmpty()
		log.Body().SetEmptyMap().PutStr("content", "hello")
		log.SetObservedTimestamp(pcommon.NewTimestampFromTime(spantest.Epoch))
		log.Attributes().PutInt("n", 1)
	}
	records := record.FromLogs(ld).Records
	if records[0].Key == records[1].Key {
		t.Error("two equal records of one request have one key")
	}
	_, back, err := record.Decode(records)
	want, _ := (&plog.JSONMarshaler{}).MarshalLogs(ld)
	if got, _ := (&plog.JSONMarshaler{}).MarshalLogs(back); err != nil || string(got) != string(want) {
		t.Errorf("got %s, %v\nwant %s", got, err, want)
	}
}

func TestFacts_NoteIsTheCauseOfAFailure(t *testing.T) {
	for failure, want := range map[string]string{
		"Traceback (most recent call last):\n  File \"a.py\", line 1\nKeyError: 'x'\n": "KeyError: 'x'",
		"\x1b[31mError: 503\x1b[0m\n    at order (app.js:9:52)":                        "Error: 503",
		strings.Repeat("北", 200): strings.Repeat("北", 100) + "…",
	} {
		if got := record.FromTraces(spantest.Traces(spantest.New(model.KindTool, 1, 0, 0, 1).Failing(failure))).Records[0].Note; got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestPrompt(t *testing.T) {
	for input, want := range map[model.Payload]string{
		`"hi"`: "hi", `"\"hi\""`: "hi", `{"args":["hi"],"kwargs":{}}`: "hi", `{"messages":[["user","hi"]]}`: "hi", `{"n":1}`: "",
		`[{"role":"user","parts":[{"type":"text","content":"old"}]},{"role":"user","content":[{"type":"text","text":"new"}]},{"role":"tool","content":"x"}]`: "new",
	} {
		if got := record.Prompt(input); got != want {
			t.Errorf("Prompt(%s) = %q, want %q", input, got, want)
		}
	}
}

func FuzzRecord(f *testing.F) {
	for _, seed := range []string{`[{"role":"assistant","parts":[{"type":"tool_call"}]}]`, `{"$bytes":"x"}`, `[ 1]`, `{"a":"\ud800"}`, "exit code 1", "\x03\xff\x80"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		_ = new(record.Facts).Unpack(text) // A damaged file may give an error, but no panic.
		text = strings.ToValidUTF8(text, "")
		for _, kind := range []model.Kind{model.KindLLM, model.KindTool} {
			roundTrip(t, spantest.Traces(spantest.New(kind, 1, 0, 0, 1).With(attr.InputMessages, text, attr.OutputMessages, text, attr.ToolResult, text, text, []any{text})))
		}
	})
}
