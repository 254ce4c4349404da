package assemble

import (
	"slices"
	"strings"

	"github.com/agentcol/agentcol/internal/model"
	"github.com/agentcol/agentcol/internal/record"
)

const (
	// loopRepeats is how often a call must come back unchanged to be a loop,
	// and maxCycle how many tool calls apart the repeats may be.
	loopRepeats = 3
	maxCycle    = 4
)

// findLoops raises tool_loop where a call first repeats too often, once for each loop.
func (r *Result) findLoops() {
	type call struct {
		step *Step
		// repeats counts this call and the equal ones before it; period is the distance to the last.
		repeats, period int
	}
	var calls []call
	for _, s := range r.Steps {
		if !s.isCall(model.KindTool) || s.Status == model.StatusRunning {
			continue
		}
		c := call{step: s, repeats: 1}
		// With no result on record, a repeat cannot be told from polling that makes progress.
		for back := 1; back <= min(maxCycle, len(calls)) && (s.Result != 0 || (s.Args != 0 && s.Status.Failed())); back++ {
			earlier := calls[len(calls)-back]
			if e := earlier.step; e.Args == s.Args && e.StepName() == s.StepName() {
				if e.Result == s.Result && e.Status == s.Status && !s.Has(record.Incomplete) {
					c.repeats, c.period = earlier.repeats+1, back
				}
				break
			}
		}
		calls = append(calls, c)
	}
	for i := 0; i < len(calls); i++ {
		c := calls[i]
		if c.repeats < loopRepeats {
			continue
		}
		var names []string
		for _, member := range calls[i-c.period : i] {
			names = append(names, member.step.StepName())
		}
		times := c.repeats
		for next := i + 1; next < len(calls) && next <= i+maxCycle; next++ {
			if calls[next].repeats >= loopRepeats && slices.Contains(names, calls[next].step.StepName()) {
				i, times = next, max(times, calls[next].repeats)
			}
		}
		cycle := ""
		if c.period > 1 {
			cycle = ", in the cycle " + strings.Join(names, " → ")
		}
		c.step.report("tool_loop", evidence{subject: c.step.StepName()}, "%s was called %d times with the same arguments and the same result%s", c.step.StepName(), times, cycle)
	}
}

// findUnansweredAsks compares the tools that the model asked for with those
// that ran, and with the results it was given next.
func (r *Result) findUnansweredAsks() {
	var calls []*Step
	reportsTools, named := false, false
	for _, s := range r.Steps {
		reportsTools = reportsTools || s.Kind == model.KindTool
		if s.isCall(model.KindLLM) {
			calls = append(calls, s)
			named = named || len(s.Asks)+len(s.Replies) > 0
		}
	}
	// The last call's tools may be on their way, or cut off by whatever ended the run.
	settled := func(s *Step) bool {
		return s != calls[len(calls)-1] || (r.Open == "" && r.Final == model.RunCompleted)
	}
	if reportsTools {
		r.findUnnamedAsks(settled)
	}
	if named {
		r.findNamedAsks(calls, reportsTools, settled)
	}
}

// findUnnamedAsks handles calls that say only that they asked for tools. Asks
// and tools pair up like brackets, since a sub-agent's steps come before the tool call that holds them.
func (r *Result) findUnnamedAsks(settled func(*Step) bool) {
	var open []*Step
	for _, s := range r.Steps {
		switch {
		case s.isCall(model.KindLLM) && s.Has(record.AsksForTools) && !s.Status.Failed():
			open = append(open, s)
		case len(open) > 0 && answersAnAsk(s):
			open = open[:len(open)-1]
		}
	}
	for _, s := range open {
		if len(s.Asks) == 0 && settled(s) {
			s.report("tool_result_missing", evidence{}, "%s asked for a tool, and none ran", s.StepName())
		}
	}
}

// answersAnAsk reports whether a step can be what a model's tool call led to.
func answersAnAsk(s *Step) bool {
	switch s.Kind {
	case model.KindTool, model.KindAgent:
		return true
	case model.KindReview, model.KindGuardrail, model.KindPolicy:
		return isRefusal(s.Status)
	}
	return false
}

func (r *Result) findNamedAsks(calls []*Step, reportsTools bool, settled func(*Step) bool) {
	ran := map[uint32]bool{}
	// lastRan holds, for each name, when a step of that name last ended. Refusals are under "".
	lastRan := map[string]int64{}
	framework := len(r.Roots) > 0 && r.Roots[0].Kind != ""
	for _, s := range r.Steps {
		framework = framework || s.Kind == model.KindAgent
		switch {
		case s.Kind == model.KindLLM:
		case s.Call != 0:
			ran[s.Call] = true
			fallthrough
		default:
			lastRan[s.StepName()] = max(lastRan[s.StepName()], s.End)
			if s.Kind != model.KindTool && isRefusal(s.Status) {
				lastRan[""] = max(lastRan[""], s.End)
			}
		}
	}
	type reply struct {
		to   *Step
		text string
	}
	replies := map[uint32]reply{}
	for _, s := range slices.Backward(calls) {
		for _, ref := range s.Replies {
			replies[ref.Call] = reply{s, ref.Text}
		}
	}
	for _, s := range calls {
		for _, ask := range s.Asks {
			if ran[ask.Call] || lastRan[ask.Text] > s.Start || lastRan[""] > s.Start || isFrameworkTool(ask.Text) {
				continue
			}
			switch reply, answered := replies[ask.Call]; {
			case answered && reply.text != "":
				reply.to.report("tool_hidden_error", evidence{ask.Text, reply.text}, "no failed step is on record, but the model was told that %s failed: %s", ask.Text, reply.text)
				if reportsTools || framework {
					s.report("tool_result_missing", evidence{ask.Text, reply.text}, "%s asked for %s, which never completed: %s", s.StepName(), ask.Text, reply.text)
				}
			case !answered && reportsTools && settled(s):
				s.report("tool_result_missing", evidence{subject: ask.Text}, "%s asked for %s, which never ran", s.StepName(), ask.Text)
			}
		}
	}
}

// isFrameworkTool knows the tools by which frameworks take a final answer or a hand-off. Nothing runs for them.
func isFrameworkTool(name string) bool {
	return strings.HasPrefix(name, "final_") || strings.HasPrefix(name, "transfer_to_")
}

// findSilentFailures reports a tool whose span has no outcome, if the next model call was told that it failed.
func (r *Result) findSilentFailures() {
	var since []*Step
	for _, s := range r.Steps {
		if s.isCall(model.KindTool) {
			since = append(since, s)
		} else if s.isCall(model.KindLLM) {
			findSilentAmong(since, s.Replies)
			since = since[:0]
		}
	}
}

func findSilentAmong(tools []*Step, replies []record.ToolRef) {
	if !slices.ContainsFunc(replies, func(reply record.ToolRef) bool { return reply.Text != "" }) {
		return
	}
	silent := slices.DeleteFunc(slices.Clone(tools), func(t *Step) bool { return t.Status != "" || t.Has(record.HasOutput) })
	// Without ids, an error is known to be a tool's only if no other can have made it.
	only := len(silent) == 1 && len(tools) == len(replies) && !slices.ContainsFunc(tools, func(t *Step) bool { return len(t.Findings) > 0 })
	for _, reply := range replies {
		tool := first(silent, func(t *Step) bool {
			return t.Call != 0 && t.Call == reply.Call || only && (t.Call == 0 || reply.Call == 0)
		})
		if reply.Text != "" && tool != nil && len(tool.Findings) == 0 {
			tool.report("tool_hidden_error", evidence{tool.StepName(), reply.Text}, "%s reported no failure, but the model was told of one: %s", tool.StepName(), reply.Text)
		}
	}
}
