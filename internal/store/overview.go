package store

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
func (s *Store) Overview(ctx context.Context, period query.Period) (model.Overview, error) {
	var first, last int64
	now := time.Now().Unix() / minute * minute
	err := s.readSettled(ctx, func(q querier) error {
		_, err := one(q, `SELECT coalesce((SELECT min(at) FROM activity WHERE width = ?1), ?2), coalesce((SELECT max(at) FROM activity WHERE width = ?1), ?2)`,
			[]any{minute, now}, &first, &last)
		return err
	})
	if err != nil {
		return model.Overview{}, err
	}
	shown := windowOf(period)
	if period.Since.IsZero() {
		shown.from = min(first, shown.to)
	} else {
		last = max(last, now, shown.from)
	}
	if period.Until.IsZero() {
		shown.to = last + minute
	}
	return s.readOverview(ctx, shown, cmp.Or(period.Zone, time.UTC), period.Where)
}

// divide cuts the window at whole minutes, hours or days of the zone. It gives
// each part's start and then the window's end, the unit, and the units in a part.
func (s window) divide(zone *time.Location) (edges []int64, unit, units int64) {
	unit = minute
	for _, wider := range []int64{hour, day} {
		if s.to-s.from > maxPoints*unit {
			unit = wider
		}
	}
	units = max(0, s.to-s.from-1)/(maxPoints*unit) + 1
	start := time.Unix(s.from, 0).In(zone)
	_, offset := start.Zone()
	for edge, n := s.from, units; edge < s.to; n += units {
		edges = append(edges, edge)
		edge = s.from - (s.from+int64(offset)+day)%unit + n*unit
		if unit == day { // Not every day has 24 hours.
			edge = time.Date(start.Year(), start.Month(), start.Day()+int(n), 0, 0, 0, 0, zone).Unix()
		}
	}
	return append(edges, s.to), unit, units
}

func (s *Store) readOverview(ctx context.Context, shown window, zone *time.Location, where []query.Condition) (model.Overview, error) {
	edges, unit, units := shown.divide(zone)
	points := make([]tally, len(edges)-1)
	var total tally
	agents, calls := tallies{}, map[string]tallies{"model": {}, "tool": {}}
	overTime := pass{min(unit, shown.widestIn(zone)), []string{"at", "agent", "grp"}, func(key activityKey, sums *assemble.Sums) {
		point := &points[sort.Search(len(points), func(i int) bool { return edges[i+1] > key.Minute })]
		if key.Group != "" {
			total.add(key, sums, false)
			point.add(key, sums, false)
			agents.of(key.agent).add(key, sums, false)
		}
	}}
	byName := pass{day, []string{"grp", "name"}, func(key activityKey, sums *assemble.Sums) {
		if t := calls[key.Group]; t != nil {
			t.of(key.Name).add(key, sums, true)
		}
	}}
	err := s.addUp(ctx, shown, where, overTime, byName)
	at := func(second int64) time.Time { return time.Unix(second, 0).UTC() }
	o := model.Overview{
		From: at(shown.from), To: at(shown.to), BucketSeconds: unit * units, Total: total.group(""),
		Models: calls["model"].groups(maxListed), Tools: calls["tool"].groups(maxListed), Agents: agents.groups(maxListed),
	}
	for i := range points {
		o.Series = append(o.Series, model.Point{At: at(edges[i]), Until: at(edges[i+1]), Group: points[i].group("")})
	}
	return o, err
}
