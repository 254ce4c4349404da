//go:build e2e

package e2e

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/agentcol/agentcol/internal/spantest"
)

// forEachVendor gives a test a backend that is still down, and a collector that is not yet started.
func forEachVendor(t *testing.T, test func(t *testing.T, b *mockBackend, a *agentcol, args []string)) {
	for _, v := range []vendor{grafanaCloud, tempo, datadogIntake, datadogAgent} {
		t.Run(v.config, func(t *testing.T) {
			b, a := newMockBackend(t, v), newAgentcol(t)
			test(t, b, a, a.aimAt(v.config, b))
		})
	}
}

func TestOutputs_DeliverRedactedData(t *testing.T) {
	forEachVendor(t, func(t *testing.T, b *mockBackend, a *agentcol, args []string) {
		b.Listen()
		a.Start(args...)
		sendLogEvent(a, spantest.Span{}, 0, map[string]any{"note": "a log with " + madeUpKey})
		a.SendEvents(`{"type":"llm_call","run_id":"r","latency_ms":5,"input":"an event with ` + madeUpKey + `"}` + "\n" + `{"type":"run_end","run_id":"r"}`)
		b.Await(2) // The call and the root.
		if b.takeLogs {
			eventually(t, "the log record", func() bool { _, logs, _ := b.Received(); return logs == 1 })
		}
		a.Stop()
		if _, _, bodies := b.Received(); strings.Contains(bodies, madeUpKey) || !strings.Contains(bodies, "an event with ***") {
			t.Error("the backend did not get the masked text")
		}
		if run := onlyRun(a); run.LLMCalls != 1 {
			t.Errorf("SQLite has %d model calls, want 1", run.LLMCalls)
		}
		a.AssertAbsent(madeUpKey, grafanaToken, datadogKey)
	})
}

func TestOutputs_StayUnderTheSizeLimit(t *testing.T) {
	forEachVendor(t, func(t *testing.T, b *mockBackend, a *agentcol, args []string) {
		b.Listen()
		a.Start(append(args, "--set=connectors.best_effort.max_trace_bytes=0")...)
		sendBatch(a, aroundAHugeSpan()...)
		b.Await(200)
		// 9 MB of spans that each fit are split over several requests.
		sendBatch(a, chats(200, 300, strings.Repeat("word ", 6000))...)
		b.Await(500)
		if got := storedSteps(a); got != 501 {
			t.Errorf("SQLite has %d steps, want 501", got)
		}
		if !strings.Contains(a.Log(), "exceeds the max size") {
			t.Error("the huge span was left out with no warning")
		}
	})
}

func TestOutputs_CatchUpAcrossRestarts(t *testing.T) {
	forEachVendor(t, func(t *testing.T, b *mockBackend, a *agentcol, args []string) {
		a.Start(args...)
		sendSpans(a, chats(0, 25, "queued with "+madeUpKey)...)
		eventually(t, "a warning", func() bool { return strings.Contains(a.Log(), "not taking data") })
		a.Stop()
		a.Start(args...)
		sendSpans(a, chats(25, 25, "queued with "+madeUpKey)...)
		a.Kill()

		queues, _ := filepath.Glob(filepath.Join(a.Dir, "agentcol-data", "*traces"))
		if len(queues) != 1 {
			t.Fatalf("got queue files %q, want one", queues)
		}
		if data, _ := os.ReadFile(queues[0]); !strings.Contains(string(data), "queued with ***") {
			t.Error("the queue file lacks the masked text")
		}
		if info, err := os.Stat(queues[0]); err != nil || info.Mode().Perm() != 0o600 {
			t.Errorf("the queue file is not private: %v", err)
		}
		a.AssertAbsent(madeUpKey, grafanaToken, datadogKey)

		a.Start(args...)
		b.Listen()
		b.Await(50)
	})
}

func TestOutputs_ErrorReplies(t *testing.T) {
	for status, kept := range map[int]bool{302: true, 401: true, 408: true, 429: true, 500: true, 503: true, 400: false, 413: false} {
		t.Run(fmt.Sprint(status), func(t *testing.T) {
			t.Parallel()
			b, a := newMockBackend(t, grafanaCloud).Listen(), newAgentcol(t)
			a.Start(a.aimAt(b.config, b)...)
			b.answer.Store(int64(status))
			sendBatch(a, chats(0, 3, "first")...)
			eventually(t, "a warning", func() bool { return strings.Contains(a.Log(), fmt.Sprint(" ", status)) })
			if !kept {
				a.awaitMetric(3, "otelcol_extension_keep_queued_set_aside_records", "backend", b.exporter)
			}
			b.answer.Store(0)
			sendBatch(a, chats(3, 1, "second")...)
			if kept {
				b.Await(4)
				return
			}
			// A batch that can never be taken is counted, and does not hold up the next.
			b.Await(1)
			a.awaitMetric(3, "otelcol_exporter_send_failed_spans", "exporter", b.exporter)
			files, _ := filepath.Glob(filepath.Join(a.Dir, "agentcol-data", "unsent", "otlp_http_grafana", "*"))
			other := newAgentcol(t)
			other.Run(append([]string{"import"}, files...)...)
			if got := storedSteps(other); got != 3 {
				t.Errorf("importing what was set aside gave %d steps, want 3", got)
			}
			a.Stop()
			a.Start(a.aimAt(b.config, b)...)
			sendBatch(a, chats(4, 1, "third")...)
			eventually(t, "what was set aside", func() bool { spans, _, _ := b.Received(); return spans == 5 })
		})
	}
}

func TestOutputs_OneBackendCannotHoldUpTheRest(t *testing.T) {
	grafana, datadog, a := newMockBackend(t, grafanaCloud).Listen(), newMockBackend(t, datadogIntake).Listen(), newAgentcol(t)
	grafana.answer.Store(stall)
	a.Env = []string{"JAEGER_ENDPOINT=" + freeAddress(t)}
	// Jaeger is down and soon has a full queue. Grafana hangs for longer than this test waits.
	a.Start(append(a.aimAt("all", grafana, datadog), "--set=connectors.best_effort.max_trace_bytes=0",
		"--set=exporters.otlp_grpc/jaeger.sending_queue.queue_size=300000", "--set=exporters.otlp_http/grafana.timeout=1h")...)
	for i := range 100 {
		sendBatch(a, chats(10*i, 10, strings.Repeat("word ", 1000))...)
	}
	datadog.Await(1000)
	if got := storedSteps(a); got != 1000 {
		t.Errorf("SQLite has %d steps, want 1000", got)
	}
	eventually(t, "a request to Grafana", func() bool { return grafana.turnedAway.Load() > 0 })
	if a.metric("otelcol_exporter_queue_size", "exporter", grafana.exporter) < 5e6 {
		t.Error("Grafana's data is not waiting in its queue")
	}
	if lost := a.metric("otelcol_exporter_enqueue_failed_spans", "exporter", "otlp_grpc/jaeger"); lost < 900 || !strings.Contains(a.Log(), "queue is full") {
		t.Errorf("%v spans are counted as lost to Jaeger's full queue, want nearly all, and a warning", lost)
	}
	if status, _ := fetch(http.DefaultClient, "http://"+a.UI+"/healthz", ""); status != http.StatusOK {
		t.Errorf("/healthz: got %d", status)
	}
}

func TestOutputs_RefuseToSendToThemselves(t *testing.T) {
	a := newAgentcol(t)
	a.Env = []string{"JAEGER_ENDPOINT=" + strings.Replace(a.GRPC, "127.0.0.1", "localhost", 1)}
	wantFailure(a, "own port", append(a.PortArgs(), "--config=builtin:jaeger")...)
}
