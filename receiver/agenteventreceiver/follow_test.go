package agenteventreceiver

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"go.opentelemetry.io/collector/consumer/consumererror"
	"go.opentelemetry.io/collector/extension/xextension/storage"
	"go.opentelemetry.io/collector/receiver/receivertest"
	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"

	"github.com/agentcol/agentcol/internal/attr"
)

// oneValue is a storage client for the follower's one key.
type oneValue struct {
	storage.Client
	value []byte
}

func (s *oneValue) Get(context.Context, string) ([]byte, error) { return s.value, nil }

func (s *oneValue) Set(_ context.Context, _ string, value []byte) error {
	s.value = value
	return nil
}

// folder is a follower of one glob in a temporary folder, polled by the test on its own clock.
type folder struct {
	sink
	t         *testing.T
	dir, glob string
	now       time.Time
	follower  *follower
	offsets   oneValue
	logs      *observer.ObservedLogs
}

func newFolder(t *testing.T, glob string) *folder {
	f := &folder{t: t, dir: t.TempDir(), glob: glob, now: time.Now()}
	f.start()
	t.Cleanup(f.stop)
	return f
}

func (f *folder) must(err error) {
	f.t.Helper()
	if err != nil {
		f.t.Fatal(err)
	}
}

func (f *folder) start() {
	settings := receivertest.NewNopSettings(NewFactory().Type())
	core, logs := observer.New(zap.WarnLevel)
	settings.Logger, f.logs = zap.New(core), logs
	out, err := newOutlet(settings, "file", &f.sink)
	f.must(err)
	f.follower = &follower{globs: []string{f.path(f.glob)}, out: out, offsets: &f.offsets}
	f.must(f.follower.load(f.t.Context()))
}

func (f *folder) stop()                   { f.follower.close(context.Background()) }
func (f *folder) path(name string) string { return filepath.Join(f.dir, name) }
func (f *folder) rename(from, to string)  { f.must(os.Rename(f.path(from), f.path(to))) }

func (f *folder) appendText(name, text string) {
	file, err := os.OpenFile(f.path(name), os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
	f.must(err)
	_, err = file.WriteString(text)
	f.must(errors.Join(err, file.Close()))
}

// write appends one event, with no identity, for each of the types.
func (f *folder) write(name, types string) {
	var text strings.Builder
	for typ := range strings.FieldsSeq(types) {
		fmt.Fprintf(&text, `{"type":%q,"run_id":"r"}`+"\n", typ)
	}
	f.appendText(name, text.String())
}

func (f *folder) poll() error {
	for {
		f.follower.scan(f.now)
		if more, err := f.follower.read(f.t.Context(), f.now); !more {
			return err
		}
	}
}

// expect polls twice, and checks every event passed on so far.
func (f *folder) expect(types string) {
	f.t.Helper()
	if f.must(errors.Join(f.poll(), f.poll())); f.types() != types {
		f.t.Fatalf("got %.200q, want %.200q", f.types(), types)
	}
}

func (f *folder) badLines() (lines []int64) {
	for _, entry := range f.logs.FilterMessage("Skipped a bad event").All() {
		lines = append(lines, entry.ContextMap()["line"].(int64))
	}
	return lines
}

func TestFollow_WaitsForAHalfWrittenLine(t *testing.T) {
	f := newFolder(t, "**/*.jsonl")
	f.expect("")
	f.must(os.Mkdir(f.path("sub"), 0o700))
	f.write("sub/e.jsonl", "a")
	f.appendText("sub/e.jsonl", "oops\n"+`{"type":"b","text":"北`[:21])
	f.expect("a")
	f.appendText("sub/e.jsonl", "北"[1:]+`"}`+"\n"+`{"type":"never finished`)
	f.expect("a b")
	f.must(os.Remove(f.path("sub/e.jsonl")))
	f.now = f.now.Add(2 * linger)
	f.expect("a b")
	if got := f.badLines(); !slices.Equal(got, []int64{2, 4}) || len(f.follower.files) != 0 {
		t.Errorf("named lines %v, and kept %d files", got, len(f.follower.files))
	}
}

func TestFollow_EstimatesOnlyWhatDidNotJustHappen(t *testing.T) {
	f := newFolder(t, "*.jsonl")
	f.write("e.jsonl", "old")
	f.expect("old")
	f.write("e.jsonl", "alone")
	f.write("new.jsonl", "new")
	f.expect("old alone new")
	f.write("e.jsonl", "x y")
	f.expect("old alone new x y")
	if got := strings.Join(f.values(attr.Estimated), " "); got != "true <nil> <nil> true true" {
		t.Errorf("estimated: %s", got)
	}
}

func TestFollow_Rotation(t *testing.T) {
	rotations := map[string]func(*folder){
		"rename": func(f *folder) { f.rename("e.jsonl", "e.jsonl.1") },
		"copy and truncate": func(f *folder) {
			data, _ := os.ReadFile(f.path("e.jsonl"))
			f.appendText("e.jsonl.1", string(data))
			f.must(os.Truncate(f.path("e.jsonl"), 0))
		},
	}
	for name, rotate := range rotations {
		for _, glob := range []string{"e.jsonl", "e.*"} {
			for _, down := range []bool{false, true} {
				t.Run(fmt.Sprint(name, " ", glob, " down=", down), func(t *testing.T) {
					f := newFolder(t, glob)
					f.write("e.jsonl", "a")
					f.expect("a")
					if down {
						f.stop()
					}
					f.write("e.jsonl", "b")
					rotate(f)
					f.write("e.jsonl", "c d e")
					if down {
						f.start()
					}
					f.expect("a b c d e")
					f.write("e.jsonl.1", "late")
					f.write("e.jsonl", "f")
					f.expect("a b c d e late f")
				})
			}
		}
	}
}

func TestFollow_TruncationAndDeletion(t *testing.T) {
	f := newFolder(t, "*.jsonl")
	f.write("e.jsonl", "a x")
	f.expect("a x")
	f.must(os.Truncate(f.path("e.jsonl"), 0))
	f.write("e.jsonl", "b x c")
	f.expect("a x b x c")
	f.write("e.jsonl", "d")
	f.must(os.Remove(f.path("e.jsonl")))
	f.write("e.jsonl", "b")
	f.expect("a x b x c d b")
	if ids := f.values("event_id"); distinct(ids) != len(ids) {
		t.Errorf("different events share an id: %v", ids)
	}
}

func TestFollow_ReadingAgainGivesTheSameIDs(t *testing.T) {
	f := newFolder(t, "*")
	f.write("e.jsonl", "a a")
	f.expect("a a")
	f.write("e.jsonl", "a")
	f.expect("a a a")
	f.stop()
	f.offsets.value = nil
	f.rename("e.jsonl", "renamed.jsonl")
	f.start()
	f.expect("a a a a a a")
	if ids := f.values("event_id"); distinct(ids) != 3 || !slices.Equal(ids[:3], ids[3:]) {
		t.Errorf("got ids %v", ids)
	}
}

func TestFollow_MovesOnOnlyAfterACommit(t *testing.T) {
	f := newFolder(t, "*")
	many := strings.TrimSpace(strings.Repeat("a b ", 20_000))
	f.write("e.jsonl", many)
	f.appendText("e.jsonl", "oops\n")
	batches := 0
	f.before = func() error {
		if batches++; batches == 2 || batches == 3 {
			return errors.New("locked")
		}
		return nil
	}
	for range 2 {
		if err := f.poll(); !errors.Is(err, errRefused) {
			t.Fatalf("got %v", err)
		}
		f.stop()
		f.start()
	}
	if f.expect(many); !slices.Equal(f.badLines(), []int64{40_001}) {
		t.Errorf("named lines %v", f.badLines())
	}

	f.before = func() error { return consumererror.NewPermanent(errors.New("never")) }
	f.write("e.jsonl", "rejected")
	f.expect(many)
	f.before = nil
	f.write("e.jsonl", "next")
	f.expect(many + " next")
}

func TestFollow_ABacklogKeepsEachRunInOrder(t *testing.T) {
	f := newFolder(t, "*")
	const runs, events = 10, 15_000
	var text strings.Builder
	for i := range events {
		fmt.Fprintf(&text, `{"type":"t","run_id":"r%d","n":%d}`+"\n", i%runs, i/runs)
	}
	f.appendText("e.jsonl", text.String())
	f.must(f.poll())
	next := map[any]int64{}
	for _, e := range f.events {
		if e["n"] != next[e["run_id"]] {
			t.Fatalf("got %v after %d steps of its run", e, next[e["run_id"]])
		}
		next[e["run_id"]]++
	}
	if len(f.events) != events {
		t.Errorf("got %d events", len(f.events))
	}
}

func TestFollow_ManyFilesAndOddOnes(t *testing.T) {
	f := newFolder(t, "*")
	const files = 2*maxOpenFiles + 10
	for round := 1; round <= 2; round++ {
		for i := range files {
			f.write(fmt.Sprint(i), "a")
		}
		f.appendText("old.gz", zipped(good))
		f.expect(strings.TrimSpace(strings.Repeat("a ", round*files)))
	}
	open := slices.DeleteFunc(slices.Clone(f.follower.files), func(file *file) bool { return file.handle == nil })
	if warnings := f.logs.All(); len(open) > maxOpenFiles || len(warnings) != 1 || distinct(f.values("event_id")) != 2*files {
		t.Errorf("%d files are open; warnings: %v", len(open), warnings)
	}
}
