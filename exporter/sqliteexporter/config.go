package sqliteexporter

import (
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/dustin/go-humanize"
	"go.opentelemetry.io/collector/config/configopaque"

	"github.com/agentcol/agentcol/internal/assemble"
)

// Config configures the sqlite exporter.
type Config struct {
	// Path is the database file, or ":memory:" for a bounded store that ends with the process.
	Path      string    `mapstructure:"path"`
	Retention Retention `mapstructure:"retention"`
	// Budgets limit each run.
	Budgets []Budget `mapstructure:"budgets"`
	// IdleTimeout is how long a run with no end may be silent before it counts
	// as over. AbandonAfter is the same for a run that announced a start.
	IdleTimeout  time.Duration `mapstructure:"idle_timeout"`
	AbandonAfter time.Duration `mapstructure:"abandon_after"`
	// Import marks what is written as history: its runs are over at once, and the other settings are left to the collector.
	Import bool `mapstructure:"import"`
	// Processors describes those in front of the exporter, for commands to use. The agentcol converter fills it in.
	Processors configopaque.String `mapstructure:"processors"`
}

// Budget limits each run of an agent.
type Budget = assemble.Budget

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

// Validate checks the settings.
func (c *Config) Validate() error {
	// A bare number is read as nanoseconds, which as an age would delete every run.
	switch age := c.Retention.MaxAge; {
	case c.Path == "":
		return errors.New(`path must name a file, or be ":memory:"`)
	case age != 0 && age < time.Second:
		return errors.New("retention.max_age must be a second or more, with a unit, as in 720h")
	case c.IdleTimeout < time.Millisecond || c.AbandonAfter < time.Millisecond:
		return errors.New("idle_timeout and abandon_after must be above 0, with a unit, as in 60s")
	}
	_, err := c.Retention.maxBytes()
	return err
}
