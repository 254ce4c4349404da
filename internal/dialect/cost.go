package dialect

import (
	"cmp"
	"time"

	"go.opentelemetry.io/collector/pdata/pcommon"

	"github.com/agentcol/agentcol/internal/attr"
	"github.com/agentcol/agentcol/internal/model"
	"github.com/agentcol/agentcol/internal/price"
)

var (
	serverNames = []field{own("server.address"), own("gen_ai.openai.api_base")}
	serverPort  = own("server.port")
	// evCostBound is how "agentcol export" writes attr.CostBound.
	evCostBound = own("cost_bound")
)

// writeCost stores the cost that the client reported, or else the price of the step's settled usage.
func (r *Reader) writeCost(u Usage) {
	cost, reported := Number(r.value(fCost))
	reported = reported && cost >= 0
	if reported && r.ours(fCost) && r.value(fCost).Type() == pcommon.ValueTypeDouble {
		return
	}
	bound := r.text(evCostBound)
	if r.labelled {
		bound = cmp.Or(Get(r.attrs, attr.CostBound).Str(), bound)
	}
	var b bill
	if !reported && bound == "" {
		b = r.readBill(&u)
		cost, reported = b.usd, b.reported
	}
	switch {
	case reported:
		r.attrs.PutDouble(attr.Cost, cost)
		r.attrs.PutBool(attr.CostReported, true)
		r.putText(attr.CostBound, bound)
	case bound != "":
		// Whoever saw the whole call first found no rate for it.
		r.putText(attr.CostBound, bound)
	case r.event && !u.has[InputTokens] && Get(r.attrs, attr.Role).Str() == attr.RoleAnnounce:
		r.writeRates()
	default:
		r.writePrice(&u, &b)
	}
}

func (r *Reader) writePrice(u *Usage, b *bill) {
	var tariff *price.Tariff
	if u.has[InputTokens] || b.Counts[price.AudioSeconds]+b.Counts[price.Pages] > 0 {
		tariff = r.prices.Find(r.priceNames())
	}
	if r.relabel && r.keepStoredCost(tariff) || tariff == nil {
		return
	}
	tally := r.text(fTally)
	b.Time, b.NoOutputCount = r.callTime(), !u.has[OutputTokens]
	b.Summed = r.kind != model.KindLLM && tally != attr.TallyCall || tally == attr.TallyTotal || tally == attr.TallyRunning
	q := tariff.Quote(&b.Call)
	if q.Known {
		r.attrs.PutDouble(attr.Cost, q.USD)
		r.attrs.PutStr(attr.CostPrices, tariff.Source)
	}
	r.putText(attr.CostDetails, q.Details)
	r.putText(attr.CostBound, q.Bound)
}

// writeRates lets an announcement price its step, should the end name no model.
func (r *Reader) writeRates() {
	tariff := r.prices.Find(r.priceNames())
	if tariff == nil {
		return
	}
	if rates, ok := tariff.PlainRates(r.callTime()); ok {
		list := r.attrs.PutEmptySlice(attr.Rates)
		for _, usd := range rates {
			list.AppendEmpty().SetDouble(usd)
		}
	}
}

func (r *Reader) putText(name, text string) {
	if text != "" {
		r.attrs.PutStr(name, text)
	}
}

func (r *Reader) priceNames() price.Names {
	port, _ := Count(r.value(serverPort))
	return price.Names{Provider: r.text(fProvider), Server: r.firstText(serverNames), Port: port, Request: r.text(fModel), Response: r.text(fResponseModel)}
}

func (r *Reader) firstText(fields []field) (text string) {
	for _, f := range fields {
		text = cmp.Or(text, r.text(f))
	}
	return text
}

// callTime gives when the call in hand began, or the present for a record with no time.
func (r *Reader) callTime() time.Time {
	at := cmp.Or(r.span.StartTimestamp(), r.span.EndTimestamp())
	if at == 0 {
		return time.Now()
	}
	return at.AsTime()
}

// costNames are all that writeCost writes.
var costNames = []string{attr.Cost, attr.CostReported, attr.CostPrices, attr.CostDetails, attr.CostBound}

// firstPrices is the attr.CostPrices of a cost that stays from the first release's built-in list.
const firstPrices = "format 1"

// keepStoredCost puts back a relabelled record's cost where today's tariff, which
// may be nil, knows no better: if it was reported, or if it was the user's own price and the tariff is not.
func (r *Reader) keepStoredCost(tariff *price.Tariff) bool {
	usd, stored := Number(Get(r.earlier, attr.Cost))
	if !stored {
		return false
	}
	reported, source := Get(r.earlier, attr.CostReported).Bool(), Get(r.earlier, attr.CostPrices).Str()
	if !reported && source == "" {
		source = price.OwnSource
		if r.wasListed(usd) {
			source = firstPrices
		}
	}
	if !reported && tariff != nil && (source != price.OwnSource || tariff.Source == price.OwnSource) {
		return false
	}
	for _, name := range costNames {
		if value, found := r.earlier.Get(name); found {
			value.CopyTo(r.attrs.PutEmpty(name))
		}
	}
	r.putText(attr.CostPrices, source)
	return true
}

// wasListed reports whether an unmarked cost is what the first release's list gave for the labels that it wrote.
func (r *Reader) wasListed(usd float64) bool {
	stored := func(f field) string { return cmp.Or(Get(r.earlier, f.name()).Str(), r.text(f)) }
	var counts price.Counts
	for c, unit := range tokenUnits {
		n, _ := Count(Get(r.earlier, counterFields[c].name()))
		counts[unit] = float64(n)
	}
	return price.WasListed(price.Names{Provider: stored(fProvider), Request: stored(fModel), Response: stored(fResponseModel)}, &counts, usd)
}
