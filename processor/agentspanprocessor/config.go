package agentspanprocessor

import (
	"errors"
	"fmt"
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
	// Prices adds to and overrides the built-in prices, by model name.
	Prices map[string]price.Price `mapstructure:"prices"`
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
	for name, p := range c.Prices {
		if err := p.Check(); err != nil {
			return fmt.Errorf("prices::%s: %w", name, err)
		}
	}
	return c.Mapping.Check()
}

func (c *Config) labeler() *dialect.Labeler {
	return dialect.NewLabeler(c.Mapping, price.NewList(c.Prices))
}
