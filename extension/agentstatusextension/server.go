package agentstatusextension

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync"
	"sync/atomic"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/component/componentstatus"
	"go.opentelemetry.io/collector/extension/extensioncapabilities"

	"github.com/agentcol/agentcol/internal/httpguard"
	"github.com/agentcol/agentcol/telemetry/agenttelemetry"
)

type status struct {
	config    *Config
	telemetry component.TelemetrySettings

	server  *http.Server
	serving sync.WaitGroup
	ready   atomic.Bool
}

var (
	_ extensioncapabilities.PipelineWatcher = (*status)(nil)
	_ extensioncapabilities.Dependent       = (*status)(nil)
)

// Dependencies has the authenticator start first.
func (s *status) Dependencies() []component.ID {
	if auth := s.config.Server.Auth.Get(); auth != nil {
		return []component.ID{auth.Config.AuthenticatorID}
	}
	return nil
}

func (s *status) Start(ctx context.Context, host component.Host) (err error) {
	s.server, err = s.config.Server.ToServer(ctx, host.GetExtensions(), s.telemetry, agenttelemetry.Handler())
	if err != nil {
		return err
	}
	// A probe has no credentials, so /healthz stays outside the handler that asks for them.
	mux := http.NewServeMux()
	mux.Handle("GET /metrics", s.server.Handler)
	mux.HandleFunc("GET /healthz", s.health)
	hosts := s.config.AllowedHosts
	if s.config.exposed() && len(hosts) == 0 {
		hosts = []string{httpguard.AnyHost}
	}
	s.server.Handler = httpguard.Handler(mux, hosts)
	listener, err := s.config.Server.ToListener(ctx)
	if err != nil {
		return fmt.Errorf("agent_status cannot listen on its endpoint: %w", err)
	}
	s.serving.Go(func() {
		if err := s.server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			componentstatus.ReportStatus(host, componentstatus.NewFatalErrorEvent(err))
		}
	})
	return nil
}

// health ignores the backends: restarting a sidecar does not bring its gateway back.
func (s *status) health(w http.ResponseWriter, _ *http.Request) {
	if !s.ready.Load() {
		http.Error(w, "starting or stopping", http.StatusServiceUnavailable)
		return
	}
	fmt.Fprintln(w, "ok")
}

func (s *status) Ready() error    { s.ready.Store(true); return nil }
func (s *status) NotReady() error { s.ready.Store(false); return nil }

func (s *status) Shutdown(context.Context) (err error) {
	if s.server != nil {
		err = s.server.Close()
		s.serving.Wait()
	}
	return err
}
