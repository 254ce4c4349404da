package store_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/agentcol/agentcol/internal/enginetest"
	"github.com/agentcol/agentcol/internal/query"
)

func (d *db) statuses() string {
	return queryOne[string](d, `SELECT group_concat(run_id || ' ' || status, ', ') FROM (SELECT * FROM runs ORDER BY run_id)`)
}

// wait lets time pass, as far as the runs' silence goes.
func (d *db) wait(passed time.Duration) {
	must(d.outside().Exec(fmt.Sprintf(`UPDATE run_rollups SET touched_ms = touched_ms - %d, ends_ms = ends_ms - %[1]d;
		UPDATE counters SET listened_ms = listened_ms - %[1]d`, passed.Milliseconds())))
}

func TestStore_DowntimeIsNotSilence(t *testing.T) {
	d := openDB(t)
	settings := query.Settings{Policy: query.Policy{IdleTimeout: time.Hour, AbandonAfter: 3 * time.Hour}}
	restartAfter := func(downtime time.Duration) {
		d.restart()
		d.wait(downtime)
		d.check(d.Configure(t.Context(), settings))
	}
	d.check(d.Configure(t.Context(), settings))
	d.send(enginetest.Started("gone"))
	d.wait(2 * time.Hour)
	d.send(enginetest.Started("live"), enginetest.Started("asked"), event("plain", 1, "tool_call", tool, 0, 1))
	must(d.RequestStop(t.Context(), "asked"))

	restartAfter(24 * time.Hour)
	if got := d.statuses(); got != "asked stopping, gone running, live running, plain running" {
		t.Errorf("after a day's downtime: %s", got)
	}
	// The silence before and after it adds up, and what has ended stays so.
	d.wait(90 * time.Minute)
	restartAfter(24 * time.Hour)
	if got := d.statuses(); got != "asked stopping, gone abandoned, live running, plain completed" {
		t.Errorf("after more silence, and another day: %s", got)
	}
}
