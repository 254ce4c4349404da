package assemble

import (
	"cmp"
	"math"
	"slices"

	"github.com/agentcol/agentcol/internal/record"
)

// layOutEstimated gives untimed events their times. The receiver lays the events
// of each batch end to end; this joins the batches, and puts steps within their parents.
func (r *Result) layOutEstimated(steps []*Step) bool {
	var estimated []*Step
	for _, group := range [][]*Step{r.starts, steps, r.ends} {
		for _, s := range group {
			if s.isUntimed() {
				estimated = append(estimated, s)
			}
		}
	}
	if len(estimated) == 0 {
		return false
	}
	sortUntimed(estimated)
	within := nesting{}
	for _, s := range estimated {
		if s.parent != nil {
			within[s.parent] = append(within[s.parent], s)
		}
	}

	// Going backwards, limit is where the later steps now begin, and received where the receiver had the next one begin.
	limit, received := int64(math.MaxInt64), int64(math.MaxInt64)
	nextIsUndated := false
	for _, s := range slices.Backward(estimated) {
		if s.End != received && !nextIsUndated {
			limit = min(limit, s.End)
		}
		received, nextIsUndated = s.Start, s.Has(record.Undated)
		if s.parent == nil {
			limit -= within.widen(s)
			s.moveTo(limit)
		}
	}
	for _, s := range steps {
		if within[s] != nil && (!s.isUntimed() || s.parent == nil) {
			within.widen(s)
			within.place(s)
		}
	}
	return true
}

func (s *Step) isUntimed() bool { return s.Has(record.Estimated) && s.EventType != "" }

func (s *Step) moveTo(start int64) {
	if start != s.Start {
		f := s.edit()
		f.Start, f.End = start, start+f.End-f.Start
	}
}

// sortUntimed orders by step_index if all have one, or else by arrival, between the run's start and end.
func sortUntimed(steps []*Step) {
	indexed := allIndexed(steps)
	stage := func(s *Step) int {
		switch s.Role {
		case record.RoleStart:
			return -1
		case record.RoleEnd:
			return 1
		}
		return 0
	}
	slices.SortFunc(steps, func(a, b *Step) int {
		if order := stage(a) - stage(b); order != 0 {
			return order
		}
		if indexed && a.StepIndex != b.StepIndex {
			return cmp.Compare(a.StepIndex, b.StepIndex)
		}
		return cmp.Compare(a.Seq, b.Seq)
	})
}

// nesting holds each step's untimed children, in order.
type nesting map[*Step][]*Step

// widen gives a step that has no latency of its own that of its children, and returns its width.
func (n nesting) widen(s *Step) int64 {
	var sum int64
	for _, c := range n[s] {
		sum += n.widen(c)
	}
	if s.duration() == 0 && sum > 0 {
		s.edit().Start -= sum
	}
	return s.duration()
}

// place lays a step's children end to end from its start. Those that do not fit so must have overlapped.
func (n nesting) place(s *Step) {
	next := s.Start
	for _, c := range n[s] {
		c.moveTo(max(s.Start, min(next, s.End-c.duration())))
		next = c.End
		n.place(c)
	}
}
