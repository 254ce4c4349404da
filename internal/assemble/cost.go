package assemble

import (
	"math"

	"github.com/agentcol/agentcol/internal/model"
	"github.com/agentcol/agentcol/internal/price"
	"github.com/agentcol/agentcol/internal/record"
)

const costFlags = record.HasCost | record.CostReported | record.CostBound | record.CostDetailed

func (s *Step) isUnpriced() bool { return s.counted == model.CountedYes && !s.Has(record.HasCost) }

func (s *Step) hasBoundCost() bool {
	return s.Has(record.HasCost) && s.Has(record.CostBound) && s.counted != model.CountedBelow
}

// costRank orders the reports of one call by how much they know of its bill. One
// that saw a tier or a fee knows more than one that did not, even if it has no rate for it.
func costRank(f *record.Facts) int {
	switch {
	case f.Has(record.HasCost) && f.Has(record.CostReported):
		return 3
	case f.Has(record.CostDetailed | record.CostBound):
		return 2
	case f.Has(record.HasCost):
		return 1
	}
	return 0
}

func sameTokens(a, b record.Usage) bool { return a.Input == b.Input && a.Output == b.Output }

// takeBetterCost gives f the cost of another report of its call, if that knows more. A list price holds only for its own usage.
func takeBetterCost(f, other *record.Facts) {
	if costRank(other) > costRank(f) && (other.Has(record.CostReported) || sameTokens(f.Usage, other.Usage)) {
		f.CostNano, f.Flags = other.CostNano, f.Flags&^costFlags|other.Flags&costFlags
	}
}

// dropCostFor readies f to take another report's usage, and with it that report's list price.
func dropCostFor(f *record.Facts, usage record.Usage) {
	if !f.Has(record.CostReported) && (!f.Has(record.CostDetailed) || !sameTokens(f.Usage, usage)) {
		f.Flags &^= costFlags
	}
}

// priceBy prices a step whose end named no model, by the rates that its announcement brought.
func (s *Step) priceBy(rates record.Usage) {
	if s.Has(record.HasCost) || !s.Has(record.HasUsage) || rates == (record.Usage{}) {
		return
	}
	f, u := s.edit(), s.Usage
	cost := float64(max(u.Input-u.CacheRead-u.CacheWrite, 0))*float64(rates.Input) + float64(u.Output)*float64(rates.Output) +
		float64(u.CacheRead)*float64(rates.CacheRead) + float64(u.CacheWrite)*float64(rates.CacheWrite)
	const maxNano = 1e15 // As for any one step, so that sums cannot overflow.
	f.CostNano, f.Flags = int64(min(math.Round(cost/1e6), maxNano)), f.Flags|record.HasCost
	if u.Input > price.ShortContext {
		f.Flags |= record.CostBound
	}
}
