// Package agentstatusextension serves /healthz and /metrics for a collector
// that has no web UI, such as a sidecar.
package agentstatusextension

import (
	"context"
	"errors"
	"time"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/config/confighttp"
	"go.opentelemetry.io/collector/extension"

	"github.com/agentcol/agentcol/extension/agentstatusextension/internal/metadata"
	"github.com/agentcol/agentcol/internal/httpguard"
)

// defaultEndpoint is the web UI's, so that one probe and one scrape job fit any agentcol.
const defaultEndpoint = "127.0.0.1:8765"

// Config is the configuration of agent_status. Its auth applies to /metrics alone.
type Config struct {
	Server confighttp.ServerConfig `mapstructure:",squash"`
	// AllowedHosts lists the Host names to accept besides local names and IP addresses.
	AllowedHosts []string `mapstructure:"allowed_hosts"`
}

// Validate refuses to show metrics to anyone on the network.
func (c *Config) Validate() error {
	switch endpoint := c.Server.NetAddr.Endpoint; {
	case endpoint == "":
		return errors.New("endpoint must be an address such as " + defaultEndpoint)
	case c.exposed() && !c.Server.Auth.HasValue() && (!c.Server.TLS.HasValue() || c.Server.TLS.Get().ClientCAFile == ""):
		return httpguard.NoAuthError(endpoint)
	}
	return nil
}

func (c *Config) exposed() bool {
	return httpguard.Exposed(string(c.Server.NetAddr.Transport), c.Server.NetAddr.Endpoint)
}

// NewFactory gives the factory of the agent_status extension.
func NewFactory() extension.Factory {
	return extension.NewFactory(metadata.Type, createDefaultConfig,
		func(_ context.Context, set extension.Settings, cfg component.Config) (extension.Extension, error) {
			return &status{config: cfg.(*Config), telemetry: set.TelemetrySettings}, nil
		}, metadata.ExtensionStability)
}

func createDefaultConfig() component.Config {
	server := confighttp.NewDefaultServerConfig()
	server.NetAddr.Endpoint = defaultEndpoint
	server.ReadTimeout = 10 * time.Second
	return &Config{Server: server}
}
