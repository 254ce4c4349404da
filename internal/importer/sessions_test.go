package importer

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/klauspost/compress/zstd"
	"go.opentelemetry.io/collector/consumer"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/agentcol/agentcol/internal/drops"
)

func TestImport_RefusesAFileInWhichNothingIsRecognised(t *testing.T) {
	drops.Take()
	db := newDatabase(t)
	for input, want := range map[string]string{
		`{"type":"module","name":"blue-horse"}`:                     `JSON with the fields type, name; events of types of your own need a "run_id"`,
		strings.Repeat(`{"type":"click"}`+"\n", maxStrangeEvents+9): `JSON with the fields type`,
		`{"level":"info","sk-blue0123456789":1}`:                    `JSON with the fields level; an event needs a "type"`,
		`[{"role":"user","content":"blue"}]`:                        "chat messages",
		`{"display":"blue","project":"/p"}`:                         "Claude Code's list of prompts",
		`{"type":"system","session_id":"s","uuid":"u"}`:             "what claude -p prints",
		`{"type":"tool_result","tool_id":"t","output":"blue"}`:      "JSON with the fields type, tool_id, output",
		"run,model\n1,blue\n":                                       "a table",
		"PK\x03\x04blue":                                            "a zip archive",
		"<html>blue":                                                "HTML",
		"12:00 blue started\n":                                      "text that holds no JSON",
	} {
		got := db.importText(input)
		if len(got.Rejected) != 1 || !strings.Contains(got.Rejected[0].Error, "it looks like "+want) || strings.Contains(got.Rejected[0].Error, "blue") || got.Accepted > 0 {
			t.Errorf("%.50s: got %+v, want %s", input, got, want)
		}
	}
	if pending, saved := drops.Take(), must(db.Summary(t.Context())).Dropped; len(pending)+len(saved) > 0 {
		t.Errorf("other programs' lines count as lost: %v and %v", pending, saved)
	}
}

func TestImport_KeepsUnknownTypesInAFileOfEvents(t *testing.T) {
	late := strings.Repeat(`{"type":"custom"}`+"\n", 3000) + `{"type":"llm_call"}`
	for input, want := range map[string]int{
		`{"type":"custom","run_id":"r"}`: 1, late: 3001, "": 0, "[ ]\n": 0,
		`{"type":"plan","agent":"a","input":{"to":{"do":1}},"timestamp":1700000000}`:   1,
		`{"type":"progress","sessionId":"s"}` + "\n" + `{"type":"llm_call"}`:           2,
		`{"type":"tool_call"}` + "\n" + `{"type":"event_msg","payload":{"text":"hi"}}`: 2,
	} {
		if got := newDatabase(t).importText(input); got.Accepted != want || len(got.Rejected) > 0 {
			t.Errorf("%.50s: got %+v", input, got)
		}
	}
}

func TestImport_Zstd(t *testing.T) {
	var packed bytes.Buffer
	w := must(zstd.NewWriter(&packed, zstd.WithEncoderConcurrency(1)))
	must(w.Write([]byte(events[0])))
	w.Close()
	if got := newDatabase(t).importFrom(&packed); got.New != 1 {
		t.Errorf("got %+v", got)
	}
}

func TestImport_GathersSmallRequests(t *testing.T) {
	var lines strings.Builder
	for i := range 2500 {
		fmt.Fprintf(&lines, `{"resourceSpans":[{"scopeSpans":[{"spans":[{"traceId":"%032x","spanId":"%016x","name":"s"}]}]}]}`+"\n", 1, i+1)
	}
	// A request that was sent again holds the same record, not another.
	lines.WriteString(strings.Repeat(`{"resourceLogs":[{"scopeLogs":[{"logRecords":[{"timeUnixNano":"1790000000000000000","body":{"stringValue":"hi"}}]}]}]}`+"\n", 2))
	db := newDatabase(t)
	if got := db.importText(lines.String()); got.New != 2501 || got.Known != 1 {
		t.Errorf("got %+v", got)
	}
	var sizes []int
	im := Enter(t.Context(), db, countingEntrance(&sizes), Options{})
	must(0, im.Import(t.Context(), "in", strings.NewReader(lines.String())))
	must(im.Close(t.Context()))
	if !slices.Equal(sizes, []int{2000, 500}) {
		t.Errorf("the batches of spans were %v", sizes)
	}
}

func countingEntrance(sizes *[]int) Entrance {
	return Entrance{
		Traces: must(consumer.NewTraces(func(_ context.Context, td ptrace.Traces) error {
			*sizes = append(*sizes, td.SpanCount())
			return nil
		})),
		Logs: must(consumer.NewLogs(func(context.Context, plog.Logs) error { return nil })),
	}
}

func TestFind(t *testing.T) {
	root := filepath.Join(t.TempDir(), "a [b]")
	for i, name := range []string{"p/s/agent.jsonl", "p/z.jsonl.gz", "p/a.json", "p/notes.md", "node_modules/x.json"} {
		path := filepath.Join(root, name)
		must(0, os.MkdirAll(filepath.Dir(path), 0o700))
		must(0, os.WriteFile(path, nil, 0o600))
		must(0, os.Chtimes(path, time.Time{}, time.Unix(int64(1e9+i), 0)))
	}
	must(0, os.Symlink(root, filepath.Join(root, "loop")))
	got := strings.ReplaceAll(strings.Join(Find(root, AnyFiles, func(r Rejection) { t.Error(r) }), " "), root, "")
	if want := "/p/z.jsonl.gz /p/a.json /p/s/agent.jsonl"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
