package agentconverter_test

import (
	"testing"

	"go.opentelemetry.io/collector/config/confighttp"
	"go.opentelemetry.io/collector/confmap"
	"go.opentelemetry.io/collector/confmap/provider/envprovider"
	"go.opentelemetry.io/collector/confmap/provider/yamlprovider"

	"github.com/agentcol/agentcol/converter/agentconverter"
	"github.com/agentcol/agentcol/provider/builtinprovider"
)

func TestConvert_ASidecarAsksWhereItSends(t *testing.T) {
	t.Setenv("TENANT", "0123")
	resolver, err := confmap.NewResolver(confmap.ResolverSettings{
		URIs:               []string{"builtin:sidecar", `yaml:exporters::otlp_http/gateway: {endpoint: "https://gateway", headers: {tenant: "${env:TENANT}"}}`},
		ProviderFactories:  []confmap.ProviderFactory{builtinprovider.NewFactory(), yamlprovider.NewFactory(), envprovider.NewFactory()},
		ConverterFactories: []confmap.ConverterFactory{agentconverter.NewFactory()},
	})
	if err != nil {
		t.Fatal(err)
	}
	conf, err := resolver.Resolve(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	var client confighttp.ClientConfig
	section, _ := conf.Sub("receivers::agent_event::gateway")
	err = section.Unmarshal(&client)
	if tenant, _ := client.Headers.Get("tenant"); err != nil || client.Endpoint != "https://gateway" || string(tenant) != "0123" || !client.Auth.HasValue() {
		t.Errorf("got %+v: %v", client, err)
	}
}
