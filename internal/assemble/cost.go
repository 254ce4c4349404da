package assemble

import (
	"github.com/agentcol/agentcol/internal/model"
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
