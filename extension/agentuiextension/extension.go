package agentuiextension

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"sync"
	"time"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/component/componentstatus"
	"go.opentelemetry.io/collector/extension"
	"go.opentelemetry.io/collector/extension/extensioncapabilities"

	"github.com/agentcol/agentcol/internal/access"
	"github.com/agentcol/agentcol/internal/api"
	"github.com/agentcol/agentcol/internal/engine"
	"github.com/agentcol/agentcol/internal/httpguard"
	"github.com/agentcol/agentcol/internal/importer"
	"github.com/agentcol/agentcol/internal/query"
	"github.com/agentcol/agentcol/internal/wiring"
)

// shutdownGrace is how long requests have to notice that their contexts ended.
const shutdownGrace = time.Second

type ui struct {
	config   *Config
	settings extension.Settings

	store  query.Database
	api    *api.Server
	server *http.Server
	// endRequests ends every request's context, without which streams would outlast Shutdown.
	endRequests func()
	serving     sync.WaitGroup

	// mu guards the two ways in which uploads may go.
	mu       sync.Mutex
	entrance importer.Entrance
	chain    func(context.Context, query.Control) (wiring.Chain, error)
}

var _ extensioncapabilities.ConfigSnapshotWatcher = (*ui)(nil)

func (u *ui) Start(ctx context.Context, host component.Host) (err error) {
	u.store, err = engine.Open(u.config.Path)
	if err != nil {
		return err
	}
	settings, err := u.apiSettings(ctx)
	if err != nil {
		return err
	}
	u.api = api.New(settings)
	u.server, err = u.config.Server.ToServer(ctx, host.GetExtensions(), u.settings.TelemetrySettings, u.api)
	if err != nil {
		return err
	}
	requests, cancel := context.WithCancel(context.Background())
	u.server.BaseContext, u.endRequests = func(net.Listener) context.Context { return requests }, cancel
	listener, err := u.config.Server.ToListener(ctx)
	if err != nil {
		return fmt.Errorf("the web UI cannot listen on its endpoint: %w", err)
	}
	u.serving.Go(func() {
		if err := u.server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			componentstatus.ReportStatus(host, componentstatus.NewFatalErrorEvent(err))
		}
	})
	return nil
}

func (u *ui) apiSettings(ctx context.Context) (api.Settings, error) {
	c, address := u.config, u.config.Server.NetAddr
	exposed := httpguard.Exposed(string(address.Transport), address.Endpoint)
	settings := api.Settings{
		Gate:   access.Gate{Store: u.store, Open: !exposed && !c.RequireToken, AdminToken: c.adminToken()},
		Import: u.openImport, Hosts: c.AllowedHosts, Version: u.settings.BuildInfo.Version,
		Diagnosis: c.Diagnosis.Get(), Playground: c.Playground.Get(),
	}
	// A page that rebinds its name to this server has no token, so any name will do unless the user lists some.
	if exposed && len(c.AllowedHosts) == 0 {
		settings.Hosts = []string{httpguard.AnyHost}
	}
	passable, err := settings.Gate.Passable(ctx)
	if err != nil || passable {
		return settings, err
	}
	why := "require_token is set"
	if exposed {
		why = "endpoint " + address.Endpoint + " can be reached from other machines"
	}
	return settings, fmt.Errorf("%s, but there is no valid token: run `agentcol token create NAME --role admin` on %s, or set admin_token", why, c.Path)
}

// AddEntrance is how each agent_upload receiver offers its pipelines.
func (u *ui) AddEntrance(e importer.Entrance) {
	u.mu.Lock()
	defer u.mu.Unlock()
	u.entrance = u.entrance.Or(e)
}

// StandAlone is for a process with no pipelines: each upload goes through the processors that chain gives then.
func (u *ui) StandAlone(chain func(context.Context, query.Control) (wiring.Chain, error)) {
	u.mu.Lock()
	defer u.mu.Unlock()
	u.chain = chain
}

func (u *ui) openImport(ctx context.Context, opts importer.Options) (*importer.Importer, error) {
	u.mu.Lock()
	defer u.mu.Unlock()
	if u.chain == nil {
		return importer.Enter(ctx, u.store, u.entrance, opts), nil
	}
	chain, err := u.chain(ctx, u.store)
	if err != nil {
		return nil, err
	}
	return importer.Open(ctx, u.store, u.config.Path, chain, opts)
}

// NotifyConfigSnapshot tells the page where the receivers listen.
func (u *ui) NotifyConfigSnapshot(_ context.Context, snapshot extensioncapabilities.ConfigSnapshot) error {
	u.api.SetCollector(snapshot.Effective())
	return nil
}

func (u *ui) Shutdown(ctx context.Context) (err error) {
	if u.server != nil {
		u.endRequests()
		ctx, cancel := context.WithTimeout(ctx, shutdownGrace)
		defer cancel()
		// Browsers hold spare connections open, for which Shutdown would wait.
		if u.server.Shutdown(ctx) != nil {
			err = u.server.Close()
		}
		u.serving.Wait()
		u.api.Close()
	}
	if u.store != nil {
		err = errors.Join(err, u.store.Close())
	}
	return err
}
