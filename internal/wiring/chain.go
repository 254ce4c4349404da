package wiring

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"go.opentelemetry.io/collector/confmap"
)

// The types of the processors that shape what is stored.
const (
	AgentSpan = "agent_span"
	Redact    = "redact"
)

// Chain is the processors that records pass on their way to a database, in order.
type Chain []Processor

// Processor is one processor of a Chain.
type Processor struct {
	ID string `json:"id"`
	// Settings are kept only for AgentSpan and Redact, which a command can run too.
	Settings map[string]any `json:"settings,omitempty"`
}

// Type is the first part of the ID.
func (p Processor) Type() string {
	typ, _, _ := strings.Cut(p.ID, "/")
	return typ
}

// Into gives the keys of the pipelines that lead to an exporter, directly or
// through connectors. Each comes after those that feed it.
func Into(conf *confmap.Conf, exporter string) (keys []string) {
	seen := map[string]bool{}
	var visit func(exporter string)
	visit = func(exporter string) {
		for _, key := range Pipelines(conf) {
			if seen[key] || !slices.Contains(All(conf, key+"::exporters"), exporter) {
				continue
			}
			seen[key] = true
			for _, receiver := range All(conf, key+"::receivers") {
				if conf.IsSet("connectors::" + receiver) {
					visit(receiver)
				}
			}
			keys = append(keys, key)
		}
	}
	visit(exporter)
	return keys
}

// ChainInto gives the processors on every way to an exporter, each once.
func ChainInto(conf *confmap.Conf, exporter string) (chain Chain) {
	for _, key := range Into(conf, exporter) {
		for _, id := range All(conf, key+"::processors") {
			if !slices.ContainsFunc(chain, func(p Processor) bool { return p.ID == id }) {
				chain = append(chain, Processor{ID: id})
			}
		}
	}
	return chain.Complete().With(conf)
}

// Complete gives the chain with AgentSpan first and Redact last, if it lacks them.
func (c Chain) Complete() Chain {
	if len(c.Of(AgentSpan)) == 0 {
		c = slices.Insert(slices.Clone(c), 0, Processor{ID: AgentSpan})
	}
	if len(c.Of(Redact)) == 0 {
		c = append(slices.Clip(c), Processor{ID: Redact})
	}
	return c
}

// With gives the chain with the settings that conf has for its processors laid over their own.
func (c Chain) With(conf *confmap.Conf) Chain {
	c = slices.Clone(c)
	for i, p := range c {
		changes, _ := conf.Get("processors::" + p.ID).(map[string]any)
		if p.Type() == AgentSpan || p.Type() == Redact {
			settings := confmap.NewFromStringMap(p.Settings)
			_ = settings.Merge(confmap.NewFromStringMap(changes)) // Two maps always merge.
			c[i].Settings = settings.ToStringMap()
		}
	}
	return c
}

// Of gives the processors of one type.
func (c Chain) Of(typ string) Chain {
	return slices.DeleteFunc(slices.Clone(c), func(p Processor) bool { return p.Type() != typ })
}

// IsPrivate reports whether some setting may be a secret itself.
func (c Chain) IsPrivate() bool {
	return slices.ContainsFunc(c.Of(Redact), func(p Processor) bool {
		patterns, key := p.Settings["extra_secret_patterns"], p.Settings["pseudonym_key"]
		return (patterns != nil && fmt.Sprint(patterns) != "[]") || (key != nil && key != "")
	})
}

// ParseChain reads a chain's JSON. No text is the default chain.
func ParseChain(text string) (chain Chain, err error) {
	if text != "" {
		if err := json.Unmarshal([]byte(text), &chain); err != nil {
			return nil, fmt.Errorf("the processors in front of the database are not a list in JSON: %w", err)
		}
	}
	return chain.Complete(), nil
}
