// Package clickhouseexporter stores spans and log records in agentcol's tables in ClickHouse.
// Importing it also lets every other component open a clickhouse:// address.
package clickhouseexporter

import (
	"context"
	"time"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/config/configretry"
	"go.opentelemetry.io/collector/consumer"
	"go.opentelemetry.io/collector/exporter"
	"go.opentelemetry.io/collector/exporter/exporterhelper"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/agentcol/agentcol/clickhouse/clickhouseexporter/internal/metadata"
	"github.com/agentcol/agentcol/clickhouse/internal/chstore"
	"github.com/agentcol/agentcol/internal/engine"
	"github.com/agentcol/agentcol/internal/keeping"
)

func init() {
	engine.OpenClickHouse = func(address, password string, create bool) (engine.Server, error) {
		return chstore.Open(address, password, create)
	}
}

// NewFactory gives the factory of the clickhouse exporter.
func NewFactory() exporter.Factory {
	return exporter.NewFactory(metadata.Type, createDefaultConfig,
		exporter.WithTraces(createTraces, metadata.TracesStability),
		exporter.WithLogs(createLogs, metadata.LogsStability))
}

func createDefaultConfig() component.Config {
	retry := configretry.NewDefaultBackOffConfig()
	retry.InitialInterval, retry.MaxElapsedTime = time.Second, 0
	return &Config{
		Config: keeping.Default(), Queue: metadata.NewDefaultSendingQueueConfig(),
		Timeout: exporterhelper.TimeoutConfig{Timeout: time.Minute}, Retry: retry,
	}
}

func createTraces(ctx context.Context, set exporter.Settings, cfg component.Config) (exporter.Traces, error) {
	e := &sender[ptrace.Traces]{config: cfg.(*Config), logger: set.Logger, write: (*chstore.Store).WriteTraces}
	if e.config.Queue.HasValue() {
		queue, err := exporterhelper.NewTraces(ctx, set, cfg, e.drain, e.queueOptions()...)
		if err != nil {
			return nil, err
		}
		e.queue, e.enqueue = queue, queue.ConsumeTraces
	}
	return exporterhelper.NewTraces(ctx, set, cfg, e.push, e.options()...)
}

func createLogs(ctx context.Context, set exporter.Settings, cfg component.Config) (exporter.Logs, error) {
	e := &sender[plog.Logs]{config: cfg.(*Config), logger: set.Logger, write: (*chstore.Store).WriteLogs}
	if e.config.Queue.HasValue() {
		queue, err := exporterhelper.NewLogs(ctx, set, cfg, e.drain, e.queueOptions()...)
		if err != nil {
			return nil, err
		}
		e.queue, e.enqueue = queue, queue.ConsumeLogs
	}
	return exporterhelper.NewLogs(ctx, set, cfg, e.push, e.options()...)
}

// options leave out the helper's queue, retries and timeout, so that a failure reaches the sender.
func (e *sender[T]) options() []exporterhelper.Option {
	return []exporterhelper.Option{
		exporterhelper.WithStart(e.start), exporterhelper.WithShutdown(e.shutdown),
		exporterhelper.WithTimeout(exporterhelper.TimeoutConfig{}),
		// The queue is on disk, so its batches are made of copies.
		exporterhelper.WithCapabilities(consumer.Capabilities{MutatesData: false}),
	}
}

func (e *sender[T]) queueOptions() []exporterhelper.Option {
	return []exporterhelper.Option{exporterhelper.WithQueue(e.config.Queue), exporterhelper.WithRetry(e.config.Retry), exporterhelper.WithTimeout(e.config.Timeout)}
}
