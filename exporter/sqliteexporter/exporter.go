package sqliteexporter

import (
	"context"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/ptrace"
	"go.uber.org/zap"

	"github.com/agentcol/agentcol/internal/query"
	"github.com/agentcol/agentcol/internal/record"
	"github.com/agentcol/agentcol/internal/store"
)

type sqliteExporter struct {
	config *Config
	logger *zap.Logger
	store  *store.Store
}

func (e *sqliteExporter) start(context.Context, component.Host) error {
	c := e.config
	maxBytes, err := c.Retention.maxBytes()
	if err != nil {
		return err
	}
	if e.store, err = store.Open(c.Path); err == nil && !c.Import {
		e.store.Configure(store.Policy{
			IdleTimeout: c.IdleTimeout, AbandonAfter: c.AbandonAfter, Budgets: c.Budgets, Logger: e.logger,
			Retention: query.Retention{MaxAge: c.Retention.MaxAge, MaxBytes: maxBytes},
		})
	}
	return err
}

func (e *sqliteExporter) shutdown(context.Context) error {
	if e.store == nil {
		return nil
	}
	return e.store.Close()
}

func (e *sqliteExporter) pushTraces(ctx context.Context, td ptrace.Traces) error {
	return e.store.Write(ctx, record.FromTraces(td), e.config.Import)
}

func (e *sqliteExporter) pushLogs(ctx context.Context, ld plog.Logs) error {
	return e.store.Write(ctx, record.FromLogs(ld), e.config.Import)
}
