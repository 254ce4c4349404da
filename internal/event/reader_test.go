package event

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"strings"
	"testing"
	"testing/iotest"
	"time"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"
	"go.opentelemetry.io/collector/pdata/ptrace"
	"golang.org/x/text/encoding/unicode"

	"github.com/agentcol/agentcol/internal/attr"
)

var arrival = time.Unix(1_800_000_000, 0)

type fields = map[string]any

func readSpans(t testing.TB, r *Reader, batch *Batch) (spans []ptrace.Span, rejected []string) {
	t.Helper()
	for {
		e, err := r.Next()
		if rejection, ok := errors.AsType[*Rejection](err); ok {
			rejected = append(rejected, rejection.Error())
			continue
		}
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			t.Fatal(err)
		}
		batch.Add(e)
	}
	if batch.Len() > 0 {
		for _, span := range batch.Traces(arrival).ResourceSpans().At(0).ScopeSpans().At(0).Spans().All() {
			spans = append(spans, span)
		}
	}
	return spans, rejected
}

func asFields(spans []ptrace.Span) (events []fields) {
	for _, span := range spans {
		e := span.Attributes().AsRaw()
		e["type"] = span.Name()
		delete(e, attr.Estimated)
		events = append(events, e)
	}
	return events
}

func read(t testing.TB, input string) ([]fields, []string) {
	t.Helper()
	spans, rejected := readSpans(t, NewReader(strings.NewReader(input)), &Batch{})
	return asFields(spans), rejected
}

func types(events []fields) string {
	var names []string
	for _, e := range events {
		names = append(names, e["type"].(string))
	}
	return strings.Join(names, " ")
}

const (
	first  = `{"type":"llm_call","run_id":"7","step_index":1,"latency_ms":12.5,"usage":{"input_tokens":3},"streamed":true}`
	second = `{"type":"rag_retrieve","run_id":"7","timestamp":1700000000,"hits":0,"params":{"q":["北京/😀\n",1]}}`
	clean  = first + "\n" + second + "\n"
)

func indent(s string) string {
	var out bytes.Buffer
	if err := json.Indent(&out, []byte(s), "", "  "); err != nil {
		panic(err)
	}
	return out.String()
}

func TestReader_SpellingsGiveTheCleanResult(t *testing.T) {
	want := []fields{
		{"type": "llm_call", "run_id": "7", "step_index": int64(1), "latency_ms": 12.5, "usage": `{"input_tokens":3}`, "streamed": true},
		{"type": "rag_retrieve", "run_id": "7", "timestamp": int64(1700000000), "hits": int64(0), "params": `{"q":["北京/😀\n",1]}`},
	}
	utf16 := func(order unicode.Endianness) string {
		s, _ := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(clean)
		return s
	}
	for name, input := range map[string]string{
		"clean":              clean,
		"no last line end":   strings.TrimSpace(clean),
		"CRLF":               strings.ReplaceAll(clean, "\n", "\r\n"),
		"CR":                 strings.ReplaceAll(clean, "\n", "\r"),
		"byte order mark":    "\ufeff" + clean,
		"two marked files":   "\ufeff" + first + "\n\ufeff" + second,
		"UTF-16LE":           utf16(unicode.LittleEndian),
		"UTF-16BE":           utf16(unicode.BigEndian),
		"blank lines":        "\n \t\n" + first + "\n\n\n" + second + "\n\n",
		"one line":           first + second,
		"indented":           indent(first) + "\n" + indent(second),
		"array":              "[" + first + "," + second + "]",
		"indented array":     indent("[" + first + "," + second + "]"),
		"an array a line":    "[" + first + "]\n[]\n[" + second + "]\n",
		"trailing commas":    first + ",\n" + second + ",\n",
		"NULs after a crash": "\x00\x00\x00" + clean,
		"ASCII escapes":      strings.Replace(clean, "北京/😀\\n", `\u5317\u4EAC\/\ud83d\ude00\u000a`, 1),
		"numbers in strings": strings.NewReplacer(":1,", `:"1",`, "12.5", `" 12.5"`, ":3", `:"3"`, ":0", `:"0"`, "1700000000", `"1700000000"`, "true", `"True"`).Replace(clean),
		"numeric run_id":     strings.ReplaceAll(clean, `"7"`, "7"),
		"float step_index":   strings.Replace(clean, ":1,", ":1.0,", 1),
		"nulls and blanks":   strings.ReplaceAll(clean, `{"type"`, `{"model":null,"session_id":"","type"`),
		"repeated keys":      strings.ReplaceAll(clean, `{"type"`, `{"run_id":[],"x":1,"x":null,"type"`),
	} {
		spans, rejected := readSpans(t, NewReader(iotest.OneByteReader(strings.NewReader(input))), &Batch{})
		if diff := cmp.Diff(want, asFields(spans)); diff != "" || rejected != nil {
			t.Errorf("%s: rejected %q\n%s", name, rejected, diff)
		}
	}
}

func TestReader_KeepsOddValues(t *testing.T) {
	for value, want := range map[string]any{
		`"a\u0000b"`:                    "a\x00b",
		"\"a\x00\tb\"":                  "a\x00\tb",
		"[\"a\x00\tb\"]":                `["a\u0000\tb"]`,
		`"a\ud83db\ude00"`:              "a\ufffdb\ufffd",
		`["\ud83d\u0041"]`:              "[\"\ufffdA\"]",
		"\"a\xed\xa0\xbdb\"":            "a\ufffdb",
		`["\u0022\u005c"]`:              `["\"\\"]`,
		`9007199254740993`:              int64(9007199254740993),
		`1234567890123456789012345`:     "1234567890123456789012345",
		`[1234567890123456789012345]`:   "[1234567890123456789012345]",
		`{"n": 9007199254740993}`:       `{"n":9007199254740993}`,
		`1e999`:                         "1e999",
		`-1.5E3`:                        -1500.0,
		`NaN`:                           "NaN",
		`[NaN, Infinity, -Infinity]`:    `["NaN","Infinity","-Infinity"]`,
		`{"a": null, "b": [ ], "c":{}}`: `{"a":null,"b":[],"c":{}}`,
		`"007"`:                         "007",
	} {
		got, rejected := read(t, `{"type":"t","v":`+value+`}`)
		if len(got) != 1 || got[0]["v"] != want {
			t.Errorf("%s: got %#v, rejected %q; want %#v", value, got, rejected, want)
		}
	}
}

func TestReader_OurNamesCannotBeForged(t *testing.T) {
	got, _ := read(t, `{"type":"t","agentcol.key":1,"\u0061gentcol.stoppable":true,"latency_ms":NaN}`)
	if diff := cmp.Diff([]fields{{"type": "t", "_agentcol.key": int64(1), "_agentcol.stoppable": true}}, got); diff != "" {
		t.Error(diff)
	}
}

func TestReader_NamesBadInputAndKeepsTheRest(t *testing.T) {
	const a, b = `{"type":"a"}`, `{"type":"b"}`
	between := func(bad string) string { return a + "\n" + bad + "\n" + b + "\n" }
	deep := `{"type":"x","v":` + strings.Repeat("[", MaxDepth) + strings.Repeat("]", MaxDepth) + "}"
	huge := `{"type":"x","v":"` + strings.Repeat("x", MaxSize) + `"}`
	wide := `{"type":"x"` + strings.Repeat(`,"k":1`, MaxFields) + "}"
	broken := "{\n  \"type\": \"x\",\n  \"v\": oops,\n  \"list\": [\n    {\n      \"type\": \"inner\"\n    }\n  ]\n}"
	for _, c := range []struct{ input, want string }{
		{between("hello, world"), "line 2: an event must be a JSON object"},
		{between("[INFO] started"), "line 2: item 1: an event must be a JSON object"},
		{between(`{'type': 'x'}`), "line 2: invalid JSON: expected a field name in double quotes"},
		{between(`{"type":"x", }`), "line 2: invalid JSON: a comma before '}'"},
		{between(`{"type":"x","v":01}`), "line 2: invalid JSON: expected a value"},
		{between(`{"type":"x","v":"C:\Users"}`), "line 2: invalid JSON: a backslash"},
		{between(`{"type":"x","v":"cut`), "line 2: invalid JSON: the line ends inside a string"},
		{between(`{"type":"x","v":`), "line 2: the event is cut off"},
		{between(`{"type":"x","v":[1,`), "line 2: the event is cut off"},
		{between(`{"type":"x"`), "line 2: the event is cut off"},
		{between(`{`), "line 2: invalid JSON: expected a field name"},
		{a + "\n" + b + "\n" + `{"type":"x","v":12`, "line 3: the event is cut off"},
		{between("{\"type\":\"S\xe3o\"}"), "line 2: the text is not UTF-8"},
		{between(`{}`), `line 2: the event has no "type"`},
		{between(`{"type":" "}`), `line 2: the event has no "type"`},
		{between(`{"type":7}`), `line 2: "type" must be a string`},
		{between(`{"type":"x","run_id":{}}`), `line 2: "run_id" must be a string or a number`},
		{between(`{"type":"x","step_index":1.5}`), `line 2: "step_index" must be a whole number`},
		{between(`{"type":"x","latency_ms":"1,5"}`), `line 2: "latency_ms" must be a number`},
		{between(`{"type":"x","latency_ms":-1}`), `line 2: "latency_ms" must be a number`},
		{between(`{"type":"x","timestamp":"01/02/2026"}`), `line 2: "timestamp" must be RFC 3339`},
		{between(`{"type":"x","timestamp":"2026-01-02T03:04:05.5"}`), `line 2: "timestamp" has no time zone`},
		{between(`{"type":"x","timestamp":1e30}`), `line 2: "timestamp" is not between`},
		{between(`{"resourceSpans":[]}`), "line 2: this is OTLP"},
		{between(deep), "line 2: the event is nested more than 200 deep"},
		{between(huge), "line 2: the event is larger than 16 MiB"},
		{between(wide), "line 2: the event has more than 10000 fields"},
		{between(broken), "line 2: invalid JSON: expected a value (the event runs to line 10)"},
		{"[\n" + a + ",\n" + broken + ",\n" + b + "\n]", "line 3: item 2: invalid JSON: expected a value"},
		{"[" + a + `,{"type":"x","v":["]",oops]},` + b + "]", "line 1: item 2: invalid JSON: expected a value"},
		{"[" + a + ",null," + b + "]", "line 1: item 2: an event must be a JSON object"},
		{"[" + a + "," + huge + "," + b + "]", "line 1: item 2: the event is larger"},
		{"[" + a + ",\n" + b + ",", "line 2: the array is cut off"},
		{"[" + a + "," + b + `,{"ty`, "line 1: item 3: the event is cut off"},
	} {
		got, rejected := read(t, c.input)
		if types(got) != "a b" || len(rejected) != 1 || !strings.HasPrefix(rejected[0], c.want) {
			t.Errorf("%.80q: got events %q and %q, want %q", c.input, types(got), rejected, c.want)
		}
	}
}

func TestReader_SourceErrorIsNoBadLine(t *testing.T) {
	broken := errors.New("connection lost")
	r := NewReader(io.MultiReader(strings.NewReader(first+"\n"+`{"type":`), iotest.ErrReader(broken)))
	if _, err := r.Next(); err != nil {
		t.Fatal(err)
	}
	if _, err := r.Next(); !errors.Is(err, broken) {
		t.Errorf("got %v", err)
	}
}

func TestReader_TiesRunlessEventsToTheLastIdentity(t *testing.T) {
	const bare = `{"type":"ping"}` + "\n"
	ids := func(input string) (ids []any) {
		events, _ := read(t, input)
		for _, e := range events {
			if e["type"] == "ping" {
				ids = append(ids, e["event_id"])
			}
		}
		return ids
	}
	input := bare + first + bare + bare + second + bare + `{"type":"ping","run_id":"r"}`
	got := ids(input)
	if got[0] != nil || got[4] != nil || got[1] == nil || got[1] == got[2] || got[1] == got[3] {
		t.Errorf("got ids %v", got)
	}
	if again := ids(indent(second) + "\n" + bare); again[0] != got[3] {
		t.Errorf("another spelling of the same input gave %v, want %v", again[0], got[3])
	}
}

// A followed file may be seen at any length, and must give what reading it whole gives.
func TestResume_AnyGrowthGivesTheSameResult(t *testing.T) {
	input := "\ufeff" + clean + `{"type":"ping"}` + "\nnot json\n" + `{"type":"cut","v":` + "\n" + indent(first) + "\r\n[" + second + ",oops," + first + "]\n" + `{"type":"half`
	want, wantRejected := read(t, input)
	random := rand.New(rand.NewPCG(1, 2))
	for range 200 {
		var got []fields
		var rejected []string
		var at Position
		for size := 0; size <= len(input); size += 1 + random.IntN(60) {
			if size+60 > len(input) {
				size = len(input)
			}
			r := Resume(strings.NewReader(input[at.Offset:size]), at, size < len(input))
			spans, bad := readSpans(t, r, &Batch{})
			got, rejected, at = append(got, asFields(spans)...), append(rejected, bad...), r.Position()
		}
		if diff := cmp.Diff(want, got) + cmp.Diff(wantRejected, rejected); diff != "" {
			t.Fatal(diff)
		}
	}
}

func TestReader_MemoryIsFlatInAHugeArray(t *testing.T) {
	r := Resume(io.MultiReader(strings.NewReader("["), &repeater{text: typical + ","}), Position{}, false)
	for range 50_000 {
		if _, err := r.Next(); err != nil {
			t.Fatal(err)
		}
	}
	if cap(r.buf) > readAhead {
		t.Errorf("the buffer grew to %d bytes", cap(r.buf))
	}
}

// repeater reads its text again and again.
type repeater struct {
	text string
	at   int
}

func (r *repeater) Read(p []byte) (int, error) {
	n := copy(p, r.text[r.at:])
	r.at = (r.at + n) % len(r.text)
	return n, nil
}

func TestReader_ManyFields(t *testing.T) {
	var input strings.Builder
	for i := range MaxFields - 2 {
		fmt.Fprintf(&input, `"k%d":%d,`, i, i)
	}
	got, rejected := read(t, "{"+input.String()+`"k0":"last","type":"t"}`)
	if len(got) != 1 || len(got[0]) != MaxFields-1 || got[0]["k0"] != "last" || got[0]["k99"] != int64(99) {
		t.Errorf("got %d events, rejected %q", len(got), rejected)
	}
}

// FuzzReader checks the parser against encoding/json, and that any input ends and gives valid text.
func FuzzReader(f *testing.F) {
	for _, seed := range []string{clean, indent("[" + first + "]"), `["\ud83d\ude00\u0000",NaN]`, "{\"type\":\"a\",\"v\":\n[{", `-0.0e+1`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, input string) {
		events, _ := read(t, input)
		for _, e := range events {
			for key, value := range e {
				if text, _ := value.(string); !utf8.ValidString(text) || !utf8.ValidString(key) {
					t.Errorf("field %q is not UTF-8", key)
				}
			}
		}
		wrapped := "[" + input + "]"
		events, rejected := read(t, `{"type":"t","v":`+wrapped+"}")
		want, err := decode(wrapped)
		if err != nil || !utf8.ValidString(input) || strings.Count(input, "[")+strings.Count(input, "{") > MaxDepth-2 {
			return
		}
		if len(events) != 1 || rejected != nil {
			t.Fatalf("valid JSON gave %v and %q", events, rejected)
		}
		if got, err := decode(events[0]["v"].(string)); err != nil || !cmp.Equal(got, want) {
			t.Errorf("got %v (%v), want %v", got, err, want)
		}
	})
}

func decode(text string) (v any, err error) {
	if !json.Valid([]byte(text)) {
		return nil, errors.New("invalid")
	}
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	err = decoder.Decode(&v)
	return v, err
}

var typical = `{"type": "llm_call", "run_id": "6bf1147f291d41b4b929110040d5bb1b", "step_index": 4, "model": "gpt-4o-mini", "latency_ms": 194, ` +
	`"usage": {"prompt_tokens": 374, "completion_tokens": 54, "total_tokens": 428}, "finish_reason": "stop", "input": [{"role": "user", "content": "` +
	strings.Repeat(`Look up order 1001 and tell the customer when it will arrive, in plain words.\n`, 9) + `"}], "output": "` +
	strings.Repeat("The order left the warehouse today and arrives on Friday. ", 6) + `"}`

func BenchmarkReader(b *testing.B) {
	r := NewReader(&repeater{text: strings.Repeat(typical+"\n", 50)})
	b.SetBytes(int64(len(typical)))
	b.ReportAllocs()
	var batch Batch
	for b.Loop() {
		e, err := r.Next()
		if err != nil {
			b.Fatal(err)
		}
		batch.Add(e)
		if batch.Len() == 500 {
			batch.Traces(arrival)
			batch = Batch{}
		}
	}
}
