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
	"github.com/agentcol/agentcol/internal/drops"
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

func refs(runs []model.Run) string {
	var out []string
	for _, run := range runs {
		out = append(out, run.Ref)
	}
	return strings.Join(out, " ")
}

// threeRuns stores two overlapping runs of one session, and a later run of another agent.
func threeRuns(t *testing.T) *db {
	d := openDB(t)
	d.send(
		event("ab1", 1, "llm_call", llm, 0, 1000).Tokens(50, 0).With(attr.SessionID, "chat", attr.UserID, "u1", attr.Input, "first question"),
		event("ab2", 1, "llm_call", llm, 500, 1200).Tokens(10, 0).With(attr.SessionID, "chat", attr.Input, "second question"),
		event("ab2", 2, "run_error", model.KindError, 1200, 1200).Failing("the 北京 office is CLOSED"),
		event("c", 1, "tool_call", tool, 86_400_000, 86_403_000).With(attr.Deployment, "bot", attr.ToolName, "ls", attr.ToolArguments, `{"n": 1234567890123456789012345}`),
	)
	return d
}

func TestStore_Runs(t *testing.T) {
	d := threeRuns(t)
	for f, want := range map[*query.Filter]string{
		{}: "c ab2 ab1", {Limit: 1, Offset: 1}: "ab2", {Sort: "tokens"}: "ab1 ab2 c", {Sort: "duration", Ascending: true}: "ab2 ab1 c",
		{ID: "ab"}: "ab2 ab1", {ID: "cha"}: "ab2 ab1", {ID: "%"}: "", {Session: "run:c"}: "c", {Session: "other"}: "", {Agent: "bot"}: "c", {User: "u1"}: "ab1",
		{Status: model.RunFailed}: "ab2", {Status: model.RunRunning}: "c ab1", {Finding: "run_error"}: "ab2", {Finding: "error"}: "ab2", {Finding: "run"}: "",
		{Since: spantest.Epoch.Add(time.Hour)}: "c", {Until: spantest.Epoch.Add(time.Millisecond)}: "ab1",
	} {
		if got := refs(d.runs(*f)); got != want {
			t.Errorf("%+v: got %q, want %q", f, got, want)
		}
	}
	for ref, want := range map[string]error{"": nil, "ab1": nil, "ab": query.ErrAmbiguous, "x": query.ErrNotFound, model.NoRun: query.ErrNotFound} {
		if _, err := d.Detail(t.Context(), ref, query.NoContent); !errors.Is(err, want) {
			t.Errorf("Detail(%q): got %v, want %v", ref, err, want)
		}
	}
}

func TestStore_Sessions(t *testing.T) {
	d := threeRuns(t)
	s := must(d.Session(t.Context(), "chat"))
	if got, want := fmt.Sprintln(s.Title, s.Runs, s.ActiveMS, s.TotalTokens, s.LastStatus, s.UserID), "first question 2 1200 60 failed u1\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	for f, want := range map[*query.Filter]string{
		{}: "run:c chat ", {Sort: "runs"}: "chat run:c ", {Status: model.RunFailed}: "chat ", {ID: "ab1"}: "chat ", {Finding: "run_error"}: "chat ",
	} {
		got := ""
		for _, s := range d.sessions(*f) {
			got += s.Ref + " "
		}
		if got != want {
			t.Errorf("%+v: got %q, want %q", f, got, want)
		}
	}
}

func TestStore_Groups(t *testing.T) {
	d := threeRuns(t)
	for by, want := range map[string]string{
		"model": "m 60 0 850; ", "tool": "ls 0 0 3000; ", "agent": "svc 60 1 850; bot 0 0 3000; ",
		"session": "chat 60 1 850; run:c 0 0 3000; ", "day": "2026-03-01 60 1 850; 2026-03-02 0 0 3000; ",
	} {
		got := ""
		for _, g := range must(d.Groups(t.Context(), by, query.Period{})) {
			got += fmt.Sprintf("%s %d %d %v; ", g.Name, g.TotalTokens, g.Failures, g.MeanMS)
		}
		if got != want {
			t.Errorf("by %s: got %q, want %q", by, got, want)
		}
	}
	if got := must(d.Groups(t.Context(), "agent", query.Period{Since: spantest.Epoch.Add(time.Minute)})); len(got) != 1 || got[0].Name != "bot" {
		t.Errorf("after the first minute: got %+v", got)
	}
}

func TestStore_Search(t *testing.T) {
	d := threeRuns(t)
	for query, want := range map[string]string{"QUESTION": "ab2 input; ab1 input; ", "北京": "ab2 error; ", "closed": "ab2 error; ", "gen_ai": "", "%": ""} {
		got := ""
		d.check(d.Search(t.Context(), query, func(hit model.Hit) bool {
			if got += hit.RunRef + " " + hit.Field + "; "; len(must(d.Steps(t.Context(), hit.RunRef, hit.StepID))) != 1 {
				t.Errorf("hit %+v names no step", hit)
			}
			return true
		}))
		if got != want {
			t.Errorf("%q: got %q, want %q", query, got, want)
		}
	}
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

func TestStore_RequestStop(t *testing.T) {
	d := threeRuns(t)
	d.send(span(llm, 2, 1, 0, 1).With(attr.RunID, "otlp"))
	for ref, want := range map[string]error{"ab1": nil, "ab2": query.ErrNotActive, "otlp": query.ErrNotStoppable} {
		if _, err := d.RequestStop(t.Context(), ref); !errors.Is(err, want) {
			t.Errorf("stop %s: got %v, want %v", ref, err, want)
		}
	}
	d.restart()
	if got := must(d.Stops(t.Context(), []string{"ab1", "ab2", "c"})); !slices.Equal(got, []string{"ab1"}) || refs(d.runs(query.Filter{Status: model.RunStopping})) != "ab1" {
		t.Errorf("after a restart the stop list is %q", got)
	}
	d.send(event("ab1", 2, "tool_call", tool, 1000, 1000).With(attr.Role, attr.RoleAnnounce, attr.StepSpanID, "9"), event("ab1", 3, "run_end", "", 1100, 1100).With(attr.Role, attr.RoleEnd))
	if run := must(d.Detail(t.Context(), "ab1", query.NoContent)); run.Status != model.RunStopped || run.Timeline[1].Status != model.StatusStopped {
		t.Errorf("the run is %s and its open step %s", run.Status, run.Timeline[1].Status)
	}
}

func TestStore_SilenceEndsARun(t *testing.T) {
	d := openDB(t)
	d.check(d.Configure(t.Context(), store.Settings{Policy: query.Policy{IdleTimeout: time.Millisecond, AbandonAfter: time.Hour}}))
	before := time.Now().Add(-time.Second)
	d.send(event("quiet", 1, "tool_call", tool, 0, 1).Failing("x"), event("announced", 1, "run_start", "", 0, 0).With(attr.Role, attr.RoleStart))
	time.Sleep(5 * time.Millisecond)
	if got := refs(d.runs(query.Filter{Status: model.RunCompleted})) + ", " + refs(must(d.Ended(t.Context(), before, time.Now()))); got != "quiet, quiet" {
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
		if d.send(spans...); batch == 8 {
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

func TestStore_SpansThatBeginIn1970DoNotOverflowTheTotals(t *testing.T) {
	d := openDB(t)
	for i := range uint64(20) {
		d.send(span(llm, 1, 0, 1-spantest.Epoch.UnixMilli(), 0).In(i+1).Tokens(1, 0))
	}
	if summary := must(d.Summary(t.Context())); summary.TotalTokens != 20 || summary.TotalLatencyMS <= 0 {
		t.Errorf("got %+v", summary)
	}
}

func TestStore_EventsWithNoRunFillPages(t *testing.T) {
	store.SetRecordsPerPage(t, 4)
	d := openDB(t)
	var spans []spantest.Span
	for i := range int64(10) {
		spans = append(spans, event("", uint64(i+1), "llm_call", llm, i, i+1).Tokens(1, 0))
	}
	d.send(spans[:6]...)
	for range 2 {
		d.send(spans...)
	}
	var sizes []int64
	for _, run := range d.runs(query.Filter{Ascending: true}) {
		if sizes = append(sizes, must(d.Detail(t.Context(), run.Ref, query.NoContent)).Steps); run.RunID != nil {
			t.Errorf("page %s has a run id", run.Ref)
		}
	}
	summary, unnamed := must(d.Summary(t.Context())), queryOne[int](d, `SELECT count(*) FROM traces WHERE run_id IS NULL`)
	if !slices.Equal(sizes, []int64{4, 4, 2}) || summary.TotalTokens != 10 || summary.Runs+summary.Sessions != 0 || unnamed != 10 {
		t.Errorf("got pages of %v, %d rows with no run id, and %+v", sizes, unnamed, summary)
	}
	d.assertConsistent()
}

func TestStore_KeepsCountsOfWhatWasDropped(t *testing.T) {
	d := openDB(t)
	for range 2 {
		drops.Add("invalid_json", 2)
		d.restart()
	}
	if got := must(d.Summary(t.Context())).Dropped["invalid_json"]; got != 4 {
		t.Errorf("got %d, want 4", got)
	}
}
