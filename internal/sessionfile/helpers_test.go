package sessionfile_test

import (
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/agentcol/agentcol/internal/engine"
	"github.com/agentcol/agentcol/internal/importer"
	"github.com/agentcol/agentcol/internal/model"
	"github.com/agentcol/agentcol/internal/query"
	"github.com/agentcol/agentcol/internal/wiring"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

type file struct{ path, text string }

// fileOf joins records into lines. In them, @N stands for a time N milliseconds into 2026.
func fileOf(path string, records ...string) file {
	pieces := strings.Split(strings.Join(records, "\n")+"\n", "@")
	for i, piece := range pieces[1:] {
		rest := strings.TrimLeft(piece, "0123456789")
		ms := must(time.ParseDuration(piece[:len(piece)-len(rest)] + "ms"))
		pieces[i+1] = `"` + epoch.Add(ms).Format(time.RFC3339Nano) + `"` + rest
	}
	return file{path, strings.Join(pieces, "")}
}

var epoch = time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)

type database struct {
	query.Database
	t    *testing.T
	path string
}

func newDatabase(t *testing.T) *database {
	path := filepath.Join(t.TempDir(), "test.db")
	db := &database{must(engine.Open(path)), t, path}
	t.Cleanup(func() { db.Close() })
	return db
}

func (db *database) load(files ...file) importer.Result {
	db.t.Helper()
	im := must(importer.Open(db.t.Context(), db, db.path, wiring.Chain{}.Complete(), importer.Options{}))
	for _, f := range files {
		if err := im.Import(db.t.Context(), f.path, strings.NewReader(f.text)); err != nil {
			db.t.Fatal(err)
		}
	}
	return must(im.Close(db.t.Context()))
}

// runs gives them oldest first.
func (db *database) runs() (runs []*model.RunDetail) {
	list, _, err := db.Runs(db.t.Context(), query.Filter{})
	for _, run := range must(list, err) {
		runs = append(runs, must(db.Detail(db.t.Context(), run.Ref, query.WithContent)))
	}
	slices.SortFunc(runs, func(a, b *model.RunDetail) int {
		return slices.Compare([]string{a.StartedAt.Format(time.StampMilli), a.Prompt}, []string{b.StartedAt.Format(time.StampMilli), b.Prompt})
	})
	return runs
}

// outline gives a line for each run, and an indented one for each of its steps.
func (db *database) outline() string {
	var out strings.Builder
	for _, run := range db.runs() {
		fmt.Fprintf(&out, "\n%s in %s: %s after %vms", run.Prompt, run.SessionRef, run.Status, run.DurationMS)
		for _, s := range run.Timeline {
			fmt.Fprintf(&out, "\n%s%s %s", strings.Repeat("  ", s.Depth+1), s.Kind, s.Name)
			if s.Usage != nil {
				fmt.Fprintf(&out, " %d+%d", s.Usage.InputTokens, s.Usage.OutputTokens)
			}
			if s.Status != model.StatusSuccess {
				fmt.Fprint(&out, " ", s.Status)
			}
		}
	}
	return out.String()
}

// expect checks the outline of some files: read at once, and then as they grew, in any order and many times.
func expect(t *testing.T, want string, files ...file) *database {
	t.Helper()
	whole := newDatabase(t)
	if result := whole.load(files...); len(result.Rejected) > 0 {
		t.Fatal(result.Rejected)
	}
	if diff := cmp.Diff(want, whole.outline()); diff != "" {
		t.Fatalf("%s\ngot:%s", diff, whole.outline())
	}
	if again := whole.load(files...); again.New > 0 {
		t.Errorf("a second import stored %d records", again.New)
	}
	for seed := range uint64(3) {
		grown := newDatabase(t)
		grown.load(growth(seed, files)...)
		if diff := cmp.Diff(want, grown.outline()); diff != "" {
			t.Fatalf("growing, with seed %d:\n%s", seed, diff)
		}
	}
	return whole
}

// growth gives the files as they were after each line and in the middle of some, shuffled.
func growth(seed uint64, files []file) (states []file) {
	random := rand.New(rand.NewPCG(seed, 0))
	for _, f := range files {
		end := 0
		for line := range strings.Lines(f.text) {
			states = append(states, file{f.path, f.text[:end+random.IntN(len(line))]})
			end += len(line)
		}
		states = append(states, f)
	}
	random.Shuffle(len(states), func(i, j int) { states[i], states[j] = states[j], states[i] })
	return states
}

// logs gives an OTLP request of a client's log events, each as its time and then pairs of a name and a value.
func logs(events ...string) file {
	var records []string
	for _, e := range events {
		words := strings.Fields(e)
		var attributes []string
		for pair := range slices.Chunk(words[1:], 2) {
			attributes = append(attributes, fmt.Sprintf(`{"key":%q,"value":{"stringValue":%q}}`, pair[0], pair[1]))
		}
		at := epoch.Add(must(time.ParseDuration(words[0] + "ms")))
		records = append(records, fmt.Sprintf(`{"timeUnixNano":"%d","attributes":[%s]}`, at.UnixNano(), strings.Join(attributes, ",")))
	}
	return file{"otlp.json", `{"resourceLogs":[{"scopeLogs":[{"logRecords":[` + strings.Join(records, ",") + "]}]}]}\n"}
}
