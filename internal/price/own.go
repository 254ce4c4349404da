package price

import "errors"

// Price is a user's own price for a model, in US dollars per million tokens.
type Price struct {
	Input  float64 `mapstructure:"input" json:"input"`
	Output float64 `mapstructure:"output" json:"output"`
	// CacheRead and CacheWrite are nil where such tokens cost the same as Input.
	CacheRead  *float64 `mapstructure:"cache_read" json:"cache_read,omitempty"`
	CacheWrite *float64 `mapstructure:"cache_write" json:"cache_write,omitempty"`
	// Without these, a call that has such tokens costs at least what plain ones would.
	CacheWriteHour *float64 `mapstructure:"cache_write_1h" json:"cache_write_1h,omitempty"`
	InputAudio     *float64 `mapstructure:"input_audio" json:"input_audio,omitempty"`
	OutputAudio    *float64 `mapstructure:"output_audio" json:"output_audio,omitempty"`
	OutputImage    *float64 `mapstructure:"output_image" json:"output_image,omitempty"`
	// WebSearches is the fee for a thousand.
	WebSearches *float64 `mapstructure:"web_searches" json:"web_searches,omitempty"`
}

func (p *Price) tariff() (*Tariff, error) {
	var r rates
	free := true
	for u, usd := range map[Unit]*float64{
		Input: &p.Input, Output: &p.Output, CacheRead: p.CacheRead, CacheWrite: p.CacheWrite, CacheWriteHour: p.CacheWriteHour,
		InputAudio: p.InputAudio, OutputAudio: p.OutputAudio, OutputImage: p.OutputImage, WebSearches: p.WebSearches,
	} {
		if usd == nil {
			continue
		}
		if !validPrice(*usd) {
			return nil, errors.New("a price is US dollars per million tokens, 0 or more")
		}
		r.of[u], free = &rate{base: *usd}, free && *usd == 0
	}
	if free {
		r = rates{}
	}
	return &Tariff{Source: OwnSource, schedule: schedule{periods: []period{{rates: r}}}}, nil
}

// A table holds prices by folded name, or by provider/name.
type table[T any] map[string]*T

// find gives the entry for the most exact spelling of a model, or nil.
func (t table[T]) find(provider, model string) *T {
	host := family(provider)
	if word := prefix(model); word != "" && (host == "" || selfHosted[word]) {
		host = word
	}
	for _, name := range stems(fold(model)) {
		if entry := t[host+"/"+name]; entry != nil {
			return entry
		}
		if entry := t[name]; entry != nil {
			return entry
		}
	}
	return nil
}
