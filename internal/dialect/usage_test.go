package dialect

import (
	"math"
	"testing"

	"github.com/agentcol/agentcol/internal/attr"
)

func counts(input, output, read, write, reasoning any) kv {
	return kv{attr.InputTokens: input, attr.OutputTokens: output, attr.CacheReadTokens: read, attr.CacheWriteTokens: write, attr.ReasoningTokens: reasoning}
}

func TestUsage_ProviderShapes(t *testing.T) {
	for about, c := range map[string]struct {
		usage string
		want  kv
	}{
		"OpenAI chat": {`{"prompt_tokens":100,"completion_tokens":20,"total_tokens":120,"prompt_tokens_details":{"audio_tokens":null,"cached_tokens":60},
			"completion_tokens_details":{"reasoning_tokens":5}}`, counts(100, 20, 60, nil, 5)},
		"OpenAI responses": {`{"input_tokens":100,"output_tokens":20,"input_tokens_details":{"cached_tokens":60}}`, counts(100, 20, 60, nil, nil)},
		"Anthropic": {`{"input_tokens":100,"output_tokens":20,"cache_read_input_tokens":60,"cache_creation_input_tokens":10,
			"cache_creation":{"ephemeral_5m_input_tokens":10}}`, counts(170, 20, 60, 10, nil)},
		"LiteLLM": {`{"prompt_tokens":170,"completion_tokens":20,"cache_read_input_tokens":60,"prompt_tokens_details":{"cached_tokens":60}}`,
			counts(170, 20, 60, nil, nil)},
		"Gemini": {`{"promptTokenCount":100,"candidatesTokenCount":20,"thoughtsTokenCount":5,"cachedContentTokenCount":60,"toolUsePromptTokenCount":3}`,
			counts(103, 25, 60, nil, 5)},
		"Gemini in Python": {`{"prompt_token_count":100,"candidates_token_count":null,"thoughts_token_count":5}`, counts(100, 5, nil, nil, 5)},
		"Bedrock":          {`{"inputTokens":100,"outputTokens":20,"cacheReadInputTokens":60,"cacheWriteInputTokens":10,"totalTokens":190}`, counts(170, 20, 60, 10, nil)},
		"xAI": {`{"prompt_tokens":100,"completion_tokens":20,"total_tokens":125,"completion_tokens_details":{"reasoning_tokens":5}}`,
			counts(100, 25, nil, nil, 5)},
		"an unexplained total": {`{"prompt_tokens":100,"completion_tokens":20,"total_tokens":420}`, counts(100, 20, nil, nil, nil)},
		"Cohere":               {`{"billed_units":{"input_tokens":100,"output_tokens":20},"tokens":{"input_tokens":300,"output_tokens":22}}`, counts(100, 20, nil, nil, nil)},
		"Ollama":               {`{"prompt_eval_count":100,"eval_count":20}`, counts(100, 20, nil, nil, nil)},
		"DeepSeek":             {`{"prompt_tokens":100,"completion_tokens":20,"prompt_cache_hit_tokens":60}`, counts(100, 20, 60, nil, nil)},
		"LangChain":            {`{"input_tokens":100,"output_tokens":20,"input_token_details":{"cache_read":60,"cache_creation":10}}`, counts(100, 20, 60, 10, nil)},
		"strings":              {`{"prompt_tokens":"100","completion_tokens":20.0}`, counts(100, 20, nil, nil, nil)},
		"a total alone":        {`{"total_tokens":120}`, kv{attr.InputTokens: 120, attr.OutputTokens: nil, attr.Cost: nil}},
		"zero":                 {`{"prompt_tokens":0,"completion_tokens":0}`, counts(0, 0, nil, nil, nil)},
		"empty":                {`{}`, counts(nil, nil, nil, nil, nil)},
		"nonsense":             {`{"prompt_tokens":-4,"completion_tokens":"NaN","total_tokens":1e99}`, counts(nil, nil, nil, nil, nil)},
	} {
		check(t, spanCase{about: about, scope: attr.EventScope, name: "llm_call", attrs: kv{"model": "m", "usage": c.usage}, want: c.want})
	}
}

func TestUsage_Attributes(t *testing.T) {
	chat := func(attrs kv) kv {
		attrs[attr.Operation], attrs[attr.RequestModel] = "chat", "m"
		return attrs
	}
	check(t,
		spanCase{
			about: "the cache is inside the input", attrs: chat(counts(1000, 0, 800, 150, nil)),
			want: kv{attr.InputTokens: 1000, attr.Cost: 0.00043, attr.CostReported: nil},
		},
		spanCase{
			about: "an input that cannot include the cache", attrs: chat(counts(12, 1, 3000, nil, nil)),
			want: kv{attr.InputTokens: 3012, "agentcol.original.input_tokens": 12},
		},
		spanCase{
			about: "a total that shows the cache outside",
			attrs: chat(kv{attr.InputTokens: 500, attr.OutputTokens: 10, "gen_ai.usage.cache_read_input_tokens": 100, "gen_ai.usage.total_tokens": 610}),
			want:  counts(600, 10, 100, nil, nil),
		},
		spanCase{
			about: "wrong types", attrs: chat(kv{attr.InputTokens: "lots", "gen_ai.usage.prompt_tokens": 7.0, attr.OutputTokens: "3", attr.CacheReadTokens: []any{1}}),
			want: kv{attr.InputTokens: 7, attr.OutputTokens: 3, "agentcol.original.input_tokens": "lots"},
		},
		spanCase{
			about: "a reported cost wins", attrs: chat(kv{attr.InputTokens: 1, attr.OutputTokens: 1, "gen_ai.cost.total_cost": "0.5"}),
			want: kv{attr.Cost: 0.5, attr.CostReported: true},
		},
		spanCase{
			about: "an infinite cost is none", attrs: chat(kv{attr.InputTokens: 1, attr.OutputTokens: 0, "gen_ai.usage.cost": math.Inf(1)}),
			want: kv{attr.Cost: 0.000001, attr.CostReported: nil},
		},
		spanCase{
			about: "a deployment's name in the reply", attrs: chat(kv{attr.InputTokens: 1, attr.OutputTokens: 0, attr.ResponseModel: "acme"}),
			want: kv{attr.Cost: 0.000001},
		},
		spanCase{about: "no known price", attrs: kv{attr.RequestModel: "acme", attr.InputTokens: 5, attr.OutputTokens: 5}, want: kv{attr.Kind: "llm", attr.Cost: nil}},
		spanCase{
			about: "Gemini's thoughts", attrs: kv{attr.RequestModel: "gemini-2.5-pro", attr.InputTokens: 100, attr.OutputTokens: 20, "llm.usage.total_tokens": 420},
			want: kv{attr.OutputTokens: 320},
		},
		spanCase{about: "no usage", attrs: chat(kv{}), want: kv{attr.InputTokens: nil, attr.Cost: nil}},
		spanCase{
			about: "an embedding has no output", attrs: kv{attr.Operation: "embeddings", attr.RequestModel: "text-embedding-3-small", attr.InputTokens: 1000},
			want: kv{attr.Kind: "llm", attr.Cost: 0.00002},
		},
	)
}
