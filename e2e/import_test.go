//go:build e2e

package e2e

import (
	"database/sql"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	_ "modernc.org/sqlite"

	"github.com/agentcol/agentcol/internal/model"
)

const twoSteps = `{"type":"llm_call","run_id":"r","step_index":1,"latency_ms":5,"usage":{"input_tokens":3,"output_tokens":4}}
{"type":"tool_call","run_id":"r","step_index":2,"tool":"t","params":{"colour":"blue-horse"}}
`

// inputFile writes a file outside the folder that AssertAbsent searches.
func inputFile(t *testing.T, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "events.jsonl")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func storedSteps(a *agentcol) int64 { return runJSON[model.Summary](a, "summary").Events }

func TestImport_NamesWhatIsBadAndStoresTheRest(t *testing.T) {
	a, file := newAgentcol(t), inputFile(t, twoSteps+`{"type":"cut`)
	if _, stderr, status := a.Try("import", "--strict", file); status != 1 || !strings.Contains(stderr, file+":3: the event is cut off") {
		t.Errorf("--strict: status %d, %s", status, stderr)
	}
	if _, err := os.Stat(a.DB); err == nil {
		t.Error("--strict wrote to the database")
	}
	stdout, _, status := a.Try("import", "--json", "absent.jsonl", inputFile(t, "name,age\nann,31\n"), file)
	var result struct {
		Accepted int
		Rejected []struct {
			File, Error string
			Line        int
		}
	}
	if err := json.Unmarshal([]byte(stdout), &result); err != nil || status != 1 || result.Accepted != 2 || len(result.Rejected) != 3 || result.Rejected[2].Line != 3 {
		t.Errorf("status %d, %s", status, stdout)
	}
	if storedSteps(a) != 2 {
		t.Error("the good lines are not stored")
	}
}

func TestImport_StandardInputWithTheUsersSettings(t *testing.T) {
	a := newAgentcol(t)
	cmd := a.Command("import", "--strict", "--set=processors.redact.extra_secret_keys=[colour]", "-")
	cmd.Stdin = strings.NewReader(twoSteps)
	if out, err := cmd.CombinedOutput(); err != nil || string(out) != "Imported 2 records in 1 run.\n" {
		t.Fatalf("%v: %s", err, out)
	}
	a.AssertAbsent("blue-horse")
}

func TestImport_WaitsForAnotherWriter(t *testing.T) {
	a := newAgentcol(t)
	a.Run("import", inputFile(t, `{"type":"first","run_id":"first"}`))
	db, err := sql.Open("sqlite", a.DB+"?_txlock=immediate")
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	lock, err := db.Begin()
	if err != nil {
		t.Fatal(err)
	}
	cmd, output := a.Command("import", inputFile(t, twoSteps)), &syncBuffer{}
	cmd.Stderr = output
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	defer cmd.Process.Kill() //nolint:errcheck // It has exited, unless the test failed.
	eventually(t, "the import to wait", func() bool { return strings.Contains(output.String(), "waiting for the database") })
	_ = lock.Rollback()
	if err := cmd.Wait(); err != nil || storedSteps(a) != 3 {
		t.Errorf("%v: %s", err, output)
	}
}

func TestImport_AnExportGivesTheSameRun(t *testing.T) {
	a := newAgentcol(t)
	a.Run("import", inputFile(t, twoSteps))
	exported, other := inputFile(t, a.Run("export", "r")), newAgentcol(t)
	for _, into := range []*agentcol{a, other} {
		into.Run("import", exported)
		if run := runJSON[model.Run](into, "show", "r"); run.Steps != 2 || run.TotalTokens != 7 || run.DurationMS != 5 {
			t.Errorf("got %+v", run)
		}
	}
}

// The three captures are one execution, which must count once whichever way it comes.
func TestImport_AgentmakerCapturesCountOnce(t *testing.T) {
	jsonl := captureFiles(t, "agentmaker-jsonl")[0]
	a := startAgentcol(t)
	text, err := os.ReadFile(jsonl)
	if err != nil {
		t.Fatal(err)
	}
	a.Run("import", captureFiles(t, "agentmaker-sqlite")[0], jsonl, jsonl)
	a.SendEvents(string(text))
	if got := runJSON[model.Summary](a, "summary"); got.Events != 61 || got.TotalTokens != 36_740 {
		t.Errorf("got %+v", got)
	}
	a.Run(append([]string{"import"}, captureFiles(t, "agentmaker-otlp")...)...)
	if got := runJSON[model.Summary](a, "summary"); got.LLMCalls != 33 || got.ToolCalls != 23 || got.TotalTokens != 36_740 {
		t.Errorf("with the OTLP capture: %+v", got)
	}
}
