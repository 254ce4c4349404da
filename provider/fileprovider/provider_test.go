package fileprovider

import (
	"os"
	"testing"

	"go.opentelemetry.io/collector/confmap"
	"go.opentelemetry.io/collector/confmap/provider/envprovider"
)

func TestProvider_ExtendsABuiltinAndStillReadsValues(t *testing.T) {
	t.Chdir(t.TempDir())
	for name, text := range map[string]string{
		"token":     "007",
		"mine.yaml": "\ufeffextends: builtin:container\r\nextensions:\r\n  bearertokenauth/ingest:\r\n    token: t-${file:token}\r\n",
	} {
		if err := os.WriteFile(name, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	t.Setenv("AGENTCOL_HOST", "10.1.2.3")
	resolver, err := confmap.NewResolver(confmap.ResolverSettings{
		URIs: []string{"mine.yaml"}, ProviderFactories: []confmap.ProviderFactory{NewFactory(), envprovider.NewFactory()},
	})
	if err != nil {
		t.Fatal(err)
	}
	conf, err := resolver.Resolve(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	for key, want := range map[string]any{
		"extensions::bearertokenauth/ingest::token":  "t-007",
		"receivers::agent_event::endpoint":           "10.1.2.3:4319",
		"processors::memory_limiter::check_interval": "500ms",
		"extends": nil,
	} {
		if got := conf.Get(key); got != want {
			t.Errorf("%s is %v, want %v", key, got, want)
		}
	}
}
