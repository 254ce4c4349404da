package assemble

import (
	"cmp"
	"slices"

	"github.com/agentcol/agentcol/internal/model"
	"github.com/agentcol/agentcol/internal/record"
)

// arrange tells roots from steps, and numbers the steps in the order of the tree.
func (r *Result) arrange(steps []*Step) {
	var top []*Step
	orphans := 0
	for _, s := range steps {
		if s.parent == nil {
			top = append(top, s)
			if s.Parent != 0 && s.EventType == "" && !s.Has(record.Moved|record.BuiltFromLogs|record.Log) {
				orphans++
			}
		} else {
			s.parent.children = append(s.parent.children, s)
		}
	}
	var rows []*Step
	for _, s := range top {
		s.root = isRoot(s, len(top), len(top)-orphans == 1)
		if s.root {
			r.Roots, rows = append(r.Roots, s), append(rows, s.children...)
		} else {
			rows = append(rows, s)
		}
	}
	if reviews := reviewsAfterInterrupts(steps, top); len(top) > 1 || len(reviews) > 0 {
		rows = append(rows, reviews...)
		sortSteps(rows)
	}

	r.Steps = make([]*Step, 0, len(steps))
	stack := reversedInOrder(nil, rows)
	for len(stack) > 0 {
		s := stack[len(stack)-1]
		s.Index = len(r.Steps)
		if s.parent != nil && !s.parent.root {
			s.Depth = s.parent.Depth + 1
		}
		r.Steps = append(r.Steps, s)
		stack = reversedInOrder(stack[:len(stack)-1], s.children)
	}
}

// isRoot reports whether a span with no parent in the run stands for the run
// itself. alone says that all others of the tops are spans whose parents are lost.
func isRoot(s *Step, tops int, alone bool) bool {
	if !s.IsContainer() {
		return false
	}
	if len(s.children) > 0 {
		return s.Parent == 0 || tops == 1 || s.Has(record.Pinned|record.RemoteParent) || s.Turn == record.TurnResume
	}
	// A failure needs a step to be shown on.
	return s.Parent == 0 && (alone || s.Turn == record.TurnEcho || s.Turn == record.TurnResume) && !s.Status.Failed()
}

// reversedInOrder pushes siblings so that the first is popped first. They are
// in time order, which the client's own numbering overrides.
func reversedInOrder(stack, siblings []*Step) []*Step {
	if len(siblings) > 1 && allIndexed(siblings) {
		slices.SortStableFunc(siblings, func(a, b *Step) int { return cmp.Compare(a.StepIndex, b.StepIndex) })
	}
	for _, s := range slices.Backward(siblings) {
		stack = append(stack, s)
	}
	return stack
}

// reviewsAfterInterrupts makes a review of the time between each interruption
// and the run's resumption. steps and top are in time order.
func reviewsAfterInterrupts(steps, top []*Step) (reviews []*Step) {
	var interrupted []*Step
	for _, s := range steps {
		if s.Status == model.StatusInterrupted {
			interrupted = append(interrupted, s)
		}
	}
	slices.SortStableFunc(interrupted, func(a, b *Step) int { return cmp.Compare(a.End, b.End) })
	startingFrom := func(list []*Step, t int64) []*Step {
		i, _ := slices.BinarySearchFunc(list, t, func(s *Step, t int64) int { return cmp.Compare(s.Start, t) })
		return list[i:]
	}
	var resumed int64
	for _, s := range interrupted {
		if len(reviews) > 0 && (resumed == 0 || s.End <= resumed) {
			continue // The same interruption, passing through the step's ancestors.
		}
		// A framework tidies up after an interruption, so a new top span is the surer sign of a resumption.
		isNext := func(next *Step) bool { return next != s && next.Kind != "" && !next.Has(record.Noise) }
		next := cmp.Or(
			first(startingFrom(top, s.End), func(next *Step) bool { return next != s && next.IsContainer() && len(next.children) > 0 }),
			first(startingFrom(steps, s.End), isNext))
		review := &record.Facts{Key: ^s.Key, Kind: model.KindReview, Name: "human review", Start: s.End, End: s.End, Status: model.StatusRunning}
		resumed = 0
		if next != nil {
			review.End, review.Status, resumed = next.Start, "", next.Start
		}
		if next == nil || next.Kind != model.KindReview {
			reviews = append(reviews, &Step{Facts: review, owned: true})
		}
	}
	return reviews
}
