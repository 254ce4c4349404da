package dialect

import (
	"testing"

	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/agentcol/agentcol/internal/attr"
)

// These spans are as the first release stored them, with no attr.Sent.
func TestRelabel_TheFirstRelease(t *testing.T) {
	for _, c := range []spanCase{
		{
			about: "counts that were added up wrongly",
			attrs: kv{
				"langfuse.observation.type": "generation", "langfuse.observation.usage_details": `{"input":60,"cache_read_input_tokens":25,"output":9,"total":69}`,
				attr.Kind: "llm", attr.Operation: "chat", attr.InputTokens: 85, attr.OutputTokens: 9, attr.CacheReadTokens: 25,
			},
			want: kv{attr.InputTokens: 60, attr.CacheReadTokens: 25},
		},
		{
			about: "the list price of such counts",
			attrs: kv{
				"langfuse.observation.usage_details": `{"input":1000,"cache_read_input_tokens":1000,"output":0,"total":1000}`,
				attr.Kind:                            "llm", attr.RequestModel: "gpt-4o", attr.InputTokens: 2000, attr.OutputTokens: 0, attr.CacheReadTokens: 1000, attr.Cost: 0.00375,
			},
			want: kv{attr.Cost: 0.00125},
		},
		{
			about: "a corrected count is not corrected again", scope: "@traceloop/instrumentation-anthropic",
			attrs: kv{attr.Kind: "llm", attr.InputTokens: 30, "agentcol.original.input_tokens": 20, attr.OutputTokens: 1, attr.CacheReadTokens: 10},
			want:  kv{attr.InputTokens: 30, "agentcol.original.input_tokens": 20},
		},
		{
			about: "a call that was none", name: "OpenAI._prepare_chat_with_tools",
			attrs: kv{"openinference.span.kind": "LLM", attr.Kind: "llm", attr.Operation: "chat"},
			want:  kv{attr.Kind: "other", attr.Operation: nil, attr.Noise: true},
		},
		{
			about: "a kind that was not known", attrs: kv{"spring.ai.kind": "tool_call", attr.Operation: "framework", attr.Kind: "other"},
			want: kv{attr.Kind: "tool", attr.Operation: "framework"},
		},
		{about: "a span that was not read", attrs: kv{"mlflow.spanType": `"TOOL"`}, want: kv{attr.Kind: "tool", attr.RunInferred: true}},
		{about: "a kind set by hand", attrs: kv{attr.Kind: "review", attr.Status: "approved", attr.RequestModel: "m"}, want: kv{attr.Kind: "review", attr.Status: "approved"}},
		{
			about: "a reported cost", attrs: kv{attr.Kind: "llm", attr.RequestModel: "m", attr.InputTokens: 1, attr.OutputTokens: 1, attr.Cost: 7.0, attr.CostReported: true},
			want: kv{attr.Cost: 7.0, attr.CostReported: true},
		},
		{
			about: "an event keeps its key", scope: attr.EventScope, name: "chat m",
			attrs: kv{attr.EventType: "llm_call", attr.Key: 42, attr.Kind: "llm", attr.RunID: "r", "model": "m", "step_index": 1, "input": "***"},
			want:  kv{attr.Key: 42, attr.EventType: "llm_call", "@name": "chat m", attr.RunID: "r", attr.Input: "***"},
		},
	} {
		t.Run(c.about, func(t *testing.T) {
			span := c.span()
			for range 2 {
				c.reader().relabelSpan(span)
				assertHas(t, snapshot(span), c.want)
			}
		})
	}
}

func TestRelabel_FollowsTodaysRules(t *testing.T) {
	first := Mapping{Attributes: map[string][]string{"model": {"a"}, "input_tokens": {"in"}, "status": {"state"}}}
	c := spanCase{mapping: first, attrs: kv{"a": "old", "b": "new", "in": 5, "state": "failed", "other": "ok", attr.ResponseID: "the client's"}}
	span := c.span()
	c.reader().Span(span)
	assertHas(t, snapshot(span), kv{attr.RequestModel: "old", "@error": ""})

	// The count is no longer mapped, and so stays. The failure was ours, and goes.
	readerIn("", Mapping{Attributes: map[string][]string{"model": {"b"}, "status": {"other"}, "response_id": {"a"}}}).relabelSpan(span)
	assertHas(t, snapshot(span), kv{attr.RequestModel: "new", attr.InputTokens: 5, attr.ResponseID: "the client's", attr.Kind: "llm"})
	if span.Status().Code() != ptrace.StatusCodeUnset {
		t.Errorf("the status is %v", span.Status().Code())
	}
}
