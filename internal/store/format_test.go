package store_test

import (
	"bytes"
	"compress/gzip"
	"flag"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/agentcol/agentcol/internal/attr"
	"github.com/agentcol/agentcol/internal/enginetest"
	"github.com/agentcol/agentcol/internal/query"
	"github.com/agentcol/agentcol/internal/spantest"
	"github.com/agentcol/agentcol/internal/store"
)

var writeFormat = flag.Bool("write-format", false, "write testdata/formatN.db.gz for a new format version N")

// formatSample is what each file in testdata holds. It may grow only with a new format.
func formatSample() (spans []spantest.Span, runs []string) {
	spans, runs = spantest.Placements()
	spans = append(spans, event("zz", 1, "tool_call", tool, 0, 5).Failing("boom").With(attr.ToolName, "ls", attr.ToolArguments, `{"path":"."}`, attr.UserID, "u1", attr.StepIndex, 7))
	spans = append(spans, enginetest.Conversation("zzz", "topic", 0, 20)...)
	return spans, append(runs, "zz -: 1 steps, 0 tokens", "zzz -: 20 steps, 40 tokens")
}

// unpack copies a file of testdata, and does not open it.
func unpack(t *testing.T, name string) *db {
	d := &db{t: t, path: filepath.Join(t.TempDir(), "old.db")}
	d.check(os.WriteFile(d.path, must(io.ReadAll(must(gzip.NewReader(bytes.NewReader(must(os.ReadFile("testdata/"+name+".db.gz"))))))), 0o600))
	return d
}

// A released database must open whole in every later release. This fails if the
// schema, the packed fields or the hashes change without a migration.
func TestOpen_ReadsEveryReleasedFormat(t *testing.T) {
	spans, want := formatSample()
	current := openDB(t)
	current.send(spans...)
	version := queryOne[int](current, `PRAGMA user_version`)
	if *writeFormat {
		current.restart()
		var packed bytes.Buffer
		w := gzip.NewWriter(&packed)
		must(w.Write(must(os.ReadFile(current.path))))
		current.check(w.Close())
		current.check(os.WriteFile(fmt.Sprintf("testdata/format%d.db.gz", version), packed.Bytes(), 0o600))
	}

	const schema = `SELECT group_concat(sql) FROM (SELECT sql FROM sqlite_master ORDER BY name)`
	for ; version > 0; version-- {
		d := unpack(t, fmt.Sprint("format", version))
		d.Store = must(store.Open(d.path))
		if queryOne[string](d, schema) != queryOne[string](current, schema) {
			t.Errorf("format %d does not open with the current schema", version)
		}
		d.send(spans...) // They are all resends.
		if got := enginetest.DescribeRuns(d.runs(query.Filter{})); !slices.Equal(got, want) {
			t.Errorf("format %d:\ngot  %q\nwant %q", version, got, want)
		}
		run := must(d.Detail(t.Context(), "zz", query.WithContent))
		step := run.Timeline[0]
		if got := fmt.Sprintln(run.UserID, step.Name, *step.StepIndex, step.Input, step.Findings[0].Detail); got != "u1 ls 7 {\"path\":\".\"} ls failed: boom\n" {
			t.Errorf("format %d: got %s", version, got)
		}
		if last := must(d.Detail(t.Context(), "zzz", query.WithContent)).Timeline[19]; string(last.Input) != spans[len(spans)-1].Attrs[attr.InputMessages] {
			t.Errorf("format %d: got %s", version, last.Input)
		}
		d.assertConsistent()
		d.check(d.Close())
	}
}
