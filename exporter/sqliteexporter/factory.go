// Package sqliteexporter commits spans and log records to agentcol's SQLite store.
package sqliteexporter

import (
	"context"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/consumer"
	"go.opentelemetry.io/collector/exporter"
	"go.opentelemetry.io/collector/exporter/exporterhelper"

	"github.com/agentcol/agentcol/exporter/sqliteexporter/internal/metadata"
	"github.com/agentcol/agentcol/internal/keeping"
)

// NewFactory gives the factory of the sqlite exporter.
func NewFactory() exporter.Factory {
	return exporter.NewFactory(metadata.Type, createDefaultConfig,
		exporter.WithTraces(createTraces, metadata.TracesStability),
		exporter.WithLogs(createLogs, metadata.LogsStability))
}

func createDefaultConfig() component.Config {
	return &Config{Path: "./agentcol.db", Config: keeping.Default()}
}

func createTraces(ctx context.Context, set exporter.Settings, cfg component.Config) (exporter.Traces, error) {
	e := &sqliteExporter{config: cfg.(*Config), logger: set.Logger}
	return exporterhelper.NewTraces(ctx, set, cfg, e.pushTraces, e.options()...)
}

func createLogs(ctx context.Context, set exporter.Settings, cfg component.Config) (exporter.Logs, error) {
	e := &sqliteExporter{config: cfg.(*Config), logger: set.Logger}
	return exporterhelper.NewLogs(ctx, set, cfg, e.pushLogs, e.options()...)
}

// options leave out the helper's queue, retries and timeout: success must mean committed, and a failure must reach the sender.
func (e *sqliteExporter) options() []exporterhelper.Option {
	return []exporterhelper.Option{
		exporterhelper.WithStart(e.start), exporterhelper.WithShutdown(e.shutdown),
		exporterhelper.WithTimeout(exporterhelper.TimeoutConfig{}),
		exporterhelper.WithCapabilities(consumer.Capabilities{MutatesData: false}),
	}
}
