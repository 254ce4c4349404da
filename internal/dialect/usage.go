package dialect

import (
	"strings"

	"github.com/tidwall/gjson"
	"go.opentelemetry.io/collector/pdata/pcommon"
)

// Counter is one of the counts in a Usage.
type Counter uint8

// The counters.
const (
	InputTokens Counter = iota
	OutputTokens
	CacheReadTokens
	CacheWriteTokens
	ReasoningTokens
	TotalTokens
	counters
)

var counterFields = [counters]field{fInputTokens, fOutputTokens, fCacheRead, fCacheWrite, fReasoning, fTotalTokens}

// Usage is the token counts of a call as a client reported them. The zero
// value reports nothing, which is not the same as 0 tokens.
type Usage struct {
	n   [counters]int64
	has [counters]bool
	// CacheOutside and ReasoningOutside say that the client's input count leaves
	// out cached tokens, and its output count reasoning.
	CacheOutside, ReasoningOutside bool
	// restIsOutput says that what the total has beyond the other counts is thinking.
	restIsOutput bool
}

// Set records a count, if the value is one.
func (u *Usage) Set(c Counter, v pcommon.Value) {
	if n, ok := Count(v); ok {
		u.n[c], u.has[c] = n, true
	}
}

// Add raises a count, if the value is one.
func (u *Usage) Add(c Counter, v pcommon.Value) {
	if n, ok := Count(v); ok {
		u.add(c, n)
	}
}

func (u *Usage) add(c Counter, n int64) { u.n[c], u.has[c] = u.n[c]+n, true }

func (u *Usage) reported() bool {
	return u.has[InputTokens] || u.has[OutputTokens] || u.has[TotalTokens]
}

// settle makes input include the cache, and output the reasoning. Where the
// client's convention is not known the numbers decide: a part cannot exceed its
// whole, and a total shows what its two halves left out. Settled counts stay
// as they are when settled again.
func (u *Usage) settle() {
	cache, reasoning := u.n[CacheReadTokens]+u.n[CacheWriteTokens], u.n[ReasoningTokens]
	gap := func() int64 { return u.n[TotalTokens] - u.n[InputTokens] - u.n[OutputTokens] }
	if u.has[TotalTokens] && !u.has[InputTokens] && gap() >= 0 {
		u.add(InputTokens, gap())
		u.CacheOutside = false
	}
	if cache > 0 && (u.CacheOutside || cache > u.n[InputTokens] || gap() == cache || gap() == cache+reasoning) {
		u.add(InputTokens, cache)
	}
	if reasoning > 0 && (u.ReasoningOutside || reasoning > u.n[OutputTokens] || gap() == reasoning) {
		u.add(OutputTokens, reasoning)
	}
	if gap() > 0 && (u.restIsOutput || !u.has[OutputTokens]) {
		u.add(OutputTokens, gap())
	}
	u.CacheOutside, u.ReasoningOutside = false, false
}

// Write settles the counts and stores them under our names. A client's
// different value under one of those names is kept with originalPrefix.
func (u *Usage) Write(attrs pcommon.Map) {
	u.settle()
	for c, f := range counterFields[:TotalTokens] {
		if !u.has[c] {
			continue
		}
		name := fields[f].name
		old := Get(attrs, name)
		present := !blank(old)
		n, valid := Count(old)
		switch {
		case !present && u.n[c] == 0 && Counter(c) > OutputTokens:
			continue
		case valid && n == u.n[c] && old.Type() == pcommon.ValueTypeInt:
			continue
		case present && (!valid || n != u.n[c]):
			old.CopyTo(attrs.PutEmpty(originalPrefix + strings.TrimPrefix(name, "gen_ai.usage.")))
		}
		attrs.PutInt(name, u.n[c])
	}
}

const originalPrefix = "agentcol.original."

// usageKeys covers the usage objects of OpenAI (chat and responses), Anthropic,
// Gemini, Bedrock, Cohere, Ollama, DeepSeek, LangChain, the AI SDK and Langfuse.
// Keys are in lower case without underscores, since each comes in two styles.
var usageKeys = map[string]Counter{
	"prompttokens": InputTokens, "inputtokens": InputTokens, "prompttokencount": InputTokens,
	"promptevalcount": InputTokens, "input": InputTokens, "requesttokens": InputTokens,

	"completiontokens": OutputTokens, "outputtokens": OutputTokens, "candidatestokencount": OutputTokens,
	"evalcount": OutputTokens, "output": OutputTokens, "responsetokens": OutputTokens,

	"cachedtokens": CacheReadTokens, "cachereadinputtokens": CacheReadTokens, "cachedcontenttokencount": CacheReadTokens,
	"promptcachehittokens": CacheReadTokens, "cacheread": CacheReadTokens, "cachereadtokens": CacheReadTokens,
	"cachedinputtokens": CacheReadTokens,

	"cachecreationinputtokens": CacheWriteTokens, "cachewriteinputtokens": CacheWriteTokens, "cachecreation": CacheWriteTokens,
	"cachewritetokens": CacheWriteTokens, "cachecreationtokens": CacheWriteTokens,

	"reasoningtokens": ReasoningTokens, "thoughtstokencount": ReasoningTokens, "reasoning": ReasoningTokens,
	"reasoningoutputtokens": ReasoningTokens, "thinkingtokens": ReasoningTokens,

	"totaltokens": TotalTokens, "totaltokencount": TotalTokens, "total": TotalTokens,
}

func usageKey(key gjson.Result) string { return strings.ReplaceAll(strings.ToLower(key.Str), "_", "") }

// parseUsage reads a usage object of any major provider.
func parseUsage(doc gjson.Result) Usage {
	var u Usage
	if !doc.IsObject() {
		return u
	}
	var openAI, rawCache bool
	toolPrompt := empty
	set := func(key string, v gjson.Result) {
		// Gateways repeat a count under two names, of which one may be a default of 0.
		if c, known := usageKeys[key]; known && u.n[c] == 0 {
			u.Set(c, jsonValue(v))
		}
	}
	doc.ForEach(func(k, v gjson.Result) bool {
		key := usageKey(k)
		if v.IsObject() && (strings.HasSuffix(key, "details") || key == "billedunits" || key == "tokens") {
			v.ForEach(func(k, v gjson.Result) bool {
				set(usageKey(k), v)
				return true
			})
		}
		set(key, v)
		switch key {
		case "prompttokens":
			openAI = true
		case "cachereadinputtokens", "cachecreationinputtokens", "cachewriteinputtokens":
			rawCache = true
		case "thoughtstokencount":
			u.ReasoningOutside = true
		case "tooluseprompttokencount":
			toolPrompt = jsonValue(v)
		}
		return true
	})
	u.Add(InputTokens, toolPrompt)
	// LiteLLM keeps Anthropic's cache fields, but counts them into prompt_tokens.
	u.CacheOutside = rawCache && !openAI
	return u
}

// writeUsage stores the record's usage and its cost.
func (r *Reader) writeUsage() {
	// Counts on a record that has a kind under our name were settled by an earlier pass.
	settled := r.ours(fKind) && r.ours(fInputTokens)
	u := r.usage
	if !u.reported() && r.has(fUsage) {
		u = parseUsage(parse(r.text(fUsage)))
	}
	if settled || !u.reported() {
		u = Usage{CacheOutside: r.cacheOutside && !settled}
		for c, f := range counterFields {
			if r.has(f) {
				u.Set(Counter(c), r.value(f))
			}
		}
	}
	// Through most libraries, and its OpenAI-compatible API, Gemini's thoughts show in the total alone.
	u.restIsOutput = u.has[TotalTokens] && strings.Contains(r.text(fModel), "gemini")
	if u.has != [counters]bool{} {
		u.Write(r.attrs)
	}
	r.writeCost(u)
}
