package agenteventreceiver

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/component/componentstatus"
	"go.opentelemetry.io/collector/config/confighttp"
	"go.opentelemetry.io/collector/consumer"
	"go.opentelemetry.io/collector/extension/xextension/storage"
	"go.opentelemetry.io/collector/receiver"

	"github.com/agentcol/agentcol/internal/engine"
	"github.com/agentcol/agentcol/internal/httpguard"
	"github.com/agentcol/agentcol/internal/query"
)

type eventReceiver struct {
	config   *Config
	settings receiver.Settings
	next     consumer.Traces

	store         query.Database
	server        *http.Server
	offsets       storage.Client
	stopFollowing context.CancelFunc
	running       sync.WaitGroup
}

func (r *eventReceiver) Start(ctx context.Context, host component.Host) error {
	if r.config.Server.NetAddr.Endpoint != "" {
		if err := r.serve(ctx, host); err != nil {
			return err
		}
	}
	if len(r.config.Files) > 0 {
		return r.follow(ctx, host)
	}
	return nil
}

func (r *eventReceiver) serve(ctx context.Context, host component.Host) error {
	out, err := newOutlet(r.settings, "http", r.next)
	if err != nil {
		return err
	}
	if r.config.Store != "" {
		if r.store, err = engine.Open(r.config.Store); err != nil {
			return fmt.Errorf("store: %w", err)
		}
	}
	api := &api{config: r.config, out: out, store: r.store, budget: httpguard.Budget{Limit: r.config.MaxBytesInFlight}}
	r.server, err = r.config.Server.ToServer(ctx, host.GetExtensions(), r.settings.TelemetrySettings,
		httpguard.Refusing(api.routes(), r.config.hosts(), api.refuseEarly), confighttp.WithErrorHandler(api.refuseEarly))
	if err != nil {
		return err
	}
	listener, err := r.config.Server.ToListener(ctx)
	if err != nil {
		return fmt.Errorf("endpoint: %w", err)
	}
	r.running.Go(func() {
		if err := r.server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			componentstatus.ReportStatus(host, componentstatus.NewFatalErrorEvent(err))
		}
	})
	return nil
}

func (r *eventReceiver) follow(ctx context.Context, host component.Host) error {
	out, err := newOutlet(r.settings, "file", r.next)
	if err != nil {
		return err
	}
	offsets := storage.NewNopClient()
	if id := r.config.Storage; id != nil {
		extension, ok := host.GetExtensions()[*id].(storage.Extension)
		if !ok {
			return fmt.Errorf("storage: %s is not a storage extension listed in service.extensions", id)
		}
		if offsets, err = extension.GetClient(ctx, component.KindReceiver, r.settings.ID, ""); err != nil {
			return fmt.Errorf("storage: %w", err)
		}
	}
	r.offsets = offsets
	f := &follower{globs: r.config.Files, out: out, offsets: offsets}
	if err := f.load(ctx); err != nil {
		return fmt.Errorf("storage: reading the files' offsets: %w", err)
	}
	ctx, r.stopFollowing = context.WithCancel(context.WithoutCancel(ctx))
	r.running.Go(func() { f.run(ctx, r.config.PollInterval) })
	return nil
}

// Shutdown lets the requests and the batch in flight reach the store.
func (r *eventReceiver) Shutdown(ctx context.Context) (err error) {
	if r.stopFollowing != nil {
		r.stopFollowing()
	}
	if r.server != nil {
		err = r.server.Shutdown(ctx)
	}
	r.running.Wait()
	if r.offsets != nil {
		err = errors.Join(err, r.offsets.Close(ctx))
	}
	if r.store != nil {
		err = errors.Join(err, r.store.Close())
	}
	r.offsets, r.store = nil, nil
	return err
}
