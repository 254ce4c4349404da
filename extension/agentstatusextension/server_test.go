package agentstatusextension

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"testing"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/confmap"
	"go.opentelemetry.io/collector/extension/extensiontest"
)

func load(t *testing.T, settings map[string]any) *Config {
	t.Helper()
	cfg := createDefaultConfig().(*Config)
	if err := confmap.NewFromStringMap(settings).Unmarshal(cfg); err != nil {
		t.Fatal(err)
	}
	return cfg
}

var withAuth = map[string]any{"authenticator": "nobody"}

// nobody is an authenticator that lets no one in, and the host that has it.
type nobody struct {
	component.StartFunc
	component.ShutdownFunc
}

func (nobody) Authenticate(ctx context.Context, _ map[string][]string) (context.Context, error) {
	return ctx, errors.New("no")
}

func (n nobody) GetExtensions() map[component.ID]component.Component {
	return map[component.ID]component.Component{component.MustNewID("nobody"): n}
}

func TestServer(t *testing.T) {
	ext, _ := NewFactory().Create(t.Context(), extensiontest.NewNopSettings(NewFactory().Type()), load(t, map[string]any{"endpoint": "127.0.0.1:0", "auth": withAuth}))
	s := ext.(*status)
	if err := s.Start(t.Context(), nobody{}); err != nil {
		t.Fatal(err)
	}
	defer func() {
		if err := s.Shutdown(t.Context()); err != nil {
			t.Errorf("shutting down twice: %v", err)
		}
	}()
	expect := func(url string, want int) {
		t.Helper()
		w := httptest.NewRecorder()
		s.server.Handler.ServeHTTP(w, httptest.NewRequest(http.MethodGet, url, nil))
		if w.Code != want {
			t.Errorf("%s: got %d, want %d", url, w.Code, want)
		}
	}
	expect("http://localhost/healthz", http.StatusServiceUnavailable)
	_ = s.Ready()
	expect("http://localhost/healthz", http.StatusOK)
	expect("http://localhost/metrics", http.StatusUnauthorized)
	expect("http://rebound.example/healthz", http.StatusForbidden)
	_ = s.NotReady()
	expect("http://localhost/healthz", http.StatusServiceUnavailable)
}

func TestBeyondLoopbackNeedsAuth(t *testing.T) {
	if load(t, map[string]any{"endpoint": "0.0.0.0:8765"}).Validate() == nil {
		t.Error("accepted without auth")
	}
	if err := load(t, map[string]any{"endpoint": "0.0.0.0:8765", "auth": withAuth}).Validate(); err != nil {
		t.Error(err)
	}
}
