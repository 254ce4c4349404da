package store_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/agentcol/agentcol/internal/attr"
	"github.com/agentcol/agentcol/internal/enginetest"
	"github.com/agentcol/agentcol/internal/model"
	"github.com/agentcol/agentcol/internal/query"
	"github.com/agentcol/agentcol/internal/spantest"
)

func labelled(run string) spantest.Span {
	return event(run, 1<<30, "label", model.KindOther, 9000, 9000).With(attr.Role, attr.RoleAnnotation, "name", "n", "value", 1)
}

// Otherwise the doctor would report a run again, and a run that fell silent would be running again, each time that it was labelled.
func TestStore_ALabelNeitherEndsNorRevivesARun(t *testing.T) {
	d := openDB(t)
	failed := func(run string, n uint64) spantest.Span {
		return event(run, n, "tool_call", tool, 0, 1).Failing("boom")
	}
	spans := []spantest.Span{failed("over", 1), enginetest.Ended("over"), failed("silent", 1), enginetest.Ended("large")}
	for n := range uint64(300) {
		spans = append(spans, failed("large", 10+n))
	}
	d.send(spans...)
	d.runs(query.Filter{})
	d.wait(time.Hour)
	const ends = `SELECT group_concat(ends_ms) FROM run_rollups`
	before, statuses := queryOne[string](d, ends), d.statuses()
	d.send(labelled("over"), labelled("silent"), labelled("large"))
	if got := enginetest.Refs(d.runs(query.Filter{Where: must(query.ParseWhere("label.n=1"))})); got != "large over silent" {
		t.Errorf("%q are labelled", got)
	}
	if after := queryOne[string](d, ends); after != before || d.statuses() != statuses {
		t.Errorf("%s, ending at %s, became %s, ending at %s", statuses, before, d.statuses(), after)
	}
	d.assertConsistent()
}

func TestSessions_AreFoundAlikeWhenFewOrManyMatch(t *testing.T) {
	d := openDB(t)
	var spans []spantest.Span
	const runs = 2100 // More than addSomeRun lists.
	for n := range runs {
		spans = append(spans, event(fmt.Sprint("r", n), 1, "tool_call", tool, 0, 1).With(attr.SessionID, fmt.Sprint("s", n/2), "attributes", fmt.Sprintf(`{"n":%d}`, n)))
	}
	d.send(spans...)
	// The conditions must hold for one run.
	for want, where := range map[int][]string{1: {"n=7"}, 0: {"n=6", "n=7"}, runs/2 - 1: {"n!=6", "n!=7"}} {
		if got := len(d.sessions(query.Filter{Where: must(query.ParseWhere(where...))})); got != want {
			t.Errorf("%v: got %d sessions, want %d", where, got, want)
		}
	}
	visited := 0
	d.check(d.Profiles(t.Context(), query.Filter{}, 0, func(*query.Profile) { visited++ }))
	if got := queryOne[string](d, `SELECT run_id FROM runs WHERE attributes ->> 'n' = '7'`); got != "r7" || visited != runs {
		t.Errorf("SQL finds %q, and there are %d profiles", got, visited)
	}
}
