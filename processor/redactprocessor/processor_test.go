package redactprocessor

import (
	"context"
	"fmt"
	"maps"
	"strings"
	"sync"
	"testing"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/component/componenttest"
	"go.opentelemetry.io/collector/consumer/consumererror"
	"go.opentelemetry.io/collector/consumer/consumertest"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/pmetric"
	"go.opentelemetry.io/collector/pdata/ptrace"
	"go.opentelemetry.io/collector/processor"
	"go.opentelemetry.io/collector/processor/processortest"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/sdk/metric/metricdata"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/agentcol/agentcol/internal/drops"
	"github.com/agentcol/agentcol/internal/redact"
)

var tooDeep = strings.Repeat("[", 200) + `"hunter2"` + strings.Repeat("]", 200)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func start(t *testing.T, c component.Component, err error) {
	t.Helper()
	check(t, err)
	check(t, c.Start(t.Context(), componenttest.NewNopHost()))
	t.Cleanup(func() { check(t, c.Shutdown(context.Background())) })
}

func settings() processor.Settings { return processortest.NewNopSettings(NewFactory().Type()) }

func startLogs(t *testing.T, set processor.Settings, cfg component.Config) (processor.Logs, *consumertest.LogsSink) {
	t.Helper()
	sink := new(consumertest.LogsSink)
	p, err := NewFactory().CreateLogs(t.Context(), set, cfg, sink)
	start(t, p, err)
	return p, sink
}

func logs(bodies ...string) plog.Logs {
	ld := plog.NewLogs()
	records := ld.ResourceLogs().AppendEmpty().ScopeLogs().AppendEmpty().LogRecords()
	for _, body := range bodies {
		records.AppendEmpty().Body().SetStr(body)
	}
	return ld
}

func firstBody(ld plog.Logs) string {
	return ld.ResourceLogs().At(0).ScopeLogs().At(0).LogRecords().At(0).Body().Str()
}

func TestProcessor_TracesAndMetrics(t *testing.T) {
	traces, metrics := new(consumertest.TracesSink), new(consumertest.MetricsSink)
	tp, err := NewFactory().CreateTraces(t.Context(), settings(), createDefaultConfig(), traces)
	start(t, tp, err)
	mp, err := NewFactory().CreateMetrics(t.Context(), settings(), createDefaultConfig(), metrics)
	start(t, mp, err)
	if !tp.Capabilities().MutatesData || !mp.Capabilities().MutatesData {
		t.Error("MutatesData is not declared")
	}

	td, md := ptrace.NewTraces(), pmetric.NewMetrics()
	td.ResourceSpans().AppendEmpty().Resource().Attributes().PutStr("password", "hunter2")
	md.ResourceMetrics().AppendEmpty().Resource().Attributes().PutStr("password", "hunter2")
	check(t, tp.ConsumeTraces(t.Context(), td))
	check(t, mp.ConsumeMetrics(t.Context(), md))
	for _, got := range []map[string]any{
		traces.AllTraces()[0].ResourceSpans().At(0).Resource().Attributes().AsRaw(),
		metrics.AllMetrics()[0].ResourceMetrics().At(0).Resource().Attributes().AsRaw(),
	} {
		if got["password"] != redact.Mask {
			t.Errorf("got %v", got)
		}
	}
}

func TestProcessor_DisabledStillCuts(t *testing.T) {
	p, sink := startLogs(t, settings(), &Config{MaxValueLen: 12})
	check(t, p.ConsumeLogs(t.Context(), logs("password=ab\xffcd")))
	if got := firstBody(sink.AllLogs()[0]); got != "password=ab\uFFFD…(+2)" {
		t.Errorf("got %q", got)
	}
}

func TestProcessor_Counts(t *testing.T) {
	telemetry, set := componenttest.NewTelemetry(), settings()
	t.Cleanup(func() { check(t, telemetry.Shutdown(context.Background())) })
	set.TelemetrySettings = telemetry.NewTelemetrySettings()
	p, sink := startLogs(t, set, createDefaultConfig())
	drops.Take()
	check(t, p.ConsumeLogs(t.Context(), logs(tooDeep, "password=a1 passwd=b2\n/home/al", strings.Repeat("a ", 20000))))

	if got := firstBody(sink.AllLogs()[0]); sink.LogRecordCount() != 3 || strings.Trim(got, `["]`) != redact.Dropped {
		t.Errorf("%d records, the first %q", sink.LogRecordCount(), got)
	}
	got := drops.Take()
	for name, label := range map[string]attribute.Key{"masked": "kind", "truncated": "", "dropped": "cause"} {
		m, err := telemetry.GetMetric("otelcol_processor_redact_" + name)
		check(t, err)
		for _, point := range m.Data.(metricdata.Sum[int64]).DataPoints {
			value, _ := point.Attributes.Value(label)
			got[name+"/"+value.AsString()] = point.Value
		}
	}
	want := map[string]int64{"masked/password": 2, "masked/home_path": 1, "truncated/": 1, "dropped/value_too_deep": 1, "value_too_deep": 1}
	if !maps.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestProcessor_Strict(t *testing.T) {
	p, sink := startLogs(t, settings(), &Config{Enabled: true, Strict: true})
	err := p.ConsumeLogs(t.Context(), logs("fine", tooDeep))
	if !consumererror.IsPermanent(err) || status.Code(err) != codes.InvalidArgument || !strings.Contains(err.Error(), "nested more than 128") || sink.LogRecordCount() > 0 {
		t.Errorf("got %v, and %d records passed", err, sink.LogRecordCount())
	}
	check(t, p.ConsumeLogs(t.Context(), logs("password=a")))
}

func TestProcessor_ConcurrentRequests(t *testing.T) {
	p, _ := startLogs(t, settings(), createDefaultConfig())
	var wg sync.WaitGroup
	for sender := range 8 {
		wg.Go(func() {
			for i := range 200 {
				body := fmt.Sprintf(`{"k%d":"\n%d secret=`, i, sender)
				ld := logs(body + `abc"}`)
				if err := p.ConsumeLogs(t.Context(), ld); err != nil || firstBody(ld) != body+`***"}` {
					t.Errorf("got %q, %v", firstBody(ld), err)
				}
			}
		})
	}
	wg.Wait()
}
