package sqliteexporter

import (
	"errors"

	"github.com/agentcol/agentcol/internal/assemble"
	"github.com/agentcol/agentcol/internal/keeping"
)

// Config configures the sqlite exporter.
type Config struct {
	// Path is the database file, or ":memory:" for a bounded store that ends with the process.
	Path           string `mapstructure:"path"`
	keeping.Config `mapstructure:",squash"`
	// Import marks what is written as history: its runs are over at once, and the other settings are left to the collector.
	Import bool `mapstructure:"import"`
}

// Budget limits each run of an agent.
type Budget = assemble.Budget

// Retention says what to keep. By default that is everything.
type Retention = keeping.Retention

// Validate checks the settings.
func (c *Config) Validate() error {
	if c.Path == "" {
		return errors.New(`path must name a file, or be ":memory:"`)
	}
	_, err := c.Settings(nil)
	return err
}
