package assemble

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/agentcol/agentcol/internal/model"
	"github.com/agentcol/agentcol/internal/record"
)

// measureTime finds the run's bounds, its waits for a person and its slowest step.
func (r *Result) measureTime() {
	r.start, r.end = math.MaxInt64, 0
	for _, group := range [][]*Step{r.starts, r.ends, r.Roots, r.Steps} {
		for _, s := range group {
			r.start, r.end = min(r.start, s.Start), max(r.end, s.End)
		}
	}
	r.start = min(r.start, r.end)
	firstStep := r.end
	var slowest *Step
	var reviews []Interval
	for _, s := range r.Steps {
		if s.Status == model.StatusRunning {
			s.edit().End = r.end // It has run for at least this long.
		}
		firstStep = min(firstStep, s.Start)
		if s.Kind == model.KindReview {
			reviews = append(reviews, Interval{s.Start, s.End})
		} else if (slowest == nil || s.duration() > slowest.duration()) && !s.merelyContains() {
			slowest = s
		}
	}
	run := &r.Run
	run.StartedAt, run.EndedAt = time.Unix(0, r.start).UTC(), time.Unix(0, r.end).UTC()
	if len(r.Steps) > 0 {
		run.FirstEventMS = model.Millis(firstStep - r.start)
	}
	if slowest != nil {
		run.Slowest = &model.Slowest{Index: slowest.Index, Name: slowest.StepName(), DurationMS: model.Millis(slowest.duration())}
	}
	if len(reviews) > 0 {
		r.Waits = Subtract(Union(reviews), Union(r.work()))
	}
	waited := Length(r.Waits)
	run.DurationMS, run.ReviewMS, run.ActiveMS = model.Millis(r.end-r.start), model.Millis(waited), model.Millis(r.end-r.start-waited)
}

// merelyContains reports whether the step's time is that of the steps below
// it. A model or tool call does work of its own, unless they take most of it.
func (s *Step) merelyContains() bool {
	if s.Kind == "" || s.Kind == model.KindAgent || s.Kind == model.KindNode || s.Kind == model.KindOther || s.wrapper {
		return len(s.children) > 0
	}
	var inside []Interval
	for _, c := range s.children {
		if c.Kind != "" && !c.Has(record.Noise) || len(c.children) > 0 && c.reported {
			inside = append(inside, Interval{c.Start, c.End})
		}
	}
	return 2*Length(Union(inside)) > s.duration()
}

// work lists the periods in which something other than a review was open. A
// step that contains a review, or is the call being reviewed, is waiting too.
func (r *Result) work() (busy []Interval) {
	const waiting = 1
	reviewed := map[uint32]bool{}
	for _, s := range r.Steps {
		s.mark = 0
		if s.Kind == model.KindReview && s.Call != 0 {
			reviewed[s.Call] = true
		}
	}
	for _, s := range slices.Backward(r.Steps) {
		if s.Kind == model.KindReview || s.Status == model.StatusInterrupted {
			s.mark = waiting
		}
		if s.mark == waiting && s.parent != nil {
			s.parent.mark = waiting
		}
		container := len(s.children) > 0 && s.Kind != model.KindLLM && s.Kind != model.KindTool
		if s.mark != waiting && !container && (s.Kind != model.KindTool || !reviewed[s.Call]) {
			busy = append(busy, Interval{s.Start, s.End})
		}
	}
	return busy
}

// Interval is a period in Unix nanoseconds.
type Interval struct{ Start, End int64 }

// Union sorts the intervals and joins those that touch, in place.
func Union(intervals []Interval) []Interval {
	slices.SortFunc(intervals, func(a, b Interval) int { return cmp.Compare(a.Start, b.Start) })
	joined := intervals[:0]
	for _, next := range intervals {
		if n := len(joined); n > 0 && next.Start <= joined[n-1].End {
			joined[n-1].End = max(joined[n-1].End, next.End)
		} else if next.End > next.Start {
			joined = append(joined, next)
		}
	}
	return joined
}

// Subtract gives the parts of from outside of cuts. Both come from Union.
func Subtract(from, cuts []Interval) (left []Interval) {
	for _, rest := range from {
		for len(cuts) > 0 && cuts[0].End <= rest.Start {
			cuts = cuts[1:]
		}
		for _, cut := range cuts {
			if cut.Start >= rest.End {
				break
			}
			if cut.Start > rest.Start {
				left = append(left, Interval{rest.Start, cut.Start})
			}
			rest.Start = cut.End
		}
		if rest.Start < rest.End {
			left = append(left, rest)
		}
	}
	return left
}

// Length adds up intervals that do not overlap.
func Length(intervals []Interval) (total int64) {
	for _, in := range intervals {
		total += in.End - in.Start
	}
	return total
}
