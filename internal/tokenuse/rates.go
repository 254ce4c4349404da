package tokenuse

import (
	"context"

	"github.com/agentcol/agentcol/internal/policy"
	"github.com/agentcol/agentcol/internal/price"
	"github.com/agentcol/agentcol/internal/query"
)

// rates are the dollars that one of a call's input tokens cost. All are 0 unless known is set.
type rates struct {
	known              bool
	fresh, read, write float64
	// unread is the mean over the tokens that were not read from the cache.
	unread float64
}

// pricesOf gives the collector's own list, if db can tell it and it can be read from here.
func pricesOf(ctx context.Context, db query.Reader) *price.List {
	if control, ok := db.(query.Control); ok {
		if list, err := policy.PriceList(ctx, control); err == nil {
			return list
		}
	}
	return price.Builtin()
}

// ratesOf takes the proportions from the price list, and their size from what the call is
// recorded to have cost, which reflects its tier, its region or its provider's own word.
func ratesOf(c *call, prices *price.List) rates {
	tariff := prices.Find(price.Names{Provider: c.provider, Request: c.requestModel, Response: c.Model})
	u := c.Usage
	if tariff == nil || c.CostUSD == nil || u.InputTokens == 0 {
		return rates{}
	}
	quote := func(read, write, output int64) float64 {
		priced := price.Call{Time: c.at}
		priced.Counts[price.Input], priced.Counts[price.Output] = c.input(), float64(output)
		priced.Counts[price.CacheRead], priced.Counts[price.CacheWrite] = float64(read), float64(write)
		return tariff.Quote(&priced).USD
	}
	listed := quote(u.CacheReadTokens, u.CacheWriteTokens, u.OutputTokens)
	if listed == 0 {
		return rates{known: *c.CostUSD == 0}
	}
	perToken := *c.CostUSD / listed / c.input()
	r := rates{known: true, fresh: quote(0, 0, 0) * perToken, read: quote(u.InputTokens, 0, 0) * perToken, write: quote(0, u.InputTokens, 0) * perToken}
	if unread := float64(u.InputTokens - u.CacheReadTokens); unread > 0 {
		r.unread = r.fresh + (r.write-r.fresh)*float64(u.CacheWriteTokens)/unread
	}
	return r
}

// cost is that of a call's tokens from one position to another. A cache holds the start of a prompt.
func (c *call) cost(from, to float64) float64 {
	read := min(max(float64(c.Usage.CacheReadTokens), from), to)
	return (read-from)*c.rates.read + (to-read)*c.rates.unread
}
