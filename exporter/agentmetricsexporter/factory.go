// Package agentmetricsexporter reports calls, errors, latency, tokens and cost
// by agent, model and tool, as part of the Collector's own metrics.
//
// The counters follow the store's totals, since adding up spans would count
// resends, double reports and parents' usage twice. Only the latency
// histograms come from the spans themselves.
package agentmetricsexporter

import (
	"context"
	"errors"
	"fmt"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/consumer"
	"go.opentelemetry.io/collector/exporter"
	"go.opentelemetry.io/otel/metric"

	"github.com/agentcol/agentcol/exporter/agentmetricsexporter/internal/metadata"
	"github.com/agentcol/agentcol/internal/engine"
)

// Config configures the agent_metrics exporter.
type Config struct {
	// Path is the sqlite exporter's path. Without it there are only the histograms.
	Path string `mapstructure:"path"`
	// MaxSeries bounds the agents, the pairs of agent and model, and the pairs of agent and tool, each on its own.
	MaxSeries int `mapstructure:"max_series"`
}

// maxMaxSeries keeps a metric that has both model and tool series under the
// 2000 at which the OpenTelemetry SDK merges them.
const maxMaxSeries = 900

// Validate checks the settings.
func (c *Config) Validate() error {
	if c.MaxSeries <= 0 || c.MaxSeries > maxMaxSeries {
		return fmt.Errorf("max_series must be from 1 to %d", maxMaxSeries)
	}
	return nil
}

// NewFactory gives the factory of the agent_metrics exporter.
func NewFactory() exporter.Factory {
	return exporter.NewFactory(metadata.Type, func() component.Config { return &Config{MaxSeries: 500} },
		exporter.WithTraces(createTraces, metadata.TracesStability))
}

type metricsExporter struct {
	*latencies
	path   string
	meter  metric.Meter
	totals *totals
	// stops undo Start.
	stops []func() error
}

func createTraces(_ context.Context, set exporter.Settings, cfg component.Config) (exporter.Traces, error) {
	config := cfg.(*Config)
	meter := set.MeterProvider.Meter(metadata.ScopeName)
	table := newTable(config.MaxSeries)
	latencies, err := newLatencies(meter, table)
	return &metricsExporter{latencies: latencies, path: config.Path, meter: meter, totals: &totals{table: table}}, err
}

func (*metricsExporter) Capabilities() consumer.Capabilities {
	return consumer.Capabilities{MutatesData: false}
}

func (e *metricsExporter) Start(context.Context, component.Host) error {
	if e.path == "" {
		return nil
	}
	db, err := engine.Open(e.path)
	if err != nil {
		return err
	}
	unwatch := db.Watch(e.totals.add)
	e.stops = append(e.stops, func() error { unwatch(); return db.Close() })
	registration, err := e.totals.register(e.meter)
	if err == nil {
		e.stops = append(e.stops, registration.Unregister)
	}
	return err
}

func (e *metricsExporter) Shutdown(context.Context) (err error) {
	for _, stop := range e.stops {
		err = errors.Join(err, stop())
	}
	e.stops = nil
	return err
}
