package assemble

import (
	"slices"
	"time"

	"github.com/agentcol/agentcol/internal/model"
	"github.com/agentcol/agentcol/internal/record"
)

// correctUsage leaves each model call with what it was billed for.
func (r *Result) correctUsage() {
	var originals map[uint32]*Step
	var rounds map[*Step]round
	for _, s := range r.Steps {
		if !s.isCall(model.KindLLM) || !s.Has(record.HasUsage) {
			continue
		}
		if s.Tally == record.TallyRunning {
			if rounds == nil {
				rounds = map[*Step]round{}
			}
			rounds[s.parent] = rounds[s.parent].next(s)
		}
		if s.Tally == record.TallyReplayed || s.duration() < fromCache && s.replays(originals[s.Call]) {
			f := s.edit()
			f.Tally, f.Usage, f.CostNano, f.Flags = record.TallyReplayed, record.Usage{}, 0, f.Flags&^costFlags|record.HasCost
		} else if s.Call != 0 && s.duration() >= fromCache {
			if originals == nil {
				originals = map[uint32]*Step{}
			}
			originals[s.Call] = s
		}
	}
}

// fromCache is longer than a look-up in a client's cache, and shorter than any model's reply.
const fromCache = int64(20 * time.Millisecond)

// replays reports whether s is an earlier call's reply, given again far too quickly for a model.
func (s *Step) replays(earlier *Step) bool {
	return earlier != nil && s.EventType == "" && earlier.End <= s.Start && earlier.Usage == s.Usage && earlier.duration() > 100*s.duration()
}

// A round is a call in a tool loop whose client reports the sum so far.
type round struct {
	call *Step
	// sum is the call's record as it was reported.
	sum *record.Facts
}

// next takes the earlier rounds off the following call, if its counts hold them: its own prompt must have grown too.
func (last round) next(s *Step) round {
	sum := *s.Facts
	if last.call != nil && last.call.Model == s.Model && mayAskForTools(last.call) &&
		s.Usage.Input-last.sum.Usage.Input >= last.call.Usage.Input && s.Usage.Output > last.sum.Usage.Output {
		s.subtract(last.sum.Usage, last.sum.CostNano)
	}
	return round{s, &sum}
}

// mayAskForTools allows for Gemini, which finishes with "stop" either way, and so is known by the tool that follows.
func mayAskForTools(call *Step) bool {
	if call.Has(record.AsksForTools) || call.parent == nil {
		return call.Has(record.AsksForTools)
	}
	siblings := call.parent.children
	i, _ := slices.BinarySearchFunc(siblings, call.Index+1, func(s *Step, index int) int { return s.Index - index })
	return i < len(siblings) && siblings[i].Kind == model.KindTool
}

func (s *Step) subtract(u record.Usage, costNano int64) {
	f := s.edit()
	less := func(a, b int64) int64 { return max(a-b, 0) }
	f.Usage = record.Usage{
		Input: less(f.Usage.Input, u.Input), Output: less(f.Usage.Output, u.Output), Reasoning: less(f.Usage.Reasoning, u.Reasoning),
		CacheRead: less(f.Usage.CacheRead, u.CacheRead), CacheWrite: less(f.Usage.CacheWrite, u.CacheWrite),
	}
	f.CostNano = less(f.CostNano, costNano)
}

// delegates reports whether what lies below the step is the work of others than its parent.
func (s *Step) delegates() bool {
	return s.Kind == model.KindTool || s.Kind == model.KindAgent || s.Tally == record.TallyTotal
}

// countUsage decides whose usage counts: a step's own, unless it repeats that of others.
func (r *Result) countUsage() {
	var calls map[[2]int64]bool
	// LangChain's chains report the usage of any reply that passes through them.
	repeatsACall := func(s *Step) bool {
		if s.Kind == model.KindLLM || s.EventType != "" || !s.Has(record.HasUsage) {
			return false
		}
		if calls == nil {
			calls = r.callUsages()
		}
		return calls[[2]int64{s.Usage.Input, s.Usage.Output}]
	}
	count := func(s *Step) {
		var below, direct bool
		for _, c := range s.children {
			below, direct = below || c.reported, direct || c.direct && !c.delegates()
		}
		// A real model call keeps its usage when a tool or an agent that it ran made calls of its own.
		repeats := direct || below && !s.isCall(model.KindLLM)
		switch {
		case s.Tally == record.TallyTotal && s.Has(record.HasUsage):
			s.countRest()
		case s.Has(record.HasUsage|record.HasCost) && (repeats || repeatsACall(s)):
			s.counted = model.CountedBelow
		case s.Has(record.HasUsage):
			s.counted, s.short = model.CountedYes, s.Tally == record.TallyShort && !s.Status.Failed()
		case s.isCall(model.KindLLM) && s.Status != model.StatusRunning && s.Status != model.StatusStopped && !s.Status.Failed():
			s.counted = model.CountedMissing
		}
		s.reported, s.direct = below || s.Has(record.HasUsage), direct || s.Has(record.HasUsage)
	}
	for _, s := range slices.Backward(r.Steps) {
		count(s)
	}
	for _, s := range r.Roots {
		count(s)
	}
	r.excuseCovered()
}

func (r *Result) callUsages() map[[2]int64]bool {
	usages := map[[2]int64]bool{}
	for _, s := range r.Steps {
		if s.isCall(model.KindLLM) && s.Has(record.HasUsage) {
			u := s.Parts[0].Usage // As reported, which for a replayed call is not as counted.
			usages[[2]int64{u.Input, u.Output}], usages[[2]int64{s.Usage.Input, s.Usage.Output}] = true, true
		}
	}
	return usages
}

// countRest counts what an agent's total has beyond its own calls that are on record.
func (s *Step) countRest() {
	var own Sums
	for queue := slices.Clone(s.children); len(queue) > 0; queue = queue[1:] {
		if c := queue[0]; !c.delegates() {
			own.addStep(c)
			queue = append(queue, c.children...)
		}
	}
	s.counted = model.CountedBelow
	if s.Usage.Input > own.Input {
		s.counted = model.CountedYes
		s.subtract(own.Usage, own.CostNano)
	}
}

// excuseCovered clears the calls whose usage is not missing, since an ancestor's stands for it.
func (r *Result) excuseCovered() {
	const covered = 1
	for _, group := range [][]*Step{r.Roots, r.Steps} {
		for _, s := range group {
			s.mark = 0
			if p := s.parent; p == nil || p.mark != covered && (p.counted != model.CountedYes || p.isCall(model.KindLLM)) {
				continue
			}
			s.mark = covered
			if s.counted == model.CountedMissing {
				s.counted = ""
			}
		}
	}
}

// findHiddenCalls marks a run that must have called a model, but has no call and no usage on record.
func (r *Result) findHiddenCalls() {
	if r.firstOfAll(func(s *Step) bool { return s.Kind == model.KindLLM || s.reported }) != nil {
		return
	}
	framework := len(r.Roots) > 0 && r.Roots[0].Kind != ""
	evidence := r.firstOfAll(func(s *Step) bool {
		switch {
		case s.Has(record.Unrecognised):
			return true
		case r.Open != "" || r.Final != model.RunCompleted || s.EventType != "" || s.Turn == record.TurnEcho || s.Turn == record.TurnMember:
			// An agent that sends events chooses which, and a coding agent runs commands that need no model.
			return false
		}
		// Only a model gives a tool call its id.
		return s.Kind == model.KindAgent && !s.Has(record.Workflow) || s.Kind == model.KindTool && s.Call != 0 && framework
	})
	if evidence != nil {
		evidence.short = true
	}
}
