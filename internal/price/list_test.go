package price

import (
	"math"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
)

// wednesday is outside every daily window of the lists.
var wednesday = time.Date(2026, time.December, 30, 12, 0, 0, 0, time.UTC)

func mustList(t *testing.T, s Settings) *List {
	t.Helper()
	l, err := NewList(s)
	if err != nil {
		t.Fatal(err)
	}
	return l
}

// sold says whose price for which model the names get, with "?" if it is only a stand-in.
func sold(l *List, n Names) string {
	t := l.Find(n)
	switch {
	case t == nil:
		return ""
	case t.doubt != "":
		return t.seller + " " + t.model + "?"
	}
	return t.seller + " " + t.model
}

func TestList_FindsTheSellerAndTheModel(t *testing.T) {
	const haiku, mini = "anthropic claude-haiku-4-5", "openai gpt-4o-mini"
	const regional, global = "aws regional.anthropic.claude-sonnet-4-6-v1:0", "aws global.anthropic.claude-sonnet-4-6-v1:0"
	list := Builtin()
	for n, want := range map[Names]string{
		{Provider: "openai.chat", Request: "gpt-4o-mini-2024-07-18"}:                 mini,
		{Provider: "langchain", Request: " GPT-4o-mini"}:                             mini,
		{Request: "openai/gpt-4o-mini-20240718"}:                                     mini,
		{Request: "my-deployment", Response: "gpt-4o-mini"}:                          mini,
		{Request: "gpt-4o-mini", Response: "served-by-7"}:                            mini,
		{Request: "gpt-4o", Response: "gpt-4o-2024-05-13"}:                           "openai gpt-4o-2024-05-13",
		{Request: "anthropic/claude-haiku-4.5"}:                                      haiku,
		{Provider: "openai", Request: "claude-haiku-4-5-20251001[1m]"}:               haiku,
		{Request: "models/gemini-2.5-flash"}:                                         "google gemini-2.5-flash",
		{Provider: "gcp.gen_ai", Request: "gemini-3.8-flash-tts"}:                    "google gemini-3.8-flash-tts",
		{Provider: "gcp.vertex_ai", Request: "claude-haiku-4-5@20251001"}:            "google claude-haiku-4-5",
		{Provider: "azure.ai.openai", Request: "gpt-35-turbo"}:                       "azure gpt-3.5-turbo",
		{Provider: "openai", Request: "azure/gpt-4o-mini"}:                           "azure gpt-4o-mini",
		{Provider: "openai", Request: "deepseek-flash"}:                              "deepseek deepseek-flash",
		{Provider: "x_ai", Request: "grok-3"}:                                        "x-ai grok-3",
		{Provider: "groq", Request: "openai/gpt-oss-120b"}:                           "groq openai/gpt-oss-120b",
		{Request: "groq/openai/gpt-oss-120b", Response: "gpt-oss-120b"}:              "groq openai/gpt-oss-120b",
		{Provider: "openai", Server: "api.groq.com", Request: "openai/gpt-oss-120b"}: "groq openai/gpt-oss-120b",
		{Server: "https://openrouter.ai/api/v1?key=1", Request: "openai/gpt-4o"}:     "openrouter openai/gpt-4o",

		{Request: "us.anthropic.claude-sonnet-4-6"}:                                                             regional,
		{Provider: "anthropic", Request: "bedrock/eu.anthropic.claude-sonnet-4-6"}:                              regional,
		{Request: "arn:aws:bedrock:us-east-1:1:inference-profile/us.anthropic.claude-sonnet-4-6"}:               regional,
		{Provider: "aws.bedrock", Request: "global.anthropic.claude-sonnet-4-6", Response: "claude-sonnet-4-6"}: global,

		{Request: "ft:gpt-4.1-mini-2025-04-14:acme::1"}:             "openai ft:gpt-4.1-mini-2025-04-14",
		{Provider: "gcp.vertex.agent", Request: "gpt-4o-mini"}:      mini,
		{Provider: "anthropic.vertex", Request: "claude-haiku-4-5"}: "google claude-haiku-4-5",
		{Request: "gemini-2-5-flash"}:                               "google gemini-2.5-flash",
		{Provider: "nebius", Request: "Qwen/Qwen3-32B"}:             "nebius qwen/qwen3-32b",

		// Another seller's price only stands in.
		{Provider: "openai", Request: "qwen3-max"}:     "openrouter qwen/qwen3-max?",
		{Request: "meta-llama/llama-3.3-70b-instruct"}: "openrouter meta-llama/llama-3.3-70b-instruct?",
		{Provider: "groq", Request: "gpt-4o-mini"}:     mini + "?",
		{Request: "google/gemma-3-27b-it"}:             "openrouter google/gemma-3-27b-it?",

		{Request: "acme-large"}:                                                             "",
		{Request: "gpt-4o-mini-next"}:                                                       "",
		{Request: "gpt-4o" + strings.Repeat(" ", maxNames)}:                                 "",
		{Provider: "ollama", Request: "deepseek-r1"}:                                        "",
		{Provider: "openai", Request: "ollama/deepseek-r1", Response: "deepseek-r1"}:        "",
		{Provider: "openai", Server: "localhost", Port: ollamaPort, Request: "deepseek-r1"}: "",
	} {
		for range 2 { // The second answer is the cache's.
			if got := sold(list, n); got != want {
				t.Errorf("%+v: got %q, want %q", n, got, want)
			}
		}
	}
}

func TestList_PutsOwnPricesFirst(t *testing.T) {
	list := mustList(t, Settings{Own: map[string]Price{
		"gpt-4o-mini": {Input: 1}, "groq/gpt-4o-mini": {Input: 2}, "my-deployment": {Input: 3}, "claude-haiku-4.5": {Input: 4}, "llama3.2": {},
	}})
	for n, want := range map[Names]float64{
		{Provider: "openai", Request: "gpt-4o-mini-2024-07-18"}:  1,
		{Provider: "groq", Request: "gpt-4o-mini"}:               2,
		{Request: "my-deployment", Response: "gpt-4o"}:           3,
		{Request: "us.anthropic.claude-haiku-4-5-20251001-v1:0"}: 4,
		{Provider: "ollama", Request: "llama3.2"}:                0,
	} {
		tariff := list.Find(n)
		if got := tariff.Quote(&Call{Counts: Counts{Input: 1e6}, Tier: "batch", Region: "us"}); got != (Quote{USD: want, Known: true}) || tariff.Source != OwnSource {
			t.Errorf("%+v: got %+v from %s, want $%v", n, got, tariff.Source, want)
		}
	}
	for _, bad := range []Price{{Input: -1}, {Output: math.NaN()}, {CacheRead: new(math.Inf(1))}} {
		if _, err := NewList(Settings{Own: map[string]Price{"m": bad}}); err == nil || !strings.Contains(err.Error(), "prices::m") {
			t.Errorf("%v: got %v", bad, err)
		}
	}
}

func TestBuiltin_IsValid(t *testing.T) {
	for _, text := range []string{builtinPrices, builtinSupplement} {
		if _, err := parseFile(text, ""); err != nil {
			t.Error(err)
		}
	}
	if _, err := time.Parse(time.DateOnly, BuiltinVersion().Date); err != nil {
		t.Error(err)
	}
	var factors map[string]map[string]float64
	if err := json.Unmarshal([]byte(builtinFactors), &factors); err != nil || len(factors) == 0 {
		t.Fatal(len(factors), err)
	}
	for model, of := range factors {
		for name, factor := range of {
			if cheaper := name == "batch" || name == "flex"; factor <= 0 || cheaper && factor > 1 || !cheaper && factor < 1 {
				t.Errorf("%s has the factor %v for %s", model, factor, name)
			}
		}
	}
}

func TestWasListed(t *testing.T) {
	counts := &Counts{Input: 10_000, Output: 1000, CacheRead: 2000}
	// What the first release charged, five times the true price.
	const listed = 0.0142
	luna := Names{Provider: "openai", Request: "my-deployment", Response: "gpt-5.6-luna-2026-07-09"}
	if !WasListed(luna, counts, listed) || WasListed(luna, counts, listed*0.9) || WasListed(Names{Request: "acme"}, counts, listed) {
		t.Error("only the first release's own figure for a model that it knew was listed")
	}
}

func BenchmarkFirstLookUp(b *testing.B) {
	b.ReportAllocs()
	for b.Loop() {
		c, _ := parseCatalogue(builtinPrices, "", false)
		c.search(&Names{Provider: "openai", Request: "gpt-4o"})
	}
}

func BenchmarkUnknownName(b *testing.B) {
	for b.Loop() {
		builtin().search(&Names{Provider: "openai", Request: "acme-large"})
	}
}

func BenchmarkQuote(b *testing.B) {
	list, call := Builtin(), Call{Counts: Counts{Input: 1000, Output: 100, CacheRead: 500}, Time: wednesday}
	b.ReportAllocs()
	for b.Loop() {
		list.Find(Names{Provider: "openai", Request: "gpt-4o", Response: "gpt-4o-2024-08-06"}).Quote(&call)
	}
}
