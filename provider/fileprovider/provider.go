// Package fileprovider is the Collector's file provider, for files that may
// also extend a built-in configuration.
package fileprovider

import (
	"context"
	"fmt"

	"go.opentelemetry.io/collector/confmap"
	stock "go.opentelemetry.io/collector/confmap/provider/fileprovider"

	"github.com/agentcol/agentcol/config"
)

// NewFactory gives the factory of the file: provider.
func NewFactory() confmap.ProviderFactory {
	return confmap.NewProviderFactory(func(set confmap.ProviderSettings) confmap.Provider {
		return provider{stock.NewFactory().Create(set)}
	})
}

type provider struct{ confmap.Provider }

func (p provider) Retrieve(ctx context.Context, uri string, watcher confmap.WatcherFunc) (*confmap.Retrieved, error) {
	file, err := p.Provider.Retrieve(ctx, uri, watcher)
	if err != nil {
		return nil, err
	}
	// What is no map may be a single value, read by ${file:...}.
	overlay, _ := file.AsConf()
	if overlay == nil || !overlay.IsSet(config.ExtendsKey) {
		return file, nil
	}
	conf, err := config.Extend(overlay)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", uri, err)
	}
	return confmap.NewRetrieved(conf.ToStringMap())
}
