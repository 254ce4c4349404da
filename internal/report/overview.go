package report

import (
	"cmp"
	"context"
	"sort"
	"time"

	"github.com/agentcol/agentcol/internal/assemble"
	"github.com/agentcol/agentcol/internal/model"
	"github.com/agentcol/agentcol/internal/query"
)

const (
	maxPoints = 180
	// maxListed is how many models, tools and agents an overview names. It adds up the rest.
	maxListed = 200
)

// Overview implements query.Reader. A period with no bound begins or ends with the first or last activity.
func (r Reporter) Overview(ctx context.Context, period query.Period) (model.Overview, error) {
	now := time.Now().Unix() / Minute * Minute
	first, last, found, err := r.Extent(ctx)
	if err != nil {
		return model.Overview{}, err
	}
	if !found {
		first, last = now, now
	}
	shown := windowOf(period)
	if period.Since.IsZero() {
		shown.From = min(first, shown.To)
	} else {
		last = max(last, now, shown.From)
	}
	if period.Until.IsZero() {
		shown.To = last + Minute
	}
	return r.readOverview(ctx, shown, cmp.Or(period.Zone, time.UTC), period.Where)
}

func (r Reporter) readOverview(ctx context.Context, shown Window, zone *time.Location, where []query.Condition) (model.Overview, error) {
	edges, unit, units := shown.divide(zone)
	points := make([]tally, len(edges)-1)
	var total tally
	agents, calls := tallies{}, map[string]tallies{"model": {}, "tool": {}}
	overTime := Pass{min(unit, shown.widestIn(zone)), []string{"at", "agent", "grp"}, func(key Key, sums *assemble.Sums) {
		point := &points[sort.Search(len(points), func(i int) bool { return edges[i+1] > key.Minute })]
		if key.Group != "" {
			total.add(key, sums, false)
			point.add(key, sums, false)
			agents.of(key.Agent).add(key, sums, false)
		}
	}}
	byName := Pass{Day, []string{"grp", "name"}, func(key Key, sums *assemble.Sums) {
		if t := calls[key.Group]; t != nil {
			t.of(key.Name).add(key, sums, true)
		}
	}}
	err := r.AddUp(ctx, shown, where, overTime, byName)
	at := func(second int64) time.Time { return time.Unix(second, 0).UTC() }
	o := model.Overview{
		From: at(shown.From), To: at(shown.To), BucketSeconds: unit * units, Total: total.group(""),
		Models: calls["model"].groups(maxListed), Tools: calls["tool"].groups(maxListed), Agents: agents.groups(maxListed),
	}
	for i := range points {
		o.Series = append(o.Series, model.Point{At: at(edges[i]), Until: at(edges[i+1]), Group: points[i].group("")})
	}
	return o, err
}
