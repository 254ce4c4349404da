package follow

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/cespare/xxhash/v2"
	"go.opentelemetry.io/collector/consumer/consumererror"

	"github.com/agentcol/agentcol/internal/attr"
)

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
	f.expect("a b")
	f.now = f.now.Add(2 * linger)
	f.expect("a b")
	if got := f.loggedLines("Skipped a bad event"); !slices.Equal(got, []int64{2, 4}) || len(f.follower.files) != 0 {
		t.Errorf("named lines %v, and kept %d files", got, len(f.follower.files))
	}
}

func TestFollow_EstimatesOnlyWhatDidNotJustHappen(t *testing.T) {
	f := newFolder(t, "*.jsonl")
	f.stop()
	f.write("e.jsonl", "old")
	f.start()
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
	clear(f.saved)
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
	f.before = func([]map[string]any) error {
		batches++
		if batches == 2 || batches == 3 {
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
	f.expect(many)
	if !slices.Equal(f.loggedLines("Skipped a bad event"), []int64{40_001}) {
		t.Errorf("named lines %v", f.loggedLines("Skipped a bad event"))
	}
}

func TestFollow_LeavesOutOnlyTheEventThatIsRefusedForGood(t *testing.T) {
	f := newFolder(t, "*")
	f.before = func(events []map[string]any) error {
		if slices.ContainsFunc(events, func(e map[string]any) bool { return e["type"] == "bad" }) {
			return consumererror.NewPermanent(errors.New("never"))
		}
		return nil
	}
	many := strings.Repeat("a b ", 4000)
	f.write("e.jsonl", many+"bad "+many+"last")
	f.expect(many + many + "last")
	if lines := f.loggedLines("The pipeline refused an event for good"); f.dropped["pipeline"] != 1 || !slices.Equal(lines, []int64{8001}) {
		t.Errorf("dropped %v, and named lines %v", f.dropped, lines)
	}
}

func TestFollow_SendsNothingOfAFileThatIsNotOnRecord(t *testing.T) {
	f := newFolder(t, "*")
	f.saveErr = errors.New("disk full")
	f.write("e.jsonl", "a")
	if err := f.poll(); err == nil || f.types() != "" {
		t.Errorf("sent %q: %v", f.types(), err)
	}
	f.saveErr = nil
	f.expect("a")
}

func TestFollow_ReadsTheFirstReleasesOffsets(t *testing.T) {
	f := newFolder(t, "e.jsonl")
	f.stop()
	f.write("e.jsonl.1", "older")
	f.write("e.jsonl", "a b")
	id, _, err := statPath(f.path("e.jsonl"))
	f.must(err)
	const first = `{"type":"a","run_id":"r"}`
	f.saved = map[string][]byte{ListKey: fmt.Appendf(nil, `[{"id":{"device":%d,"inode":%d},"path":%q,"position":{"offset":%d,"lines":0},"mark":%d,"identity":7}]`,
		id.Device, id.Inode, f.path("e.jsonl"), len(first), xxhash.Sum64String(first+first))}
	f.start()
	f.expect("b")
	f.stop()
	f.start()
	f.expect("b")
}

func TestFollow_QuietFilesAreLookedAtInTurn(t *testing.T) {
	f := newFolder(t, "**/*.jsonl")
	const files, folders = 4 * quietPerPoll, 10
	age := func(name string) { f.must(os.Chtimes(f.path(name), f.now, f.now.Add(-time.Hour))) }
	name := func(i int) string { return fmt.Sprintf("%d/%d.jsonl", i%folders, i) }
	for i := range files {
		f.must(os.MkdirAll(f.path(fmt.Sprint(i%folders)), 0o700))
		f.write(name(i), "a")
		age(name(i))
		age(fmt.Sprint(i % folders))
	}
	age(".")
	f.must(f.poll())
	f.follower.stale = true
	f.must(f.poll())
	f.must(f.follower.save(t.Context(), f.now))

	// Neither growth nor rest needs a scan, and only what has changed is saved.
	scannedAt, saves := f.follower.scannedAt, f.keysSaved
	f.now = f.now.Add(saveInterval)
	f.write(name(7), "b")
	for range files / quietPerPoll {
		f.must(f.poll())
	}
	f.must(f.follower.save(t.Context(), f.now))
	if len(f.events) != files+1 || f.follower.scannedAt != scannedAt || f.keysSaved != saves+1 {
		t.Errorf("%d events, scanned %v later, saved %d keys", len(f.events), f.follower.scannedAt.Sub(scannedAt), f.keysSaved-saves)
	}
	f.write(name(files), "c")
	f.must(f.poll())
	if len(f.events) != files+2 {
		t.Error("a new file was not found at once")
	}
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
		f.appendText("zipped", zipped(`{"type":"z"}`))
		f.expect(strings.TrimSpace(strings.Repeat("a ", round*files)))
	}
	open := slices.DeleteFunc(slices.Clone(f.follower.files), func(file *file) bool { return file.handle == nil })
	if warnings := f.logs.FilterMessageSnippet("Cannot").All(); len(open) > maxOpenFiles || len(warnings) != 1 || distinct(f.values("event_id")) != 2*files {
		t.Errorf("%d files are open; warnings: %v", len(open), warnings)
	}
}
