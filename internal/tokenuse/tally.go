package tokenuse

import (
	"fmt"
	"math"
	"slices"

	"github.com/dustin/go-humanize"

	"github.com/agentcol/agentcol/internal/model"
)

// source is a Part or, for definitions and results, one tool's share of it.
type source struct {
	part Part
	tool string
}

// ledger is what each source has cost.
type ledger map[source]amount

func (l ledger) add(s source, a amount) {
	sum := l[s]
	sum.add(a)
	l[s] = sum
}

// tally adds up the calls of one run.
type tally struct {
	run     *model.RunDetail
	sources ledger
	// results are by their blocks' hashes, and order lists them as they were met.
	results  map[uint64]*result
	order    []*result
	findings []finding
	// called holds the tools that were used.
	called map[string]bool
}

func newTally(run *model.RunDetail) *tally {
	t := &tally{run: run, sources: ledger{}, results: map[uint64]*result{}, called: map[string]bool{}}
	for i := range run.Timeline {
		if s := &run.Timeline[i]; s.Kind == model.KindTool {
			t.called[s.Name] = true
		}
	}
	return t
}

// add splits one call, and gives its point of the growth.
func (t *tally) add(c *call) Point {
	parts := map[Part]float64{}
	var position float64
	take := func(s source, tokens float64) amount {
		a := amount{tokens, c.cost(position, position+tokens), c.rates.known}
		t.sources.add(s, a)
		position += tokens
		parts[s.part] += tokens
		return a
	}
	// What is not captured is most often the tools' definitions, which come first.
	if c.uncaptured > 0 {
		take(source{part: NotCaptured}, c.uncaptured)
	}
	t.meetResults(c)
	var old amount
	for _, b := range c.blocks {
		s, r := source{part: b.part}, t.results[b.hash]
		switch b.part {
		case Definitions:
			s.tool = b.tool
		case Results:
			s.tool = r.tool
		}
		a := take(s, b.tokens*c.factor)
		if b.part == Results {
			r.sent(a)
		}
		if (b.part == History || b.part == Results) && c.input()-position > keptHistory {
			old.add(a)
		}
	}
	if old.tokens > 0 {
		what := fmt.Sprintf("The input grew to %s tokens, with %s of history before the latest %s.", humanize.Comma(c.Usage.InputTokens), about(old.tokens), humanize.Comma(keptHistory))
		t.findings = append(t.findings, finding{topic{kind: LongHistory}, old, c.Step, what})
	}
	return Point{
		Runs: 1, Step: &c.Index, StepID: c.ID, Model: c.Model, InputTokens: c.Usage.InputTokens, CacheReadTokens: c.Usage.CacheReadTokens,
		Parts: wholeParts(parts, c.Usage.InputTokens),
	}
}

func (r *result) sent(a amount) {
	r.sends++
	r.size = a.tokens
	if r.sends > 1 {
		r.resent.add(a)
	}
}

// meetResults names the results that a call is the first to carry: by the model's request for each,
// or else by the tools that ran since the call before.
func (t *tally) meetResults(c *call) {
	var fresh []*result
	// asked are the calls that have no result yet.
	var asked []*block
	for _, b := range c.blocks {
		switch {
		case b.part == History && b.tool != "":
			t.called[b.tool], asked = true, append(asked, b)
		case b.part == Results:
			tool := b.tool
			if at := slices.IndexFunc(asked, func(ask *block) bool { return ask.callID == b.callID || ask.callID == "" || b.callID == "" }); at >= 0 {
				tool = asked[at].tool
				asked = slices.Delete(asked, at, at+1)
			}
			if t.results[b.hash] == nil {
				t.results[b.hash] = &result{tool: tool, step: c.Step}
				fresh = append(fresh, t.results[b.hash])
			}
		case !b.byModel:
			asked = nil
		}
	}
	if len(fresh) == 0 {
		return
	}
	t.order = append(t.order, fresh...)
	var ran []*model.Step
	for i := c.Index - 1; c.previous != nil && i > c.previous.Index; i-- {
		if s := &t.run.Timeline[i]; s.Kind == model.KindTool && !s.Wrapper {
			ran = append(ran, s)
		}
	}
	slices.Reverse(ran)
	inOrder := len(ran) == len(fresh)
	for _, r := range fresh {
		at := slices.IndexFunc(ran, func(s *model.Step) bool { return s.Name == r.tool || (r.tool == "" && inOrder) })
		if at >= 0 {
			r.tool, r.step = ran[at].Name, ran[at]
			ran = slices.Delete(ran, at, at+1)
		}
	}
}

// wholeParts rounds parts so that they add up to total.
func wholeParts(parts map[Part]float64, total int64) map[Part]int64 {
	values := make([]float64, len(Parts))
	for i, part := range Parts {
		values[i] = parts[part]
	}
	whole := make(map[Part]int64, len(Parts))
	for i, n := range apportion(values, total) {
		whole[Parts[i]] = n
	}
	return whole
}

// apportion splits total in proportion to values. Rounding the running sum keeps each within 1 of its due.
func apportion(values []float64, total int64) []int64 {
	var sum, running float64
	for _, v := range values {
		sum += v
	}
	whole := make([]int64, len(values))
	var given int64
	for i, v := range values {
		if v > 0 {
			running += v
			whole[i] = int64(math.Round(running/sum*float64(total))) - given
			given += whole[i]
		}
	}
	return whole
}
