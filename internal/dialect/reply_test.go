package dialect

import (
	"testing"

	"github.com/agentcol/agentcol/internal/attr"
)

func TestSpan_TheRawReplyBeatsItsSummary(t *testing.T) {
	call := func(reply string) kv {
		return kv{attr.Operation: "chat", attr.InputTokens: 10, attr.OutputTokens: 1, "gen_ai.completion": reply}
	}
	check(t,
		spanCase{
			about: "Anthropic", attrs: call(`{"id":"msg_1","model":"m","stop_reason":"max_tokens","usage":{"input_tokens":10,"cache_read_input_tokens":4,"output_tokens":1}}`),
			want: kv{attr.InputTokens: 14, attr.CacheReadTokens: 4, attr.ResponseID: "msg_1", attr.ResponseModel: "m", attr.FinishReasons: []any{"max_tokens"}},
		},
		spanCase{
			about: "Gemini", attrs: call(`{"candidates":[],"usageMetadata":{"promptTokenCount":10,"candidatesTokenCount":1,"thoughtsTokenCount":6}}`),
			want: kv{attr.OutputTokens: 7, attr.ReasoningTokens: 6},
		},
		spanCase{
			about: "LangChain",
			attrs: call(`{"generations":[[{"message":{"kwargs":{"type":"ai","content":"bye","usage_metadata":{"input_tokens":10,"output_tokens":1,"input_token_details":{"flex_cache_read":4,"cache_creation":0,"ephemeral_1h_input_tokens":3}}}}}]]}`),
			want:  kv{attr.InputTokens: 10, attr.CacheReadTokens: 4, attr.CacheWriteTokens: 3, attr.Tally: nil},
		},
		spanCase{
			about: "LangChain's own cache", attrs: call(`{"generations":[[{"message":{"kwargs":{"usage_metadata":{"input_tokens":10,"output_tokens":1,"total_cost":0}}}}]]}`),
			want: kv{attr.Tally: attr.TallyReplayed},
		},
		spanCase{about: "a stream's zeros", attrs: call(`{"choices":[],"usage":{"prompt_tokens":0,"completion_tokens":0}}`), want: kv{attr.InputTokens: 10}},
		spanCase{about: "an answer in JSON is no reply", attrs: call(`{"id":"7","model":"Corolla","usage":"daily"}`), want: kv{attr.ResponseID: nil, attr.ResponseModel: nil}},
	)
}

func TestSpan_AnySpellingOfACount(t *testing.T) {
	for name, want := range (kv{
		"input_cached_tokens": attr.CacheReadTokens, "prompt_tokens_details.cached_tokens": attr.CacheReadTokens, "cacheReadInputTokens": attr.CacheReadTokens,
		"cache_write.input_tokens": attr.CacheWriteTokens, "details.thoughts_tokens": attr.ReasoningTokens, "output_tokens.reasoning": attr.ReasoningTokens,
		"uncached_input_tokens": nil, "prompt_cache_miss_tokens": nil, "details.cache_audio_read_tokens": nil, "experimental.reasoning_tokens_limit": nil,
	}) {
		counts := kv{attr.CacheReadTokens: nil, attr.CacheWriteTokens: nil, attr.ReasoningTokens: nil}
		if want != nil {
			counts[want.(string)] = 3
		}
		check(t, spanCase{about: name, attrs: kv{attr.InputTokens: 9, attr.OutputTokens: 9, "gen_ai.usage." + name: 3}, want: counts})
	}
}

func TestSpan_CountsThatAreShort(t *testing.T) {
	check(t,
		spanCase{about: "below the total", attrs: kv{attr.InputTokens: 9, attr.OutputTokens: 1, "gen_ai.usage.total_tokens": 30}, want: kv{attr.Tally: attr.TallyShort}},
		spanCase{about: "zeros", attrs: kv{attr.InputTokens: 0, attr.OutputTokens: 0}, want: kv{attr.Tally: attr.TallyShort}},
		spanCase{about: "only output", attrs: kv{attr.OutputTokens: 4}, want: kv{attr.Tally: attr.TallyShort}},
		spanCase{about: "an embedding", attrs: kv{attr.Operation: "embeddings", attr.InputTokens: 4}, want: kv{attr.Tally: nil}},
	)
}

func TestLangfuseUsage_TheTotalDecides(t *testing.T) {
	for doc, want := range map[string][5]int64{
		`{"input":60,"cache_read_input_tokens":25,"output":9,"total":69}`:                                                                                               {60, 9, 25, 0, 0},
		`{"input":60,"cache_read_input_tokens":25,"output":9}`:                                                                                                          {85, 9, 25, 0, 0},
		`{"input":2,"output":1,"cache_creation_input_tokens":50,"cache_creation_ephemeral_5m_input_tokens":50}`:                                                         {52, 1, 0, 50, 0},
		`{"input":2,"output":1,"cache_creation_input_tokens":5,"input_cache_creation_1h":50}`:                                                                           {57, 1, 0, 55, 0},
		`{"input":0,"output":1,"total":53,"input_cache_creation":50,"input_ephemeral_5m_input_tokens":50,"input_text":2}`:                                               {52, 1, 0, 50, 0},
		`{"input":25,"output":4,"total":109,"input_cached_tokens":80,"cache_creation_input_tokens":20}`:                                                                 {105, 4, 80, 20, 0},
		`{"input":10,"output":5,"total":15,"input_priority":6,"input_priority_cache_read":4}`:                                                                           {10, 5, 4, 0, 0},
		`{"input":5,"output":10,"total":20,"input_cached_tokens":5,"reasoning_tokens":2}`:                                                                               {10, 10, 5, 0, 2},
		`{"input":0,"output":0,"total":40,"thoughts_token_count":9,"cached_content_token_count":20,"input_modality_1":10,"output_modality_1":1,"cached_modality_1":20}`: {30, 10, 20, 0, 9},
	} {
		u := langfuseUsage(parse(doc))
		u.settle()
		if got := [5]int64(u.n[:5]); got != want {
			t.Errorf("%s\n got %v, want %v", doc, got, want)
		}
	}
}
