// Package diagnose turns a run's findings into a verdict: where the run first
// went wrong, why, and what to change. Rules always give one; a model may be
// asked for a second opinion.
package diagnose

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/agentcol/agentcol/internal/model"
	"github.com/agentcol/agentcol/internal/term"
)

// SourceRules is the Source of a verdict that no model had a part in.
const SourceRules = "rules"

const (
	low    = "low"
	medium = "medium"
	high   = "high"
)

// Rules judges a run by its findings. It reads the content of tool calls where
// d has it, and says that it is less sure where d has not.
func Rules(d *model.RunDetail) model.Verdict {
	c := newDossier(d)
	c.findRepairs()
	v := c.judge()
	if skipped := c.where(func(in *incident) bool { return in.skipped }); len(skipped) > 0 {
		v.WhatWentWrong = join(v.WhatWentWrong, fmt.Sprintf("Not examined, in a run this long: %s up to step %d, of tools that worked again later.",
			term.Count(len(skipped), "finding"), skipped[len(skipped)-1].step.Index))
		if c.ending() == nil {
			v.Confidence = low
		}
	}
	// A leaked secret needs action whatever became of the run.
	if leaks := c.where(func(in *incident) bool { return in.Code == secretExposed }); len(leaks) > 0 {
		leak, _ := describe(leaks[0])
		if v.SuggestedFix == nothingToFix {
			v.SuggestedFix = ""
		}
		v.WhatWentWrong, v.SuggestedFix = join(v.WhatWentWrong, "Apart from that,", lowerFirst(leak.what)), join(v.SuggestedFix, leak.fix)
	}
	v.Source = SourceRules
	return v
}

func (c *dossier) judge() model.Verdict {
	open := c.where(c.isOpen)
	if end := c.ending(); end != nil {
		return c.explainEnding(end, open)
	}
	switch c.Status {
	case model.RunAbandoned:
		return c.explainSilence(open)
	case model.RunFailed, model.RunBlocked:
		return c.explainFailure(open)
	}
	if len(open) == 0 {
		return c.explainHealth()
	}
	culprit := c.culprit(open)
	a, recognised := describe(culprit)
	confidence, outcome := medium, "Nothing later in the run made up for it."
	switch {
	case c.Status.Active():
		confidence, outcome = low, "The run is not over, and may still recover."
	case c.Status == model.RunStopped:
		outcome = "The run was then stopped on request."
	case culprit.weight == degraded:
		confidence, outcome = low, "The run finished, but its answer may be the poorer for it."
	case c.movedOn(culprit):
		confidence, outcome = low, "The agent went on with other calls, and may have worked around it."
	case culprit.unheard:
		confidence, outcome = low, "The agent may have told the user, but its reply was not recorded."
	case recognised || culprit.Code == llmTruncated:
		confidence = high
	}
	return c.blame(culprit, a, outcome, open, confidence)
}

// blame completes the account of a culprit with what followed from it.
func (c *dossier) blame(culprit *incident, a account, outcome string, open []*incident, confidence string) model.Verdict {
	if culprit.Code != toolLoop && slices.ContainsFunc(open, func(in *incident) bool { return loopsOn(in, culprit) }) {
		a.why = join(a.why, "The agent then repeated the call unchanged.")
		a.fix = join(a.fix, "Stop after a few identical failures and tell the model to try another way.")
	}
	a.what = join(a.what, c.recurrence(culprit, open), outcome, c.others(open, culprit))
	return unhealthy(culprit.step, a, confidence)
}

// loopsOn reports whether loop is the repetition of a failed call.
func loopsOn(loop, failed *incident) bool {
	return loop.Code == toolLoop && failed.weight == failure && loop.step.Name == failed.step.Name && failed.step.Index <= loop.step.Index
}

// isOpen reports whether an incident may have spoiled the run without ending it.
func (c *dossier) isOpen(in *incident) bool {
	if in.Code == emptyRetrieval && in.step.Kind == model.KindMemory && c.movedOn(in) {
		// An agent that remembers nothing yet, and gets its facts elsewhere, is working as designed.
		next := c.subtreeEnd[in.step.Index]
		return in.repair == nil && slices.ContainsFunc(c.Timeline[next].Findings, func(f model.Finding) bool { return f.Code == emptyRetrieval })
	}
	return in.repair == nil && !in.skipped && in.weight != remark && in.weight != fatal
}

// culprit picks the incident that best explains a bad outcome: the earliest of
// the gravest, preferring what the agent did not move on from, then traced to its origin.
func (c *dossier) culprit(open []*incident) *incident {
	rank := func(in *incident) int {
		if in.weight > degraded && !c.movedOn(in) {
			return int(in.weight + fatal)
		}
		return int(in.weight)
	}
	return c.origin(slices.MaxFunc(open, func(a, b *incident) int { return cmp.Compare(rank(a), rank(b)) }), open)
}

// origin follows an incident to the earliest one of which it is a symptom.
func (c *dossier) origin(in *incident, open []*incident) *incident {
	// The same fault in the same operation, earlier and never repaired, is where it began.
	for _, earlier := range open {
		if earlier.step.Index > in.step.Index {
			break
		}
		// A loop of failing calls began with the failure.
		if sameFault(earlier, in) || (loopsOn(in, earlier) && !c.movedOn(earlier)) {
			in = earlier
			break
		}
	}
	// A step fails when a step inside it does.
	for _, inner := range open {
		if inner.weight == failure && c.contains(in.step, inner.step) && in.step.Kind != model.KindLLM {
			in = inner
		}
	}
	// Arguments that were cut off cannot be valid.
	if why := causeOf(in); why == badArguments || why == badOutput {
		if cut := c.truncationBefore(in.step); cut != nil {
			return cut
		}
	}
	return in
}

func sameFault(a, b *incident) bool {
	if a.Code != b.Code || operationOf(a.step) != operationOf(b.step) {
		return false
	}
	// One tool can fail at unrelated tasks.
	if a.step.Kind != model.KindTool || a.Detail == b.Detail || (a.step.Input != "" && a.step.Input == b.step.Input) {
		return true
	}
	return a.read && b.read && causeOf(b) == badArguments && causeOf(a) == badArguments
}

// truncationBefore gives the finding on the last model call before s, if that call was cut off.
func (c *dossier) truncationBefore(s *model.Step) *incident {
	for i := s.Index - 1; i >= 0; i-- {
		if call := &c.Timeline[i]; call.Kind == model.KindLLM {
			if cut := c.where(func(in *incident) bool { return in.step == call && in.Code == llmTruncated }); len(cut) > 0 {
				return cut[0]
			}
			break
		}
	}
	return nil
}

// recurrence says how often the culprit's fault came back.
func (c *dossier) recurrence(culprit *incident, open []*incident) string {
	var again []*incident
	for _, in := range open {
		if in.step.Index > culprit.step.Index && in.Code != toolLoop && sameFault(in, culprit) {
			again = append(again, in)
		}
	}
	switch len(again) {
	case 0:
		return ""
	case 1:
		return fmt.Sprintf("It happened again at %s.", label(again[0].step))
	}
	return fmt.Sprintf("It happened %d more times, last at step %d.", len(again), again[len(again)-1].step.Index)
}

// others names what the verdict sets aside, so that a reader can disagree.
func (c *dossier) others(open []*incident, culprit *incident) string {
	rest := slices.DeleteFunc(slices.Clone(open), func(in *incident) bool {
		return in.step == culprit.step || sameFault(in, culprit) || loopsOn(in, culprit) || repeats(in, culprit) || c.contains(in.step, culprit.step)
	})
	var text string
	if len(rest) > 0 {
		text = fmt.Sprintf("Also unresolved: %s.", list(rest))
	}
	if repaired := c.where(func(in *incident) bool { return in.repair != nil && in != culprit }); len(repaired) > 0 {
		text = join(text, fmt.Sprintf("Recovered from, so not the cause: %s.", list(repaired)))
	}
	return text
}

// unhealthy is a verdict that blames a step, or none if s is nil.
func unhealthy(s *model.Step, a account, confidence string) model.Verdict {
	v := model.Verdict{WhatWentWrong: a.what, RootCause: a.why, SuggestedFix: a.fix, Confidence: confidence}
	if s != nil {
		v.FirstBadStep = new(s.Index)
	}
	return v
}
