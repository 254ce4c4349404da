package enginetest

import (
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"

	"github.com/agentcol/agentcol/internal/attr"
	"github.com/agentcol/agentcol/internal/model"
	"github.com/agentcol/agentcol/internal/query"
	"github.com/agentcol/agentcol/internal/spantest"
)

// log stores a log record that is in no run, as a coding agent's raw ones are.
func (d *db) log(session, user, text string, ms int64) {
	ld := plog.NewLogs()
	record := ld.ResourceLogs().AppendEmpty().ScopeLogs().AppendEmpty().LogRecords().AppendEmpty()
	record.SetTimestamp(pcommon.NewTimestampFromTime(spantest.Epoch.Add(time.Duration(ms) * time.Millisecond)))
	d.check(record.Attributes().FromRaw(map[string]any{attr.SessionID: session, attr.UserID: user, "prompt": text}))
	d.check(d.WriteLogs(d.t.Context(), ld))
}

func (e Engine) DeleteLeavesNoByte(t *testing.T) {
	for seed := range uint64(1 + e.Rounds/10) {
		d, random := e.open(t), rand.New(rand.NewPCG(seed, 7))
		runs := min(60, 12*e.Rounds)
		own := func(run int) string { return fmt.Sprintf("private%dq", run) }
		session, user := func(run int) string { return fmt.Sprintf("session%dq", run/3) }, func(run int) string { return fmt.Sprintf("user%dq", run/6) }
		// Having no digits, this stays in an issue's text.
		letters := func(run int) string { return fmt.Sprintf("cause%c%cq", 'a'+run/26, 'a'+run%26) }
		// Every two runs share a conversation.
		topic := func(run int) string { return fmt.Sprintf("shared%dq", run/2) }
		var spans []spantest.Span
		for run := range runs {
			at := int64(run) * 1000
			steps := append(Conversation(own(run), topic(run), 0, 1+random.IntN(8)), Conversation(own(run), own(run), 8, 9+random.IntN(3))...)
			for n := range uint64(1 + random.IntN(30)) {
				result := strings.Repeat(own(run)+" ", 1+random.IntN(1<<random.IntN(13)))
				steps = append(steps, event(own(run), 100+n, "tool_call", tool, 0, 1).With(attr.ToolName, own(run), attr.ToolResult, result).Failing("no '"+own(run)+"' for "+letters(run)))
			}
			steps = append(steps,
				event(own(run), 97, "run_attributes", model.KindOther, 0, 0).With(attr.Role, attr.RoleAnnotation, "attributes", fmt.Sprintf(`{%q:%[1]q}`, own(run))),
				event(own(run), 98, "label", model.KindOther, 0, 0).With(attr.Role, attr.RoleAnnotation, "name", own(run), "value", own(run), "note", own(run), "source", own(run)))
			for _, step := range append(steps, event(own(run), 99, "run_start", model.KindOther, 0, 0).With(attr.Role, attr.RoleStart, attr.Input, own(run))) {
				step.StartMS, step.EndMS = step.StartMS+at, step.EndMS+at
				spans = append(spans, step.With(attr.SessionID, session(run), attr.UserID, user(run)))
			}
			d.log(session(run), user(run), own(run), at+5)
		}
		random.Shuffle(len(spans), func(i, j int) { spans[i], spans[j] = spans[j], spans[i] })
		for rest := spans; len(rest) > 0; {
			n := min(len(rest), 1+random.IntN(200))
			d.send(rest[:n]...)
			rest = rest[n:]
		}

		for _, run := range d.runs(query.Filter{}) {
			if run.Attributes[run.Ref] != run.Ref || run.Labels[run.Ref] != run.Ref {
				t.Fatalf("the run lacks its attribute or label: %+v", run)
			}
			for _, issue := range run.Issues {
				d.check(d.Decide(t.Context(), issue, query.Decision{State: "ignored"}))
			}
		}

		gone := map[int]bool{}
		for _, run := range random.Perm(runs)[:3*e.Rounds] {
			if gone[run] {
				continue
			}
			size, target := 1, query.Target{Run: own(run)}
			if kind := random.IntN(8); kind == 0 {
				size, target = 6, query.Target{User: []string{user(run)}}
			} else if kind < 3 {
				size, target = 3, query.Target{Session: session(run)}
			}
			must(d.Delete(t.Context(), target))
			for n := range size {
				gone[run/size*size+n] = true
			}
			used := map[string]bool{}
			for _, name := range []func(int) string{own, letters, topic, session, user} {
				for run := range runs {
					used[name(run)] = used[name(run)] || !gone[run]
				}
			}
			if diff := cmp.Diff(used, d.Holds(slices.Collect(maps.Keys(used)))); diff != "" {
				t.Fatalf("seed %d, after deleting %v, on disk (-want +got):\n%s", seed, target, diff)
			}
		}
		left := Refs(d.runs(query.Filter{}))
		d.send(spans...)
		if got := Refs(d.runs(query.Filter{})); got != left {
			t.Errorf("a resend brought runs back: %s", got)
		}
		d.assertConsistent()
	}
}

func (e Engine) DeleteTakesOnlyWholeRefs(t *testing.T) {
	d := e.threeRuns(t)
	for _, target := range []query.Target{{}, {Run: "ab"}, {Session: "cha"}, {User: []string{""}}, {User: []string{"nobody"}}} {
		if _, err := d.Delete(t.Context(), target); !errors.Is(err, query.ErrNotFound) {
			t.Errorf("%v: got %v", target, err)
		}
	}
	must(d.Delete(t.Context(), query.Target{Run: "ab1"}))
	if s := must(d.Session(t.Context(), "chat")); s.Title != "second question" || s.TotalTokens != 10 {
		t.Errorf("the session is left as %+v", s)
	}
	must(d.Delete(t.Context(), query.Target{Session: "chat"}))
	if got := Refs(d.runs(query.Filter{})); got != "c" {
		t.Errorf("runs %q are left", got)
	}
	d.assertConsistent()
}

func (e Engine) DeleteLetsAnIDBeUsedAgainOrRestored(t *testing.T) {
	d := e.open(t)
	old := event("r", 1, "tool_call", tool, 0, 1)
	d.send(old)
	must(d.Delete(t.Context(), query.Target{Run: "r"}))
	later := time.Since(spantest.Epoch).Milliseconds() + 1000
	restamped := old
	restamped.StartMS, restamped.EndMS = later, later
	d.send(restamped, event("r", 2, "tool_call", tool, 2, 3), event("r", 3, "tool_call", tool, later, later))
	if steps := must(d.Run(t.Context(), "r")).Steps; steps != 1 {
		t.Errorf("got %d steps, want only the one that came after the deletion", steps)
	}
	restore := &query.Import{Restore: true}
	d.check(d.WriteTraces(query.WithImport(t.Context(), restore), spantest.Traces(old)))
	if got := restore.Receipt().Counts; got[query.New] != 1 {
		t.Errorf("restoring gave %v", got)
	}
}

func (e Engine) PruneGoesByArrivalAndSparesWhatWaits(t *testing.T) {
	d := e.open(t)
	const year = 365 * 24 * 3600 * 1000
	future := time.Since(spantest.Epoch).Milliseconds() + 50*year
	d.send(event("ahead", 1, "tool_call", tool, future, future), event("old", 1, "tool_call", tool, 0, 1),
		event("waiting", 1, "human_review", model.KindReview, 0, 0).With(attr.Role, attr.RoleAnnounce))
	must(d.Prune(t.Context(), query.Retention{MaxAge: time.Hour}))
	if got := Refs(d.runs(query.Filter{})); got != "ahead waiting" {
		t.Errorf("after an hour, runs %q are left", got)
	}
	must(d.Prune(t.Context(), query.Retention{MaxAge: time.Nanosecond}))
	if got := Refs(d.runs(query.Filter{})); got != "waiting" {
		t.Errorf("after a moment, runs %q are left", got)
	}
	must(d.Prune(t.Context(), query.Retention{MaxBytes: 1}))
	if got := Refs(d.runs(query.Filter{})); got != "" {
		t.Errorf("with no room at all, runs %q are left", got)
	}
}

func (e Engine) ADeletedRunsIDIsNoPrefix(t *testing.T) {
	d := e.open(t)
	d.send(Started("job-1"), Started("job-12"))
	must(d.Delete(t.Context(), query.Target{Run: "job-1"}))
	_, detailErr := d.Detail(t.Context(), "job-1", query.NoContent)
	_, stopErr := d.RequestStop(t.Context(), "job-1")
	if !errors.Is(detailErr, query.ErrNotFound) || !errors.Is(stopErr, query.ErrNotFound) {
		t.Errorf("reading it gives %v, and stopping it %v", detailErr, stopErr)
	}
	if got := must(d.Run(t.Context(), "job")).Ref; got != "job-12" {
		t.Errorf("a prefix finds %s", got)
	}
}
