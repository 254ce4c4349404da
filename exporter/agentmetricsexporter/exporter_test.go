package agentmetricsexporter

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf8"

	"go.opentelemetry.io/collector/component/componenttest"
	"go.opentelemetry.io/collector/exporter"
	"go.opentelemetry.io/collector/exporter/exportertest"
	"go.opentelemetry.io/otel/attribute"
	sdkmetric "go.opentelemetry.io/otel/sdk/metric"
	"go.opentelemetry.io/otel/sdk/metric/metricdata"

	"github.com/agentcol/agentcol/internal/attr"
	"github.com/agentcol/agentcol/internal/model"
	"github.com/agentcol/agentcol/internal/spantest"
	"github.com/agentcol/agentcol/internal/store"
)

// rig is the exporter beside a store, as in the default pipeline.
type rig struct {
	testing.TB
	exporter exporter.Traces
	store    *store.Store
	reader   *sdkmetric.ManualReader
}

func newRig(t testing.TB, maxSeries int) *rig {
	r := &rig{TB: t, reader: sdkmetric.NewManualReader()}
	set := exportertest.NewNopSettings(NewFactory().Type())
	set.MeterProvider = sdkmetric.NewMeterProvider(sdkmetric.WithReader(r.reader))
	config := &Config{Path: filepath.Join(t.TempDir(), "a.db"), MaxSeries: maxSeries}
	var err error
	r.store, err = store.Open(config.Path)
	r.check(err)
	r.exporter, err = NewFactory().CreateTraces(t.Context(), set, config)
	r.check(err)
	r.check(r.exporter.Start(t.Context(), componenttest.NewNopHost()))
	t.Cleanup(func() {
		r.check(r.exporter.Shutdown(context.Background()))
		r.check(r.store.Close())
	})
	return r
}

func (r *rig) check(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

func (r *rig) send(spans ...spantest.Span) {
	r.check(r.store.WriteTraces(r.Context(), spantest.Traces(spans...)))
	r.check(r.exporter.ConsumeTraces(r.Context(), spantest.Traces(spans...)))
}

// scrape gives each value under "name{labels}"; for a histogram, its sum.
func (r *rig) scrape() map[string]float64 {
	var collected metricdata.ResourceMetrics
	r.check(r.reader.Collect(r.Context(), &collected))
	values := map[string]float64{}
	for _, scope := range collected.ScopeMetrics {
		for _, m := range scope.Metrics {
			put := func(labels attribute.Set, value float64) {
				values[m.Name+"{"+labels.Encoded(attribute.DefaultEncoder())+"}"] = value
			}
			var points []metricdata.DataPoint[float64]
			switch data := m.Data.(type) {
			case metricdata.Sum[float64]:
				points = data.DataPoints
			case metricdata.Gauge[float64]:
				points = data.DataPoints
			case metricdata.Histogram[float64]:
				for _, p := range data.DataPoints {
					put(p.Attributes, p.Sum)
				}
			}
			for _, p := range points {
				put(p.Attributes, p.Value)
			}
		}
	}
	return values
}

const absent = -1

func (r *rig) expect(want map[string]float64) {
	r.Helper()
	got := r.scrape()
	for name, value := range want {
		if v, ok := got[name]; ok != (value != absent) || (ok && v != value) {
			r.Errorf("%s: got %v (present: %t), want %v", name, v, ok, value)
		}
	}
}

func chat(id uint64, name string, input int) spantest.Span {
	return spantest.New(model.KindLLM, id, 1, 1000*int64(id), 1000*int64(id)+500).
		With(attr.RequestModel, name, attr.InputTokens, input, attr.OutputTokens, 10)
}

func tool(id uint64, name string) spantest.Span {
	return spantest.New(model.KindTool, id, 1, 0, 250).With(attr.ToolName, name)
}

func TestCountsEachCallOnce(t *testing.T) {
	r := newRig(t, 10)
	run := []spantest.Span{
		spantest.New(model.KindAgent, 1, 0, 0, 9000).Tokens(300, 20),
		chat(2, "big", 100).With(attr.Cost, 0.25), chat(3, "local", 200), tool(4, "search").Failing("down"),
	}
	r.send(run...)
	r.expect(map[string]float64{"agentcol_model_duration_seconds{agent=svc,model=big}": 0.5, "agentcol_tool_duration_seconds{agent=svc,tool=search}": 0.25})
	r.send(run...)
	r.expect(map[string]float64{
		"agentcol_runs_total{agent=svc}":                         1,
		"agentcol_run_active_seconds_total{agent=svc}":           9,
		"agentcol_model_calls_total{agent=svc,model=big}":        1,
		"agentcol_model_errors_total{agent=svc,model=big}":       0,
		"agentcol_input_tokens_total{agent=svc,model=big}":       100,
		"agentcol_input_tokens_total{agent=svc,model=local}":     200,
		"agentcol_input_tokens_total{agent=svc,model=(unknown)}": absent,
		"agentcol_input_tokens_total{agent=svc,tool=search}":     absent,
		"agentcol_cost_usd_total{agent=svc,model=big}":           0.25,
		"agentcol_cost_usd_total{agent=svc,model=local}":         absent,
		"agentcol_unpriced_calls_total{agent=svc,model=local}":   1,
		"agentcol_tool_calls_total{agent=svc,tool=search}":       1,
		"agentcol_tool_errors_total{agent=svc,tool=search}":      1,
	})
}

func TestACounterWaitsForItsTotalToCatchUp(t *testing.T) {
	const counter, excess = "agentcol_input_tokens_total{agent=svc,model=m}", "agentcol_overcount{agent=svc,counter=agentcol_input_tokens_total,model=m}"
	r := newRig(t, 10)
	r.send(spantest.New(model.KindAgent, 1, 0, 0, 9000).Tokens(300, 20))
	r.expect(map[string]float64{counter: 300, excess: absent})
	r.send(chat(2, "m", 100))
	r.expect(map[string]float64{counter: 300, excess: 200})
	r.send(chat(3, "m", 250))
	r.expect(map[string]float64{counter: 350, excess: absent})
}

func TestNamesAreBounded(t *testing.T) {
	r := newRig(t, 3)
	r.send(tool(2, "bad\xff"+strings.Repeat("界", 1000)))
	for i := range uint64(50) {
		r.send(tool(10+i, fmt.Sprint("tool", i)))
	}
	r.send(chat(3, "m", 100))
	var series, calls float64
	for name, value := range r.scrape() {
		if !utf8.ValidString(name) || len(name) > 2*maxLabelBytes {
			t.Errorf("series %q is too long, or not UTF-8", name)
		}
		if strings.HasPrefix(name, "agentcol_tool_calls_total") {
			series, calls = series+1, calls+value
		}
	}
	if series != 4 || calls != 51 {
		t.Errorf("got %v calls in %v series, want 51 in 4", calls, series)
	}
	r.expect(map[string]float64{"agentcol_tool_calls_total{agent=(other),tool=(other)}": 48, "agentcol_model_calls_total{agent=svc,model=m}": 1})
}

func TestTheHighestLimitFitsTheSDK(t *testing.T) {
	if (&Config{MaxSeries: maxMaxSeries}).Validate() != nil || (&Config{MaxSeries: maxMaxSeries + 1}).Validate() == nil || (&Config{}).Validate() == nil {
		t.Error("Validate does not draw the line at the limit")
	}
	r := newRig(t, maxMaxSeries)
	var spans []spantest.Span
	for i := range uint64(maxMaxSeries + 10) {
		spans = append(spans, chat(2, fmt.Sprint(i), 1).In(100+i), tool(3, fmt.Sprint(i)).Tokens(1, 1).In(100+i))
	}
	r.send(spans...)
	for name := range r.scrape() {
		if strings.Contains(name, "otel.metric.overflow") {
			t.Errorf("the SDK merged series into %s", name)
		}
	}
}

func BenchmarkSpan(b *testing.B) {
	r := newRig(b, 500)
	var spans []spantest.Span
	for i := range uint64(250) {
		spans = append(spans, chat(2+2*i, "m", 100), tool(3+2*i, "search"))
	}
	td := spantest.Traces(spans...)
	for b.Loop() {
		_ = r.exporter.ConsumeTraces(b.Context(), td)
	}
	b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*len(spans)), "ns/span")
}
