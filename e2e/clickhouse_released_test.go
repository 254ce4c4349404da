//go:build e2e && clickhouse

package e2e

import (
	"net/http"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/agentcol/agentcol/internal/model"
)

// sendReleasedSample sends what testdata/clickhouse/released.sql holds: the tables and rows that the first release's gateway made of this.
func sendReleasedSample(a *agentcol) {
	sendHardCases(a)
	a.SendEvents(`{"type":"llm_call","run_id":"007","event_id":"1","timestamp":1772539200000,"model":"gpt-4o","latency_ms":900,"input":"12","output":"北京 \"é\"",` +
		`"usage":{"prompt_tokens":700,"completion_tokens":77},"session_id":"42"}` + "\n" + `{"type":"run_end","run_id":"007","event_id":"2","timestamp":1772539201000,"status":"success"}`)
	sendLogEvent(a, clientSpan(103, 2, 1, 10, 20), 15, map[string]any{"event.name": "app.note", "text": "only in a log record"})
}

func TestClickHouse_ReadsWhatTheFirstReleaseStored(t *testing.T) {
	db, sqlite := newClickHouse(t), startAgentcol(t, overAtOnce...)
	sendReleasedSample(sqlite)
	db.request("", "CREATE DATABASE "+db.name)
	for statement := range strings.SplitSeq(strings.TrimSuffix(readFile(t, "testdata/clickhouse/released.sql"), ";\n"), ";\n") {
		db.query(statement)
	}

	// A gateway on its user's copy of the released configuration moves the rows by itself.
	g := db.gateway(db.native.Host)
	config, _ := filepath.Abs("testdata/clickhouse/released.yaml")
	g.Launch(g.Command(append(g.statusPortArgs(), "--config="+config)...))
	eventually(t, "the move", func() bool { return strings.Contains(g.Log(), `"percent": 100`) })
	if status, body := fetch(http.DefaultClient, "http://"+g.UI+"/healthz", ""); status != http.StatusOK {
		t.Errorf("/healthz gives %d %s", status, body)
	}
	g.Stop()

	reader := db.process()
	if _, stderr, _ := reader.Try("runs"); !strings.Contains(stderr, "agentcol rebuild") {
		t.Errorf("nothing says that older rules made the runs: %s", stderr)
	}
	reader.Run("rebuild")
	assertViewsAgree(t, sqlite, db)
	if diff := cmp.Diff(outlines(sqlite), outlines(reader)); diff != "" {
		t.Errorf("the steps (-SQLite +ClickHouse):\n%s", diff)
	}
	if diff := cmp.Diff(runJSON[model.Summary](sqlite, "summary"), runJSON[model.Summary](reader, "summary")); diff != "" {
		t.Errorf("the summary (-SQLite +ClickHouse):\n%s", diff)
	}
	if got := db.query("SELECT count() FROM agentcol_records WHERE attrs LIKE '%only in a log record%'"); !strings.Contains(got, `"count()": 1`) {
		t.Errorf("the log record was not moved once: %s", got)
	}

	if _, stderr, status := reader.Try("delete", "007"); status != 1 || !strings.Contains(stderr, "drop otel_traces and otel_logs") {
		t.Errorf("a deletion beside the old tables: status %d, %s", status, stderr)
	}
	db.query("DROP TABLE otel_traces, otel_logs")
	reader.Run("delete", "unpriced")
}
