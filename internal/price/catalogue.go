package price

import (
	"sync"

	"charm.land/catwalk/pkg/catwalk"
	"charm.land/catwalk/pkg/embedded"
)

// The catwalk providers that are read. The others resell models or sell
// subscriptions, and list prices of 0 that say nothing about a call's cost.
var (
	// makers price their own models, whoever is named as the provider.
	makers = []string{"anthropic", "openai", "gemini", "xai", "deepseek", "moonshot", "zai", "minimax"}
	// gateways fill in the models that the makers' lists lack.
	gateways = []string{"vercel", "openrouter", "azure"}
	// hosts price a model only for calls that name them as the provider.
	hosts = []string{"groq", "cerebras", "fireworks", "baseten", "nebius", "openrouter"}
	// regions price a model only under its full regional id.
	regions = []string{"bedrock", "bedrock-europe"}
)

var catalogue = sync.OnceValue(loadCatalogue)

func catwalkModels() map[string][]catwalk.Model {
	models := map[string][]catwalk.Model{}
	for _, provider := range embedded.GetAll() {
		models[string(provider.ID)] = provider.Models
	}
	return models
}

// loadCatalogue maps folded names, and host/name pairs, to prices. The first source of a name wins.
func loadCatalogue() map[string]*Price {
	models, prices := catwalkModels(), map[string]*Price{}
	add := func(providers []string, keys func(provider string, names []string) []string) {
		for _, provider := range providers {
			for _, m := range models[provider] {
				if m.CostPer1MIn <= 0 || misprinted[provider+"/"+m.ID] {
					continue
				}
				p := convert(provider, m)
				for _, key := range keys(provider, spellings(m.ID)) {
					if prices[key] == nil {
						prices[key] = p
					}
				}
			}
		}
	}
	add(makers, func(_ string, names []string) []string { return names[2:] })
	add(gateways, func(_ string, names []string) []string { return names[2:3] })
	add(hosts, func(host string, names []string) []string { return []string{host + "/" + names[1]} })
	add(regions, func(_ string, names []string) []string { return names[:1] })
	for name, p := range supplement {
		if prices[name] == nil {
			prices[name] = &p
		}
	}
	return prices
}

// convert sorts out catwalk's two "cached" fields. The gateways' lists are
// generated, with the write price in InCached and the read price in OutCached.
// The others are written by hand and use either field for either price, even
// within one provider, or repeat the output price. There the size decides:
// reading costs less than plain input, and writing costs more.
func convert(provider string, m catwalk.Model) *Price {
	p := &Price{Input: m.CostPer1MIn, Output: m.CostPer1MOut}
	generated := provider == "openrouter" || provider == "vercel"
	for _, rate := range []float64{m.CostPer1MOutCached, m.CostPer1MInCached} {
		switch {
		case rate <= 0 || rate == p.Output:
		case rate > p.Input:
			p.CacheWrite = &rate
		case p.CacheRead == nil || !generated && rate < *p.CacheRead:
			p.CacheRead = &rate
		}
	}
	return p
}

// misprinted entries are left to the gateways' lists. This one has a cache
// price nearly seven times what both gateways charge.
var misprinted = map[string]bool{"gemini/gemini-3.5-flash": true}

// supplement holds list prices of common models that catwalk, a catalogue of
// current coding models, leaves out: embeddings and earlier generations.
var supplement = map[string]Price{
	"text-embedding-3-small": {Input: 0.02},
	"text-embedding-3-large": {Input: 0.13},
	"text-embedding-ada-002": {Input: 0.10},
	"gemini-embedding-001":   {Input: 0.15},
	"gpt-3-5-turbo-0125":     {Input: 0.5, Output: 1.5},
	"gpt-4":                  {Input: 30, Output: 60},
	"gpt-4-0613":             {Input: 30, Output: 60},
	"claude-3-opus":          {Input: 15, Output: 75, CacheRead: new(1.5), CacheWrite: new(18.75)},
	"claude-3-5-haiku":       {Input: 0.8, Output: 4, CacheRead: new(0.08), CacheWrite: new(1.0)},
	"claude-3-5-sonnet":      {Input: 3, Output: 15, CacheRead: new(0.3), CacheWrite: new(3.75)},
	"claude-3-7-sonnet":      {Input: 3, Output: 15, CacheRead: new(0.3), CacheWrite: new(3.75)},
	"gemini-2-0-flash":       {Input: 0.1, Output: 0.4, CacheRead: new(0.025)},
	"gemini-2-0-flash-lite":  {Input: 0.075, Output: 0.3},
}
