package doctorextension

import (
	"errors"

	"github.com/agentcol/agentcol/internal/diagnose"
	"github.com/agentcol/agentcol/internal/model"
)

// Config is the doctor's settings.
type Config struct {
	// Path is the database that the sqlite exporter writes.
	Path string `mapstructure:"path"`
	// Severity is the least grave finding that gets a run diagnosed: error or warn.
	Severity model.Severity `mapstructure:"severity"`
	// MaxReportsPerMinute bounds the diagnoses printed. Runs past it are counted in one line.
	MaxReportsPerMinute int `mapstructure:"max_reports_per_minute"`
	// Model, if set, is asked for a verdict after the rules have given theirs.
	Model *diagnose.ModelConfig `mapstructure:"model"`
	// MaxModelCallsPerHour bounds the requests to Model in any hour, retries included.
	MaxModelCallsPerHour int `mapstructure:"max_model_calls_per_hour"`
}

// Validate checks the doctor's own settings; the Collector calls Model's Validate too.
func (c *Config) Validate() error {
	switch {
	case c.Path == "":
		return errors.New("path must name the database that the sqlite exporter writes")
	case c.Severity != model.SeverityError && c.Severity != model.SeverityWarn:
		return errors.New("severity must be error or warn")
	case c.MaxReportsPerMinute < 1:
		return errors.New("max_reports_per_minute must be at least 1")
	case c.MaxModelCallsPerHour < 1:
		return errors.New("max_model_calls_per_hour must be at least 1; leave model out to make no calls")
	}
	return nil
}
