package dialect

import (
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// usageKeys covers the usage objects of OpenAI (chat and responses), Anthropic,
// Gemini, Bedrock, Cohere, Ollama, DeepSeek, LangChain, the AI SDK and Genkit.
// detailCounter reads the many spellings of their other counts.
var usageKeys = map[string]Counter{
	"prompttokens": InputTokens, "inputtokens": InputTokens, "prompttokencount": InputTokens,
	"promptevalcount": InputTokens, "input": InputTokens, "requesttokens": InputTokens,

	"completiontokens": OutputTokens, "outputtokens": OutputTokens, "candidatestokencount": OutputTokens,
	"evalcount": OutputTokens, "output": OutputTokens, "responsetokens": OutputTokens,

	"totaltokens": TotalTokens, "totaltokencount": TotalTokens, "total": TotalTokens,

	"cachedtokens": CacheReadTokens, "reasoningtokens": ReasoningTokens,
	// LangChain's details, which it names after the service tier if there is one.
	"cacheread": CacheReadTokens, "prioritycacheread": CacheReadTokens, "flexcacheread": CacheReadTokens,
	"cachecreation": CacheWriteTokens, "prioritycachecreation": CacheWriteTokens, "flexcachecreation": CacheWriteTokens,
	"reasoning": ReasoningTokens, "priorityreasoning": ReasoningTokens, "flexreasoning": ReasoningTokens,
}

// fold gives a key in lower case without underscores, since each comes in two styles.
func fold(key string) string { return strings.ReplaceAll(strings.ToLower(key), "_", "") }

func containsAny(text string, words ...string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(text, word) })
}

// detailCounter tells a count of cached or reasoning tokens by the words in its name.
func detailCounter(name string) (c Counter, ok bool) {
	name = fold(name)
	switch {
	case !strings.Contains(name, "token") || !containsAny(name, "cache", "reasoning", "thought", "thinking"):
		return 0, false
	case containsAny(name, "audio", "image", "video", "text", "modality", "5m", "1h", "miss", "nocache", "noncache", "uncache", "limit", "budget", "cost"):
		// A part of such a count, its opposite, or no count.
		return 0, false
	case !strings.Contains(name, "cache"):
		return ReasoningTokens, true
	case containsAny(name, "creat", "writ"):
		return CacheWriteTokens, true
	}
	return CacheReadTokens, true
}

// detailField does the same for an attribute among the counts of a convention, and gives 0 for any other.
func detailField(key string) field {
	for _, prefix := range [...]string{"gen_ai.usage.", "llm.usage.", "llm.token_count.", "ai.usage."} {
		if !strings.HasPrefix(key, prefix) {
			continue
		}
		if c, ok := detailCounter(key[len(prefix):] + ".tokens"); ok {
			return counterFields[c]
		}
	}
	return 0
}

// parseUsage reads a usage object of any major provider.
func parseUsage(doc gjson.Result) Usage {
	if !doc.IsObject() {
		return Usage{}
	}
	u := Usage{doc: doc}
	var openAI, rawCache, thoughts bool
	var toolPrompt, byLifetime int64
	set := func(key string, v gjson.Result) {
		c, known := usageKeys[key]
		if !known {
			c, known = detailCounter(key)
		}
		n, valid := jsonCount(v)
		// Gateways repeat a count under two names, of which one may be a default of 0.
		if known && valid && u.n[c] == 0 {
			u.add(c, n)
		} else if valid && strings.HasPrefix(key, "ephemeral") {
			byLifetime += n
		}
	}
	doc.ForEach(func(k, v gjson.Result) bool {
		key := fold(k.Str)
		if v.IsObject() && (strings.HasSuffix(key, "details") || key == "billedunits" || key == "tokens") {
			v.ForEach(func(k, v gjson.Result) bool {
				set(fold(k.Str), v)
				return true
			})
		} else if v.Type != gjson.JSON {
			set(key, v)
		}
		switch key {
		case "prompttokens":
			openAI = true
		case "cachereadinputtokens", "cachecreationinputtokens", "cachewriteinputtokens":
			rawCache = true
		case "thoughtstokencount", "thoughtstokens":
			thoughts = true
		case "tooluseprompttokencount":
			toolPrompt = max(v.Int(), 0) % maxCount
		}
		return true
	})
	if toolPrompt > 0 {
		u.add(InputTokens, toolPrompt)
	}
	if byLifetime > 0 && u.n[CacheWriteTokens] == 0 {
		u.add(CacheWriteTokens, byLifetime) // LangChain puts 0 for the whole when it has the parts.
	}
	// A provider's names say what its counts leave out, unless a total shows that a library has put it in.
	// LiteLLM keeps Anthropic's cache fields, but counts them into prompt_tokens.
	if !u.has[TotalTokens] || u.n[TotalTokens] != u.n[InputTokens]+u.n[OutputTokens] {
		u.CacheOutside, u.ReasoningOutside = rawCache && !openAI, thoughts
	}
	return u
}
