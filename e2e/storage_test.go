//go:build e2e

package e2e

import (
	"bytes"
	"compress/gzip"
	"crypto/rand"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/agentcol/agentcol/internal/model"
)

func TestStorage_TheDatabaseIsNamedOnce(t *testing.T) {
	a := startAgentcol(t, "--set=exporters.sqlite.path=x.db")
	a.SendEvents(`{"type":"llm_call","run_id":"r","model":"gpt-4o","usage":{"prompt_tokens":7,"completion_tokens":1}}`)
	a.awaitMetric(7, "agentcol_input_tokens_total")
	if status, body := post(t, "http://"+a.UI+"/api/runs/r/stop", "application/json", nil); status != http.StatusOK {
		t.Errorf("the UI does not know the run: %s", body)
	}
	if reply := a.SendEvents(`{"type":"tool_call","run_id":"r"}`); !strings.Contains(reply, `"stop":["r"]`) {
		t.Errorf("the receiver does not know of the stop: %s", reply)
	}
	if _, err := os.Stat(a.DB); err == nil {
		t.Error("a second database was made")
	}
}

const behindAConnector = `
extends: [builtin:default]
connectors:
  forward:
processors:
  redact/mine:
    extra_secret_patterns: ['quokka-\d+']
service:
  pipelines:
    traces:
      processors: [agent_span, redact/mine]
      exporters: [forward]
    traces/store:
      receivers: [forward]
      exporters: [sqlite]
`

func TestStorage_UploadsAndImportsAreMaskedAsLiveDataIs(t *testing.T) {
	a := startAgentcol(t, "--config="+writeTemp(t, "config.yaml", behindAConnector))
	event := func(run string) string {
		return `{"type":"tool_call","run_id":"` + run + `","step_index":1,"result":"it is quokka-4711"}`
	}
	if reply := a.mustPost("http://"+a.UI+"/api/import", "application/jsonl", []byte(event("uploaded"))); !strings.Contains(reply, `"new":1`) {
		t.Errorf("got %s", reply)
	}
	a.Run("import", writeTemp(t, "beside.jsonl", event("beside")))
	a.Stop()
	a.Run("import", "--set=processors.agent_span.idle_timeout=5s", writeTemp(t, "after.jsonl", event("after")))
	runs := runJSON[[]model.Run](a, "runs", "--status=completed")
	if len(runs) != 3 {
		t.Errorf("%d runs are over, want 3", len(runs))
	}
	a.AssertAbsent("quokka")
}

func TestStorage_DeleteTakesAUserAsTheSenderKnowsThem(t *testing.T) {
	events := fmt.Sprintf(`{"type":"tool_call","run_id":"hers","user_id":%q,"step_index":1,"result":"quokka"}
		{"type":"tool_call","run_id":"his","user_id":"u2","step_index":1}`, madeUpKey)
	a, file := newAgentcol(t), writeTemp(t, "events.jsonl", events)
	a.Run("import", file)
	a.Run("delete", "--user", madeUpKey)
	if out := a.Run("import", file); !strings.Contains(out, "left out 1 that had been deleted") || len(runJSON[[]model.Run](a, "runs")) != 1 {
		t.Errorf("importing again printed %s", out)
	}
	a.AssertAbsent("quokka", "hers")
	a.Run("import", "--restore", file)
	a.Run("show", "hers")
}

// withFormat1 starts from a database that the first release wrote.
func withFormat1(t *testing.T) *agentcol {
	a := newAgentcol(t)
	unzipped, err := gzip.NewReader(strings.NewReader(readFile(t, "../internal/store/testdata/format1-conversations.db.gz")))
	var content []byte
	if err == nil {
		content, err = io.ReadAll(unzipped)
	}
	if err == nil {
		err = os.WriteFile(a.DB, content, 0o600)
	}
	if err != nil {
		t.Fatal(err)
	}
	return a
}

func (a *agentcol) sqlShell(query string) string {
	if _, err := exec.LookPath("sqlite3"); err != nil {
		missing(a.t, "sqlite3")
	}
	return mustRun(a.t, exec.Command("sqlite3", a.DB, query))
}

func TestStorage_TheStockShellReadsTheSameAfterMigrating(t *testing.T) {
	a := withFormat1(t)
	// A later format may add columns, so each view is read by those that it has now.
	views := a.sqlShell(`SELECT format('SELECT %s FROM %s ORDER BY %s;', columns, view, columns) FROM (
		SELECT v.value AS view, group_concat(c.name) AS columns
		FROM json_each('["traces", "runs", "sessions", "model_usage"]') v, pragma_table_info(v.value) c GROUP BY v.value)`)
	before := a.sqlShell(views)
	if strings.Count(views, ";") != 4 || before == "" {
		t.Fatalf("nothing was read by %s", views)
	}
	a.Start()
	eventually(t, "the old records to be moved", func() bool { return strings.Contains(a.Log(), `"percent": 100`) })
	a.Stop()
	if a.sqlShell(views) != before || a.sqlShell(`SELECT count(*) > 100 FROM pieces`) != "1\n" {
		t.Error("the views read otherwise, or nothing was moved")
	}
}

func TestStorage_RebuildAppliesTodaysRulesOnce(t *testing.T) {
	a := withFormat1(t)
	if _, stderr, _ := a.Try("runs"); !strings.Contains(stderr, "agentcol rebuild") {
		t.Errorf("runs printed %q", stderr)
	}
	const ownPrice = "--set=processors.agent_span.prices={gpt-4o: {input: 1000000, output: 0}}"
	for i, step := range []struct {
		args []string
		want int
	}{{[]string{"rebuild"}, 0}, {[]string{"rebuild", ownPrice}, 2}, {[]string{"rebuild"}, 0}} {
		if got := runJSON[map[string]int](a, step.args...)["changed_runs"]; got != step.want {
			t.Errorf("rebuild %d changed %d runs, want %d", i, got, step.want)
		}
	}
	run := runJSON[model.RunDetail](a, "show", "talk-1")
	if _, stderr, _ := a.Try("runs"); stderr != "" || *run.CostUSD != float64(run.InputTokens) {
		t.Errorf("runs printed %q, and %d tokens cost %v", stderr, run.InputTokens, *run.CostUSD)
	}
}

func TestStorage_RebuildReadsTracesByANewMapping(t *testing.T) {
	a := newAgentcol(t)
	a.Run("import", writeTemp(t, "odd.json", `{"resourceSpans":[{"scopeSpans":[{"scope":{"name":"acme"},"spans":[{"traceId":"`+strings.Repeat("1", 32)+`",
		"spanId":"`+strings.Repeat("1", 16)+`","name":"ask","attributes":[{"key":"acme.model","value":{"stringValue":"gpt-4o"}},
		{"key":"acme.prompt_tokens","value":{"intValue":7}}]}]}]}]}`))
	unread := runJSON[model.Summary](a, "summary").UnrecognisedScopes
	if out := a.Run("sessions"); len(unread) != 1 || !strings.Contains(out, unread[0].Mapping) {
		t.Fatalf("got %v, and sessions printed %s", unread, out)
	}
	a.Run("rebuild", "--set=processors.agent_span.attributes="+unread[0].Mapping)
	if sum := runJSON[model.Summary](a, "summary"); sum.InputTokens != 7 || sum.Runs != 1 || sum.UnrecognisedTraces != 0 {
		t.Errorf("got %+v", sum)
	}
}

// onSmallDisk puts the database on a file system of its own.
func onSmallDisk(t *testing.T) *agentcol {
	disk := t.TempDir()
	if out, err := exec.Command("mount", "-t", "tmpfs", "-o", "size=60m", "tmpfs", disk).CombinedOutput(); err != nil {
		missing(t, fmt.Sprintf("the right to mount (%v %s)", err, out))
	}
	t.Cleanup(func() { mustRun(t, exec.Command("umount", disk)) })
	a := newAgentcol(t)
	a.DB = filepath.Join(disk, "agentcol.db")
	return a
}

// fillUp writes a file until the disk takes no more.
func fillUp(dir string) { _ = os.WriteFile(filepath.Join(dir, "filler"), make([]byte, 64<<20), 0o600) }

func (a *agentcol) health() int {
	response, err := http.Get("http://" + a.UI + "/healthz")
	if err != nil {
		a.t.Fatal(err)
	}
	response.Body.Close()
	return response.StatusCode
}

func TestStorage_PruneMakesRoomOnAFullDisk(t *testing.T) {
	a := onSmallDisk(t)
	a.Start()
	send := func(run int) int {
		var body bytes.Buffer
		for n := range 50 {
			fmt.Fprintf(&body, `{"type":"tool_call","run_id":"r%d","step_index":%d,"result":"%s %s"}`+"\n", run, n, rand.Text()[:6], strings.Repeat("pad ", 2500))
		}
		status, _ := a.attempt(body.String())
		return status
	}
	runs := 0
	for send(runs) == http.StatusOK {
		runs++
	}
	if a.health() == http.StatusOK || len(runJSON[[]model.Run](a, "runs")) != runs || runs < 50 {
		t.Fatalf("after %d runs, health is %d", runs, a.health())
	}
	a.Run("prune", "--max-size=40MB")
	if a.health() != http.StatusOK || send(1000) != http.StatusOK {
		t.Error("the collector did not recover")
	}

	// Now another program takes the last byte.
	a.Stop()
	fillUp(filepath.Dir(a.DB))
	a.Run("prune", "--max-size=20MB")
	if info, err := os.Stat(a.DB); err != nil || info.Size() > 20e6 || a.sqlShell(`PRAGMA integrity_check`) != "ok\n" {
		t.Errorf("the database is left as %v, %v", info, err)
	}
}
