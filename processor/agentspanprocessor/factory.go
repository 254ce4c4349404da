// Package agentspanprocessor turns the spans and log records of any agent
// framework into steps of one vocabulary, and gives each run of flat events one
// trace and one root.
package agentspanprocessor

import (
	"context"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/consumer"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/processor"
	"go.opentelemetry.io/collector/processor/processorhelper"

	"github.com/agentcol/agentcol/internal/model"
	"github.com/agentcol/agentcol/processor/agentspanprocessor/internal/metadata"
)

const defaultMaxOpenRuns = 20_000

var mutates = consumer.Capabilities{MutatesData: true}

// NewFactory returns the factory of the agent_span processor.
func NewFactory() processor.Factory {
	return processor.NewFactory(metadata.Type, createDefaultConfig,
		processor.WithTraces(createTraces, metadata.TracesStability),
		processor.WithLogs(createLogs, metadata.LogsStability))
}

func createDefaultConfig() component.Config {
	return &Config{IdleTimeout: model.DefaultIdleTimeout, AbandonAfter: model.DefaultAbandonAfter, MaxOpenRuns: defaultMaxOpenRuns}
}

// createTraces does without processorhelper, which hides whether the next
// consumer took a batch, and so the roots in it.
func createTraces(_ context.Context, set processor.Settings, cfg component.Config, next consumer.Traces) (processor.Traces, error) {
	labeler, err := cfg.(*Config).Labeler()
	if err != nil {
		return nil, err
	}
	return newSpanProcessor(cfg.(*Config), labeler, set.Logger, next), nil
}

func createLogs(ctx context.Context, set processor.Settings, cfg component.Config, next consumer.Logs) (processor.Logs, error) {
	labeler, err := cfg.(*Config).Labeler()
	if err != nil {
		return nil, err
	}
	return processorhelper.NewLogs(ctx, set, cfg, next, func(_ context.Context, ld plog.Logs) (plog.Logs, error) {
		reader := labeler.NewReader()
		for _, rl := range ld.ResourceLogs().All() {
			for _, sl := range rl.ScopeLogs().All() {
				reader.Enter(rl.Resource(), sl.Scope())
				for _, record := range sl.LogRecords().All() {
					reader.Log(record)
				}
			}
		}
		return ld, nil
	}, processorhelper.WithCapabilities(mutates))
}
