package follow

import (
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"go.opentelemetry.io/collector/pdata/ptrace"
	"go.uber.org/goleak"
	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// testFolder is a follower of one glob in a temporary folder, polled by the test
// on its own clock. It stands for the follower's pipeline and store too.
type testFolder struct {
	t         *testing.T
	dir, glob string
	now       time.Time
	follower  *Follower
	logs      *observer.ObservedLogs

	mu sync.Mutex
	// events holds each span's attributes, with its name as "type". before, if set, may refuse a batch.
	events  []map[string]any
	before  func([]map[string]any) error
	dropped map[string]int

	saved     map[string][]byte
	keysSaved int
	saveErr   error
}

func (f *testFolder) SendSpans(_ context.Context, spans ptrace.Traces) error {
	var events []map[string]any
	for _, span := range spans.ResourceSpans().At(0).ScopeSpans().At(0).Spans().All() {
		e := span.Attributes().AsRaw()
		e["type"] = span.Name()
		events = append(events, e)
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.before != nil {
		if err := f.before(events); err != nil {
			return err
		}
	}
	f.events = append(f.events, events...)
	return nil
}

func (f *testFolder) Drop(_ context.Context, cause string, n int) { f.dropped[cause] += n }

func (f *testFolder) Load(context.Context) (map[string][]byte, error) { return f.saved, nil }

func (f *testFolder) Save(_ context.Context, changes map[string][]byte) error {
	if f.saveErr == nil {
		f.keysSaved += len(changes)
		maps.Copy(f.saved, changes)
		maps.DeleteFunc(f.saved, func(_ string, value []byte) bool { return value == nil })
	}
	return f.saveErr
}

func newFolder(t *testing.T, glob string) *testFolder {
	f := &testFolder{t: t, dir: t.TempDir(), glob: glob, now: time.Now(), saved: map[string][]byte{}, dropped: map[string]int{}}
	f.start()
	t.Cleanup(f.stop)
	return f
}

func (f *testFolder) must(err error) {
	f.t.Helper()
	if err != nil {
		f.t.Fatal(err)
	}
}

func (f *testFolder) start() {
	core, logs := observer.New(zap.WarnLevel)
	follower, err := New(f.t.Context(), Settings{Globs: []string{f.path(f.glob)}, Pipeline: f, Store: f, Logger: zap.New(core)})
	f.must(err)
	f.follower, f.logs = follower, logs
	// The test's clock takes over.
	follower.savedAt, follower.scannedAt = f.now, f.now
	for _, file := range follower.files {
		file.activeAt = f.now
	}
}

func (f *testFolder) stop() { f.follower.close(context.Background()) }

// kill is stop with nothing saved.
func (f *testFolder) kill() {
	for _, file := range f.follower.files {
		file.release()
	}
}

func (f *testFolder) path(name string) string { return filepath.Join(f.dir, name) }
func (f *testFolder) rename(from, to string)  { f.must(os.Rename(f.path(from), f.path(to))) }

func (f *testFolder) text(name string) string {
	data, err := os.ReadFile(f.path(name))
	f.must(err)
	return string(data)
}

func (f *testFolder) appendText(name, text string) {
	file, err := os.OpenFile(f.path(name), os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
	f.must(err)
	_, err = file.WriteString(text)
	f.must(errors.Join(err, file.Close()))
}

// write appends one event, with no identity, for each of the types.
func (f *testFolder) write(name, types string) {
	var text strings.Builder
	for typ := range strings.FieldsSeq(types) {
		fmt.Fprintf(&text, `{"type":%q,"run_id":"r"}`+"\n", typ)
	}
	f.appendText(name, text.String())
}

func zipped(text string) string {
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	_, _ = w.Write([]byte(text))
	w.Close()
	return out.String()
}

// poll is one round of Run, and more while a file has more.
func (f *testFolder) poll() error {
	for {
		f.follower.watch(f.now)
		if f.follower.stale {
			f.follower.scan(f.now)
		}
		if more, err := f.follower.read(f.t.Context(), f.now); !more {
			return err
		}
	}
}

// values gives one field of every event so far.
func (f *testFolder) values(key string) (values []string) {
	for _, e := range f.events {
		values = append(values, fmt.Sprint(e[key]))
	}
	return values
}

func (f *testFolder) types() string { return strings.Join(f.values("type"), " ") }

func distinct(values []string) int { return len(slices.Compact(slices.Sorted(slices.Values(values)))) }

// expect polls twice, and checks every event passed on so far.
func (f *testFolder) expect(types string) {
	f.t.Helper()
	f.must(errors.Join(f.poll(), f.poll()))
	if f.types() != types {
		f.t.Fatalf("got %.200q, want %.200q", f.types(), types)
	}
}

func (f *testFolder) loggedLines(message string) (lines []int64) {
	for _, entry := range f.logs.FilterMessage(message).All() {
		lines = append(lines, entry.ContextMap()["line"].(int64))
	}
	return lines
}
