package agentspanprocessor

import (
	"context"
	"strconv"
	"strings"
	"testing"
	"time"

	"go.opentelemetry.io/collector/consumer/consumertest"
	"go.opentelemetry.io/collector/pdata/ptrace"
	"go.uber.org/zap"

	"github.com/agentcol/agentcol/internal/attr"
)

func BenchmarkConsumeTraces(b *testing.B) {
	const size = 500
	text := strings.Repeat("The order is on its way. ", 16)
	for _, c := range []struct {
		name, scope string
		span        kv
	}{
		{"genai", "app", kv{
			attr.Operation: "chat", attr.Provider: "openai", attr.RequestModel: "gpt-4o-mini", attr.ResponseModel: "gpt-4o-mini-2024-07-18",
			attr.ResponseID: "chatcmpl-1", attr.InputTokens: 337, attr.OutputTokens: 47, attr.FinishReasons: []any{"stop"}, attr.SessionID: "s",
			attr.InputMessages:  `[{"role":"user","parts":[{"type":"text","content":"` + text + `"}]}]`,
			attr.OutputMessages: `[{"role":"assistant","parts":[{"type":"text","content":"` + text + `"}]}]`,
			"server.address":    "api.example.com", "server.port": 443, "trace": 1, "parent": 1,
		}},
		{"openinference", "app", kv{
			"openinference.span.kind": "LLM", "llm.model_name": "gpt-4o-mini", "llm.token_count.prompt": 337, "llm.token_count.completion": 47, "session.id": "s",
			"llm.input_messages.0.message.role": "user", "llm.input_messages.0.message.content": text, "llm.finish_reason": "stop",
			"llm.output_messages.0.message.role": "assistant", "llm.output_messages.0.message.content": text,
			"output.value": `{"id":"chatcmpl-1","choices":[{"message":{"content":"` + text + `"}}]}`, "trace": 1, "parent": 1,
		}},
		{"event", attr.EventScope, kv{
			"type": "llm_call", "model": "gpt-4o-mini", "latency_ms": 150, "finish_reason": "stop", "step_index": 1, "output": text,
			"usage": `{"completion_tokens":47,"prompt_tokens":337,"total_tokens":384,"prompt_tokens_details":{"cached_tokens":0}}`,
		}},
	} {
		b.Run(c.name, func(b *testing.B) {
			p := newSpanProcessor(createDefaultConfig().(*Config), builtinLabeler, zap.NewNop(), consumertest.NewNop())
			spans := make([]kv, size)
			for i := range spans {
				spans[i] = c.span
			}
			source := batch(c.scope, spans...)
			for i, span := range source.ResourceSpans().At(0).ScopeSpans().At(0).Spans().All() {
				if c.scope == attr.EventScope {
					span.Attributes().PutStr(attr.RunID, strconv.Itoa(i/10))
				}
			}
			// Decoding leaves the spare capacity that a receiver's batch has.
			encoded, _ := new(ptrace.ProtoMarshaler).MarshalTraces(source)
			var spent time.Duration
			for b.Loop() {
				td, _ := new(ptrace.ProtoUnmarshaler).UnmarshalTraces(encoded)
				start := time.Now()
				_ = p.ConsumeTraces(context.Background(), td)
				spent += time.Since(start)
			}
			b.ReportMetric(float64(spent)/float64(b.N*size), "ns/span")
		})
	}
}
