package agentspanprocessor

import (
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/agentcol/agentcol/internal/configtest"
	"github.com/agentcol/agentcol/internal/dialect"
	"github.com/agentcol/agentcol/internal/model"
	"github.com/agentcol/agentcol/internal/price"
)

func loadConfig(t *testing.T, id string) *Config {
	t.Helper()
	return configtest.Load[Config](t, id, createDefaultConfig())
}

func TestConfig(t *testing.T) {
	want := &Config{
		IdleTimeout: 10 * time.Second, AbandonAfter: model.DefaultAbandonAfter, MaxOpenRuns: defaultMaxOpenRuns,
		Mapping: dialect.Mapping{
			Attributes: map[string][]string{"session_id": {"app.thread"}, "kind": {"app.step"}},
			Kinds:      map[string]model.Kind{"generation": model.KindLLM},
		},
		Prices: price.Settings{Own: map[string]price.Price{"acme-1.5": {Input: 1, Output: 2, CacheRead: new(0.1)}}},
	}
	got := loadConfig(t, "agent_span")
	if diff := cmp.Diff(want, got); diff != "" || got.Validate() != nil {
		t.Errorf("Validate() = %v, and the config differs by:\n%s", got.Validate(), diff)
	}
	for id, setting := range map[string]string{
		"no_timeout": "idle_timeout", "no_room": "max_open_runs", "misspelt_fact": `"sesion_id"`, "negative_price": "prices::acme",
	} {
		if err := loadConfig(t, "agent_span/"+id).Validate(); err == nil || !strings.Contains(err.Error(), setting) {
			t.Errorf("%s: Validate() = %v, want it to name %s", id, err, setting)
		}
	}
}
