package agenttelemetry

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"go.opentelemetry.io/collector/confmap"
	"go.opentelemetry.io/collector/service/telemetry"
	"go.uber.org/goleak"
	"go.uber.org/zap"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func scrape() (int, string) {
	w := httptest.NewRecorder()
	Handler().ServeHTTP(w, httptest.NewRequest(http.MethodGet, "/metrics", nil))
	return w.Code, w.Body.String()
}

func load(t *testing.T, metrics map[string]any) *Config {
	t.Helper()
	cfg := NewFactory().CreateDefaultConfig().(*Config)
	if err := confmap.NewFromStringMap(map[string]any{"metrics": metrics}).Unmarshal(cfg); err != nil {
		t.Fatal(err)
	}
	return cfg
}

// count starts a provider, counts 3 things and gives what a scrape then says.
func count(t *testing.T, cfg *Config) (int, string) {
	t.Helper()
	factory := NewFactory()
	resource, schema, err := factory.CreateResource(t.Context(), telemetry.Settings{}, cfg)
	if err != nil {
		t.Fatal(err)
	}
	provider, err := factory.CreateMeterProvider(t.Context(),
		telemetry.MeterSettings{Settings: telemetry.Settings{Resource: &resource, SchemaURL: schema}, Logger: zap.NewNop()}, cfg)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = provider.Shutdown(t.Context()) }()
	things, _ := provider.Meter("test").Int64Counter("otelcol_things")
	things.Add(t.Context(), 3)
	return scrape()
}

func TestHandlerServesTheRunningCollector(t *testing.T) {
	cfg := load(t, map[string]any{})
	if err := confmap.Validate(cfg); err != nil || len(cfg.Metrics.Readers) > 0 {
		t.Fatalf("the default has %d readers, and validates with %v", len(cfg.Metrics.Readers), err)
	}
	if status, body := count(t, cfg); status != http.StatusOK || !strings.Contains(body, "\notelcol_things 3\n") {
		t.Errorf("got %d:\n%s", status, body)
	}
	if status, _ := scrape(); status != http.StatusNotFound {
		t.Errorf("after shutdown: got %d, want 404", status)
	}
}

func TestStockSettingsApply(t *testing.T) {
	if status, _ := count(t, load(t, map[string]any{"level": "none"})); status != http.StatusNotFound {
		t.Errorf("level none: got %d, want 404", status)
	}
	views := []any{map[string]any{"selector": map[string]any{"instrument_name": "otelcol_things"}, "stream": map[string]any{"name": "renamed"}}}
	if _, body := count(t, load(t, map[string]any{"level": "detailed", "views": views})); !strings.Contains(body, "\nrenamed 3\n") {
		t.Errorf("the view was not applied:\n%s", body)
	}
	if confmap.Validate(load(t, map[string]any{"views": views})) == nil {
		t.Error("views were accepted at the normal level")
	}
}
