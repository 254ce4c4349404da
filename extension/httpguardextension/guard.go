package httpguardextension

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"slices"
	"sync"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/extension/extensioncapabilities"
	"go.opentelemetry.io/collector/extension/extensionmiddleware"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/metric"

	"github.com/agentcol/agentcol/internal/drops"
	"github.com/agentcol/agentcol/internal/httpguard"
	"github.com/agentcol/agentcol/internal/wiring"
)

type guard struct {
	component.StartFunc
	component.ShutdownFunc
	hosts   []string
	budget  httpguard.Budget
	refused metric.Int64Counter
	// exposedPorts authenticate their clients, who may know them by any name.
	// It is written before any receiver starts.
	exposedPorts []string
	// mounted holds other components' handlers by path.
	mounted sync.Map
}

var (
	_ httpguard.Mounter                           = (*guard)(nil)
	_ extensionmiddleware.HTTPServer              = (*guard)(nil)
	_ extensionmiddleware.GRPCServer              = (*guard)(nil)
	_ extensioncapabilities.ConfigSnapshotWatcher = (*guard)(nil)
)

// NotifyConfigSnapshot fails the Collector's start, before any receiver
// listens, if an OTLP receiver would be open to other machines.
func (g *guard) NotifyConfigSnapshot(_ context.Context, snapshot extensioncapabilities.ConfigSnapshot) error {
	conf := snapshot.Effective()
	for _, id := range wiring.Used(conf, "receivers", "otlp") {
		for _, protocol := range []string{"grpc", "http"} {
			server := "receivers::" + id + "::protocols::" + protocol
			setting := func(key string) string {
				if value := conf.Get(server + "::" + key); value != nil {
					return fmt.Sprint(value)
				}
				return ""
			}
			endpoint := setting("endpoint")
			if endpoint == "" || !httpguard.Exposed(setting("transport"), endpoint) {
				continue
			}
			if setting("auth::authenticator") == "" && setting("tls::client_ca_file") == "" {
				return fmt.Errorf("%s: %w", server, httpguard.NoAuthError(endpoint))
			}
			g.exposedPorts = append(g.exposedPorts, port(endpoint))
		}
	}
	return nil
}

func port(address string) string {
	_, port, _ := net.SplitHostPort(address)
	return port
}

// GetHTTPHandler implements extensionmiddleware.HTTPServer.
func (g *guard) GetHTTPHandler(context.Context) (extensionmiddleware.WrapHTTPHandlerFunc, error) {
	return func(_ context.Context, next http.Handler) (http.Handler, error) {
		next = g.withMounted(acceptLangfusePath(g.limitBody(next)))
		listed := httpguard.Refusing(next, g.hosts, g.refuse)
		if len(g.hosts) > 0 || len(g.exposedPorts) == 0 {
			return listed, nil
		}
		anyHost := httpguard.Refusing(next, []string{httpguard.AnyHost}, g.refuse)
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if local, ok := r.Context().Value(http.LocalAddrContextKey).(net.Addr); ok && slices.Contains(g.exposedPorts, port(local.String())) {
				anyHost.ServeHTTP(w, r)
			} else {
				listed.ServeHTTP(w, r)
			}
		}), nil
	}, nil
}

func (g *guard) refuse(w http.ResponseWriter, r *http.Request, message string, status int) {
	g.count(r.Context(), httpguard.Cause(status))
	http.Error(w, message, status)
}

func (g *guard) count(ctx context.Context, cause string) {
	g.refused.Add(ctx, 1, metric.WithAttributes(attribute.String("cause", cause)))
	if cause == httpguard.CauseTooLarge {
		drops.Add(cause, 1)
	}
}
