package price

import (
	"cmp"
	"math"
	"math/rand/v2"
	"strings"
	"testing"
	"time"
)

func day(text string) time.Time {
	t, _ := time.Parse("2006-01-02 15h", text)
	return t
}

func TestTariff_Quote(t *testing.T) {
	const unknown = -1
	text := Counts{Input: 10_000, Output: 1000}
	with := func(u Unit, n float64) Counts {
		c := text
		c[u] = n
		return c
	}
	const sonnet, pro = "claude-sonnet-4-6", "deepseek-v4-pro"
	list := mustList(t, Settings{Own: map[string]Price{
		"plain": {Input: 1, Output: 2}, "full": {Input: 1, Output: 2, InputAudio: new(10.0), WebSearches: new(5.0)}, "free": {},
	}})
	for name, c := range map[string]struct {
		model, server string
		call          Call
		usd           float64
		bound         string
	}{
		"cache reads and writes":     {model: sonnet, call: Call{Counts: Counts{Input: 1000, Output: 100, CacheRead: 800, CacheWrite: 150}}, usd: 0.0024525},
		"one-hour writes":            {model: sonnet, call: Call{Counts: Counts{Input: 1000, CacheWrite: 1000, CacheWriteHour: 600}}, usd: 0.0051},
		"the day before a cut":       {model: "o3", call: Call{Counts: text, Time: day("2025-06-09 23h")}, usd: 0.14},
		"the day of the cut":         {model: "o3", call: Call{Counts: text, Time: day("2025-06-10 00h")}, usd: 0.028},
		"at the long context's edge": {model: "gpt-5.4", call: Call{Counts: Counts{Input: 272_000}}, usd: 0.68},
		"past it":                    {model: "gpt-5.4", call: Call{Counts: Counts{Input: 272_001}}, usd: 1.360005},
		"a sum is no long context":   {model: "gpt-5.4", call: Call{Counts: Counts{Input: 300_000}, Summed: true}, usd: 0.75, bound: "sum of calls"},
		"a short sum is exact":       {model: "gpt-5.4", call: Call{Counts: text, Summed: true}, usd: 0.04},

		"peak hours":                    {model: pro, call: Call{Counts: text, Time: day("2026-12-30 02h")}, usd: 0.01716},
		"peak hours in another zone":    {model: pro, call: Call{Counts: text, Time: day("2026-12-30 02h").In(time.FixedZone("", -8*3600))}, usd: 0.01716},
		"no peak on a Saturday":         {model: pro, call: Call{Counts: text, Time: day("2027-01-02 02h")}, usd: 0.00858},
		"no peak before there were any": {model: pro, call: Call{Counts: text, Time: day("2026-07-01 02h")}, usd: 0.00522},
		"a peak price that is lost":     {model: "deepseek-v4-flash", call: Call{Counts: text, Time: day("2026-09-01 02h")}, usd: 0.00286, bound: "peak hours"},

		"batch":                        {model: sonnet, call: Call{Counts: text, Tier: "batch"}, usd: 0.0225},
		"batch leaves fees whole":      {model: sonnet, call: Call{Counts: with(WebSearches, 2), Tier: "batch"}, usd: 0.0425},
		"batch before its first check": {model: sonnet, call: Call{Counts: text, Tier: "batch", Time: day("2026-06-01 00h")}, usd: 0.0225, bound: "on that date"},
		"the ordinary tier":            {model: sonnet, call: Call{Counts: text, Tier: "ON_DEMAND", Region: "not_available"}, usd: 0.045},
		"a tier by its factor":         {model: "azure/gpt-5.4", call: Call{Counts: text, Tier: "priority"}, usd: 0.08},
		"a dearer tier with no rate":   {model: sonnet, call: Call{Counts: text, Tier: "priority"}, usd: 0.045, bound: "priority tier"},
		"a cheaper tier with no rate":  {model: sonnet, call: Call{Counts: text, Tier: "flex"}, usd: unknown, bound: "flex tier"},
		"a tier with no long rate":     {model: "gpt-5.4", call: Call{Counts: Counts{Input: 300_000}, Tier: "priority"}, usd: 1.5, bound: "long context"},

		"Anthropic in the US":      {model: sonnet, call: Call{Counts: with(WebSearches, 1), Region: "us"}, usd: 0.0595},
		"OpenAI in the EU":         {model: "gpt-5.4", server: "eu.api.openai.com", call: Call{Counts: text, Tier: "flex"}, usd: 0.022},
		"an older model in the EU": {model: "gpt-4o", server: "eu.api.openai.com", call: Call{Counts: text}, usd: 0.035},
		"Vertex in a region":       {model: sonnet, server: "us-east5-aiplatform.googleapis.com", call: Call{Counts: text}, usd: 0.0495},
		"Vertex's global endpoint": {model: sonnet, server: "aiplatform.googleapis.com", call: Call{Counts: text}, usd: 0.045},
		"a region with no rate":    {model: "us-gov.anthropic." + sonnet, call: Call{Counts: text}, usd: 0.0495, bound: "us-gov"},

		"audio":                       {model: "gpt-audio", call: Call{Counts: with(InputAudio, 2000)}, usd: 0.094},
		"audio with no rate":          {model: "gpt-4o-audio-preview", call: Call{Counts: with(InputAudio, 2000)}, usd: 0.035, bound: "audio input"},
		"audio at the price of text":  {model: "gemini-3.5-flash", call: Call{Counts: with(InputAudio, 2000)}, usd: 0.024},
		"audio that must be cached":   {model: "gpt-realtime", call: Call{Counts: Counts{Input: 1000, InputAudio: 1000, CacheRead: 1000}}, usd: 0.0004},
		"images at the price of text": {model: "gpt-4o", call: Call{Counts: with(InputImage, 2000)}, usd: 0.035},
		"a tool with no rate":         {model: "gpt-4o", call: Call{Counts: with(OtherTools, 1)}, usd: 0.035, bound: "hosted tool"},
		"one fee for a grounded call": {model: "gemini-2.5-flash", call: Call{Counts: with(WebSearches, 3)}, usd: 0.0405},
		"seconds":                     {model: "whisper-1", call: Call{Counts: Counts{AudioSeconds: 90}, NoOutputCount: true}, usd: 0.009},
		"seconds not reported":        {model: "whisper-1", call: Call{Counts: text}, usd: unknown, bound: "seconds of audio"},

		"no output count":          {model: "gpt-4o", call: Call{Counts: Counts{Input: 10}, NoOutputCount: true}, usd: unknown},
		"embeddings need none":     {model: "text-embedding-3-small", call: Call{Counts: Counts{Input: 1e6}, NoOutputCount: true}, usd: 0.02},
		"an own price lacks a fee": {model: "plain", call: Call{Counts: with(WebSearches, 2)}, usd: 0.012, bound: "web searches"},
		"an own price has it":      {model: "full", call: Call{Counts: Counts{Input: 1000, InputAudio: 1000, WebSearches: 2}}, usd: 0.02},
		"free is free":             {model: "free", call: Call{Counts: with(InputAudio, 2)}, usd: 0},
	} {
		c.call.Time = cmp.Or(c.call.Time, wednesday)
		tariff := list.Find(Names{Request: c.model, Server: c.server})
		if tariff == nil {
			t.Fatalf("%s is not found", c.model)
		}
		got := tariff.Quote(&c.call)
		if got.Known != (c.usd != unknown) || got.Known && got.USD != c.usd || !strings.Contains(got.Bound, c.bound) || (got.Bound == "") != (c.bound == "") {
			t.Errorf("%s: got %+v, want $%v with the bound %q", name, got, c.usd, c.bound)
		}
	}
}

func TestTariff_PlainRates(t *testing.T) {
	list := Builtin()
	if got, ok := list.Find(Names{Request: "claude-sonnet-4-6"}).PlainRates(wednesday); !ok || got != [4]float64{3, 15, 0.3, 3.75} {
		t.Errorf("got %v, %v", got, ok)
	}
	// One has a fee for each request, and the other's seller is unknown.
	for _, model := range []string{"perplexity/sonar-pro", "qwen3-max"} {
		if got, ok := list.Find(Names{Request: model}).PlainRates(wednesday); ok {
			t.Errorf("%s: got %v", model, got)
		}
	}
}

// Clients report parts that exceed their whole, and no such call may lower a total or spoil it.
func TestTariff_QuotesASaneCostForAnyCounts(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, p := range builtin() {
		models, _ := p.models()
		for _, m := range models {
			s, _ := m.schedule()
			call := Call{Time: wednesday, Tier: []string{"", "batch", "priority"}[random.IntN(3)]}
			for u := range call.Counts {
				call.Counts[u] = float64(random.IntN(2) * random.IntN(500_000))
			}
			if q := (&Tariff{schedule: *s}).Quote(&call); q.USD < 0 || math.IsNaN(q.USD) {
				t.Errorf("%s %s: %+v for %+v", p.id, m.id, q, call)
			}
		}
	}
}
