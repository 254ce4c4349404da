package redactprocessor

import (
	"reflect"
	"strings"
	"testing"

	"github.com/agentcol/agentcol/internal/configtest"
)

func loadConfig(t *testing.T, id string) *Config {
	t.Helper()
	return configtest.Load[Config](t, id, createDefaultConfig())
}

func TestConfig_Load(t *testing.T) {
	for name, want := range map[string]*Config{
		"defaults": {Enabled: true, MaxValueLen: 32768},
		"full": {
			ExtraSecretKeys: []string{"ssn"}, ExtraSecretPatterns: []string{`ACME-\d{8}`},
			AllowedKeys: []string{"git.commit"}, MaxValueLen: 200, Strict: true,
			PII: []string{"email", "iban"}, PseudonymKey: "one for the whole fleet",
		},
	} {
		got := loadConfig(t, name)
		if err := got.Validate(); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v, %v", name, got, err)
		}
	}
}

func TestConfig_Validate(t *testing.T) {
	for name, want := range map[string]string{
		"blank_key":         "extra_secret_keys[1] is blank",
		"blank_allowed_key": "allowed_keys[0] is blank",
		"bad_pattern":       "extra_secret_patterns[0]: error parsing regexp",
		"empty_pattern":     "extra_secret_patterns[0] matches the empty string",
		"unknown_pii":       `pii[0] is "ssn"`,
		"short_key":         "pseudonym_key is shorter than 16",
		"negative_length":   "max_value_len is negative",
	} {
		if err := loadConfig(t, name).Validate(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", name, err, want)
		}
	}
}
