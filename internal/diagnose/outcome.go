package diagnose

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/agentcol/agentcol/internal/model"
	"github.com/agentcol/agentcol/internal/term"
)

// The words of a verdict that finds nothing.
const (
	noFault      = "No fault shows in the trace."
	unchecked    = "The answer was not checked."
	noCause      = "None found. A wrong answer or a wrong choice leaves no mark in a trace."
	nothingToFix = "Nothing, as far as the trace shows."
)

// toolStatuses are the ends of a tool call that either are a success or raise a finding.
var toolStatuses = []model.Status{
	"", model.StatusSuccess, model.StatusPartial, model.StatusError, model.StatusInvalidArgs,
	model.StatusDenied, model.StatusRejected, model.StatusBlocked, model.StatusInterrupted, model.StatusStopped,
}

// ending gives the incident that ended the run or broke its budget, if any.
func (c *dossier) ending() *incident {
	// An error that the run outlived was caught.
	outlived := c.Status == model.RunCompleted
	var end *incident
	for _, in := range c.incidents {
		switch {
		case in.Code == runError && !outlived:
			// The error nearest the end wins, and of nested ones the innermost.
			end = in
		case in.Code == budgetExceeded && end == nil:
			end = in
		}
	}
	return end
}

// explainEnding decides whether the error that ended a run is its own cause or an earlier step's symptom.
func (c *dossier) explainEnding(end *incident, open []*incident) model.Verdict {
	last, recognised := describe(end)
	culprit, confidence := c.causeOfEnding(end, open)
	if culprit == nil {
		confidence = high
		if why := causeOf(end); !recognised || (len(open) > 0 && !why.external) {
			confidence = medium
		}
		if end.carried() {
			// The cause may be plain, but the step is only the last one before it.
			confidence = map[string]string{high: medium, medium: low}[confidence]
		}
		if causeOf(end) == contextOverflow {
			last.why = join(last.why, c.largestGrowth())
		}
		last.what = join(last.what, c.others(open, end))
		return unhealthy(end.step, last, confidence)
	}
	a, known := describe(culprit)
	if !known && recognised && causeOf(end) != runLimit && culprit.weight == failure && culprit.Code != llmTruncated {
		a.why, a.fix = last.why, last.fix
	}
	if repeats(end, culprit) {
		last.what = "That error ended the run."
	}
	return c.blame(culprit, a, last.what, open, confidence)
}

func (c *dossier) causeOfEnding(end *incident, open []*incident) (culprit *incident, confidence string) {
	why := causeOf(end)
	if why == runLimit {
		return c.waste(open)
	}
	if cut := c.truncationBefore(end.step); cut != nil && (why == badOutput || why == badArguments) {
		return cut, high
	}
	for _, in := range slices.Backward(open) {
		if repeats(end, in) || (why == contextOverflow && in.Code == compactionDegraded) {
			return c.origin(in, open), high
		}
	}
	// What went wrong just before an error is its likely cause, unless the error names another.
	for _, in := range slices.Backward(open) {
		if in.weight > degraded && c.lastAct(in) && (why == nil || why == causeOf(in) || in.step == end.step || (!why.external && why != contextOverflow)) {
			return c.origin(in, open), medium
		}
	}
	return nil, ""
}

// waste finds what used up a run's limit: a loop, or a fault that kept coming back.
func (c *dossier) waste(open []*incident) (culprit *incident, confidence string) {
	for _, in := range slices.Backward(open) {
		if in.Code == toolLoop {
			return c.origin(in, open), high
		}
	}
	if len(open) > 0 {
		if first := c.culprit(open); c.recurrence(first, open) != "" {
			return first, medium
		}
	}
	return nil, ""
}

// repeats reports whether one incident quotes the other's error.
func repeats(end, in *incident) bool {
	const telling = 12 // A shorter text, such as "error", matches by chance.
	a, b := end.text(), in.text()
	return min(len(a), len(b)) >= telling && (strings.Contains(a, b) || strings.Contains(b, a))
}

// lastAct reports whether no model call, tool call or search went well after an incident.
func (c *dossier) lastAct(in *incident) bool {
	return !c.movedOn(in) && c.next(in.step, c.good[operation{kind: model.KindLLM}]) == nil
}

// largestGrowth points at the steps that added most to the prompt.
func (c *dossier) largestGrowth() string {
	var previous, from, to *model.Step
	var most int64
	for i := range c.Timeline {
		if s := &c.Timeline[i]; s.Kind == model.KindLLM && s.Usage != nil {
			if previous != nil && s.Usage.InputTokens-previous.Usage.InputTokens > most {
				most, from, to = s.Usage.InputTokens-previous.Usage.InputTokens, previous, s
			}
			previous = s
		}
	}
	if from == nil {
		return ""
	}
	return fmt.Sprintf("Of the calls that succeeded, it grew most between steps %d and %d, by %d tokens.", from.Index, to.Index, most)
}

// explainFailure judges a run that its client calls failed or blocked, without an error of its own.
func (c *dossier) explainFailure(open []*incident) model.Verdict {
	outcome := fmt.Sprintf("The run ended as %s.", c.Status)
	if c.Status == model.RunBlocked {
		for _, in := range slices.Backward(open) {
			if in.Code == guardrailBlocked || in.Code == toolBlocked {
				a, _ := describe(in)
				return c.blame(in, a, outcome, open, high)
			}
		}
	}
	if len(open) > 0 {
		culprit := c.culprit(open)
		a, _ := describe(culprit)
		confidence := medium
		if culprit.weight == degraded || c.movedOn(culprit) {
			confidence = low
		} else if c.lastAct(culprit) {
			confidence = high
		}
		return c.blame(culprit, a, outcome, open, confidence)
	}
	// Nodes, agents, searches and reviews can go wrong without a finding.
	if s := c.lastWith(model.StatusError, model.StatusRejected); s != nil && len(s.Findings) == 0 {
		if s.Status == model.StatusRejected {
			return unhealthy(s, account{join(fmt.Sprintf("The request at %s was rejected.", label(s)), outcome), declined.why, declined.fix}, medium)
		}
		a, _ := describe(&incident{Finding: model.Finding{Code: runError, Detail: s.Name + " failed: " + s.Error}, step: s})
		return unhealthy(s, a, medium)
	}
	a := account{
		what: fmt.Sprintf("The run ended as %s, but no step explains it.", c.Status),
		why:  "Unknown: it happened in code that reports no steps, or the agent judged its own result a failure.",
		fix:  "Read the agent's own log, and have it report its errors: a run_error event, or an error status on its span.",
	}
	if answer := term.Line(c.Output.Text(), 200); answer != "" {
		a.what = join(a.what, sentence("Its output was: "+answer))
	}
	return unhealthy(nil, a, low)
}

// lastWith gives the last step with one of the statuses, which of nested steps is the innermost.
func (c *dossier) lastWith(statuses ...model.Status) *model.Step {
	for i := len(c.Timeline) - 1; i >= 0; i-- {
		if s := &c.Timeline[i]; slices.Contains(statuses, s.Status) {
			return s
		}
	}
	return nil
}

// explainSilence judges a run that began and never ended.
func (c *dossier) explainSilence(open []*incident) model.Verdict {
	a := account{
		why: "The agent's process crashed, was killed or hung, or it exited before its last events were sent.",
		fix: "Check the agent's log and its host for a crash or an out-of-memory kill. End the run and flush its tracer on every exit path.",
	}
	if s := c.lastWith(model.StatusUnfinished, model.StatusRunning, model.StatusInterrupted); s != nil {
		a.what = fmt.Sprintf("The run fell silent during %s, which never finished.", label(s))
		a.fix = join("Give that step a time limit.", a.fix)
		if s.Kind == model.KindReview || s.Status == model.StatusInterrupted {
			a.why, a.fix = "The run waited for a person, and nobody answered.", "Notify the reviewer, and give the review a deadline with a default answer."
		}
		a.what = join(a.what, c.others(open, &incident{step: s}))
		return unhealthy(s, a, medium)
	}
	if len(open) > 0 {
		if culprit := c.culprit(open); c.lastAct(culprit) {
			a, _ = describe(culprit)
			return c.blame(culprit, a, "The run then fell silent without ending.", open, medium)
		}
	}
	a.what = "The run announced its start, then fell silent without a step."
	if n := len(c.Timeline); n > 0 {
		a.what = join(fmt.Sprintf("The run fell silent after %s and never ended.", label(&c.Timeline[n-1])), c.others(open, &incident{step: &c.Timeline[n-1]}))
	}
	return unhealthy(nil, a, low)
}

// explainHealth judges a run in which nothing is left unrepaired. Most runs that
// fail their task look like this too, so the confidence is always low.
func (c *dossier) explainHealth() model.Verdict {
	v := model.Verdict{Healthy: true, WhatWentWrong: noFault, RootCause: noCause, SuggestedFix: nothingToFix, Confidence: low}
	if repaired := c.where(func(in *incident) bool { return in.repair != nil }); len(repaired) > 0 {
		first := slices.MaxFunc(repaired, func(a, b *incident) int { return int(a.weight - b.weight) })
		a, _ := describe(first)
		v.WhatWentWrong = join("Nothing lasting.", a.what, fmt.Sprintf("The agent %s at %s.", cmp.Or(first.how, "recovered"), label(first.repair)))
		if rest := slices.DeleteFunc(slices.Clone(repaired), func(in *incident) bool { return in == first }); len(rest) > 0 {
			v.WhatWentWrong = join(v.WhatWentWrong, fmt.Sprintf("It also dealt with %s.", list(rest)))
		}
		v.RootCause, v.SuggestedFix = a.why, join("None is needed. To save the extra steps:", lowerFirst(a.fix))
	} else if noted := c.where(func(in *incident) bool { return in.Code != secretExposed && !in.skipped }); len(noted) > 0 {
		v.WhatWentWrong, v.RootCause = fmt.Sprintf("Nothing that changed the outcome. Noted: %s.", list(noted)), "The run finished in spite of these."
	} else if s := c.lastWith(model.StatusError); s != nil {
		v.WhatWentWrong = sentence(fmt.Sprintf("The run went on after an error at %s: %s", label(s), term.Line(gist(s.Error), 300)))
		v.RootCause, v.SuggestedFix = "The agent's code handled the error.", "Check that the answer did not depend on that step."
	}
	v.WhatWentWrong = join(v.WhatWentWrong, unchecked, c.caveat())
	return v
}

// caveat names what else keeps a run from being called healthy outright, if anything does.
func (c *dossier) caveat() string {
	odd := slices.IndexFunc(c.tools, func(i int) bool { return !slices.Contains(toolStatuses, c.Timeline[i].Status) })
	switch {
	case c.Status.Active():
		return fmt.Sprintf("The run is still %s, so this may change.", c.Status)
	case c.Status == model.RunStopped:
		return "The run was stopped by its user or caller before it finished."
	case odd >= 0:
		s := &c.Timeline[c.tools[odd]]
		return fmt.Sprintf("The status of %s is %q, which the rules cannot read as success or failure.", label(s), term.Line(string(s.Status), 40))
	case len(c.Timeline) == 0:
		return "The run has no steps to judge."
	}
	return ""
}
