package dialect

import (
	"testing"

	"github.com/agentcol/agentcol/internal/attr"
)

func TestLangfuse(t *testing.T) {
	const o = "langfuse.observation."
	generation := func(usage string) kv {
		return kv{o + "type": "generation", o + "model.name": "m", o + "usage_details": usage}
	}
	check(t,
		spanCase{
			about: "disjoint buckets", attrs: generation(`{"input":50,"input_cached_tokens":30,"input_cache_creation_5m":15,"input_cache_creation_1h":5,"output":8,"output_reasoning":2}`),
			want: counts(100, 10, 30, 20, 2),
		},
		spanCase{about: "details inside", attrs: generation(`{"input":100,"input_cache_read":30,"output":10,"total":110}`), want: counts(100, 10, 30, nil, nil)},
		spanCase{about: "a provider's object", attrs: generation(`{"prompt_tokens":100,"completion_tokens":10}`), want: kv{attr.InputTokens: 100, attr.Cost: 0.0002}},
		spanCase{
			about: "content and cost", attrs: kv{o + "type": "generation", o + "input": `[{"role":"user","content":"hi"}]`, o + "output": `{"role":"assistant","content":"bye"}`, o + "cost_details": `{"input":0.1,"output":0.2}`},
			want: kv{attr.InputMessages: userHi, attr.OutputMessages: assistantBye, attr.Cost: 0.3, attr.CostReported: true},
		},
		spanCase{
			about: "a failed tool", name: "find", attrs: kv{o + "type": "tool", o + "level": "ERROR", o + "status_message": "503"},
			want: kv{attr.Kind: "tool", attr.ToolName: "find", "@error": "503"},
		},
		spanCase{about: "a span", attrs: kv{o + "type": "span", "langfuse.trace.input": "hi", "langfuse.session.id": "s"}, want: kv{attr.Kind: "node", attr.Input: "hi", attr.SessionID: "s"}},
	)
}
