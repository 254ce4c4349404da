package price

import (
	"math"
	"testing"
)

// rates gives input, output, cache read and cache write.
func rates(p *Price) [4]float64 {
	if p == nil {
		return [4]float64{}
	}
	return [4]float64{p.Input, p.Output, p.orInput(p.CacheRead), p.orInput(p.CacheWrite)}
}

func TestList_Find(t *testing.T) {
	haiku, mini := [4]float64{1, 5, 0.1, 1.25}, [4]float64{0.15, 0.6, 0.075, 0.15}
	list := NewList(nil)
	for _, c := range []struct {
		provider, model string
		want            [4]float64
	}{
		{"openai", "gpt-4o-mini", mini},
		{"openai.chat", "gpt-4o-mini-2024-07-18", mini},
		{"", "azure/GPT-4o-mini", mini},
		{"copilot", "gpt-4o-mini", mini},
		{"", "gpt-4o-2024-05-13", [4]float64{5, 15, 5, 5}},
		{"anthropic", "claude-haiku-4-5", haiku},
		{"", "anthropic/claude-haiku-4.5", haiku},
		{"gcp.vertex_ai", "claude-haiku-4-5@20251001", haiku},
		{"aws.bedrock", "global.anthropic.claude-haiku-4-5-20251001-v1:0", haiku},
		{"aws.bedrock", "arn:aws:bedrock:us-east-1:1:inference-profile/us.anthropic.claude-haiku-4-5-20251001-v1:0", haiku},
		{"aws.bedrock", "eu.anthropic.claude-haiku-4-5-20251001-v1:0", [4]float64{1.1, 5.5, 0.11, 1.375}},
		{"aws.bedrock", "us.amazon.nova-pro-v1:0", [4]float64{0.8, 3.2, 0.8, 0.8}},
		{"", "claude-sonnet-4-6[1m]", [4]float64{3, 15, 0.3, 3.75}},
		{"", "claude-3-5-sonnet-latest", [4]float64{3, 15, 0.3, 3.75}},
		{"", "models/gemini-2.5-flash", [4]float64{0.3, 2.5, 0.03, 0.3}},
		{"", "gemini-2.0-flash-001", [4]float64{0.1, 0.4, 0.025, 0.1}},
		{"groq", "qwen/qwen3-32b", [4]float64{0.29, 0.59, 0.29, 0.29}},
		// catwalk has the read price in its other field for these.
		{"", "gpt-5.4", [4]float64{2.5, 15, 0.25, 2.5}},
		{"", "gemini-3.5-flash-lite", [4]float64{0.3, 2.5, 0.03, 0.3}},
		{"", "deepseek-v4-flash", [4]float64{0.14, 0.28, 0.0028, 0.14}},
		{"", "MiniMax-M2", [4]float64{0.3, 1.2, 0.03, 0.375}},
		{"", "gemini-3.5-flash", [4]float64{1.5, 9, 0.15, 1.5}},
		// Unknown, and never the price of a model with a similar name.
		{"", "gpt-4o-mini-tts", [4]float64{}},
		{"", "ft:gpt-4o-mini-2024-07-18:acme::1", [4]float64{}},
		{"", "acme-large", [4]float64{}},
		{"ollama", "gpt-oss-20b", [4]float64{}},
		{"openai", "ollama/gpt-oss-20b", [4]float64{}},
	} {
		if got := rates(list.Find(c.provider, c.model)); got != c.want {
			t.Errorf("Find(%q, %q) = %v, want %v", c.provider, c.model, got, c.want)
		}
	}
}

func TestList_FindOwnPrices(t *testing.T) {
	list := NewList(map[string]Price{"gpt-4o-mini": {Input: 1, Output: 2}, "groq/gpt-4o-mini": {Input: 3, Output: 4}, "llama3.2": {}})
	if got := rates(list.Find("openai", "gpt-4o-mini-2024-07-18")); got != [4]float64{1, 2, 1, 1} {
		t.Errorf("a dated name got %v, not the user's price", got)
	}
	if got := rates(list.Find("groq", "gpt-4o-mini")); got[0] != 3 {
		t.Errorf("a provider's own price was not used: %v", got)
	}
	if p := list.Find("ollama", "llama3.2"); p == nil || p.Cost(10, 10, 0, 0) != 0 {
		t.Errorf("a free model got %v, want a known cost of 0", p)
	}
}

func TestPrice_Cost(t *testing.T) {
	p := Price{Input: 3, Output: 15, CacheRead: new(0.3), CacheWrite: new(3.75)}
	// 50 at full price, 800 read, 150 written, 100 out.
	if got, want := p.Cost(1000, 100, 800, 150), 0.0024525; got != want {
		t.Errorf("Cost = %v, want %v", got, want)
	}
	for _, bad := range []Price{{Input: -1}, {Output: math.NaN()}, {CacheRead: new(math.Inf(1))}} {
		if bad.Check() == nil {
			t.Errorf("Check accepted %v", bad)
		}
	}
}

// A new catwalk may rename a provider or fill its cache fields in yet another way.
func TestCatalogue_IsPlausible(t *testing.T) {
	for name, p := range catalogue() {
		if r := rates(p); r[0] <= 0 || r[2] <= 0 || r[2] > r[0] || r[3] < r[0] {
			t.Errorf("%s has the rates %v", name, r)
		}
	}
	models := catwalkModels()
	for _, group := range [][]string{makers, gateways, hosts, regions} {
		for _, provider := range group {
			if len(models[provider]) == 0 {
				t.Errorf("catwalk has no provider %s", provider)
			}
		}
	}
}

func BenchmarkLoadCatalogue(b *testing.B) {
	b.ReportAllocs()
	for b.Loop() {
		loadCatalogue()
	}
}
