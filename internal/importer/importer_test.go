package importer

import (
	"bytes"
	"compress/gzip"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"github.com/google/go-cmp/cmp"
	"go.opentelemetry.io/collector/confmap"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/pmetric"
	"go.opentelemetry.io/collector/pdata/ptrace"
	"go.uber.org/goleak"

	"github.com/agentcol/agentcol/internal/model"
	"github.com/agentcol/agentcol/internal/query"
	"github.com/agentcol/agentcol/internal/store"
	"github.com/agentcol/agentcol/internal/wiring"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// must ends the test binary on an error in a test's own preparations.
func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

type database struct {
	*store.Store
	t     *testing.T
	path  string
	chain wiring.Chain
}

func newDatabase(t *testing.T) *database {
	path := filepath.Join(t.TempDir(), "agentcol.db")
	db := &database{Store: must(store.Open(path)), t: t, path: path}
	t.Cleanup(func() { db.Close() })
	return db
}

func (db *database) importFrom(r io.Reader) Result {
	db.t.Helper()
	im := must(Open(db.t.Context(), db, db.path, db.chain.Complete(), Options{}))
	err := im.Import(db.t.Context(), "in", r)
	result, closeErr := im.Close(db.t.Context())
	if err != nil || closeErr != nil {
		db.t.Fatal(err, closeErr)
	}
	return result
}

func (db *database) importText(text string) Result { return db.importFrom(strings.NewReader(text)) }

func (db *database) importFile(path string) Result {
	file := must(os.Open(path))
	defer file.Close()
	return db.importFrom(file)
}

func (db *database) detail(ref string) *model.RunDetail {
	return must(db.Detail(db.t.Context(), ref, query.WithContent))
}

func (db *database) steps() int64 { return must(db.Summary(db.t.Context())).Events }

func zipped(text string) string {
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	must(io.WriteString(w, text))
	w.Close()
	return out.String()
}

var events = []string{
	`{"type": "llm_call", "run_id": "r", "step_index": 1, "latency_ms": 100, "usage": {"prompt_tokens": 7, "completion_tokens": 3}}`,
	`{"type": "tool_call", "run_id": "r", "step_index": 2, "latency_ms": 20, "tool": "t", "params": {"password": "blue-horse", "city": "Lisboa"}}`,
	`{"type": "rag_retrieve", "hits": 0}`,
}

func TestImport_Events(t *testing.T) {
	db := newDatabase(t)
	text := strings.Join(events, "\n")
	want := Result{Accepted: 3, New: 3, Rejected: []Rejection{{"in", 4, "the event is cut off"}}, Runs: []string{"r", model.NoRun}}
	for _, input := range []string{text + "\n{", zipped(text + "\n{")} {
		if diff := cmp.Diff(want, db.importText(input)); diff != "" {
			t.Error(diff)
		}
		want.New, want.Known = 0, 3
	}
	run := db.detail("r")
	if db.steps() != 3 || run.DurationMS != 120 || run.TotalTokens != 10 || run.Status != model.RunCompleted || !run.Estimated {
		t.Errorf("%d steps; run %+v", db.steps(), run.Run)
	}
	if input := string(run.Timeline[1].Input); strings.Contains(input, "blue-horse") || !strings.Contains(input, "Lisboa") {
		t.Errorf("input %s", input)
	}
	if traces, _ := recordsOf(t, db, "r"); traces.SpanCount() != 3 {
		t.Errorf("%d spans, want two steps and a root", traces.SpanCount())
	}
}

func TestImport_JoinsTheChunksOfALongRun(t *testing.T) {
	const steps = 4500
	var text strings.Builder
	for i := range steps {
		fmt.Fprintf(&text, `{"type":"graph_node","run_id":"r","name":"%d","latency_ms":%d}`+"\n", i, i%2)
	}
	db := newDatabase(t)
	db.importText(text.String())
	run := db.detail("r")
	if len(run.Timeline) != steps || run.DurationMS != steps/2 {
		t.Fatalf("%d steps in %v ms", len(run.Timeline), run.DurationMS)
	}
	for i, step := range run.Timeline {
		if step.Name != fmt.Sprint(i) {
			t.Fatalf("step %d is %s", i, step.Name)
		}
	}
}

func TestOpen_AppliesTheConfiguration(t *testing.T) {
	db := newDatabase(t)
	db.chain = wiring.ChainInto(confmap.NewFromStringMap(map[string]any{
		"processors::redact/mine::extra_secret_keys": []any{"city"},
		"processors::redact/remote::max_value_len":   1,
		"exporters::sqlite::path":                    filepath.Join(t.TempDir(), "other.db"),
		"service::pipelines::traces":                 map[string]any{"processors": []any{"redact/remote"}, "exporters": []any{"otlp_grpc"}},
		"service::pipelines::traces/local":           map[string]any{"processors": []any{"redact/mine"}, "exporters": []any{"sqlite"}},
	}), "sqlite")
	db.importText(events[1])
	if input := string(db.detail("r").Timeline[0].Input); input != `{"password":"***","city":"***"}` {
		t.Errorf("input %s", input)
	}
	_, err := Open(t.Context(), db, db.path, wiring.Chain{{ID: "redact", Settings: map[string]any{"colour": 1}}}, Options{})
	if !strings.Contains(fmt.Sprint(err), "processors::redact") {
		t.Errorf("a wrong setting gave %v", err)
	}
}

func TestImport_OTLP(t *testing.T) {
	const (
		traces  = `{"resourceSpans":[{"scopeSpans":[{"spans":[{"traceId":"0102030405060708090a0b0c0d0e0f10","spanId":"0102030405060708","name":"chat m","startTimeUnixNano":"1700000000000000000","endTimeUnixNano":"1700000001000000000","attributes":[{"key":"gen_ai.operation.name","value":{"stringValue":"chat"}},{"key":"score","value":{"doubleValue":"NaN"}}]}]}]}]}`
		logs    = `{"resourceLogs":[{"scopeLogs":[{"logRecords":[{"observedTimeUnixNano":"1700000000500000000","traceId":"0102030405060708090a0b0c0d0e0f10","spanId":"0102030405060708","body":{"stringValue":"hello"}}]}]}]}`
		metrics = `{"resourceMetrics":[{"scopeMetrics":[{"metrics":[{"name":"m","gauge":{"dataPoints":[{"asInt":"1"}]}}]}]}]}`
		ref     = "0102030405060708090a0b0c0d0e0f10"
	)
	asProto := []string{
		string(must((&ptrace.ProtoMarshaler{}).MarshalTraces(must((&ptrace.JSONUnmarshaler{}).UnmarshalTraces([]byte(traces)))))),
		string(must((&plog.ProtoMarshaler{}).MarshalLogs(must((&plog.JSONUnmarshaler{}).UnmarshalLogs([]byte(logs)))))),
		string(must((&pmetric.ProtoMarshaler{}).MarshalMetrics(must((&pmetric.JSONUnmarshaler{}).UnmarshalMetrics([]byte(metrics)))))),
	}
	for name, inputs := range map[string][]string{
		"protobuf":         asProto,
		"a request a line": {strings.Replace(traces, `"NaN"`, "NaN", 1) + "\n" + logs + "\n" + metrics},
		"indented":         {strings.ReplaceAll("\n"+traces+logs+metrics, "{", "{\n  ")},
	} {
		db := newDatabase(t)
		var total Result
		for _, input := range inputs {
			result := db.importText(input)
			total.Accepted, total.SkippedMetrics = total.Accepted+result.Accepted, total.SkippedMetrics+result.SkippedMetrics
			total.Rejected, total.Runs = append(total.Rejected, result.Rejected...), slices.Compact(append(total.Runs, result.Runs...))
		}
		if diff := cmp.Diff(Result{Accepted: 2, SkippedMetrics: 1, Runs: []string{ref}}, total); diff != "" {
			t.Fatalf("%s: %s", name, diff)
		}
		if spans, records := recordsOf(t, db, ref); spans.SpanCount() != 1 || records.LogRecordCount() != 1 || db.detail(ref).LLMCalls != 1 {
			t.Errorf("%s: %d spans, %d log records", name, spans.SpanCount(), records.LogRecordCount())
		}
	}
}

func TestImport_BadFiles(t *testing.T) {
	db := newDatabase(t)
	long := zipped(strings.Join(events, "\n"))
	for want, input := range map[string]string{
		"cannot be read: unexpected EOF":  long[:len(long)-4],
		"gzip: invalid header":            "\x1f\x8bnot really gzip",
		"spans[0].traceId must be 32 hex": `{"resourceSpans":[{"scopeSpans":[{"spans":[{"traceId":"blue-horse"}]}]}]}`,
		"nested more than 100":            `{"resourceSpans":[` + strings.Repeat(`{"a":`, 150) + "1" + strings.Repeat("}", 150) + "]}",
		"whole OTLP protobuf request":     "\n\x7f\x12\x01",
		"not a database":                  sqliteMagic + strings.Repeat("x", 1000),
		"use agentcol export":             string(must(os.ReadFile(closedDatabase(t)))),
	} {
		if got := db.importText(input).Rejected; len(got) != 1 || !strings.Contains(got[0].Error, want) || strings.Contains(got[0].Error, "blue") {
			t.Errorf("got %v, want %q", got, want)
		}
	}
	if db.steps() != 3 {
		t.Errorf("%d steps of the cut gzip file were stored", db.steps())
	}
	if got := db.importText(strings.Repeat("x\n", 1005) + events[0]); len(got.Rejected) != 1000 || got.MoreRejected != 5 {
		t.Errorf("listed %d and counted %d", len(got.Rejected), got.MoreRejected)
	}
	lost := errors.New("connection lost")
	if err := NewChecker().Import(t.Context(), "in", io.MultiReader(strings.NewReader(events[0]), iotest.ErrReader(lost))); !errors.Is(err, lost) {
		t.Errorf("a failing source gave %v", err)
	}
}

func closedDatabase(t *testing.T) string {
	path := filepath.Join(t.TempDir(), "closed.db")
	must(store.Open(path)).Close()
	return path
}

func TestImport_AgentmakerSQLite(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "my traces?.db")
	writer := must(sql.Open("sqlite", "file:"+strings.ReplaceAll(path, "?", "%3F")))
	must(writer.Exec(`PRAGMA journal_mode=WAL; CREATE TABLE traces(type TEXT, run_id TEXT, event TEXT, created_at TEXT); PRAGMA wal_checkpoint`))
	for i, text := range append(slices.Clone(events), "{", "") {
		must(writer.Exec(`INSERT INTO traces(event, created_at) VALUES (?, ?)`, text, fmt.Sprintf("2026-01-02T03:04:0%d.000000+00:00", i)))
	}
	folder := func() map[string]string {
		files := map[string]string{}
		for _, entry := range must(os.ReadDir(dir)) {
			files[entry.Name()] = ""
			if !strings.HasSuffix(entry.Name(), "-shm") { // Every reader leaves its mark there.
				files[entry.Name()] = string(must(os.ReadFile(filepath.Join(dir, entry.Name()))))
			}
		}
		return files
	}
	check := func(state string, load func(*database) Result) {
		db, before := newDatabase(t), folder()
		want := []Rejection{{"in", 4, "the event is cut off"}, {"in", 5, "the row has no event"}}
		if got := load(db); got.Accepted != 3 || !slices.Equal(got.Rejected, want) || !cmp.Equal(before, folder()) {
			t.Fatalf("%s: got %+v, or the folder changed", state, got)
		}
		db.importText(strings.Join(events, "\n"))
		if run := db.detail("r"); db.steps() != 3 || run.Estimated || !run.EndedAt.Equal(time.Date(2026, 1, 2, 3, 4, 1, 0, time.UTC)) {
			t.Errorf("%s: %d steps; run %+v", state, db.steps(), run.Run)
		}
	}
	check("rows in the WAL", func(db *database) Result { return db.importFile(path) })
	live := folder()
	writer.Close()
	check("closed", func(db *database) Result { return db.importFile(path) })
	check("a gzip stream", func(db *database) Result {
		// Whenever the import reads, it could be killed, and must then leave no copy.
		temp := t.TempDir()
		t.Setenv("TMPDIR", temp)
		stream := iotest.OneByteReader(strings.NewReader(zipped(string(must(os.ReadFile(path))))))
		return db.importFrom(io.TeeReader(stream, writerFunc(func() {
			if left := must(os.ReadDir(temp)); len(left) > 0 {
				t.Fatalf("the temporary folder holds %v", left)
			}
		})))
	})
	for _, suffix := range []string{"", "-wal"} {
		if err := os.WriteFile(path+suffix, []byte(live[filepath.Base(path)+suffix]), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	check("a copy with its WAL", func(db *database) Result { return db.importFile(path) })
}

type writerFunc func()

func (f writerFunc) Write(p []byte) (int, error) {
	f()
	return len(p), nil
}

func TestCommitter_RetriesInOrderAndCountsOnlyCommits(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	waits, locked := 0, errors.New("locked")
	c := startCommitter(ctx, func(error) {
		waits++
		if waits == 2 {
			cancel()
		}
	})
	refuseUntil := func(n int) func(context.Context) error {
		return func(context.Context) error {
			if waits < n {
				return locked
			}
			return nil
		}
	}
	_ = errors.Join(c.enqueue(true, refuseUntil(1)), c.accept(ctx, 1), c.enqueue(true, refuseUntil(99)), c.accept(ctx, 10))
	if err := c.wait(); err == nil || c.accepted != 1 {
		t.Errorf("accepted %d, with %v", c.accepted, err)
	}
}

// recordsOf gives what is stored for a small run.
func recordsOf(t *testing.T, db query.Reader, ref string) (td ptrace.Traces, ld plog.Logs) {
	t.Helper()
	if err := db.Records(t.Context(), ref, func(spans ptrace.Traces, logs plog.Logs) error { td, ld = spans, logs; return nil }); err != nil {
		t.Fatal(err)
	}
	return td, ld
}
