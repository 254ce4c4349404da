// Package builtinprovider serves agentcol's ready configurations as builtin:NAME.
package builtinprovider

import (
	"context"

	"go.opentelemetry.io/collector/confmap"

	"github.com/agentcol/agentcol/config"
)

// NewFactory gives the factory of the builtin: provider.
func NewFactory() confmap.ProviderFactory {
	return confmap.NewProviderFactory(func(confmap.ProviderSettings) confmap.Provider { return provider{} })
}

type provider struct{}

func (provider) Retrieve(_ context.Context, uri string, _ confmap.WatcherFunc) (*confmap.Retrieved, error) {
	conf, err := config.Load(uri)
	if err != nil {
		return nil, err
	}
	return confmap.NewRetrieved(conf.ToStringMap())
}

func (provider) Scheme() string                 { return config.Scheme }
func (provider) Shutdown(context.Context) error { return nil }
