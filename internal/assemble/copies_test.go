package assemble_test

import (
	"fmt"
	"testing"

	"github.com/agentcol/agentcol/internal/assemble"
	"github.com/agentcol/agentcol/internal/attr"
)

func TestRun_LeavesOutAFilesCopyOfASentEvent(t *testing.T) {
	sent := event(1, "llm_call", llm, 0, 10).Tokens(100, 0).With(attr.Digest, 1)
	filed := event(2, "llm_call", llm, 5000, 5010).Tokens(100, 0)
	first, second := []any{attr.StepIndex, 1}, []any{attr.StepIndex, 2}
	for name, c := range map[string]struct {
		in   spans
		want string
	}{
		"the same number":                  {spans{sent.With(first...), filed.With(first...)}, "1 steps in 10 ms"},
		"no number, but usage and latency": {spans{sent, filed}, "1 steps in 10 ms"},
		"another number":                   {spans{sent.With(first...), filed.With(second...)}, "2 steps in 5010 ms"},
		"other usage":                      {spans{sent.With(first...), filed.With(first...).Tokens(7, 0)}, "2 steps in 5010 ms"},
		"both have an event_id":            {spans{sent.With(first...), filed.With(first...).With(attr.Digest, 3)}, "2 steps in 5010 ms"},
		"nothing to know it by": {
			spans{event(1, "tool_call", tool, 0, 10).With(attr.Digest, 1), event(2, "tool_call", tool, 5000, 5010)}, "2 steps in 5010 ms"},
	} {
		t.Run(name, func(t *testing.T) {
			bothWays(t, c.in, c.want, func(r *assemble.Result) string {
				return fmt.Sprintf("%d steps in %g ms", r.Run.Steps, r.Run.DurationMS)
			})
		})
	}
}
