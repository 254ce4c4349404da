package importer

import (
	"strings"
	"testing"
)

func TestImport_AgainAddsOnlyWhatIsNew(t *testing.T) {
	const (
		start = `{"type":"run_start","run_id":"r","input":"hi"}` + "\n"
		poll  = `{"type":"tool_call","run_id":"r","tool":"poll","latency_ms":10}` + "\n"
		call  = `{"type":"llm_call","run_id":"r","latency_ms":100,"usage":{"input_tokens":7,"output_tokens":3}}` + "\n"
		end   = `{"type":"run_end","run_id":"r"}` + "\n"
		loose = `{"type":"rag_retrieve","hits":0}` + "\n"
		file  = start + poll + loose + poll + call
	)
	other := strings.ReplaceAll(file, `"r"`, `"other"`)
	for name, c := range map[string]struct {
		again        string
		added, known int
	}{
		"the same":               {file, 0, 5},
		"saved differently":      {zipped("\ufeff[" + strings.NewReplacer("\n", ",\r\n\r\n", ":", ": ").Replace(strings.TrimSpace(file)) + "]"), 0, 5},
		"grown":                  {file + poll + loose + end, 3, 5},
		"with a line mended":     {start + call + poll + loose + poll + call, 1, 5},
		"after another file":     {other + file, 5, 5},
		"the rest of the run":    {call + poll + end, 3, 0},
		"another run, just like": {other, 5, 0},
	} {
		db := newDatabase(t)
		if first := db.importText(file); first.New != 5 || db.steps() != 4 {
			t.Fatalf("equal events of one file are not all stored: %+v", first)
		}
		if got := db.importText(c.again); got.New != c.added || got.Known != c.known || len(got.Rejected) > 0 {
			t.Errorf("%s: got %+v, want %d new and %d known", name, got, c.added, c.known)
		}
	}

	db := newDatabase(t)
	db.importText(file)
	db.importText(file + poll + end)
	before := db.detail("r")
	db.importText(file + poll + end)
	if run := db.detail("r"); run.Revision != before.Revision || run.DurationMS != 130 || run.Timeline[2].Kind != "llm" {
		t.Errorf("a grown file gives %+v", run.Run)
	}
}
