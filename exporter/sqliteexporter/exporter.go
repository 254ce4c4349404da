package sqliteexporter

import (
	"context"
	"sync"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/ptrace"
	"go.uber.org/zap"

	"github.com/agentcol/agentcol/internal/query"
	"github.com/agentcol/agentcol/internal/store"
)

type sqliteExporter struct {
	config *Config
	logger *zap.Logger
	store  *store.Store
	close  func() error
}

func (e *sqliteExporter) start(ctx context.Context, _ component.Host) error {
	c := e.config
	maxBytes, err := c.Retention.maxBytes()
	if err != nil {
		return err
	}
	e.store, err = store.Open(c.Path)
	if err != nil {
		return err
	}
	e.close = sync.OnceValue(e.store.Close)
	if c.Import {
		return nil
	}
	return e.store.Configure(ctx, store.Settings{
		Policy:    query.Policy{IdleTimeout: c.IdleTimeout, AbandonAfter: c.AbandonAfter, Budgets: c.Budgets, Processors: string(c.Processors)},
		Retention: query.Retention{MaxAge: c.Retention.MaxAge, MaxBytes: maxBytes}, Logger: e.logger,
	})
}

func (e *sqliteExporter) shutdown(context.Context) error {
	if e.close == nil {
		return nil
	}
	return e.close()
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
