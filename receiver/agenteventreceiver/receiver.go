package agenteventreceiver

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/component/componentstatus"
	"go.opentelemetry.io/collector/config/confighttp"
	"go.opentelemetry.io/collector/consumer"
	"go.opentelemetry.io/collector/receiver"

	"github.com/agentcol/agentcol/internal/engine"
	"github.com/agentcol/agentcol/internal/follow"
	"github.com/agentcol/agentcol/internal/httpguard"
	"github.com/agentcol/agentcol/internal/query"
	"github.com/agentcol/agentcol/internal/stoprelay"
)

type eventReceiver struct {
	config   *Config
	settings receiver.Settings
	next     consumer.Traces
	// undo holds what Shutdown has yet to do, in the order of starting.
	undo []func(context.Context) error
}

func (r *eventReceiver) Start(ctx context.Context, host component.Host) (err error) {
	var db query.Database
	if r.config.Store != "" {
		db, err = engine.Open(r.config.Store)
		if err != nil {
			return fmt.Errorf("store: %w", err)
		}
		r.onShutdown(func(context.Context) error { return db.Close() })
	}
	stops, err := r.findStops(ctx, host, db)
	if err == nil && r.config.Server.NetAddr.Endpoint != "" {
		err = r.serve(ctx, host, stops)
	}
	if err == nil && r.config.follows() {
		err = r.follow(ctx, host, db)
	}
	return err
}

// findStops gives what knows of requests to stop, or nil, and offers it to sidecars.
func (r *eventReceiver) findStops(ctx context.Context, host component.Host, db query.Database) (stoprelay.Source, error) {
	var stops stoprelay.Source
	switch gateway := r.config.Gateway.Get(); {
	case db != nil:
		stops = db
	case gateway != nil:
		client, err := gateway.ToClient(ctx, host.GetExtensions(), r.settings.TelemetrySettings)
		if err != nil {
			return nil, fmt.Errorf("gateway: %w", err)
		}
		relay := stoprelay.New(client, gateway.Endpoint, r.settings.Logger)
		r.background(ctx, relay.Run)
		stops = relay
	default:
		return nil, nil
	}
	for _, extension := range host.GetExtensions() {
		if port, ok := extension.(httpguard.Mounter); ok {
			unmount := port.Mount(stoprelay.Path, stoprelay.Handler(stops))
			r.onShutdown(func(context.Context) error { unmount(); return nil })
		}
	}
	return stops, nil
}

func (r *eventReceiver) serve(ctx context.Context, host component.Host, stops stoprelay.Source) error {
	out, err := newOutlet(r.settings, "http", r.next)
	if err != nil {
		return err
	}
	api := &api{config: r.config, out: out, stopSource: stops, budget: httpguard.Budget{Limit: r.config.MaxBytesInFlight}}
	server, err := r.config.Server.ToServer(ctx, host.GetExtensions(), r.settings.TelemetrySettings,
		httpguard.Refusing(api.routes(), r.config.hosts(), api.refuseEarly), confighttp.WithErrorHandler(api.refuseEarly))
	if err != nil {
		return err
	}
	listener, err := r.config.Server.ToListener(ctx)
	if err != nil {
		return fmt.Errorf("endpoint: %w", err)
	}
	r.background(ctx, func(context.Context) {
		if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			componentstatus.ReportStatus(host, componentstatus.NewFatalErrorEvent(err))
		}
	})
	r.onShutdown(server.Shutdown)
	return nil
}

func (r *eventReceiver) follow(ctx context.Context, host component.Host, db query.Database) error {
	out, err := newOutlet(r.settings, "file", r.next)
	if err != nil {
		return err
	}
	offsets, err := r.openOffsets(ctx, host, db)
	if err != nil {
		return err
	}
	sessions, err := r.config.sessionGlobs()
	if err != nil {
		return err
	}
	follower, err := follow.New(ctx, follow.Settings{Globs: r.config.Files, Guesses: sessions, Pipeline: out, Store: offsets, Logger: r.settings.Logger})
	if err != nil {
		return err
	}
	r.background(ctx, func(ctx context.Context) { follower.Run(ctx, r.config.PollInterval) })
	return nil
}

// background runs job with a context that Shutdown ends, and has Shutdown wait for it.
func (r *eventReceiver) background(ctx context.Context, job func(context.Context)) {
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	done := make(chan struct{})
	go func() {
		defer close(done)
		job(ctx)
	}()
	r.onShutdown(func(context.Context) error {
		cancel()
		<-done
		return nil
	})
}

func (r *eventReceiver) onShutdown(undo func(context.Context) error) { r.undo = append(r.undo, undo) }

// Shutdown lets the requests and the batches in flight reach the store.
func (r *eventReceiver) Shutdown(ctx context.Context) (err error) {
	for _, undo := range slices.Backward(r.undo) {
		err = errors.Join(err, undo(ctx))
	}
	r.undo = nil
	return err
}
