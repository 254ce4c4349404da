package recordlimitprocessor

import (
	"errors"
	"strings"
	"testing"

	"go.opentelemetry.io/collector/consumer/consumererror"
	"go.opentelemetry.io/collector/consumer/consumertest"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/ptrace"
	"go.opentelemetry.io/collector/processor/processortest"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/agentcol/agentcol/internal/httpguard"
)

func TestRecordLimit_JudgesEachRecordWithItsResource(t *testing.T) {
	factory, config := NewFactory(), &Config{MaxSize: 1000}
	set := processortest.NewNopSettings(factory.Type())
	traces, err1 := factory.CreateTraces(t.Context(), set, config, consumertest.NewNop())
	logs, err2 := factory.CreateLogs(t.Context(), set, config, consumertest.NewNop())
	if err := errors.Join(err1, err2); err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		resource int
		records  []int
		refused  bool
	}{
		{0, []int{900, 900, 900}, false}, {0, []int{10, 1001, 10}, true}, {500, []int{10, 600}, true},
	} {
		td, ld := ptrace.NewTraces(), plog.NewLogs()
		rs, rl := td.ResourceSpans().AppendEmpty(), ld.ResourceLogs().AppendEmpty()
		rs.Resource().Attributes().PutStr("a", strings.Repeat("x", c.resource))
		rs.Resource().CopyTo(rl.Resource())
		spans, records := rs.ScopeSpans().AppendEmpty().Spans(), rl.ScopeLogs().AppendEmpty().LogRecords()
		for _, size := range c.records {
			spans.AppendEmpty().SetName(strings.Repeat("x", size))
			records.AppendEmpty().Body().SetStr(strings.Repeat("x", size))
		}
		for _, err := range []error{traces.ConsumeTraces(t.Context(), td), logs.ConsumeLogs(t.Context(), ld)} {
			refused := consumererror.IsPermanent(err) && errors.Is(err, httpguard.ErrRecordTooLarge) && status.Code(err) == codes.InvalidArgument
			if refused != c.refused || (err != nil) != c.refused {
				t.Errorf("%v: got %v", c, err)
			}
		}
	}
}
