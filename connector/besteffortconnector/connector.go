// Package besteffortconnector passes data on to pipelines whose refusals must
// not reach the sender.
//
// The Collector fails a request if any one exporter does. Without this
// connector, one backend's full queue would refuse every request, and so starve
// the database and all other backends.
package besteffortconnector

import (
	"context"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/connector"
	"go.opentelemetry.io/collector/consumer"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/ptrace"
	"go.uber.org/zap"
)

// Config is empty: best_effort has no settings.
type Config struct{}

// NewFactory gives the factory of the best_effort connector.
func NewFactory() connector.Factory {
	return connector.NewFactory(component.MustNewType("best_effort"), func() component.Config { return &Config{} },
		connector.WithTracesToTraces(func(_ context.Context, set connector.Settings, _ component.Config, next consumer.Traces) (connector.Traces, error) {
			return &bestEffort{logger: set.Logger, traces: next}, nil
		}, component.StabilityLevelBeta),
		connector.WithLogsToLogs(func(_ context.Context, set connector.Settings, _ component.Config, next consumer.Logs) (connector.Logs, error) {
			return &bestEffort{logger: set.Logger, logs: next}, nil
		}, component.StabilityLevelBeta))
}

type bestEffort struct {
	component.StartFunc
	component.ShutdownFunc
	logger *zap.Logger
	traces consumer.Traces
	logs   consumer.Logs
}

func (*bestEffort) Capabilities() consumer.Capabilities {
	return consumer.Capabilities{MutatesData: false}
}

func (c *bestEffort) ConsumeTraces(ctx context.Context, td ptrace.Traces) error {
	c.report(c.traces.ConsumeTraces(ctx, td))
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
