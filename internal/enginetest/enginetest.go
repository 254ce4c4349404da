// Package enginetest is the tests that every engine must pass. Each is a method of Engine.
package enginetest

import (
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/agentcol/agentcol/internal/model"
	"github.com/agentcol/agentcol/internal/query"
	"github.com/agentcol/agentcol/internal/spantest"
)

// Engine makes databases.
type Engine struct {
	New func(t *testing.T) Database
	// Rounds is how many tenths of their full number of rounds the random tests make.
	Rounds int
}

// Database is one database, which starts empty.
type Database interface {
	// Open gives it as the nth process has it, with a writer and caches of its own.
	Open(n int) query.Store
	// Holds reports which of some texts are anywhere in its bytes.
	Holds(texts []string) map[string]bool
	// Check does a Recount, and looks for faults that only the engine knows of.
	Check()
}

// Run runs all the tests.
func Run(t *testing.T, e Engine) {
	for method, test := range reflect.ValueOf(e).Methods() {
		t.Run(method.Name, test.Interface().(func(*testing.T)))
	}
}

const llm, tool, agent, node = model.KindLLM, model.KindTool, model.KindAgent, model.KindNode

var span, event = spantest.New, spantest.Event

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// db is a Database as one process has it.
type db struct {
	query.Store
	Database
	t       *testing.T
	process int
}

func (e Engine) open(t *testing.T) *db { return (&db{Database: e.New(t), t: t}).as(0) }

func (e Engine) threeRuns(t *testing.T) *db {
	d := e.open(t)
	d.send(ThreeRuns()...)
	return d
}

// as opens the database as another process.
func (d *db) as(process int) *db {
	other := &db{d.Open(process), d.Database, d.t, process}
	d.t.Cleanup(func() { other.check(other.Close()) })
	return other
}

func (d *db) check(err error) {
	d.t.Helper()
	if err != nil {
		d.t.Fatal(err)
	}
}

func (d *db) restart() {
	d.check(d.Close())
	d.Store = d.Open(d.process)
}

func (d *db) send(spans ...spantest.Span) {
	d.t.Helper()
	d.check(d.WriteTraces(d.t.Context(), spantest.Traces(spans...)))
}

func (d *db) runs(f query.Filter) []model.Run {
	d.t.Helper()
	runs, _, err := d.Runs(d.t.Context(), f)
	d.check(err)
	return runs
}

func (d *db) sessions(f query.Filter) []model.Session {
	d.t.Helper()
	sessions, _, err := d.Sessions(d.t.Context(), f)
	d.check(err)
	return sessions
}

func (d *db) statuses() string {
	var all []string
	for _, run := range slices.SortedFunc(slices.Values(d.runs(query.Filter{})), func(a, b model.Run) int { return strings.Compare(a.Ref, b.Ref) }) {
		all = append(all, run.Ref+" "+string(run.Status))
	}
	return strings.Join(all, ", ")
}

func (d *db) assertConsistent() {
	d.t.Helper()
	d.Check()
}

// Recount checks every saved figure against the records, and gives how many steps have any.
func Recount(t *testing.T, d query.Reader) (stored int64) {
	t.Helper()
	ctx := t.Context()
	runs, _, err := d.Runs(ctx, query.Filter{})
	sessions, _, err2 := d.Sessions(ctx, query.Filter{})
	if err != nil || err2 != nil {
		t.Fatal(err, err2)
	}
	var total, ofSessions model.Totals
	var steps int64
	outdated := must(d.Outdated(ctx))
	for _, run := range runs {
		detail := must(d.Detail(ctx, run.Ref, query.NoContent))
		if outdated { // Only a rebuild puts these into the lists.
			detail.Issues, detail.Attributes = run.Issues, run.Attributes
		}
		if diff := cmp.Diff(detail.Run, run); diff != "" {
			t.Errorf("run %s differs from its recount:\n%s", run.Ref, diff)
		}
		total.Add(run.Totals)
		steps += run.Steps
		for _, step := range detail.Timeline {
			if step.Name != "human review" { // That step stands for a gap, and has no record.
				stored++
			}
		}
	}
	for _, session := range sessions {
		ofSessions.Add(session.Totals)
	}
	summary := must(d.Summary(ctx))
	if diff := cmp.Diff([]model.Totals{total, total, total}, []model.Totals{ofSessions, summary.Totals, must(d.Overview(ctx, query.Period{})).Total.Totals}); diff != "" {
		t.Errorf("the runs, sessions, summary and overview disagree:\n%s", diff)
	}
	if summary.Events != steps {
		t.Errorf("the runs have %d steps, and the summary %d", steps, summary.Events)
	}
	return stored
}
