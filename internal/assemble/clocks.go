package assemble

import (
	"slices"
	"time"

	"github.com/agentcol/agentcol/internal/model"
	"github.com/agentcol/agentcol/internal/record"
)

const (
	// serviceSlack is how far the clocks of two services may differ unnoticed.
	serviceSlack = int64(100 * time.Millisecond)
	// ownSlack is how long before its parent a span of the same service must end to be from another machine.
	ownSlack = int64(time.Second)
)

// correctClocks moves spans that lie outside their parents, because they were timed
// by another clock, into the middle of those. It gives the records with the same changes.
func (r *Result) correctClocks(steps []*Step, records []*record.Facts) []*record.Facts {
	if !slices.ContainsFunc(steps, func(s *Step) bool { return s.parent != nil && isSkewed([]*Step{s}, s.parent) }) {
		return records
	}
	children := map[*Step][]*Step{}
	for _, s := range steps {
		children[s.parent] = append(children[s.parent], s)
	}
	shifts := map[*Step]int64{}
	for queue := children[nil]; len(queue) > 0; queue = queue[1:] {
		parent := queue[0]
		for _, group := range byClock(children[parent], parent) {
			var shift int64
			if group[0].Service == parent.Service {
				shift = shifts[parent]
				group[0].moveTo(group[0].Start + shift)
			}
			if isSkewed(group, parent) {
				start, end := bounds(group)
				shift += r.centre(group, parent.Start+max(parent.duration()-(end-start), 0)/2-start)
			}
			for _, s := range group {
				shifts[s] = shift
			}
		}
		queue = append(queue, children[parent]...)
	}
	sortSteps(steps)

	moved := map[*record.Facts]*record.Facts{}
	for s := range shifts {
		moved[s.Parts[0]] = s.Facts
	}
	records = slices.Clone(records)
	for i, f := range records {
		if now := moved[f]; now != nil {
			records[i] = now
		}
	}
	return records
}

func (r *Result) centre(group []*Step, shift int64) int64 {
	if r.skewed == nil {
		r.skewed, r.skew = group[0], shift
	}
	for _, s := range group {
		s.moveTo(s.Start + shift)
	}
	return shift
}

// byClock groups the children that one other service timed. Those of the parent's own service stand alone.
func byClock(children []*Step, parent *Step) (groups [][]*Step) {
	positions := map[string]int{}
	for _, s := range children {
		i, known := positions[s.Service]
		if !known || s.Service == parent.Service {
			i, groups = len(groups), append(groups, nil)
			positions[s.Service] = i
		}
		groups[i] = append(groups[i], s)
	}
	return groups
}

func bounds(group []*Step) (start, end int64) {
	start, end = group[0].Start, group[0].End
	for _, s := range group {
		start, end = min(start, s.Start), max(end, s.End)
	}
	return start, end
}

// isSkewed reports whether only their clock can explain the times of a parent's children.
func isSkewed(group []*Step, parent *Step) bool {
	s := group[0]
	start, end := bounds(group)
	switch {
	case s.EventType != "" || parent.EventType != "" || s.Has(record.Log|record.BuiltFromLogs|record.Estimated):
		return false
	case s.Service == parent.Service:
		return end < parent.Start-ownSlack
	case start < parent.Start-serviceSlack:
		return true
	case end <= parent.End+serviceSlack || end-start > parent.duration():
		return false
	}
	// Work may outlast what began it, unless that was a request, which waits for its reply.
	waits := parent.Kind == model.KindTool || parent.Kind == model.KindLLM || parent.IsClient() || s.IsServer()
	return waits && !s.IsMessaging() && !parent.IsMessaging() && !parent.Status.Failed()
}
