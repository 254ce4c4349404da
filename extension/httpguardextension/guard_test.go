package httpguardextension

import (
	"context"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"go.opentelemetry.io/collector/confmap"
	"go.opentelemetry.io/collector/extension/extensioncapabilities"
	"go.opentelemetry.io/collector/extension/extensiontest"

	"github.com/agentcol/agentcol/internal/drops"
)

// startGuard starts the extension in a Collector whose otlp/in receiver has one protocol.
func startGuard(t *testing.T, protocol string, server map[string]any) (*guard, error) {
	t.Helper()
	factory := NewFactory()
	ext, err := factory.Create(t.Context(), extensiontest.NewNopSettings(factory.Type()), factory.CreateDefaultConfig())
	if err != nil {
		t.Fatal(err)
	}
	conf := confmap.NewFromStringMap(map[string]any{
		"receivers::otlp/in::protocols::" + protocol:        server,
		"receivers::otlp/unused::protocols::grpc::endpoint": "0.0.0.0:9",
		"service::pipelines::traces::receivers":             []any{"otlp/in"},
	})
	return ext.(*guard), ext.(*guard).NotifyConfigSnapshot(t.Context(), extensioncapabilities.NewConfigSnapshot(conf, nil))
}

func TestGuard_RefusesAnOpenReceiver(t *testing.T) {
	for _, c := range []struct {
		server map[string]any
		ok     bool
	}{
		{map[string]any{"endpoint": "127.0.0.1:1"}, true},
		{map[string]any{"endpoint": "/run/otlp.sock", "transport": "unix"}, true},
		{map[string]any{"endpoint": ":1", "auth::authenticator": "basicauth"}, true},
		{map[string]any{"endpoint": ":1", "tls::client_ca_file": "ca.pem"}, true},
		{map[string]any{"endpoint": ":1", "tls::cert_file": "cert.pem"}, false},
		{map[string]any{"endpoint": "0.0.0.0:1", "auth": nil}, false},
	} {
		for _, protocol := range []string{"grpc", "http"} {
			if _, err := startGuard(t, protocol, c.server); (err == nil) != c.ok {
				t.Errorf("%s %v: got %v", protocol, c.server, err)
			}
		}
	}
}

func TestGuard_ChecksRequests(t *testing.T) {
	g, err := startGuard(t, "http", map[string]any{"endpoint": ":7", "auth::authenticator": "basicauth"})
	if err != nil {
		t.Fatal(err)
	}
	wrap, _ := g.GetHTTPHandler(t.Context())
	handler, _ := wrap(t.Context(), http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { _ = r.Write(w) }))
	post := func(port int, host, body string) *httptest.ResponseRecorder {
		ctx := context.WithValue(t.Context(), http.LocalAddrContextKey, &net.TCPAddr{Port: port})
		r, w := httptest.NewRequestWithContext(ctx, http.MethodPost, "http://"+host, strings.NewReader(body)), httptest.NewRecorder()
		r.Header.Set("Content-Type", "application/json; charset=utf-8")
		r.Body = http.MaxBytesReader(w, r.Body, 1000)
		handler.ServeHTTP(w, r)
		return w
	}
	if w := post(8, "localhost", `{"a":1}`); w.Code != 200 || !strings.HasSuffix(w.Body.String(), `{"a":1}`) {
		t.Errorf("a good request: %d %s", w.Code, w.Body)
	}
	drops.Take()
	defer func() {
		if got := drops.Take(); len(got) != 1 || got["request_too_large"] != 2 {
			t.Errorf("dropped: %v", got)
		}
	}()
	for name, c := range map[string]struct{ got, want int }{
		"a foreign host":                 {post(8, "site.test", "{}").Code, 403},
		"any host on the port with auth": {post(7, "site.test", "{}").Code, 200},
		"too deep":                       {post(8, "localhost", strings.Repeat("{", 101)).Code, 413},
		"too large":                      {post(8, "localhost", strings.Repeat(" ", 1001)).Code, 413},
	} {
		if c.got != c.want {
			t.Errorf("%s: got %d, want %d", name, c.got, c.want)
		}
	}
}
