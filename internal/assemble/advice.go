package assemble

import (
	"cmp"
	"fmt"

	"github.com/agentcol/agentcol/internal/attr"
	"github.com/agentcol/agentcol/internal/model"
	"github.com/agentcol/agentcol/internal/record"
)

// Advice names the faults in the client's set-up that this run shows.
func (r *Result) Advice() []model.Advice {
	advice := []model.Advice{}
	add := func(code, format string, args ...any) {
		advice = append(advice, model.Advice{Code: code, Text: fmt.Sprintf(format, args...)})
	}
	if r.Session == "" {
		add("no_session_id", "This run has no session id, so it is a session of its own. To group a conversation, set session_id on one event, or gen_ai.conversation.id on one span, of each run.")
	}
	if r.doubled {
		add("instrumented_twice", "Two instrumentations report the same model calls. They are counted once here, but other backends will count both: turn one of them off.")
	}
	missing := func(s *Step) bool { return s.counted == model.CountedMissing }
	if s := first(r.Steps, func(s *Step) bool { return missing(s) && s.Has(record.Streamed) }); s != nil {
		add("no_streamed_usage", `Streamed calls to %s report no usage, so tokens and cost are lower bounds. With an OpenAI-compatible API, send stream_options: {"include_usage": true}.`, s.StepName())
	} else if s := first(r.Steps, missing); s != nil {
		add("no_usage", `Calls to %s report no usage, so tokens and cost are lower bounds. The usual cause is streaming without stream_options: {"include_usage": true}.`, s.StepName())
	}
	if s := first(r.Steps, func(s *Step) bool { return s.isUnpriced() && !s.Has(record.CostBound) }); s != nil {
		add("no_price", "No price is known for %s, so its calls add nothing to the cost. Give one under prices in the agent_span processor.", cmp.Or(s.Model, "a model with no name"))
	}
	if s := first(r.Steps, func(s *Step) bool { return s.Has(record.CostBound) && s.counted != model.CountedBelow }); s != nil {
		add("partial_price", "A rate is missing for a call to %s, so the cost is a lower bound. The step's %s says which. Give it under prices or prices_file in the agent_span processor.",
			cmp.Or(s.Model, "a model with no name"), attr.CostBound)
	}
	return advice
}
