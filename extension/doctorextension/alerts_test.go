package doctorextension

import (
	"encoding/json"
	"errors"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"sync/atomic"
	"testing"
	"time"

	"go.opentelemetry.io/collector/config/configopaque"
	"go.opentelemetry.io/collector/confmap"
	"go.opentelemetry.io/collector/extension/extensiontest"
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/agentcol/agentcol/internal/alert"
	"github.com/agentcol/agentcol/internal/attr"
	"github.com/agentcol/agentcol/internal/store"
)

// ward is an alerter that is stepped by hand, with a webhook of its own.
type ward struct {
	*alerter
	t      *testing.T
	doctor *doctor
	db     *store.Store
	// status is what the webhook answers, and got holds what it was sent.
	status atomic.Int32
	got    chan alert.Alert
	runs   byte
}

func openWard(t *testing.T, perHour int) *ward {
	w := &ward{t: t, got: make(chan alert.Alert, 1)}
	w.status.Store(http.StatusOK)
	server := httptest.NewServer(http.HandlerFunc(func(reply http.ResponseWriter, r *http.Request) {
		var a alert.Alert
		_ = json.NewDecoder(r.Body).Decode(&a) // An empty alert fails the test.
		w.got <- a
		reply.WriteHeader(int(w.status.Load()))
	}))
	t.Cleanup(server.Close)
	config := createDefaultConfig().(*Config)
	config.Webhook.URL, config.Webhook.MaxPerHour = configopaque.String(server.URL), perHour
	var err1, err2 error
	w.doctor, err1 = newDoctor(config, extensiontest.NewNopSettings(NewFactory().Type()), nil)
	w.db, err2 = store.Open(filepath.Join(t.TempDir(), "a.db"))
	if err := errors.Join(err1, err2); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { w.db.Close() })
	w.doctor.store = w.db
	w.alerter = w.doctor.newAlerter(t.Context())
	return w
}

// fail stores a run that raised each of the messages.
func (w *ward) fail(messages ...string) {
	td := ptrace.NewTraces()
	spans := td.ResourceSpans().AppendEmpty().ScopeSpans().AppendEmpty().Spans()
	for _, message := range messages {
		w.runs++
		span := spans.AppendEmpty()
		span.SetTraceID(pcommon.TraceID{w.runs})
		span.SetSpanID(pcommon.SpanID{1})
		span.SetStartTimestamp(pcommon.NewTimestampFromTime(time.Now()))
		span.SetEndTimestamp(span.StartTimestamp())
		span.Status().SetCode(ptrace.StatusCodeError)
		span.Status().SetMessage(message)
		span.Attributes().PutStr(attr.Kind, "error")
	}
	if err := w.db.WriteTraces(w.t.Context(), td); err != nil {
		w.t.Fatal(err)
	}
}

// want steps the alerter so long from now, and checks how many issues its post covers, or that it made none.
func (w *ward) want(later time.Duration, issues int) {
	w.t.Helper()
	err := w.step(w.t.Context(), time.Now().Add(later+storeClockStep))
	covered := 0
	if len(w.got) > 0 {
		covered = 1 + (<-w.got).More
	}
	if covered != issues || (err != nil) != (issues > 0 && w.status.Load() != http.StatusOK) {
		w.t.Fatalf("after %v the post covers %d issues, want %d; error: %v", later, covered, issues, err)
	}
}

func TestAlerter_TheLastPostOfAnHourCoversAFlood(t *testing.T) {
	w := openWard(t, 2)
	w.fail("disk full", "no stock", "bad card", "lost key", "disk full")
	w.want(0, 1)
	w.want(0, 3)
	time.Sleep(2 * storeClockStep) // The next run must end after the time that was last polled.
	w.fail("cold feet")
	w.want(59*time.Minute, 0)
	w.want(61*time.Minute, 1)
	w.want(62*time.Minute, 0)
}

func TestAlerter_KeepsWhatItCouldNotPost(t *testing.T) {
	w := openWard(t, 10)
	w.status.Store(http.StatusServiceUnavailable)
	w.fail("disk full")
	w.want(0, 1)
	w.quietFor(firstPause)
	w.want(time.Hour, 1)
	w.quietFor(2 * firstPause)

	w.status.Store(http.StatusOK)
	w.alerter = w.doctor.newAlerter(t.Context())
	w.want(2*time.Hour, 1)
	w.alerter = w.doctor.newAlerter(t.Context())
	w.want(3*time.Hour, 0)
}

// quietFor checks the length of the pause, and that nothing is posted in it.
func (w *ward) quietFor(pause time.Duration) {
	w.t.Helper()
	if err := w.step(w.t.Context(), w.quietUntil.Add(-time.Second)); err != nil || len(w.got) > 0 || w.pause != pause {
		w.t.Fatalf("the pause is %v, want %v; error: %v", w.pause, pause, err)
	}
}

func TestUIAddress(t *testing.T) {
	for want, ui := range map[string]map[string]any{
		"http://127.0.0.1:80": {"endpoint": "127.0.0.1:80"}, "https://[::1]:1": {"endpoint": "[::1]:1", "tls": map[string]any{"cert_file": "c"}}, "": nil,
	} {
		conf := confmap.NewFromStringMap(map[string]any{"service::extensions": []any{"agent_ui"}, "extensions::agent_ui": ui})
		if got := uiAddress(conf); got != want {
			t.Errorf("%v gives %q, want %q", ui, got, want)
		}
	}
}
