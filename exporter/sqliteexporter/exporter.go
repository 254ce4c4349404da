package sqliteexporter

import (
	"context"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/ptrace"
	"go.uber.org/zap"

	"github.com/agentcol/agentcol/internal/engine"
	"github.com/agentcol/agentcol/internal/query"
)

type sqliteExporter struct {
	config *Config
	logger *zap.Logger
	store  query.Store
}

func (e *sqliteExporter) start(ctx context.Context, _ component.Host) error {
	c := e.config
	settings, err := c.Settings(e.logger)
	if err != nil {
		return err
	}
	e.store, err = engine.OpenStore(c.Path)
	if err != nil {
		return err
	}
	if c.Import {
		return nil
	}
	return e.store.Configure(ctx, settings)
}

func (e *sqliteExporter) shutdown(context.Context) error {
	if e.store == nil {
		return nil
	}
	return e.store.Close()
}

func (e *sqliteExporter) pushTraces(ctx context.Context, td ptrace.Traces) error {
	return e.store.WriteTraces(e.mark(ctx), td)
}

func (e *sqliteExporter) pushLogs(ctx context.Context, ld plog.Logs) error {
	return e.store.WriteLogs(e.mark(ctx), ld)
}

// mark makes all records history, if the configuration says so.
func (e *sqliteExporter) mark(ctx context.Context) context.Context {
	if e.config.Import && query.ImportOf(ctx) == nil {
		return query.WithImport(ctx, &query.Import{})
	}
	return ctx
}
