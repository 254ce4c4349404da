// Package price turns a model call's tokens into US dollars, offline.
package price

import (
	"errors"
	"math"
	"strings"

	lru "github.com/hashicorp/golang-lru/v2"
)

// Price is what a model charges, in US dollars per million tokens.
type Price struct {
	Input  float64 `mapstructure:"input"`
	Output float64 `mapstructure:"output"`
	// CacheRead and CacheWrite are nil where such tokens cost the same as Input.
	CacheRead  *float64 `mapstructure:"cache_read"`
	CacheWrite *float64 `mapstructure:"cache_write"`
}

// Check refuses a price that would make totals meaningless.
func (p Price) Check() error {
	for _, rate := range []float64{p.Input, p.Output, p.orInput(p.CacheRead), p.orInput(p.CacheWrite)} {
		if rate < 0 || math.IsNaN(rate) || math.IsInf(rate, 0) {
			return errors.New("a price is US dollars per million tokens, 0 or more")
		}
	}
	return nil
}

func (p Price) orInput(rate *float64) float64 {
	if rate == nil {
		return p.Input
	}
	return *rate
}

// Cost prices one call, whose input count includes both cache counts.
func (p Price) Cost(input, output, cacheRead, cacheWrite int64) float64 {
	micros := float64(max(input-cacheRead-cacheWrite, 0))*p.Input + float64(output)*p.Output +
		float64(cacheRead)*p.orInput(p.CacheRead) + float64(cacheWrite)*p.orInput(p.CacheWrite)
	// Rounding to a millionth of a microdollar removes binary noise from the stored digits.
	return math.Round(micros*1e6) / 1e12
}

const (
	cachedNames = 1024
	// maxName is far above any model's name, and keeps the cache small.
	maxName = 256
)

// List finds prices: the user's own, then the built-in catalogue, which is
// loaded at the first need. It is safe for concurrent use.
type List struct {
	own   map[string]*Price
	cache *lru.Cache[[2]string, *Price]
}

// NewList makes a List in which own, by model name, takes precedence.
func NewList(own map[string]Price) *List {
	l := &List{own: map[string]*Price{}}
	l.cache, _ = lru.New[[2]string, *Price](cachedNames) // Fails only for a size below 1.
	for name, p := range own {
		l.own[fold(name)] = &p
	}
	return l
}

// Find gives the price of a model, or nil if it is unknown. The provider may be empty.
func (l *List) Find(provider, model string) *Price {
	if model == "" || len(provider)+len(model) > maxName {
		return nil
	}
	p, ok := l.cache.Get([2]string{provider, model})
	if !ok {
		p = l.search(provider, model)
		l.cache.Add([2]string{strings.Clone(provider), strings.Clone(model)}, p)
	}
	return p
}

func (l *List) search(provider, model string) *Price {
	// The AI SDK writes "openai.chat", and LiteLLM puts the host in front of the model.
	host, _, _ := strings.Cut(strings.ToLower(provider), ".")
	if prefix, _, found := strings.Cut(strings.ToLower(model), "/"); found && (host == "" || selfHosted[prefix]) {
		host = prefix
	}
	names := spellings(model)
	if p := first(l.own, host, names); p != nil || selfHosted[host] {
		return p
	}
	return first(catalogue(), host, names)
}

func first(prices map[string]*Price, host string, names []string) *Price {
	for _, name := range names {
		if p := prices[host+"/"+name]; p != nil {
			return p
		}
		if p := prices[name]; p != nil {
			return p
		}
	}
	return nil
}

// selfHosted servers run open models whose hosted prices do not apply.
var selfHosted = map[string]bool{
	"ollama": true, "ollama_chat": true, "vllm": true, "hosted_vllm": true,
	"lmstudio": true, "lm_studio": true, "llamacpp": true, "llamafile": true,
}
