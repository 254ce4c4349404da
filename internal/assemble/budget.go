package assemble

import (
	"errors"
	"fmt"
	"strings"
	"time"
)

// Budget limits each run of an agent. A limit of 0 is no limit.
type Budget struct {
	// Agent is the agent it applies to; empty for all.
	Agent        string        `mapstructure:"agent" json:"agent,omitempty"`
	MaxTokens    int64         `mapstructure:"max_tokens" json:"max_tokens,omitempty"`
	MaxCostUSD   float64       `mapstructure:"max_cost_usd" json:"max_cost_usd,omitempty"`
	MaxLLMCalls  int64         `mapstructure:"max_llm_calls" json:"max_llm_calls,omitempty"`
	MaxToolCalls int64         `mapstructure:"max_tool_calls" json:"max_tool_calls,omitempty"`
	MaxActive    time.Duration `mapstructure:"max_active" json:"max_active,omitempty"`
	// Stop asks a run that passes a limit to stop.
	Stop bool `mapstructure:"stop" json:"stop,omitempty"`
}

// Validate refuses a budget that could never apply.
func (b Budget) Validate() error {
	switch {
	case b.MaxTokens < 0 || b.MaxCostUSD < 0 || b.MaxLLMCalls < 0 || b.MaxToolCalls < 0 || b.MaxActive < 0:
		return errors.New("a budget's limits cannot be negative")
	case b == Budget{Agent: b.Agent, Stop: b.Stop}:
		return errors.New("a budget needs one of max_tokens, max_cost_usd, max_llm_calls, max_tool_calls and max_active")
	case b.MaxActive > 0 && b.MaxActive < time.Millisecond:
		return errors.New("max_active needs a unit, as in 5m")
	}
	return nil
}

// passed describes the first limit that the figures are beyond, if any.
func (b Budget) passed(sums *Sums, active time.Duration) string {
	over := func(used, limit int64) bool { return limit > 0 && used > limit }
	switch tokens, cost := sums.Input+sums.Output, float64(sums.CostNano)/1e9; {
	case over(tokens, b.MaxTokens):
		return fmt.Sprintf("%d tokens, over the limit of %d (max_tokens)", tokens, b.MaxTokens)
	case b.MaxCostUSD > 0 && cost > b.MaxCostUSD:
		return fmt.Sprintf("$%g, over the limit of $%g (max_cost_usd)", cost, b.MaxCostUSD)
	case over(sums.LLMCalls, b.MaxLLMCalls):
		return fmt.Sprintf("%d model calls, over the limit of %d (max_llm_calls)", sums.LLMCalls, b.MaxLLMCalls)
	case over(sums.ToolCalls, b.MaxToolCalls):
		return fmt.Sprintf("%d tool calls, over the limit of %d (max_tool_calls)", sums.ToolCalls, b.MaxToolCalls)
	case over(int64(active), int64(b.MaxActive)):
		return fmt.Sprintf("%v of active time, over the limit of %v (max_active)", active.Round(time.Millisecond), b.MaxActive)
	}
	return ""
}

// checkBudgets raises budget_exceeded on the step at which the run passed each budget.
func (r *Result) checkBudgets(budgets []Budget) {
	for _, b := range budgets {
		if b.Agent != "" && b.Agent != r.Run.Agent {
			continue
		}
		r.Budgets = append(r.Budgets, b)
		var sums Sums
		for _, s := range r.Roots {
			sums.addStep(s)
		}
		waits, waited, now := r.Waits, int64(0), r.start
		began := r.start
		if r.restart != nil {
			began = r.restart.Start
		}
		for _, s := range r.Steps {
			if !r.isCurrent(s) {
				began = max(began, s.End)
				continue
			}
			sums.addStep(s)
			if len(s.children) == 0 {
				now = max(now, s.End)
			}
			for ; len(waits) > 0 && waits[0].Start < now; waits = waits[1:] {
				waited += max(waits[0].End-max(waits[0].Start, began), 0)
			}
			if passed := b.passed(&sums, time.Duration(now-began-waited)); passed != "" {
				// The name of the limit, with which the text ends, is all that stays the same.
				s.report("budget_exceeded", evidence{subject: strings.Trim(passed[strings.LastIndexByte(passed, ' '):], " ()")}, "the run used %s", passed)
				r.Stop = r.Stop || (b.Stop && r.Open != "" && r.Run.Stoppable)
				break
			}
		}
	}
}
