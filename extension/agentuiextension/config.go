package agentuiextension

import (
	"errors"
	"fmt"
	"strings"

	"go.opentelemetry.io/collector/config/confighttp"
	"go.opentelemetry.io/collector/config/configopaque"
	"go.opentelemetry.io/collector/config/configoptional"

	"github.com/agentcol/agentcol/internal/diagnose"
	"github.com/agentcol/agentcol/internal/playground"
)

const minAdminToken = 16

// Config is the configuration of the agent_ui extension.
type Config struct {
	Server confighttp.ServerConfig `mapstructure:",squash"`
	// Path is the database, as in the sqlite exporter.
	Path string `mapstructure:"path"`
	// AllowedHosts are the names by which the server may be reached, besides IP addresses and localhost.
	AllowedHosts []string `mapstructure:"allowed_hosts"`
	// RequireToken asks for a token on loopback too, as behind a proxy. Beyond loopback one is always needed.
	RequireToken bool `mapstructure:"require_token"`
	// AdminToken is an admin's token that needs no `agentcol token create`.
	AdminToken configopaque.String `mapstructure:"admin_token"`
	// Diagnosis is the model that the UI offers first. It is called only when a user asks.
	Diagnosis  configoptional.Optional[diagnose.ModelConfig] `mapstructure:"diagnosis"`
	Playground configoptional.Optional[playground.Config]    `mapstructure:"playground"`
}

// Validate checks the settings.
func (c *Config) Validate() error {
	switch token := c.adminToken(); {
	case c.Path == "":
		return errors.New("path must name the database")
	case c.Server.NetAddr.Endpoint == "":
		return errors.New("endpoint must be an address such as " + defaultEndpoint)
	case c.AdminToken != "" && (len(token) < minAdminToken || strings.ContainsFunc(token, func(r rune) bool { return r < ' ' || r > '~' })):
		return fmt.Errorf("admin_token must be %d or more printable ASCII characters", minAdminToken)
	}
	return nil
}

// adminToken drops the newline that ends a secret read from a file.
func (c *Config) adminToken() string { return strings.TrimSpace(string(c.AdminToken)) }
