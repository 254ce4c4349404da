// Package provider asks a language model for JSON, in OpenAI's Chat Completions
// format or Anthropic's Messages. Their SDKs would add a third to the binary's
// code, so they are used only by the tests in e2e/sdks, to judge what is sent.
package provider

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"os"
	"strings"
	"time"
)

const (
	// Custom is any OpenAI-compatible endpoint. A BaseURL with no Provider implies it.
	Custom = "custom"
	// DefaultTimeout leaves room for a model that reasons before it answers.
	DefaultTimeout = 2 * time.Minute

	defaultPromptBytes = 60_000
	minPromptBytes     = 6_000
	maxPromptBytes     = 2_000_000
)

// Config names a model and where to reach it.
type Config struct {
	// Provider is one of Names, or Custom.
	Provider string `mapstructure:"provider"`
	// Model and BaseURL replace the provider's defaults.
	Model   string `mapstructure:"model"`
	BaseURL string `mapstructure:"base_url"`
	// APIKeyEnv replaces the name of the environment variable that holds the key.
	APIKeyEnv string `mapstructure:"api_key_env"`
	// Language is the language of the reply, by name or tag. The default is English.
	Language string `mapstructure:"language"`
	// Timeout bounds one request. Zero means DefaultTimeout.
	Timeout time.Duration `mapstructure:"timeout"`
	// MaxPromptBytes bounds the trace in a prompt. Zero means the provider's default.
	MaxPromptBytes int `mapstructure:"max_prompt_bytes"`

	// Permit, if set, is asked before each request; its error takes the reply's place.
	Permit func() error `mapstructure:"-"`
}

type preset struct {
	name, baseURL, keyEnv, model string
	keyOptional                  bool
	// jsonModeOnly marks a provider that can promise JSON but takes no schema.
	jsonModeOnly bool
	promptBytes  int
}

var presets = []preset{
	{name: "anthropic", baseURL: "https://api.anthropic.com", keyEnv: "ANTHROPIC_API_KEY", model: "claude-sonnet-5-5"},
	{name: "deepseek", baseURL: "https://api.deepseek.com", keyEnv: "DEEPSEEK_API_KEY", model: "deepseek-flash", jsonModeOnly: true},
	{name: "gemini", baseURL: "https://generativelanguage.googleapis.com/v1beta/openai", keyEnv: "GEMINI_API_KEY", model: "gemini-3.5-flash"},
	// Ollama silently cuts a prompt that passes its context, which may be only 4,096 tokens.
	{name: "ollama", baseURL: "http://localhost:11434/v1", keyEnv: "OLLAMA_API_KEY", keyOptional: true, promptBytes: 8_000},
	{name: "openai", baseURL: "https://api.openai.com/v1", keyEnv: "OPENAI_API_KEY", model: "gpt-5.6-luna"},
	{name: "openrouter", baseURL: "https://openrouter.ai/api/v1", keyEnv: "OPENROUTER_API_KEY"},
}

var custom = preset{name: Custom, keyEnv: "AGENTCOL_LLM_API_KEY", keyOptional: true}

// Names lists the presets.
func Names() []string {
	names := make([]string, len(presets))
	for i, p := range presets {
		names[i] = p.name
	}
	return names
}

// resolve lays c over its preset.
func (c *Config) resolve() (preset, error) {
	p := custom
	for _, known := range presets {
		if known.name == c.Provider {
			p = known
		}
	}
	choices := strings.Join(Names(), ", ") + ", or a base URL for any OpenAI-compatible endpoint"
	if p.name == Custom && c.Provider != "" && c.Provider != Custom {
		return p, fmt.Errorf("unknown provider: choose %s", choices)
	}
	p.baseURL, p.keyEnv, p.model = cmp.Or(c.BaseURL, p.baseURL), cmp.Or(c.APIKeyEnv, p.keyEnv), cmp.Or(c.Model, p.model)
	p.promptBytes = cmp.Or(c.MaxPromptBytes, p.promptBytes, defaultPromptBytes)
	p.keyOptional = p.keyOptional && c.APIKeyEnv == ""
	u, err := url.Parse(p.baseURL)
	switch {
	case p.baseURL == "":
		return p, fmt.Errorf("a model needs a provider: choose %s", choices)
	case err != nil || u.Host == "" || (u.Scheme != "http" && u.Scheme != "https"):
		return p, errors.New("the base URL must start with http:// or https:// and name a host")
	case u.User != nil || u.RawQuery != "":
		return p, fmt.Errorf("the base URL must have no user, password or query: put the key in %s", p.keyEnv)
	case p.model == "":
		return p, fmt.Errorf("provider %s has no default model: name one", p.name)
	case c.Timeout < 0:
		return p, errors.New("the model's timeout must not be negative")
	case p.promptBytes < minPromptBytes || p.promptBytes > maxPromptBytes:
		return p, fmt.Errorf("the prompt's size limit must be from %d to %d bytes", minPromptBytes, maxPromptBytes)
	case len(c.Language) > 60 || strings.ContainsAny(c.Language, "\r\n"):
		return p, errors.New("the language must be a short name or tag, such as Portuguese or zh-CN")
	}
	return p, nil
}

// Validate checks everything but the key, which may be set by the time it is needed.
func (c *Config) Validate() error {
	_, err := c.resolve()
	return err
}

// HasKey reports whether the environment holds a key for the provider.
func (c *Config) HasKey() bool {
	p, _ := c.resolve()
	return p.key() != ""
}

func (p *preset) key() string { return strings.TrimSpace(os.Getenv(p.keyEnv)) }
