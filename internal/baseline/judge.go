package baseline

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/agentcol/agentcol/internal/model"
	"github.com/agentcol/agentcol/internal/term"
	"github.com/agentcol/agentcol/internal/toolcall"
)

// maxReasons bounds the differences that are put into words.
const maxReasons = 5

// Outcome says how a run relates to the good runs of its task.
type Outcome int

// The outcomes.
const (
	NoBaseline Outcome = iota
	// Matches is a run whose calls are those of some good run.
	Matches
	// Unsure is one that reads like a good run, but where some of either was masked, cut or not recorded.
	Unsure
	// Departs is one that differs from every good run.
	Departs
)

// Judgement is a run measured against the good runs of its task.
type Judgement struct {
	Outcome Outcome
	// Nearest is the Ref of the good run that it followed longest, of GoodRuns in all.
	Nearest  string
	GoodRuns int
	// Calls counts the calls of that run that were compared.
	Calls int
	// Step is where it first departs. If it only left something out, that is its last model call.
	Step *int
	// Omission says that Step is not itself at fault, but ends a run that lacks something.
	Omission bool
	// Differences counts the calls that it does not share with the nearest.
	Differences int
	// Reasons say what departs, or why that is not known.
	Reasons []string
	// Agreeing counts the good runs that made the nearest one's calls, itself included.
	Agreeing int
	// Scattered says that there are several good runs and no two agree, so that to differ from them means little.
	Scattered bool
}

// judge is a pure function of a run and at least one good run.
func judge(d *model.RunDetail, run *conduct, goods []*conduct) Judgement {
	type trial struct {
		good *conduct
		toolcall.Comparison
	}
	trials := make([]trial, len(goods))
	for i, good := range goods {
		trials[i] = trial{good, toolcall.Match(good.calls, run.calls)}
	}
	best := slices.MinFunc(trials, func(a, b trial) int {
		return cmp.Or(cmp.Compare(departure(b.Comparison), departure(a.Comparison)),
			cmp.Compare(len(a.Mismatches), len(b.Mismatches)), cmp.Compare(len(a.Doubts), len(b.Doubts)))
	})
	j := Judgement{Outcome: Matches, Nearest: best.good.ref, GoodRuns: len(goods), Calls: len(best.good.calls)}
	unfinished := run.status == model.RunFailed || run.status == model.RunAbandoned
	switch {
	case len(best.Mismatches) > 0:
		j.Outcome, j.Step, j.Reasons = Departs, lastTurn(d), explain(best.Mismatches, mismatch)
		j.Differences, j.Omission = len(best.Mismatches), best.Mismatches[0].B == nil
		if !j.Omission {
			j.Step = &best.Mismatches[0].B.Step
		}
		j.Agreeing, j.Scattered = agreeing(best.good, goods), scattered(goods)
	case unfinished && !slices.ContainsFunc(goods, func(good *conduct) bool { return good.status == run.status }):
		j.Outcome, j.Step, j.Reasons = Departs, lastTurn(d), []string{fmt.Sprintf("it ended as %s, and the good run as %s", run.status, best.good.status)}
	case len(best.Doubts) > 0:
		j.Outcome, j.Reasons = Unsure, explain(best.Doubts, doubt)
	}
	return j
}

// departure is the first step whose call the good run did not make, or past the end.
func departure(c toolcall.Comparison) int {
	if len(c.Mismatches) == 0 || c.Mismatches[0].B == nil {
		return math.MaxInt
	}
	return c.Mismatches[0].B.Step
}

func agreeing(with *conduct, goods []*conduct) (n int) {
	for _, good := range goods {
		if len(toolcall.Match(with.calls, good.calls).Mismatches) == 0 {
			n++
		}
	}
	return n
}

func scattered(goods []*conduct) bool {
	const enough = 20 // The search for two that agree takes the square of their number.
	goods = goods[:min(len(goods), enough)]
	return len(goods) > 1 && !slices.ContainsFunc(goods, func(good *conduct) bool { return agreeing(good, goods) > 1 })
}

// lastTurn is the last step at which a run could have done what it left out.
func lastTurn(d *model.RunDetail) *int {
	for i, s := range slices.Backward(d.Timeline) {
		if s.Kind == model.KindLLM || s.Kind == model.KindError {
			return &i
		}
	}
	if len(d.Timeline) == 0 {
		return nil
	}
	return new(len(d.Timeline) - 1)
}

func explain(mismatches []toolcall.Mismatch, word func(toolcall.Mismatch) string) (reasons []string) {
	for _, m := range mismatches[:min(len(mismatches), maxReasons)] {
		reasons = append(reasons, word(m))
	}
	if more := len(mismatches) - maxReasons; more > 0 {
		reasons = append(reasons, "and "+term.Count(more, "more call"))
	}
	return reasons
}

// mismatch words a difference between the good run, A, and the judged one, B.
func mismatch(m toolcall.Mismatch) string {
	switch {
	case m.B == nil:
		return fmt.Sprintf("it ended without the good run's call %s", m.A)
	case m.A == nil:
		return fmt.Sprintf("at step %d it called %s, which is one call more than the good run made", m.B.Step, m.B)
	}
	changes := m.B.Arguments.ChangesTo(m.A.Arguments)
	return fmt.Sprintf("at step %d it called %s with other arguments: %s", m.B.Step, term.Line(m.B.Tool, 60), toolcall.Describe(changes, "here", "in the good run"))
}

func doubt(m toolcall.Mismatch) string {
	switch {
	case m.A == nil || m.B == nil || m.B.Tool == "":
		return "a model asked for tools, and which is not on record"
	case m.A.Unrecorded || m.B.Unrecorded:
		return fmt.Sprintf("the arguments of %s at step %d were not recorded, here or in the good run", term.Line(m.B.Tool, 60), m.B.Step)
	}
	return fmt.Sprintf("at step %d, %s was masked or cut, so it is not known to equal the good run's call", m.B.Step, m.B)
}
