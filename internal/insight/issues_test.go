package insight_test

import (
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/agentcol/agentcol/internal/attr"
	"github.com/agentcol/agentcol/internal/insight"
	"github.com/agentcol/agentcol/internal/model"
	"github.com/agentcol/agentcol/internal/query"
	"github.com/agentcol/agentcol/internal/querytest"
	"github.com/agentcol/agentcol/internal/spantest"
	"github.com/agentcol/agentcol/internal/store"
)

func titles(t *testing.T, db query.Reader, q insight.IssuesQuery) (lines []string) {
	issues, _, err := insight.Issues(t.Context(), db, q)
	for _, i := range must(issues, err) {
		lines = append(lines, fmt.Sprintf("%d %s %s", i.Runs, i.State, i.Title))
	}
	return lines
}

func TestIssues_AreOneForEachCause(t *testing.T) {
	var runs []string
	for i := range 1000 {
		runs = append(runs, run(fmt.Sprint("missing", i), i, ``, failing("orders", fmt.Sprintf("order A-%d not found", i))))
	}
	for i, city := range []string{"lisbon", "rio de janeiro", "oslo", "nice", "bath"} {
		runs = append(runs, run("city"+city, i, ``, failing("weather", "nothing known about "+city)+fmt.Sprintf(`,"params":{"q":%q}`, city)))
	}
	for i := range 4 {
		runs = append(runs, run(fmt.Sprint("slow", i), i, ``, failing("orders", fmt.Sprintf("timed out after %ds", i)), failing("orders", "timed out after 9s"), failedEnd))
	}
	for i := range 3 {
		runs = append(runs, run(fmt.Sprint("gone", i), i, ``, failing("orders", fmt.Sprintf("HTTP 404 for /orders/%d", i)),
			fmt.Sprintf(`"type":"run_error","error_type":"ToolException","message":"HTTP 404 for /orders/%d"`, i)))
	}
	runs = append(runs, run("other tool", 0, ``, failing("stock", "timed out after 1s"), `"type":"run_error","message":"out of memory"`),
		run("crash", 0, ``, `"type":"run_error","message":"out of memory"`))
	db := querytest.Load(t, runs...)
	want := []string{
		"1000 open orders failed: order <id> not found", "5 open weather failed: nothing known about <value>", "4 open orders failed: timed out after <n>",
		"3 open orders failed: HTTP 404 for <path>", "2 open The run failed: out of memory", "1 open stock failed: timed out after <n>",
	}
	if diff := cmp.Diff(want, titles(t, db, insight.IssuesQuery{})); diff != "" {
		t.Error(diff)
	}
	if diff := cmp.Diff(want[4:5], titles(t, db, insight.IssuesQuery{Filter: where("finding=run_error")})); diff != "" {
		t.Error(diff)
	}
	slow := must(insight.Describe(t.Context(), db, must(db.Run(t.Context(), "slow1")).Issues[0][:6], query.Filter{}))
	if got := fmt.Sprint(slow.Steps, slow.FailedRuns, slow.Examples, slow.Cases[0].Detail, slow.LastSeen.Sub(slow.FirstSeen)); got != "8 4 [slow3 slow2 slow1 slow0]orders failed: timed out after 3s3m0s" ||
		!strings.Contains(slow.SuggestedFix, "time limit") {
		t.Error(got, slow.SuggestedFix)
	}
	if _, err := insight.FindIssue(t.Context(), db, "", query.Filter{}); !errors.Is(err, query.ErrNotFound) {
		t.Error(err)
	}
}

func TestIssues_NameTheVersionThatBroughtThem(t *testing.T) {
	var runs []string
	for i := range 120 {
		steps := []string{fmt.Sprintf(`"type":"tool_call","user_id":"u%d"`, i%3)}
		if i%10 == 0 {
			steps = append(steps, failing("always", "flaky"))
		}
		if i >= 80 && i%2 == 0 {
			steps = append(steps, failing("lately", "broken"))
		}
		runs = append(runs, run(fmt.Sprint("r", i), i, fmt.Sprintf(`"version":"1.%d"`, 8+i/40), steps...))
	}
	db := querytest.Load(t, runs...)
	issues, _, err := insight.Issues(t.Context(), db, insight.IssuesQuery{})
	lately, always := must(issues, err)[0], issues[1]
	if rise := lately.BroughtBy; rise == nil || fmt.Sprintln(rise.Previous.Value, rise.Version.Value, rise.Version.Runs, rise.Version.OfRuns, len(lately.Versions), lately.Users) != "1.9 1.10 20 40 2 3\n" {
		t.Errorf("got %+v", lately)
	}
	if trend := fmt.Sprint(lately.Trend.Runs); trend != "[0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 3 2 3 2 3 2 3 2]" {
		t.Error(trend)
	}
	if always.BroughtBy != nil || len(always.Versions) != 3 {
		t.Errorf("got %+v", always)
	}
}

// live is a store that takes failing runs as a collector's does.
type live struct {
	*store.Store
	t    *testing.T
	runs int
}

func openLive(t *testing.T) *live {
	l := &live{Store: must(store.Open(filepath.Join(t.TempDir(), "test.db"))), t: t}
	t.Cleanup(func() { _ = l.Close() })
	return l
}

// fail stores a run in which a tool fails, so long from now.
func (l *live) fail(tool string, fromNow time.Duration) (issue string) {
	l.runs++
	id, at := fmt.Sprint("r", l.runs), time.Now().Add(fromNow).Sub(spantest.Epoch).Milliseconds()
	must(0, l.WriteTraces(l.t.Context(), spantest.Traces(
		spantest.Event(id, 1, "tool_call", model.KindTool, at, at).With(attr.ToolName, tool, "attributes", fmt.Sprintf(`{"n":%d}`, l.runs)).Failing("broken"),
		spantest.Event(id, 2, "run_end", model.KindOther, at, at).With(attr.Role, attr.RoleEnd))))
	return must(l.Run(l.t.Context(), id)).Issues[0]
}

func (l *live) decide(issue string, state insight.State) {
	must(insight.Decide(l.t.Context(), l.Store, issue, state))
}

func TestIssues_RegressOnlyWhenSeenAfterBeingResolved(t *testing.T) {
	l := openLive(t)
	want := func(q insight.IssuesQuery, lines string) {
		t.Helper()
		if got := strings.Join(titles(t, l, q), "; "); got != lines {
			t.Errorf("got %q, want %q", got, lines)
		}
	}
	all := insight.IssuesQuery{}
	issue := l.fail("pay", time.Hour) // Its clock is ahead.
	l.decide(issue, insight.Resolved)
	l.fail("pay", -time.Hour) // It happened before, and is only stored late.
	want(all, "2 resolved pay failed: broken")
	want(insight.IssuesQuery{States: []insight.State{insight.Open, insight.Regressed}}, "")
	l.fail("pay", 2*time.Hour)
	want(all, "3 regressed pay failed: broken")
	want(insight.IssuesQuery{Filter: where("n=1")}, "1 regressed pay failed: broken")
	l.decide(issue, insight.Resolved)
	want(all, "3 resolved pay failed: broken")
	l.decide(issue, insight.Ignored)
	l.fail("pay", 3*time.Hour)
	want(all, "4 ignored pay failed: broken")
	l.decide(issue, insight.Open)
	want(all, "4 open pay failed: broken")
}

func TestWatcher_GivesEachNewOrRegressedIssueUntilTold(t *testing.T) {
	l := openLive(t)
	var w *insight.Watcher
	restart := func() { w = insight.NewWatcher(l.Store, "test") }
	poll := func(tell bool, want string) {
		t.Helper()
		// Ends are kept to the millisecond, and a poll takes only those before its own.
		time.Sleep(2 * time.Millisecond)
		var got []string
		for _, issue := range must(w.Poll(t.Context(), time.Now())) {
			got = append(got, fmt.Sprint(issue.Subject, " ", issue.State))
			if tell {
				must(0, w.Told(t.Context(), issue))
			}
		}
		if strings.Join(got, ", ") != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	old := l.fail("old", 0)
	restart()
	poll(true, "")
	l.fail("old", 0)
	fresh := l.fail("new", 0)
	poll(false, "new open")
	restart()
	poll(true, "new open")
	l.fail("new", 0)
	restart()
	poll(true, "")

	for round := range time.Duration(2) {
		l.decide(old, insight.Resolved)
		l.fail("old", -time.Hour)
		poll(true, "")
		l.fail("old", (round+1)*time.Hour)
		poll(true, "old regressed")
		l.fail("old", (round+1)*time.Hour)
		poll(true, "")
	}
	l.decide(fresh, insight.Ignored)
	l.fail("new", time.Hour)
	l.decide(l.fail("muted", 0), insight.Ignored)
	poll(true, "")
}
