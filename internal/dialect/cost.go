package dialect

import (
	"go.opentelemetry.io/collector/pdata/pcommon"

	"github.com/agentcol/agentcol/internal/attr"
)

// writeCost stores the cost that the client reported, or else the list price of the step's settled usage.
func (r *Reader) writeCost(u Usage) {
	if cost, ok := Number(r.value(fCost)); ok && cost >= 0 {
		if !r.ours(fCost) || r.value(fCost).Type() != pcommon.ValueTypeDouble {
			r.attrs.PutDouble(attr.Cost, cost)
			r.attrs.PutBool(attr.CostReported, true)
		}
		return
	}
	if !u.has[InputTokens] {
		return
	}
	p := r.prices.Find(r.text(fProvider), r.text(fResponseModel))
	if p == nil {
		p = r.prices.Find(r.text(fProvider), r.text(fModel))
	}
	// Without an output count, only a model that charges nothing for output has a known cost.
	if p != nil && (u.has[OutputTokens] || p.Output == 0) {
		r.attrs.PutDouble(attr.Cost, p.Cost(u.n[InputTokens], u.n[OutputTokens], u.n[CacheReadTokens], u.n[CacheWriteTokens]))
	}
}
