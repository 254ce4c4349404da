package redactprocessor

import (
	"go.opentelemetry.io/collector/config/configopaque"

	"github.com/agentcol/agentcol/internal/redact"
)

// Config holds the processor's settings.
type Config struct {
	// Enabled turns masking on. MaxValueLen and the repair of invalid UTF-8 apply either way.
	Enabled bool `mapstructure:"enabled"`
	// ExtraSecretKeys are substrings of key names whose values are masked, in any case or separator style.
	ExtraSecretKeys []string `mapstructure:"extra_secret_keys"`
	// ExtraSecretPatterns are regular expressions (RE2) whose matches are masked.
	ExtraSecretPatterns []string `mapstructure:"extra_secret_patterns"`
	// AllowedKeys are whole key names whose values are not masked for their
	// name or for looking random. A recognised secret in them still is.
	AllowedKeys []string `mapstructure:"allowed_keys"`
	// PII lists the kinds of personal data to mask: email, card, phone and iban.
	PII []string `mapstructure:"pii"`
	// PseudonymKey keys the hash by which an id that must be hidden becomes a pseudonym.
	PseudonymKey configopaque.String `mapstructure:"pseudonym_key"`
	// MaxValueLen is the most characters that a string keeps; 0 keeps all.
	MaxValueLen int `mapstructure:"max_value_len"`
	// Strict refuses a request that holds a value which cannot be cleaned, instead of dropping the value.
	Strict bool `mapstructure:"strict"`

	_ struct{} // no unkeyed literals
}

// Validate reports every wrong setting.
func (c *Config) Validate() error {
	_, err := c.redactor()
	return err
}

func (c *Config) redactor() (*redact.Redactor, error) {
	return redact.New(redact.Options{
		Mask:          c.Enabled,
		ExtraKeys:     c.ExtraSecretKeys,
		ExtraPatterns: c.ExtraSecretPatterns,
		AllowedKeys:   c.AllowedKeys,
		PII:           c.PII,
		PseudonymKey:  string(c.PseudonymKey),
		MaxValueLen:   c.MaxValueLen,
		AfterSecret:   renewDigest,
	})
}
