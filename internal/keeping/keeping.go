// Package keeping holds the settings that the exporters of both engines have.
package keeping

import (
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/dustin/go-humanize"
	"go.opentelemetry.io/collector/config/configopaque"
	"go.uber.org/zap"

	"github.com/agentcol/agentcol/internal/assemble"
	"github.com/agentcol/agentcol/internal/model"
	"github.com/agentcol/agentcol/internal/query"
)

// Config says how a database's runs are judged and kept.
type Config struct {
	Retention Retention `mapstructure:"retention"`
	// Budgets limit each run.
	Budgets []assemble.Budget `mapstructure:"budgets"`
	// IdleTimeout is how long a run with no end may be silent before it counts
	// as over. AbandonAfter is the same for a run that announced a start.
	IdleTimeout  time.Duration `mapstructure:"idle_timeout"`
	AbandonAfter time.Duration `mapstructure:"abandon_after"`
	// Processors describes those in front of the exporter, for commands to use. The agentcol converter fills it in.
	Processors configopaque.String `mapstructure:"processors"`
}

// Default gives the default settings.
func Default() Config {
	return Config{IdleTimeout: model.DefaultIdleTimeout, AbandonAfter: model.DefaultAbandonAfter}
}

// Retention says what to keep. By default that is everything.
type Retention struct {
	// MaxAge is counted from the end of a run's last step.
	MaxAge time.Duration `mapstructure:"max_age"`
	// MaxSize is a size such as 500MB or 2GiB.
	MaxSize string `mapstructure:"max_size"`
}

// minSize is the least in which an empty database leaves room for runs.
const minSize = 1_000_000

func (r Retention) maxBytes() (int64, error) {
	if r.MaxSize == "" {
		return 0, nil
	}
	size, err := humanize.ParseBytes(r.MaxSize)
	if err != nil || size < minSize || size > math.MaxInt64 {
		return 0, fmt.Errorf("retention.max_size must be a size of 1MB or more, such as 500MB, not %q", r.MaxSize)
	}
	return int64(size), nil
}

// Settings checks the configuration, and gives it as a store takes it.
func (c *Config) Settings(logger *zap.Logger) (query.Settings, error) {
	// A bare number is read as nanoseconds, which as an age would delete every run.
	switch age := c.Retention.MaxAge; {
	case age != 0 && age < time.Second:
		return query.Settings{}, errors.New("retention.max_age must be a second or more, with a unit, as in 720h")
	case c.IdleTimeout < time.Millisecond || c.AbandonAfter < time.Millisecond:
		return query.Settings{}, errors.New("idle_timeout and abandon_after must be above 0, with a unit, as in 60s")
	}
	maxBytes, err := c.Retention.maxBytes()
	return query.Settings{
		Policy:    query.Policy{IdleTimeout: c.IdleTimeout, AbandonAfter: c.AbandonAfter, Budgets: c.Budgets, Processors: string(c.Processors)},
		Retention: query.Retention{MaxAge: c.Retention.MaxAge, MaxBytes: maxBytes}, Logger: logger,
	}, err
}
