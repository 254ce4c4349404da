package redactprocessor

import (
	"testing"
	"time"

	"go.opentelemetry.io/collector/consumer/consumertest"
	"go.opentelemetry.io/collector/processor/processortest"

	"github.com/agentcol/agentcol/internal/attr"
	"github.com/agentcol/agentcol/internal/event"
	"github.com/agentcol/agentcol/processor/agentspanprocessor"
)

func TestDigest_TellsEventsApartButNotPasswords(t *testing.T) {
	var sink consumertest.TracesSink
	masks, labels := NewFactory(), agentspanprocessor.NewFactory()
	redact, err := masks.CreateTraces(t.Context(), processortest.NewNopSettings(masks.Type()), masks.CreateDefaultConfig(), &sink)
	check(t, err)
	pipeline, err := labels.CreateTraces(t.Context(), processortest.NewNopSettings(labels.Type()), labels.CreateDefaultConfig(), redact)
	check(t, err)
	digestOf := func(command, timestamp string) int64 {
		e, err := event.NewBytesReader([]byte(`{"type":"tool_call","run_id":"r","event_id":"e","timestamp":` + timestamp + `,"params":{"command":"` + command + `"}}`)).Next()
		check(t, err)
		var batch event.Batch
		batch.Add(e)
		sink.Reset()
		check(t, pipeline.ConsumeTraces(t.Context(), batch.Traces(time.Now())))
		digest, _ := sink.AllTraces()[0].ResourceSpans().At(0).ScopeSpans().At(0).Spans().At(0).Attributes().Get(attr.Digest)
		return digest.Int()
	}
	first := digestOf("mysql -pwalnut17 shop", "1750000000")
	if digestOf("mysql -pwalnut17 shop", "1750000009") != first {
		t.Error("a resend has another digest")
	}
	if digestOf("mysql -pheron42 shop", "1750000000") != first {
		t.Error("the digest depends on the password")
	}
	if digestOf("mysql -pwalnut17 staff", "1750000000") == first {
		t.Error("another event has the same digest")
	}
}
