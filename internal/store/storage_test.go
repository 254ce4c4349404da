package store_test

import (
	"fmt"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/agentcol/agentcol/internal/attr"
	"github.com/agentcol/agentcol/internal/enginetest"
	"github.com/agentcol/agentcol/internal/model"
	"github.com/agentcol/agentcol/internal/query"
	"github.com/agentcol/agentcol/internal/spantest"
	"github.com/agentcol/agentcol/internal/store"
)

// bulky is a run of n steps of 10 KB each, which ends endMS after the epoch.
func bulky(name string, n int, endMS int64) (spans []spantest.Span) {
	text := strings.Repeat("some words ", 900)
	for i := range uint64(n) {
		spans = append(spans, event(name, i+1, "tool_call", tool, endMS-1, endMS).With(attr.ToolResult, fmt.Sprint(text, name, i)))
	}
	return spans
}

func size(path string) int64 { return must(os.Stat(path)).Size() }

func TestStore_SendersSearchesAndRetentionAtOnce(t *testing.T) {
	d := openDB(t)
	ctx := t.Context()
	now := time.Since(spantest.Epoch).Milliseconds()
	var senders, others sync.WaitGroup
	var acknowledged atomic.Int64
	var done atomic.Bool
	report := func(err error) {
		if err != nil {
			t.Error(err)
		}
	}
	for sender := range 8 {
		senders.Go(func() {
			for i := range 20 {
				report(d.WriteTraces(ctx, spantest.Traces(append(bulky(fmt.Sprint("new", sender, "-", i), 5, now), bulky(fmt.Sprint("old", sender, "-", i), 2, 0)...)...)))
				acknowledged.Add(5)
			}
		})
	}
	prune := func() error { _, err := d.Prune(ctx, query.Retention{MaxAge: time.Hour}); return err }
	for _, work := range []func() error{prune, func() error { return d.Search(ctx, "absent", func(model.Hit) bool { return true }) }} {
		others.Go(func() {
			for !done.Load() {
				report(work())
			}
		})
	}
	senders.Wait()
	done.Store(true)
	others.Wait()
	d.check(prune())
	if stored := must(d.Summary(ctx)).Events; stored != acknowledged.Load() {
		t.Errorf("%d steps stored, %d acknowledged", stored, acknowledged.Load())
	}
	d.assertConsistent()
}

const maxWAL = 64 << 20

func TestStore_LogStaysBoundedUnderOurOwnReaders(t *testing.T) {
	d := openDB(t)
	d.send(bulky("first", 100, 0)...)
	release := make(chan struct{})
	var readers sync.WaitGroup
	var done atomic.Bool
	readers.Go(func() { _ = d.Search(t.Context(), "words", func(model.Hit) bool { <-release; return false }) })
	for range 2 {
		readers.Go(func() {
			for !done.Load() {
				_ = d.Search(t.Context(), "absent", func(model.Hit) bool { return true })
			}
		})
	}
	defer func() { close(release); done.Store(true); readers.Wait() }()
	for i := range 100 { // 200 MB
		d.send(bulky(fmt.Sprint(i), 200, 0)...)
		if size(d.path+"-wal") > maxWAL {
			t.Fatalf("the log has %d bytes", size(d.path+"-wal"))
		}
	}
}

func TestStore_LogStaysBoundedUnderAnotherProgramsReader(t *testing.T) {
	d := openDB(t)
	d.send(bulky("first", 1, 0)...)
	reader := must(d.outside().Begin())
	d.check(reader.QueryRow(`SELECT count(*) FROM records`).Scan(new(int)))
	var refusal error
	for i := 0; i < 100 && refusal == nil; i++ {
		refusal = d.WriteTraces(t.Context(), spantest.Traces(bulky(fmt.Sprint(i), 200, 0)...))
	}
	if wal := size(d.path + "-wal"); refusal == nil || !strings.Contains(refusal.Error(), "another program") || wal > maxWAL {
		t.Errorf("the log has %d bytes, and the refusal is %v", wal, refusal)
	}
	d.check(reader.Rollback())
	d.send(bulky("after", 1, 0)...)
}

func TestStore_RecoversFromAnotherProgramsWriteLock(t *testing.T) {
	d := openDB(t)
	holder := must(d.outside().Begin())
	must(holder.Exec(`DELETE FROM dropped`))
	if err := d.WriteTraces(t.Context(), spantest.Traces(bulky("a", 1, 0)...)); err == nil || !strings.Contains(err.Error(), "write lock") {
		t.Errorf("got %v, want a refusal that names the lock", err)
	}
	if runs := d.runs(query.Filter{}); len(runs) != 0 {
		t.Errorf("reads under the lock give %d runs", len(runs))
	}
	d.check(holder.Rollback())
	d.send(bulky("a", 1, 0)...)
	d.assertConsistent()
}

func TestStore_PruneLeavesNoRowBehind(t *testing.T) {
	d := openDB(t)
	spans, _ := spantest.Placements()
	d.send(spans...)
	d.send(bulky("larger than one transaction", 2000, 0)...)
	d.check(d.SaveVerdict(t.Context(), "outer", 1, model.Verdict{}))
	runs := len(d.runs(query.Filter{}))
	if n := must(d.Prune(t.Context(), query.Retention{})); n != 0 {
		t.Errorf("%d runs were deleted with no limit", n)
	}
	if n := must(d.Prune(t.Context(), query.Retention{MaxAge: time.Hour})); int(n) != runs {
		t.Errorf("%d of %d runs were deleted", n, runs)
	}
	for table := range strings.SplitSeq(queryOne[string](d, `SELECT group_concat(name) FROM sqlite_master WHERE type = 'table' AND name != 'counters'`), ",") {
		if n := queryOne[int](d, `SELECT count(*) FROM `+table); n != 0 {
			t.Errorf("%s has %d rows", table, n)
		}
	}
	if left := size(d.path) + size(d.path+"-wal"); left > 1<<20 {
		t.Errorf("the files still take %d bytes", left)
	}
}

func TestStore_PruneBySizeKeepsTheNewest(t *testing.T) {
	d := openDB(t)
	for _, i := range []int64{5, 2, 8, 0, 9, 1, 7, 3, 6, 4} {
		d.send(bulky(fmt.Sprint(i), 60, i*1000)...) // 1 MB of pages
	}
	const limit = 4_000_000
	must(d.Prune(t.Context(), query.Retention{MaxBytes: limit}))
	if got := enginetest.Refs(d.runs(query.Filter{})); got != "9 8 7" || size(d.path) > limit {
		t.Errorf("runs %q are left, in %d bytes", got, size(d.path))
	}
	d.assertConsistent()
}

func TestMemory_IsBounded(t *testing.T) {
	d := &db{Store: must(store.Open(store.Memory)), t: t}
	defer d.Close()
	d.check(d.Configure(t.Context(), query.Settings{}))
	const runs = 100
	for i := range int64(runs) { // 160 MB of pages
		d.send(bulky(fmt.Sprint(i), 100, i)...)
	}
	for deadline := time.Now().Add(time.Minute); len(d.runs(query.Filter{})) > runs/2; time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("the oldest runs were never deleted")
		}
	}
	if newest := d.runs(query.Filter{Limit: 1}); enginetest.Refs(newest) != "99" {
		t.Errorf("the newest run is %q", enginetest.Refs(newest))
	}
}
