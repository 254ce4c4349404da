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
		paused = paused || s.Status == model.StatusInterrupted
	}
	if replies {
		steps = giveReplies(steps)
	}
	if folded {
		steps = unfoldCalls(steps)
	}
	if paused {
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
		busyUntil[s.parent] = max(busyUntil[s.parent], s.End)
	}
	for _, s := range steps {
		if s.Tally != record.TallyCall || s.Kind == model.KindLLM || known[s.Call] {
			continue
		}
		known[s.Call] = true
		call := &Step{Facts: s.Facts, Parts: s.Parts, parent: s}
		f := call.edit()
		f.Key, f.Kind, f.Name, f.Status, f.Note, f.Tally = s.Key^1, model.KindLLM, "", "", "", record.TallyOwn
		f.Start, f.Flags = min(max(s.Start, busyUntil[s]), s.End), f.Flags&^record.Noise
		steps = append(steps, call)
	}
	sortSteps(steps)
	return steps
}

// markRedone finds the tool calls that a framework began again after an interruption.
func markRedone(steps []*Step) {
	laterIDs, laterNames := map[uint32]bool{}, map[string]bool{}
	for _, s := range slices.Backward(steps) {
		if s.Kind != model.KindTool {
			continue
		}
		// An interrupted call has no result, and so may lack the id that comes with one.
		s.redone = s.Status == model.StatusInterrupted && (s.Call != 0 && laterIDs[s.Call] || s.Call == 0 && laterNames[s.StepName()])
		laterIDs[s.Call], laterNames[s.StepName()] = true, true
	}
}
