package assemble

import (
	"cmp"
	"fmt"
	"strings"
	"time"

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
	r.adviseOnCounts(add)
	if s := r.firstOfAll(func(s *Step) bool { return s.isUnpriced() && !s.Has(record.CostBound) }); s != nil {
		add("no_price", "No price is known for %s, so its calls add nothing to the cost. Give one under prices in the agent_span processor.", cmp.Or(s.Model, "a model with no name"))
	}
	if s := first(r.Steps, func(s *Step) bool { return s.Has(record.CostBound) && s.counted != model.CountedBelow }); s != nil {
		add("partial_price", "A rate is missing for a call to %s, so the cost is a lower bound. The step's %s says which. Give it under prices or prices_file in the agent_span processor.",
			cmp.Or(s.Model, "a model with no name"), attr.CostBound)
	}
	if r.skewed != nil {
		direction := "behind"
		if r.skew < 0 {
			direction = "ahead"
		}
		add("clock_skew", "The clock of %s is about %v %s, so its spans are shown within their parents. Synchronise its machine's time.",
			cmp.Or(r.skewed.Service, "a service"), time.Duration(r.skew).Abs().Round(100*time.Millisecond), direction)
	}
	if r.restart != nil {
		add("run_id_reused", "This run's id was used again after it had ended, so several executions are shown as one. Give each a new run_id.")
	}
	return advice
}

// adviseOnCounts names the signs that the run used more than is on record.
func (r *Result) adviseOnCounts(add func(code, format string, args ...any)) {
	unread := r.firstOfAll(func(s *Step) bool {
		apart := !s.reported && (s.parent == nil || s.parent.Kind != model.KindLLM)
		return s.Has(record.Unrecognised) && (s.short || apart && strings.Contains(s.Guesses, " as input_tokens"))
	})
	if unread != nil {
		add("unrecognised_spans", "The span %s, of the scope %q, looks like a model call but is not read as one. To count it, set attributes: %s in the agent_span processor.",
			unread.SpanName, unread.Scope, unread.Mapping())
	} else if s := r.firstOfAll(func(s *Step) bool { return s.short && !s.Has(record.HasUsage) }); s != nil {
		add("no_model_calls", "%s ran, but no model call is on record, so tokens and cost are lower bounds. Instrument the model's SDK as well as the framework.", s.StepName())
	}
	if s := first(r.Steps, func(s *Step) bool { return s.short && s.Has(record.HasUsage) }); s != nil {
		add("partial_usage", "The counts for %s are not whole: one is missing, they are below the reported total, or the client lost the next call. So tokens and cost are lower bounds.", s.StepName())
	}
	if s := r.firstOfAll(func(s *Step) bool { return s.Tally == record.TallyTotal && s.counted == model.CountedYes }); s != nil {
		add("hidden_calls", "%s made model calls that have no span. Their tokens and cost are counted from its own total, but the number of calls is a lower bound.", s.StepName())
	}
	uncached := func(s *Step) bool {
		return s.Has(record.CacheUnknown) && s.counted == model.CountedYes && s.Usage.CacheRead == 0 && !s.Has(record.CostReported)
	}
	if s := first(r.Steps, uncached); s != nil {
		add("no_cache_counts", "The client does not say how much of its calls to %s came from the provider's cache, so the cost may be too high.", s.StepName())
	}
	if s := first(r.Steps, func(s *Step) bool { return s.Has(record.ReasoningUnknown) && s.counted == model.CountedYes }); s != nil {
		add("no_reasoning_counts", "The client does not say how much of the output of %s was reasoning, so reasoning tokens are a lower bound. Total tokens and cost include them.", s.StepName())
	}
	// A call that is not on record would have had both input and output.
	larger := r.firstOfAll(func(s *Step) bool {
		return s.counted == model.CountedBelow && s.Tally == record.TallyOwn && s.Usage.Input > r.Sums.Input && s.Usage.Output > r.Sums.Output
	})
	replayed := first(r.Steps, func(s *Step) bool { return s.Tally == record.TallyReplayed })
	if larger != nil && replayed == nil && r.Sums.Missing == 0 {
		add("usage_mismatch", "%s reports %d tokens, but the run's calls add up to %d, which is what is counted. Either some calls are not traced, or its count includes earlier runs.",
			larger.StepName(), larger.Usage.Input+larger.Usage.Output, r.Sums.Input+r.Sums.Output)
	}
}
