package diagnose

import (
	"strings"

	"github.com/agentcol/agentcol/internal/model"
)

const (
	// maxRetries is how many later calls of a tool are examined as retries of one that failed.
	maxRetries = 12
	// maxEvidence bounds the steps whose content the rules read.
	maxEvidence = 1000
)

// retries gives the later steps that may have made up for an incident.
func (c *dossier) retries(in *incident) []int {
	later := c.after(in.step, c.good[operationOf(in.step)])
	if in.Code == toolLoop {
		// Polling ends with the first different result, however long it takes.
		return later[max(0, len(later)-maxRetries):]
	}
	return later[:min(len(later), maxRetries)]
}

// evidence lists the steps whose content decides between a retry and another
// call of the same tool. The latest come first, being nearest the run's outcome.
func (c *dossier) evidence() []int {
	var indexes []int
	seen := map[int]bool{}
	for i := len(c.incidents) - 1; i >= 0 && len(indexes) < maxEvidence-maxRetries; i-- {
		in := c.incidents[i]
		if in.step.Kind != model.KindTool || in.weight == remark {
			continue
		}
		for _, index := range append([]int{in.step.Index}, c.retries(in)...) {
			if !seen[index] {
				seen[index], indexes = true, append(indexes, index)
			}
		}
	}
	return indexes
}

// findRepairs marks each incident that the run made up for.
func (c *dossier) findRepairs() {
	read := map[int]bool{}
	for _, index := range c.evidence() {
		read[index] = true
	}
	// outer is the latest repaired incident: what failed inside its step was repaired with it.
	var outer *incident
	for _, in := range c.incidents {
		in.read = read[in.step.Index]
		switch {
		case in.weight == remark || in.weight == fatal:
			continue
		case outer != nil && c.contains(outer.step, in.step):
			in.repair, in.how = outer.repair, outer.how
			continue
		case in.Code == toolResultMissing || (in.Code == toolHiddenError && in.step.Kind != model.KindTool):
			in.repair = c.laterCallNamedIn(in)
		case in.step.Kind == model.KindTool && !in.read:
			in.skipped = len(c.retries(in)) > 0
		case in.step.Kind == model.KindTool:
			in.repair = c.retryOfCall(in)
		default:
			in.repair = c.next(in.step, c.good[operationOf(in.step)])
		}
		if in.repair == nil && (in.read || in.step.Kind == model.KindLLM) {
			c.handle(in)
		}
		if in.repair != nil && c.subtreeEnd[in.step.Index] > in.step.Index+1 {
			outer = in
		}
	}
}

// laterCallNamedIn finds a good call of the tool that a finding on a model call names.
func (c *dossier) laterCallNamedIn(in *incident) *model.Step {
	// The calls that directly follow a request are its siblings: a retry takes another turn.
	turn := in.step
	if in.Code == toolResultMissing {
		turn = c.next(in.step, c.calls)
		if turn == nil {
			return nil
		}
	}
	statement, _, _ := strings.Cut(in.Detail, ": ")
	for name := range strings.FieldsSeq(statement) {
		if later := c.next(turn, c.good[operation{model.KindTool, strings.TrimSuffix(name, ",")}]); later != nil {
			return later
		}
	}
	return nil
}

// retryOfCall finds the good call that did what a failed one meant to do. That
// a tool worked again is not enough: one shell tool runs both the tests and ls.
func (c *dossier) retryOfCall(in *incident) *model.Step {
	failed := in.step
	asked := argumentsOf(failed.Input)
	turn := c.next(failed, c.calls)
	var guess *model.Step
	for _, index := range c.retries(in) {
		later := &c.Timeline[index]
		// Only after another turn can the model have seen the failure.
		informed := len(c.calls) == 0 || (turn != nil && turn.Index < index)
		switch {
		case !later.Estimated && later.StartMS < failed.StartMS+failed.DurationMS/2:
			// It ran beside the failed call, not because of it.
		case in.Code == toolLoop:
			if failed.Output != "" && later.Output != "" && later.Output != failed.Output && asked.like(argumentsOf(later.Input)) {
				return later
			}
		case failed.Input == "" || later.Input == "":
			return later
		case asked.like(argumentsOf(later.Input)), informed && causeOf(in) == badArguments:
			return later
		case informed && guess == nil && in.weight == failure && !asked.isCommand() && (later == c.next(failed, c.tools) || asked.overlaps(argumentsOf(later.Input))):
			// Other arguments may be a correction, unless the arguments were not at fault.
			if why := causeOf(in); why == nil || !why.external {
				guess = later
			}
		}
	}
	return guess
}
