package store_test

import (
	"database/sql"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/agentcol/agentcol/internal/attr"
	"github.com/agentcol/agentcol/internal/enginetest"
	"github.com/agentcol/agentcol/internal/model"
	"github.com/agentcol/agentcol/internal/query"
	"github.com/agentcol/agentcol/internal/spantest"
	"github.com/agentcol/agentcol/internal/store"
)

func TestOpen_RefusesWhatIsNotOurs(t *testing.T) {
	dir := t.TempDir()
	sqliteFile := func(name, script string) string {
		path := filepath.Join(dir, name)
		conn := must(sql.Open("sqlite", path))
		defer conn.Close()
		must(conn.Exec(script))
		return path
	}
	text := filepath.Join(dir, "text")
	if err := os.WriteFile(text, []byte(strings.Repeat("words ", 100)), 0o600); err != nil {
		t.Fatal(err)
	}
	for path, want := range map[string]string{
		sqliteFile("foreign", `CREATE TABLE traces (x)`):                                    "another program's",
		sqliteFile("newer", `PRAGMA application_id = 1097286511; PRAGMA user_version = 99`): "a newer agentcol",
		text: "not a SQLite database", dir: "must be a file", filepath.Join(text, "below"): "not a directory",
	} {
		before, _ := os.ReadFile(path)
		if _, err := store.Open(path); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", path, err, want)
		}
		if after, _ := os.ReadFile(path); !slices.Equal(before, after) {
			t.Errorf("%s was changed", path)
		}
	}
	absent := filepath.Join(dir, "absent")
	if _, err := store.OpenExisting(absent); !errors.Is(err, query.ErrNoDatabase) {
		t.Errorf("got %v, want ErrNoDatabase", err)
	}
}

func TestOpen_KeepsItsFilesPrivate(t *testing.T) {
	d := openDB(t)
	d.send(span(llm, 1, 0, 0, 1))
	backup := filepath.Join(t.TempDir(), "copy.db")
	d.check(d.Backup(t.Context(), backup))
	for _, path := range []string{d.path, d.path + "-wal", backup} {
		if mode := must(os.Stat(path)).Mode().Perm(); mode != 0o600 {
			t.Errorf("%s has mode %o", path, mode)
		}
	}
	if err := d.Backup(t.Context(), backup); err == nil {
		t.Error("a backup overwrote a file")
	}
	restored := must(store.Open(backup))
	defer restored.Close()
	if got := must(restored.Summary(t.Context())).Events; got != 1 {
		t.Errorf("the backup has %d steps, want 1", got)
	}
}

func threeRuns(t *testing.T) *db {
	d := openDB(t)
	d.send(enginetest.ThreeRuns()...)
	return d
}

func TestStore_TracesView(t *testing.T) {
	d := threeRuns(t)
	got := queryOne[string](d, `SELECT type || ' ' || (event -> '$."gen_ai.tool.call.arguments".n') || ' ' || (event ->> 'latency_ms') || ' ' || created_at FROM traces WHERE run_id = 'c'`)
	if want := "tool_call 1234567890123456789012345 3000.0 2026-03-02T12:00:03.000Z"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	if got := queryOne[string](d, `SELECT group_concat(type) FROM traces WHERE run_id = 'ab2'`); got != "llm_call,run_error" {
		t.Errorf("the steps come in the order %s", got)
	}
	rows := must(d.outside().Query(`EXPLAIN QUERY PLAN SELECT * FROM traces WHERE run_id = 'c'`))
	defer rows.Close()
	for rows.Next() {
		var plan string
		d.check(rows.Scan(new(int), new(int), new(int), &plan))
		if strings.HasPrefix(plan, "SCAN") && plan != "SCAN walk" && plan != "SCAN CONSTANT ROW" { // Those put one record together.
			t.Errorf("a look-up by run_id does %s", plan)
		}
	}
}

func TestStore_SilenceEndsARun(t *testing.T) {
	d := openDB(t)
	d.check(d.Configure(t.Context(), query.Settings{Policy: query.Policy{IdleTimeout: time.Millisecond, AbandonAfter: time.Hour}}))
	before := time.Now().Add(-time.Second)
	d.send(event("quiet", 1, "tool_call", tool, 0, 1).Failing("x"), event("announced", 1, "run_start", "", 0, 0).With(attr.Role, attr.RoleStart))
	time.Sleep(5 * time.Millisecond)
	if got := enginetest.Refs(d.runs(query.Filter{Status: model.RunCompleted})) + ", " + enginetest.Refs(must(d.Ended(t.Context(), before, time.Now()))); got != "quiet, quiet" {
		t.Errorf("completed and ended: got %q", got)
	}
	if got := queryOne[string](d, `SELECT group_concat(status) FROM (SELECT status FROM runs ORDER BY run_id)`); got != "running,completed" {
		t.Errorf("the runs view has %q", got)
	}
}

func TestStore_LargeRunsAndSessionsSettleBeforeAnyRead(t *testing.T) {
	d := openDB(t)
	for batch := range uint64(12) {
		var spans []spantest.Span
		for i := batch * 50; i < (batch+1)*50; i++ {
			spans = append(spans,
				event("large", i+1, "llm_call", llm, int64(i)*1000, int64(i)*1000+1).Tokens(1, 0),
				event(fmt.Sprint("run", i/5), i+1, "llm_call", llm, int64(i), int64(i)+1).Tokens(2, 0).With(attr.SessionID, "long"))
		}
		d.send(spans...)
		if batch == 8 {
			d.assertConsistent()
		}
	}
	if pending := queryOne[int](d, `SELECT (SELECT sum(pending) FROM runs) + (SELECT sum(pending) FROM sessions)`); pending != 2 {
		t.Errorf("%d rollups are pending, want the large run and the long session", pending)
	}
	if run, session := must(d.Run(t.Context(), "large")), must(d.Session(t.Context(), "long")); run.TotalTokens != 600 || session.TotalTokens != 1200 || session.Runs != 120 {
		t.Errorf("got %d tokens in the run, and %d in the session's %d runs", run.TotalTokens, session.TotalTokens, session.Runs)
	}
	d.assertConsistent()

	must(d.Delete(t.Context(), query.Target{Session: "long"}))
	d.send(event("again", 1, "llm_call", llm, 0, 1).Tokens(5, 0).With(attr.SessionID, "long"))
	if session := must(d.Session(t.Context(), "long")); session.TotalTokens != 5 || session.Runs != 1 {
		t.Errorf("after its deletion the session has %d tokens in %d runs", session.TotalTokens, session.Runs)
	}
	d.assertConsistent()
}

func TestStore_WatchReportsCorrectionsButNotDeletions(t *testing.T) {
	d := openDB(t)
	var tokens []int64
	defer d.Watch(func(changes []query.Change) {
		var n int64
		for _, c := range changes {
			n += c.Input
		}
		tokens = append(tokens, n)
	})()
	d.send(span(agent, 1, 0, 0, 9).Tokens(300, 0))
	d.send(span(llm, 2, 1, 0, 5).Tokens(100, 0))
	must(d.Prune(t.Context(), query.Retention{MaxAge: time.Hour}))
	if !slices.Equal(tokens, []int64{300, -200}) {
		t.Errorf("got changes of %v tokens", tokens)
	}
}
