package agentspanprocessor

import (
	"errors"
	"time"

	"github.com/agentcol/agentcol/internal/dialect"
	"github.com/agentcol/agentcol/internal/price"
)

// Config configures the agent_span processor.
type Config struct {
	// IdleTimeout is the silence after which a run of flat events gets its root.
	IdleTimeout time.Duration `mapstructure:"idle_timeout"`
	// AbandonAfter takes the place of IdleTimeout for a run that announced its start or a step.
	AbandonAfter time.Duration `mapstructure:"abandon_after"`
	// MaxOpenRuns bounds the runs that wait for a root. Past it, the longest silent gets its root early.
	MaxOpenRuns int `mapstructure:"max_open_runs"`
	// Mapping holds an application's own attribute names and kinds.
	Mapping dialect.Mapping `mapstructure:",squash"`
	// Prices adds to and overrides the built-in prices.
	Prices price.Settings `mapstructure:",squash"`
}

// Validate names the first setting that cannot work.
func (c *Config) Validate() error {
	switch {
	case c.IdleTimeout <= 0:
		return errors.New("idle_timeout must be above 0")
	case c.AbandonAfter <= 0:
		return errors.New("abandon_after must be above 0")
	case c.MaxOpenRuns <= 0:
		return errors.New("max_open_runs must be above 0")
	}
	if _, err := price.NewList(c.Prices); err != nil {
		return err
	}
	return c.Mapping.Check()
}

// Labeler gives the rules that the settings stand for.
func (c *Config) Labeler() (*dialect.Labeler, error) {
	prices, err := price.NewList(c.Prices)
	if err != nil {
		return nil, err
	}
	return dialect.NewLabeler(c.Mapping, prices), nil
}
