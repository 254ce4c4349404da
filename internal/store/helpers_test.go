package store_test

import (
	"database/sql"
	"encoding/json"
	"net/url"
	"path/filepath"
	"testing"

	"github.com/google/go-cmp/cmp"
	"go.uber.org/goleak"

	"github.com/agentcol/agentcol/internal/enginetest"
	"github.com/agentcol/agentcol/internal/model"
	"github.com/agentcol/agentcol/internal/piece"
	"github.com/agentcol/agentcol/internal/query"
	"github.com/agentcol/agentcol/internal/spantest"
	"github.com/agentcol/agentcol/internal/store"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const llm, tool, agent, node = model.KindLLM, model.KindTool, model.KindAgent, model.KindNode

var span, event = spantest.New, spantest.Event

// db is a store in a file of its own.
type db struct {
	*store.Store
	t    *testing.T
	path string
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func openDB(t *testing.T) *db {
	t.Helper()
	d := &db{t: t, path: filepath.Join(t.TempDir(), "a b?#%.db")}
	d.Store = must(store.Open(d.path))
	t.Cleanup(func() { d.check(d.Close()) })
	return d
}

func (d *db) check(err error) {
	d.t.Helper()
	if err != nil {
		d.t.Fatal(err)
	}
}

func (d *db) restart() {
	d.check(d.Close())
	d.Store = must(store.Open(d.path))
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

// outside is a connection that the store knows nothing of, as another program's would be.
func (d *db) outside() *sql.DB {
	conn := must(sql.Open("sqlite", "file:"+(&url.URL{Path: d.path}).EscapedPath()+"?_busy_timeout=10000"))
	d.t.Cleanup(func() { _ = conn.Close() })
	return conn
}

func queryOne[T any](d *db, query string, args ...any) (v T) {
	d.t.Helper()
	conn := d.outside()
	defer conn.Close()
	d.check(conn.QueryRow(query, args...).Scan(&v))
	return v
}

// assertConsistent checks every rollup against a recount from the records.
func (d *db) assertConsistent() {
	d.t.Helper()
	if stored, inView := enginetest.Recount(d.t, d), queryOne[int64](d, `SELECT count(*) FROM traces`); inView != stored {
		d.t.Errorf("%d steps have records, and the traces view has %d", stored, inView)
	}
	if stray := queryOne[int](d, `SELECT (SELECT count(*) FROM run_rollups r WHERE records != (SELECT count(*) FROM records WHERE run = r.id)) +
		(SELECT count(*) FROM origins o WHERE refs = 0 OR refs != (SELECT count(*) FROM records WHERE origin = o.id))`); stray != 0 {
		d.t.Errorf("%d counts of records are wrong", stray)
	}
	d.assertPiecesAreCounted()
}

func (d *db) assertPiecesAreCounted() {
	d.t.Helper()
	want, got := map[int64]int{}, map[int64]int{}
	for id := range piece.IDs(queryOne[string](d, `SELECT coalesce(group_concat(text), '') FROM
		(SELECT text FROM pieces UNION ALL SELECT attrs FROM records UNION ALL SELECT rest FROM records WHERE substr(rest, 1, 1) = x'7b')`)) {
		want[id]++
	}
	d.check(json.Unmarshal(queryOne[[]byte](d, `SELECT json_group_object(CAST(id AS TEXT), refs) FROM pieces`), &got))
	if diff := cmp.Diff(want, got); diff != "" {
		d.t.Errorf("the pieces' counts of their users are wrong:\n%s", diff)
	}
}
