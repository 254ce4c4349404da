package cli

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"go.opentelemetry.io/collector/confmap"
	"go.opentelemetry.io/collector/confmap/provider/envprovider"
	"go.opentelemetry.io/collector/confmap/provider/yamlprovider"

	"github.com/agentcol/agentcol/config"
	"github.com/agentcol/agentcol/converter/agentconverter"
	"github.com/agentcol/agentcol/provider/builtinprovider"
	"github.com/agentcol/agentcol/provider/fileprovider"
)

const defaultConfig = config.Scheme + ":default"

func init() { commands = append(commands, newConfigCommand) }

func newConfigCommand(*app) *cobra.Command {
	return &cobra.Command{
		Use:   "config [NAME]",
		Short: "Print a built-in configuration as one complete file, to edit",
		Long: "Prints builtin:NAME with its comments. Variables are left unexpanded, so the file holds no secret.\n" +
			"NAME is one of " + strings.Join(config.Names(), ", ") + ".",
		Example:   "  agentcol config jaeger > mine.yaml\n  agentcol --config mine.yaml",
		Args:      cobra.MaximumNArgs(1),
		ValidArgs: config.Names(),
		RunE: func(cmd *cobra.Command, args []string) error {
			uri := defaultConfig
			if len(args) > 0 {
				uri = config.Scheme + ":" + strings.TrimPrefix(args[0], config.Scheme+":")
			}
			text, err := config.Text(uri)
			if err != nil {
				return err
			}
			_, err = cmd.OutOrStdout().Write(text)
			return err
		},
	}
}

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
	settings.URIs = slices.Clone(c.uris)
	if len(c.uris) == 0 {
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
		DefaultScheme:      "env",
		ConverterFactories: []confmap.ConverterFactory{agentconverter.NewFactory()},
		ProviderFactories: []confmap.ProviderFactory{
			builtinprovider.NewFactory(), fileprovider.NewFactory(), yamlprovider.NewFactory(),
			confmap.NewProviderFactory(func(set confmap.ProviderSettings) confmap.Provider {
				return envWatcher{envprovider.NewFactory().Create(set), unset}
			}),
		},
	}
}
