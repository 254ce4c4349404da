// Package besteffortconnector passes data on to pipelines whose refusals must
// not reach the sender.
//
// The Collector fails a request if any one exporter does. Without this
// connector, one backend's full queue would refuse every request, and so starve
// the database and all other backends. Being on the way to every backend, it also
// shapes traces for them.
package besteffortconnector

import (
	"context"
	"math"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/connector"
	"go.opentelemetry.io/collector/consumer"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/ptrace"
	"go.uber.org/zap"

	"github.com/agentcol/agentcol/connector/besteffortconnector/internal/metadata"
	"github.com/agentcol/agentcol/internal/backend"
)

// Config says how traces are shaped for the backends.
type Config struct {
	// AsSent turns the shaping off, for an exporter that feeds another agentcol.
	AsSent bool `mapstructure:"as_sent"`
	// MaxTraceBytes is the size that content is trimmed to keep each trace under, or 0 for no limit.
	MaxTraceBytes uint `mapstructure:"max_trace_bytes"`
}

// NewFactory gives the factory of the best_effort connector.
func NewFactory() connector.Factory {
	return connector.NewFactory(metadata.Type, func() component.Config { return &Config{MaxTraceBytes: backend.TempoMaxTraceBytes} },
		connector.WithTracesToTraces(func(_ context.Context, set connector.Settings, cfg component.Config, next consumer.Traces) (connector.Traces, error) {
			c := &bestEffort{logger: set.Logger, traces: next}
			if config := cfg.(*Config); !config.AsSent {
				c.shaper = backend.NewShaper(int(min(config.MaxTraceBytes, math.MaxInt32)))
			}
			return c, nil
		}, metadata.TracesToTracesStability),
		connector.WithLogsToLogs(func(_ context.Context, set connector.Settings, _ component.Config, next consumer.Logs) (connector.Logs, error) {
			return &bestEffort{logger: set.Logger, logs: next}, nil
		}, metadata.LogsToLogsStability))
}

type bestEffort struct {
	component.StartFunc
	// shaper is nil if spans go on as they are.
	shaper *backend.Shaper
	logger *zap.Logger
	traces consumer.Traces
	logs   consumer.Logs
}

func (c *bestEffort) Capabilities() consumer.Capabilities {
	return consumer.Capabilities{MutatesData: c.shaper != nil}
}

func (c *bestEffort) ConsumeTraces(ctx context.Context, td ptrace.Traces) error {
	if c.shaper != nil {
		c.shaper.Shape(td)
		if td.SpanCount() == 0 {
			return nil
		}
	}
	c.report(c.traces.ConsumeTraces(ctx, td))
	return nil
}

// Shutdown passes on the spans that are still held. The exporters stop after it.
func (c *bestEffort) Shutdown(ctx context.Context) error {
	if c.shaper == nil {
		return nil
	}
	if held := c.shaper.Flush(); held.SpanCount() > 0 {
		c.report(c.traces.ConsumeTraces(ctx, held))
	}
	return nil
}

func (c *bestEffort) ConsumeLogs(ctx context.Context, ld plog.Logs) error {
	c.report(c.logs.ConsumeLogs(ctx, ld))
	return nil
}

// report leaves the counting to the exporter that refused, which knows its own name.
func (c *bestEffort) report(err error) {
	if err != nil {
		c.logger.Warn("A backend misses data that its exporter refused; `agentcol export` can send stored runs again", zap.Error(err))
	}
}
