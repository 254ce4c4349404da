package cli

import (
	"context"
	"fmt"
	"io/fs"
	"strings"

	"github.com/spf13/cobra"
	"go.opentelemetry.io/collector/confmap"
	"go.opentelemetry.io/collector/confmap/provider/envprovider"
	"go.opentelemetry.io/collector/confmap/provider/fileprovider"
	"go.opentelemetry.io/collector/confmap/provider/yamlprovider"

	"github.com/agentcol/agentcol/config"
)

const (
	builtinScheme = "builtin"
	defaultConfig = builtinScheme + ":default"
)

// configSource is a Collector configuration as --config and --set give it.
type configSource struct {
	uris []string
	// sets holds KEY=VALUE pairs, with dots or :: between a key's parts.
	sets []string
}

func addConfigFlags(cmd *cobra.Command) *configSource {
	var c configSource
	cmd.Flags().StringArrayVar(&c.uris, "config", nil, "a Collector configuration `file`, or builtin:NAME; repeat to merge (default "+defaultConfig+")")
	cmd.Flags().StringArrayVar(&c.sets, "set", nil, "change one setting, as `KEY=VALUE`: --set processors.redact.max_value_len=200")
	return &c
}

func (c *configSource) resolverSettings() (confmap.ResolverSettings, error) {
	settings := baseResolverSettings()
	if settings.URIs = append(settings.URIs, c.uris...); len(c.uris) == 0 {
		settings.URIs = []string{defaultConfig}
	}
	for _, set := range c.sets {
		key, value, ok := strings.Cut(set, "=")
		if !ok {
			return settings, fmt.Errorf("--set %s: want KEY=VALUE", key)
		}
		key = strings.ReplaceAll(strings.TrimSpace(key), ".", confmap.KeyDelimiter)
		settings.URIs = append(settings.URIs, "yaml:"+key+": "+strings.TrimSpace(value))
	}
	return settings, nil
}

// resolve gives the merged configuration, with ${...} expanded.
func (c *configSource) resolve(ctx context.Context) (*confmap.Conf, error) {
	settings, err := c.resolverSettings()
	if err != nil {
		return nil, err
	}
	resolver, err := confmap.NewResolver(settings)
	if err != nil {
		return nil, err
	}
	return resolver.Resolve(ctx)
}

func baseResolverSettings() confmap.ResolverSettings {
	return confmap.ResolverSettings{
		DefaultScheme: "env",
		ProviderFactories: []confmap.ProviderFactory{
			envprovider.NewFactory(), fileprovider.NewFactory(), yamlprovider.NewFactory(),
			confmap.NewProviderFactory(func(confmap.ProviderSettings) confmap.Provider { return builtinProvider{} }),
		},
	}
}

// builtinProvider serves the embedded config/NAME.yaml as builtin:NAME.
type builtinProvider struct{}

func (builtinProvider) Retrieve(_ context.Context, uri string, _ confmap.WatcherFunc) (*confmap.Retrieved, error) {
	yaml, err := config.Files.ReadFile(strings.TrimPrefix(uri, builtinScheme+":") + ".yaml")
	if err != nil {
		names, _ := fs.Glob(config.Files, "*.yaml")
		return nil, fmt.Errorf("%s is not one of the built-in configurations: %s", uri, strings.ReplaceAll(strings.Join(names, ", "), ".yaml", ""))
	}
	return confmap.NewRetrievedFromYAML(yaml)
}

func (builtinProvider) Scheme() string                 { return builtinScheme }
func (builtinProvider) Shutdown(context.Context) error { return nil }
