package cli

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"slices"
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
	// unset gathers the variables that the configuration needs and the environment lacks.
	unset []string
}

func addConfigFlags(cmd *cobra.Command) *configSource {
	var c configSource
	cmd.Flags().StringArrayVar(&c.uris, "config", nil, "a Collector configuration `file`, or builtin:NAME; repeat to merge (default "+defaultConfig+")")
	cmd.Flags().StringArrayVar(&c.sets, "set", nil, "change one setting, as `KEY=VALUE`: --set processors.redact.max_value_len=200")
	return &c
}

func (c *configSource) resolverSettings() (confmap.ResolverSettings, error) {
	settings := baseResolverSettings(func(name string) {
		if !slices.Contains(c.unset, name) {
			c.unset = append(c.unset, name)
		}
	})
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

// explain adds the likely cause to a failure to start.
func (c *configSource) explain(err error) error {
	if err == nil || len(c.unset) == 0 {
		return err
	}
	return fmt.Errorf("%w (not set in the environment: %s)", err, strings.Join(c.unset, ", "))
}

// envWatcher is the stock env provider, and tells of each variable that has neither a value nor a default.
type envWatcher struct {
	confmap.Provider
	unset func(name string)
}

func (e envWatcher) Retrieve(ctx context.Context, uri string, watcher confmap.WatcherFunc) (*confmap.Retrieved, error) {
	if name := strings.TrimPrefix(uri, "env:"); !strings.Contains(name, ":-") && os.Getenv(name) == "" {
		e.unset(name)
	}
	return e.Provider.Retrieve(ctx, uri, watcher)
}

func baseResolverSettings(unset func(name string)) confmap.ResolverSettings {
	return confmap.ResolverSettings{
		DefaultScheme: "env",
		ProviderFactories: []confmap.ProviderFactory{
			fileprovider.NewFactory(), yamlprovider.NewFactory(),
			confmap.NewProviderFactory(func(set confmap.ProviderSettings) confmap.Provider {
				return envWatcher{envprovider.NewFactory().Create(set), unset}
			}),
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
