package dialect

import (
	"cmp"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/agentcol/agentcol/internal/model"
	"github.com/agentcol/agentcol/internal/price"
)

// A bill is what a record says about how its call was charged. Several of its
// sources may repeat a count, so the largest holds; of words, the first.
type bill struct {
	price.Call
	// usd is the provider's own figure, if reported is set.
	usd      float64
	reported bool
}

var tokenUnits = [TotalTokens]price.Unit{
	InputTokens: price.Input, OutputTokens: price.Output, CacheReadTokens: price.CacheRead, CacheWriteTokens: price.CacheWrite, ReasoningTokens: price.Reasoning,
}

var (
	// The names of OpenTelemetry and OpenLLMetry. What was served comes before what was asked for.
	servedTiers = []field{own("openai.response.service_tier"), own("gen_ai.openai.response.service_tier")}
	askedTiers  = []field{own("openai.request.service_tier"), own("gen_ai.openai.request.service_tier"), own("service_tier")}

	// billedCounts are attributes that unitNamed can read: those of OpenTelemetry, OpenInference and Pydantic AI.
	billedCounts = ownAll(
		"gen_ai.usage.audio.input_tokens", "gen_ai.usage.audio.output_tokens", "gen_ai.usage.audio.cache_read.input_tokens",
		"gen_ai.usage.image.input_tokens", "gen_ai.usage.image.output_tokens", "gen_ai.usage.image.cache_read.input_tokens",
		"llm.token_count.prompt_details.audio", "llm.token_count.completion_details.audio",
		"gen_ai.usage.details.input_audio_tokens", "gen_ai.usage.details.output_audio_tokens", "gen_ai.usage.details.cache_audio_read_tokens",
		"gen_ai.usage.details.image_candidates_tokens", "gen_ai.usage.details.audio_seconds",
		"gen_ai.usage.details.ephemeral_1h_input_tokens", "gen_ai.usage.details.web_search_requests",
	)
	xaiTicks = own("gen_ai.usage.cost_in_usd_ticks")
	// providerMetadata holds, under each provider's name, what the AI SDK and Mastra keep of its reply.
	providerMetadata = ownAll("ai.response.providerMetadata", "mastra.metadata.providerMetadata")
)

const ticksPerUSD = 1e10

func ownAll(names ...string) (fields []field) {
	for _, name := range names {
		fields = append(fields, own(name))
	}
	return fields
}

// readBill gathers the bill of a step from its attributes, its usage object and its raw reply.
func (r *Reader) readBill(u *Usage) (b bill) {
	if u.has == [counters]bool{} && !u.doc.Exists() && r.kind != model.KindLLM {
		return b
	}
	b.Tier = r.firstText(servedTiers)
	for _, f := range billedCounts {
		if r.has(f) {
			n, _ := Number(r.value(f))
			b.count(fold(f.name()), n)
		}
	}
	if ticks, ok := Number(r.value(xaiTicks)); ok {
		b.report(ticks / ticksPerUSD)
	}
	b.readUsage(u.doc)
	if r.has(lfUsage) {
		b.readUsage(parse(r.text(lfUsage)))
	}
	b.readReply(r.reply, 0)
	// On an agent's span, the metadata is that of its last call alone.
	if r.kind == model.KindLLM {
		for _, reply := range parse(r.firstText(providerMetadata)).ForEach {
			b.readUsage(pick(reply, "usage", "usageMetadata"))
			b.readReply(reply, 0)
		}
	}
	b.Tier = cmp.Or(b.Tier, r.firstText(askedTiers))
	// A server_tool_call part shows that a hosted tool ran, but not what it was billed for.
	// The search starts at an underscore, which is rare in text and so quick to find.
	if b.Counts[price.WebSearches] == 0 && strings.Contains(r.text(fOutMessages), `_tool_call"`) {
		b.Counts[price.OtherTools] = max(b.Counts[price.OtherTools], 1)
	}
	for c, unit := range tokenUnits {
		b.Counts[unit] = float64(u.n[c])
	}
	// Perplexity's citation tokens are charged as a part of the output, but not counted in it.
	b.Counts[price.Output] += b.Counts[price.Citations]
	return b
}

func (b *bill) report(usd float64) {
	if !b.reported && usd >= 0 {
		b.usd, b.reported = usd, true
	}
}

func (b *bill) raise(unit price.Unit, n float64) {
	if n < maxCount {
		b.Counts[unit] = max(b.Counts[unit], n)
	}
}

func (b *bill) count(name string, n float64) {
	if unit, ok := unitNamed(name); ok {
		b.raise(unit, n)
	}
}

// media gives, for a word in a count's name, its unit as input, as cached input and as output.
var media = []struct {
	word                  string
	input, cached, output price.Unit
}{
	{"audio", price.InputAudio, price.CacheAudio, price.OutputAudio},
	{"image", price.InputImage, price.CacheImage, price.OutputImage},
	{"document", price.InputImage, price.CacheImage, price.OutputImage},
	{"video", price.InputVideo, price.CacheRead, price.OutputVideo},
}

// unitNamed tells a count that has a rate of its own by the words in its folded path.
func unitNamed(path string) (unit price.Unit, ok bool) {
	switch {
	case containsAny(path, "cost", "tooluseprompt", "images", "videos", "audiofiles"):
		// Money, a part of another count, and Genkit's numbers of files.
		return 0, false
	case strings.Contains(path, "1h"):
		return price.CacheWriteHour, true
	case containsAny(path, "websearch", "searchweb", "searchqueries"):
		return price.WebSearches, true
	case strings.Contains(path, "citation"):
		return price.Citations, true
	case path == "seconds" || strings.HasSuffix(path, "audioseconds"):
		return price.AudioSeconds, true
	case path == "pagesprocessed":
		return price.Pages, true
	}
	for _, m := range media {
		switch {
		case !strings.Contains(path, m.word):
		case strings.Contains(path, "cache"):
			return m.cached, true
		case containsAny(path, "output", "completion", "candidates", "response"):
			return m.output, true
		default:
			return m.input, true
		}
	}
	return 0, false
}

// readUsage reads a provider's usage object, or a library's version of one.
func (b *bill) readUsage(doc gjson.Result) {
	if !doc.IsObject() {
		return
	}
	b.readDetails(doc, "", 0)
	if !strings.Contains(doc.Raw, "cost") {
		return
	}
	// Perplexity's, OpenRouter's and xAI's.
	if cost := pick(doc, "cost.total_cost", "cost"); cost.Type == gjson.Number && cost.Num < maxCount {
		// With the user's own key, OpenRouter's cost is its fee alone, and the provider bills the rest.
		if doc.Get("is_byok").Bool() {
			cost.Num += min(doc.Get("cost_details.upstream_inference_cost").Num, maxCount)
		}
		b.report(cost.Num)
	} else if ticks, ok := jsonCount(doc.Get("cost_in_usd_ticks")); ok {
		b.report(float64(ticks) / ticksPerUSD)
	}
}

// isPlainCount knows the counts that nearly every call has, to save looking for words in their names.
func isPlainCount(key string) bool {
	switch key {
	case "prompt_tokens", "completion_tokens", "input_tokens", "output_tokens", "total_tokens", "cached_tokens", "reasoning_tokens",
		"cache_read_input_tokens", "cache_creation_input_tokens":
		return true
	}
	return false
}

func (b *bill) readDetails(doc gjson.Result, path string, depth int) {
	const maxDepth = 2
	for key, value := range doc.ForEach {
		if value.Type == gjson.Null || value.Type == gjson.Number && (value.Num <= 0 || isPlainCount(key.Str)) {
			continue
		}
		switch name := fold(key.Str); {
		case name == "servicetier" || name == "traffictype":
			b.Tier = cmp.Or(b.Tier, value.Str)
		case name == "speed" && value.Str == "fast":
			b.Tier = value.Str // Anthropic calls its tier standard all the same.
		case name == "inferencegeo":
			b.Region = cmp.Or(b.Region, value.Str)
		case value.Type == gjson.Number:
			b.count(path+name, value.Num)
			// LangChain names a count after the tier, and Langfuse puts "input" before that.
			if tier := strings.TrimPrefix(name, "input"); tier == "priority" || tier == "flex" {
				b.Tier = cmp.Or(b.Tier, tier)
			}
		case value.IsObject() && depth < maxDepth:
			b.readDetails(value, path+name, depth+1)
		case value.IsArray():
			// Gemini's counts by modality, and Bedrock's cache writes by lifetime.
			for _, item := range value.ForEach {
				if label := pick(item, "modality", "ttl"); label.Str != "" {
					b.count(name+fold(label.Str), pick(item, "tokenCount", "token_count", "inputTokens").Num)
				}
			}
		}
	}
}

// readReply reads what a raw reply, or LangChain's wrapping of one, says outside its usage object.
func (b *bill) readReply(reply gjson.Result, depth int) {
	const maxDepth = 3
	if !reply.IsObject() || depth > maxDepth {
		return
	}
	for key, value := range reply.ForEach {
		switch key.Str {
		case "service_tier", "serviceTier":
			b.Tier = cmp.Or(b.Tier, value.Str, value.Get("type").Str) // Bedrock's is an object.
		case "token_usage":
			b.readUsage(value)
		case "output", "content":
			b.readHostedTools(value)
		case "tool_usage":
			b.raise(price.WebSearches, value.Get("web_search.num_requests").Num)
		case "groundingMetadata", "grounding_metadata":
			b.raise(price.WebSearches, pick(value, "webSearchQueries.#", "web_search_queries.#").Num)
		case "candidates":
			b.readReply(value.Get("0"), depth+1)
		case "generations":
			b.readReply(pick(value, "0.0.message.kwargs", "0.0.message"), depth+1)
		case "response_metadata", "llm_output", "raw":
			b.readReply(value, depth+1)
		}
	}
}

// readHostedTools counts the tools that OpenAI ran, among the items of a reply of its Responses API.
func (b *bill) readHostedTools(items gjson.Result) {
	if !items.IsArray() {
		return
	}
	var calls price.Counts
	for _, item := range items.ForEach {
		switch item.Get("type").Str {
		case "web_search_call":
			// Opening a page, or looking in one, has no fee.
			if item.Get("action.type").Str == "search" {
				calls[price.WebSearches]++
			}
		case "file_search_call":
			calls[price.FileSearches]++
		case "code_interpreter_call", "image_generation_call":
			calls[price.OtherTools]++
		}
	}
	for unit, n := range calls {
		b.raise(price.Unit(unit), n)
	}
}
