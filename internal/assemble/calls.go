package assemble

import (
	"slices"

	"github.com/agentcol/agentcol/internal/model"
	"github.com/agentcol/agentcol/internal/record"
)

// completeCalls deals with calls that are reported on other steps than their own, or twice over.
func completeCalls(steps []*Step) []*Step {
	var replies, folded, paused bool
	for _, s := range steps {
		replies = replies || s.Has(record.HoldsReply)
		folded = folded || s.Tally == record.TallyCall
		paused = paused || s.CanResume()
	}
	if replies {
		steps = giveReplies(steps)
	}
	if folded {
		steps = unfoldCalls(steps)
	}
	if paused {
		confirmWaits(steps)
		markRedone(steps)
	}
	return steps
}

// giveReplies gives each model call that has no output the one that another step
// holds for it. A step that is no more than that becomes part of the call.
func giveReplies(steps []*Step) []*Step {
	byID, byParent := map[uint32]*Step{}, map[*Step]*Step{}
	for _, s := range steps {
		if s.isCall(model.KindLLM) && !s.Has(record.HasOutput) && !s.Status.Failed() {
			byID[s.Call], byParent[s.parent] = s, s
		}
	}
	delete(byID, 0)
	for _, s := range steps {
		switch {
		case !s.Has(record.HoldsReply):
		case byParent[s] != nil:
			byParent[s].addReply(s.Parts[0])
		case byID[s.Call] != nil && !byID[s.Call].Has(record.HasOutput):
			s.into = byID[s.Call]
			s.into.addReply(s.Parts[0])
		}
	}
	return dropMerged(steps)
}

func (s *Step) addReply(reply *record.Facts) {
	f := s.edit()
	s.Parts = append(s.Parts, reply)
	f.Flags |= reply.Flags & (record.HasOutput | record.AsksForTools)
	f.Asks = reply.Asks
}

// unfoldCalls makes a step of each model call that was written over its parent's span. It follows that span's other children.
func unfoldCalls(steps []*Step) []*Step {
	known, busyUntil := map[uint32]bool{}, map[*Step]int64{}
	for _, s := range steps {
		if s.Kind == model.KindLLM {
			known[s.Call] = true
		}
		if s.parent != nil && s.End <= s.parent.End {
			busyUntil[s.parent] = max(busyUntil[s.parent], s.End)
		}
	}
	for _, s := range steps {
		if s.Tally != record.TallyCall || s.Kind == model.KindLLM || s.Call != 0 && known[s.Call] {
			continue
		}
		known[s.Call] = true
		call := &Step{Facts: s.Facts, Parts: s.Parts, parent: s}
		f := call.edit()
		f.Key, f.Kind, f.Name, f.Status, f.Note, f.Tally = s.Key^1, model.KindLLM, "", "", "", record.TallyOwn
		if f.Has(record.AsksForTools) {
			f.Tally = record.TallyShort // It ended its parent, and the calls that followed its tools are lost.
		}
		f.Start, f.Asks, f.Flags = max(s.Start, busyUntil[s]), nil, f.Flags&^(record.Noise|record.AsksForTools)
		steps = append(steps, call)
	}
	sortSteps(steps)
	return steps
}

// confirmWaits makes an interruption of each step that may have been one, if a resumption follows before any model call.
func confirmWaits(steps []*Step) {
	const maxOpen = 64 // Above any number of tools that wait at once.
	var open []*Step
	for _, s := range steps {
		switch {
		case s.Turn == record.TurnResume && s.parent == nil:
			for _, waiting := range open {
				if waiting.End <= s.Start && waiting.Status == "" {
					waiting.edit().Status = model.StatusInterrupted
				}
			}
			open = nil
		case s.Kind == model.KindLLM:
			open = slices.DeleteFunc(open, func(waiting *Step) bool { return waiting.End <= s.Start })
		}
		if s.Has(record.MayWait) && len(open) < maxOpen {
			open = append(open, s)
		}
	}
}

// markRedone finds the tool calls that a framework began again after an interruption.
func markRedone(steps []*Step) {
	laterIDs, laterNames := map[uint32]bool{}, map[string]bool{}
	for _, s := range slices.Backward(steps) {
		if s.Kind != model.KindTool {
			continue
		}
		// An interrupted call has no result, and so may lack the id that comes with one.
		interrupted := s.Status == model.StatusInterrupted
		if s.Call == 0 {
			s.redone = interrupted && laterNames[s.StepName()]
		} else {
			s.redone = laterIDs[s.Call] && (interrupted || s.Status == "" && !s.Has(record.HasOutput))
		}
		laterIDs[s.Call], laterNames[s.StepName()] = true, true
	}
}
