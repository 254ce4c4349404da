package store_test

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/agentcol/agentcol/internal/enginetest"
	"github.com/agentcol/agentcol/internal/query"
	"github.com/agentcol/agentcol/internal/store"
)

// A change to a released migration would give new files another schema than old ones.
func TestMigrations_AreFrozen(t *testing.T) {
	const format1 = "422534453755f6240cb38feeef123f5d5cf7fbe8a69b0cb9c520348c0a404d46"
	if got := fmt.Sprintf("%x", sha256.Sum256(must(os.ReadFile("migrations/1.sql")))); got != format1 {
		t.Errorf("migrations/1.sql has changed, to %s", got)
	}
}

// views gives all that users' SQL can read.
func (d *db) views() string {
	return queryOne[string](d, `SELECT (SELECT json_group_array(json_array(type, run_id, event, created_at)) FROM (SELECT * FROM traces ORDER BY run_id, created_at, event)) ||
		(SELECT json_group_array(json_array(run_id, session_id, agent, user_id, status, prompt, steps, total_tokens, cost_usd, duration_ms, started_at)) FROM (SELECT * FROM runs ORDER BY run_id)) ||
		(SELECT json_group_array(json_array(session_id, title, runs, total_tokens)) FROM sessions) || (SELECT json_group_array(json_array(minute, model, cost_usd)) FROM model_usage)`)
}

func TestUpgrade_KeepsEverythingWhereverItStops(t *testing.T) {
	d := unpack(t, "format1-conversations")
	want, before := d.views(), size(d.path)
	store.SetStrideBytes(t, 200_000)
	stops := 0
	for done := false; !done; stops++ {
		d.Store = must(store.Open(d.path))
		done = d.Upgrade(countdown{t.Context(), new(4)}, func(int64, int64) {}) == nil
		if d.views() != want {
			t.Fatalf("after %d stops, SQL reads something else", stops)
		}
		d.assertConsistent()
		d.check(d.Close())
	}
	if after := size(d.path); stops < 3 || after > before/3 {
		t.Errorf("after %d stops, %d bytes became %d", stops, before, after)
	}
}

func TestUpgrade_GivesOurOwnNamesAndOldLogsTheirPlace(t *testing.T) {
	d := unpack(t, "format1-conversations")
	d.Store = must(store.Open(d.path))
	defer d.Close()
	if run := must(d.Run(t.Context(), "none")); run.RunID == nil || len(d.runs(query.Filter{})) != 5 || !must(d.Outdated(t.Context())) {
		t.Errorf("got %+v among %q", run, enginetest.Refs(d.runs(query.Filter{})))
	}
	must(d.Delete(t.Context(), query.Target{Session: "coding"}))
	if bytes.Contains(d.bytesOnDisk(), []byte("quokka")) {
		t.Error("a coding agent's raw log record outlived its session")
	}
}

func TestOpen_LeavesAnOldFileAloneWhileAnotherProgramHasIt(t *testing.T) {
	d := unpack(t, "format1")
	other := d.outside()
	d.check(other.QueryRow(`SELECT count(*) FROM runs`).Scan(new(int)))
	if _, err := store.Open(d.path); err == nil || !strings.Contains(err.Error(), "stop that one first") {
		t.Errorf("got %v", err)
	}
	if format := queryOne[int](d, `PRAGMA user_version`); format != 1 {
		t.Errorf("the file has format %d", format)
	}
}
