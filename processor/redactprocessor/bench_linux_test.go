package redactprocessor

import (
	"bytes"
	"context"
	"os/exec"
	"runtime"
	"testing"
	"time"

	"go.opentelemetry.io/collector/component/componenttest"
	"go.opentelemetry.io/collector/consumer"
	"go.opentelemetry.io/collector/pdata/ptrace"
	"go.opentelemetry.io/collector/processor/processortest"
	"golang.org/x/sys/unix"

	"github.com/agentcol/agentcol/internal/event"
	"github.com/agentcol/agentcol/processor/agentspanprocessor"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func threadCPU() time.Duration {
	var now unix.Timespec
	must(0, unix.ClockGettime(unix.CLOCK_THREAD_CPUTIME_ID, &now))
	return time.Duration(now.Nano())
}

// requests gives conversations of 400 calls as they reach redact, after agent_span, and the bytes that were sent.
func requests(b *testing.B, form string) (bodies [][]byte, sent int) {
	const folder = "../../../shared/conversations/"
	lines, err := exec.CommandContext(b.Context(), "python3", folder+"expand.py", folder+"airline.jsonl.gz", form, "400").Output()
	if err != nil {
		b.Skipf("the conversations are missing: %v", err)
	}
	var wire ptrace.ProtoMarshaler
	keep := must(consumer.NewTraces(func(_ context.Context, td ptrace.Traces) error {
		bodies = append(bodies, must(wire.MarshalTraces(td)))
		return nil
	}))
	factory := agentspanprocessor.NewFactory()
	spans := must(factory.CreateTraces(b.Context(), processortest.NewNopSettings(factory.Type()), factory.CreateDefaultConfig(), keep))
	must(0, spans.Start(b.Context(), componenttest.NewNopHost()))
	defer func() { must(0, spans.Shutdown(b.Context())) }()
	for line := range bytes.Lines(lines) {
		var td ptrace.Traces
		if form == "events" {
			var batch event.Batch
			batch.Add(must(event.NewBytesReader(line).Next()))
			td, sent = batch.Traces(time.Now()), sent+len(line)
		} else {
			td = must((&ptrace.JSONUnmarshaler{}).UnmarshalTraces(line))
			sent += wire.TracesSize(td)
		}
		must(0, spans.ConsumeTraces(b.Context(), td))
	}
	return bodies, sent
}

// BenchmarkHistory gives the CPU that redact takes for each byte sent, starting with nothing remembered.
func BenchmarkHistory(b *testing.B) {
	for _, form := range []string{"genai", "openinference", "events"} {
		b.Run(form, func(b *testing.B) {
			bodies, sent := requests(b, form)
			runtime.LockOSThread()
			defer runtime.UnlockOSThread()
			var spent time.Duration
			for b.Loop() {
				r := must(createDefaultConfig().(*Config).redactor())
				for _, body := range bodies {
					td := must((&ptrace.ProtoUnmarshaler{}).UnmarshalTraces(body))
					start := threadCPU()
					r.Traces(td)
					spent += threadCPU() - start
				}
			}
			b.ReportMetric(float64(spent)/float64(b.N*sent), "cpu-ns/B")
		})
	}
}
