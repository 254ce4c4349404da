package agenteventreceiver

import (
	"errors"
	"fmt"
	"time"

	"github.com/bmatcuk/doublestar/v4"
	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/config/confighttp"
	"go.opentelemetry.io/collector/config/configoptional"

	"github.com/agentcol/agentcol/internal/httpguard"
	"github.com/agentcol/agentcol/internal/sessionfile"
)

// Config is the configuration of agent_event.
type Config struct {
	// Server holds the Collector's usual HTTP settings. An empty endpoint opens no port.
	Server confighttp.ServerConfig `mapstructure:",squash"`
	// AllowedHosts lists the Host names to accept besides local names and IP addresses.
	AllowedHosts []string `mapstructure:"allowed_hosts"`
	// Strict makes one bad event fail its whole request.
	Strict              bool `mapstructure:"strict"`
	MaxEventsPerRequest int  `mapstructure:"max_events_per_request"`
	// MaxBytesInFlight bounds the decompressed bodies of all requests being served.
	MaxBytesInFlight int64 `mapstructure:"max_bytes_in_flight"`
	// Store is the database that holds requests to stop a run, and the files' offsets.
	Store string `mapstructure:"store"`
	// Gateway is the OTLP HTTP port that is asked for requests to stop where there is no Store.
	Gateway configoptional.Optional[confighttp.ClientConfig] `mapstructure:"gateway"`

	// Files lists globs of event files and session files to follow.
	Files []string `mapstructure:"files"`
	// CodingAgents adds to Files this user's sessions of Claude Code, Codex and Gemini CLI.
	CodingAgents bool          `mapstructure:"coding_agents"`
	PollInterval time.Duration `mapstructure:"poll_interval"`
	// Storage names the extension that keeps the files' offsets in place of Store.
	Storage *component.ID `mapstructure:"storage"`
}

// Validate implements the Collector's configuration check.
func (c *Config) Validate() error {
	endpoint := c.Server.NetAddr.Endpoint
	switch {
	case endpoint == "" && !c.follows():
		return errors.New("set endpoint, files or both")
	case c.exposed() && !c.authenticates():
		return httpguard.NoAuthError(endpoint)
	case c.Gateway.HasValue() && c.Gateway.Get().Endpoint == "":
		return errors.New("gateway needs an endpoint")
	case c.MaxEventsPerRequest <= 0:
		return errors.New("max_events_per_request must be above 0")
	case c.MaxBytesInFlight <= 0:
		return errors.New("max_bytes_in_flight must be above 0")
	case c.PollInterval <= 0:
		return errors.New("poll_interval must be above 0")
	}
	for _, pattern := range c.Files {
		if pattern == "" || !doublestar.ValidatePathPattern(pattern) {
			return fmt.Errorf("files: %q is not a valid glob", pattern)
		}
		if pattern[0] == '~' {
			return fmt.Errorf("files: ~ is not expanded in %q: write ${env:HOME}", pattern)
		}
	}
	return nil
}

func (c *Config) follows() bool { return len(c.Files) > 0 || c.CodingAgents }

func (c *Config) sessionGlobs() ([]string, error) {
	if !c.CodingAgents {
		return nil, nil
	}
	return sessionfile.LiveGlobs()
}

func (c *Config) exposed() bool {
	address := c.Server.NetAddr
	return address.Endpoint != "" && httpguard.Exposed(string(address.Transport), address.Endpoint)
}

func (c *Config) authenticates() bool {
	return c.Server.Auth.HasValue() || (c.Server.TLS.HasValue() && c.Server.TLS.Get().ClientCAFile != "")
}

// hosts leaves the Host check out where clients authenticate and may know the port by any name.
func (c *Config) hosts() []string {
	if c.exposed() && len(c.AllowedHosts) == 0 {
		return []string{httpguard.AnyHost}
	}
	return c.AllowedHosts
}
