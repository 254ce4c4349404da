package clickhouseexporter

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"go.opentelemetry.io/collector/component"
	"go.uber.org/zap"

	"github.com/agentcol/agentcol/clickhouse/internal/chstore"
	"github.com/agentcol/agentcol/internal/address"
	"github.com/agentcol/agentcol/internal/query"
)

// patience is how long a request waits for ClickHouse before it goes to the queue. Most senders give up after ten seconds.
const patience = 5 * time.Second

// sender stores one signal. With a queue, that takes only what ClickHouse does not,
// so that records are seen at once, and ordinarily have no copy on the gateway's disk.
type sender[T any] struct {
	config *Config
	logger *zap.Logger
	write  func(*chstore.Store, context.Context, T) error
	store  *chstore.Store
	close  func() error
	// queue and enqueue are nil if there is none.
	queue   component.Component
	enqueue func(context.Context, T) error
	// down is set from when a record goes to the queue until one from there is stored.
	down atomic.Bool
}

func (e *sender[T]) start(ctx context.Context, host component.Host) error {
	settings, err := e.config.Settings(e.logger)
	if err != nil {
		return err
	}
	at := e.config.Address()
	e.store, err = chstore.Open(at, address.Password(at), true)
	if err != nil {
		return err
	}
	e.close = sync.OnceValue(e.store.Close)
	if err := e.store.SetTTL(ctx, e.config.TTL); err != nil {
		return err
	}
	if err := e.store.Configure(ctx, settings); err != nil || e.queue == nil {
		return err
	}
	e.store.SetQueued()
	return e.queue.Start(ctx, host)
}

func (e *sender[T]) shutdown(ctx context.Context) (err error) {
	if e.queue != nil {
		err = e.queue.Shutdown(ctx)
	}
	if e.close != nil {
		err = errors.Join(err, e.close())
	}
	return err
}

func (e *sender[T]) push(ctx context.Context, data T) error {
	// An import waits to learn what became of its records, and tries again by itself.
	if e.enqueue == nil || query.ImportOf(ctx) != nil {
		return e.write(e.store, ctx, data)
	}
	if !e.down.Load() {
		brief, cancel := context.WithTimeout(ctx, patience)
		defer cancel()
		err := e.write(e.store, brief, data)
		if err == nil || ctx.Err() != nil {
			return err
		}
		if !e.down.Swap(true) {
			e.logger.Warn("Records wait in the queue until ClickHouse takes them", zap.Error(err))
		}
	}
	err := e.enqueue(ctx, data)
	if err != nil {
		e.down.Store(false) // The queue may have nothing by which to find that ClickHouse is back.
	}
	return err
}

// drain stores what comes from the queue.
func (e *sender[T]) drain(ctx context.Context, data T) error {
	err := e.write(e.store, ctx, data)
	e.down.Store(err != nil)
	return err
}
