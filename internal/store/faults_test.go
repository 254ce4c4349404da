package store_test

import (
	"os"
	"runtime"
	"strings"
	"testing"

	"github.com/agentcol/agentcol/internal/enginetest"
	"github.com/agentcol/agentcol/internal/query"
	"github.com/agentcol/agentcol/internal/spantest"
)

func TestStore_RefusesOnceAFileIsRemoved(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("an open file cannot be removed")
	}
	for _, suffix := range []string{"", "-wal"} {
		d := openDB(t)
		d.send(bulky("first", 1, 0)...)
		d.check(d.Health(t.Context()))
		d.check(os.Remove(d.path + suffix))
		err := d.WriteTraces(t.Context(), spantest.Traces(bulky("second", 1, 0)...))
		if err == nil || !strings.Contains(err.Error(), "removed") || d.Health(t.Context()) == nil {
			t.Errorf("without %q: got %v", suffix, err)
		}
	}
}

func TestStore_SettlesRunsAfterADamagedOne(t *testing.T) {
	d := openDB(t)
	for _, run := range []string{"damaged", "whole"} {
		var steps []spantest.Span
		for n := range uint64(300) {
			steps = append(steps, event(run, n+1, "tool_call", tool, 0, 1))
		}
		d.send(steps...)
	}
	must(d.outside().Exec(`UPDATE records SET facts = x'ffffff' WHERE seq = 1`))
	if got := enginetest.Refs(d.runs(query.Filter{})); got != "whole" {
		t.Errorf("got runs %q", got)
	}
	must(d.Delete(t.Context(), query.Target{Run: "damaged"}))
	d.assertConsistent()
}
