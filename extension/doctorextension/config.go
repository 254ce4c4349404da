package doctorextension

import (
	"errors"

	"github.com/agentcol/agentcol/internal/alert"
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
	// Webhook, if it has a URL, is told of each new or regressed issue.
	Webhook WebhookConfig `mapstructure:"webhook"`
}

// WebhookConfig says where alerts go, and how often.
type WebhookConfig struct {
	alert.Webhook `mapstructure:",squash"`
	// UIURL is where an alert's readers reach the UI. By default it is where the UI listens.
	UIURL string `mapstructure:"ui_url"`
	// MaxPerHour bounds the posts in any hour.
	MaxPerHour int `mapstructure:"max_per_hour"`
}

// Validate checks the webhook's settings.
func (c *WebhookConfig) Validate() error {
	switch {
	case c.UIURL != "" && !alert.IsWebAddress(c.UIURL):
		return errors.New("ui_url must start with http:// or https://, and name a host")
	case c.MaxPerHour < 1:
		return errors.New("max_per_hour must be at least 1; leave url out to post nothing")
	}
	return c.Check()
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
