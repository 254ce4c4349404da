// Package httpguardextension gives the stock OTLP receiver the protections of
// agentcol's own ports.
package httpguardextension

import (
	"context"
	"errors"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/extension"

	"github.com/agentcol/agentcol/extension/httpguardextension/internal/metadata"
	"github.com/agentcol/agentcol/internal/httpguard"
)

// Config is the configuration of http_guard.
type Config struct {
	// AllowedHosts lists the Host names to accept besides local names and IP addresses.
	AllowedHosts []string `mapstructure:"allowed_hosts"`
	// MaxBytesInFlight bounds the decompressed bodies of all requests being served.
	MaxBytesInFlight int64 `mapstructure:"max_bytes_in_flight"`
}

// Validate implements the Collector's configuration check.
func (c *Config) Validate() error {
	if c.MaxBytesInFlight <= 0 {
		return errors.New("max_bytes_in_flight must be above 0")
	}
	return nil
}

// NewFactory returns the factory of http_guard.
func NewFactory() extension.Factory {
	return extension.NewFactory(
		metadata.Type,
		func() component.Config { return &Config{MaxBytesInFlight: httpguard.DefaultBudget} },
		func(_ context.Context, set extension.Settings, cfg component.Config) (extension.Extension, error) {
			config := cfg.(*Config)
			telemetry, err := metadata.NewTelemetryBuilder(set.TelemetrySettings)
			return &guard{hosts: config.AllowedHosts, budget: httpguard.Budget{Limit: config.MaxBytesInFlight}, refused: telemetry.ExtensionHTTPGuardRefusedRequests}, err
		},
		metadata.ExtensionStability,
	)
}
