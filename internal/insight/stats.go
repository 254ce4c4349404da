package insight

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sort"
	"time"

	"github.com/agentcol/agentcol/internal/assemble"
	"github.com/agentcol/agentcol/internal/model"
	"github.com/agentcol/agentcol/internal/query"
)

// Day is the one key to group by that is no query.Key.
const Day = "day"

// MaxRows is the most groups or issues that a list has.
const MaxRows = 1000

// StatSorts are the orders of a list of Stats, the default first.
var StatSorts = []string{"runs", "failed", "tokens", "cost"}

// StatsQuery asks for figures by a key.
type StatsQuery struct {
	// Filter selects the runs. Its Sort is one of StatSorts, and its Limit of 0 is MaxRows.
	query.Filter
	// By is a query.Key or Day.
	By string
	// Zone is where days begin; nil is UTC.
	Zone *time.Location
	// Edges, if any, are the starts of the periods of each Stat's Series.
	Edges []time.Time
}

type statTally struct {
	tally
	series []share
}

// Stats gives the greatest groups first, or days in order. Those past the limit are added up last, as model.Others.
func Stats(ctx context.Context, db query.Reader, q StatsQuery) ([]Stat, error) {
	key, err := query.ParseKey(q.By)
	if err != nil {
		return nil, err
	}
	if q.By == Day {
		key = query.Key{}
	}
	weight, err := weightOf(q.Sort, key.Field)
	if err != nil {
		return nil, err
	}
	var rest statTally
	add := func(t *statTally, p *query.Profile, value string) {
		s := shareOf(p, key.Field, value)
		t.add(p, &s, key.Field, value)
		if len(q.Edges) > 0 {
			period := max(0, sort.Search(len(q.Edges), func(i int) bool { return q.Edges[i].UnixNano() > p.Start })-1)
			t.addPoint(period, len(q.Edges), &s)
		}
	}
	groups, more, err := gathering[statTally]{
		scan:    func(visit func(*query.Profile)) error { return db.Profiles(ctx, q.Filter, partsFor(key), visit) },
		keys:    valuesOf(key, cmp.Or(q.Zone, time.UTC)),
		weight:  weight,
		add:     add,
		addRest: func(p *query.Profile, value string) { add(&rest, p, value) },
		merge:   rest.mergeAll,
	}.top(min(cmp.Or(q.Limit, MaxRows), MaxRows))
	stats := make([]Stat, len(groups))
	for i, g := range groups {
		stats[i] = g.value.withSeries(key.Field, g.key)
		if q.By != Day && (g.key != "" || !ofCalls(key.Field)) {
			stats[i].Where = query.Condition{Key: key, Op: query.Is, Value: g.key}.String()
		}
	}
	if q.By == Day && q.Sort == "" {
		slices.SortFunc(stats, func(a, b Stat) int { return cmp.Compare(a.Key, b.Key) })
	}
	if more {
		stats = append(stats, rest.withSeries(key.Field, model.Others))
	}
	return stats, err
}

func partsFor(key query.Key) query.Parts {
	switch {
	case ofCalls(key.Field):
		return query.WithFigures | query.WithTimings
	case key.Name != "":
		return query.WithFigures | query.NeedingContent
	}
	return query.WithFigures
}

// valuesOf gives the groups of a run. The zero Key stands for its day.
func valuesOf(key query.Key, zone *time.Location) func([]string, *query.Profile) []string {
	return func(values []string, p *query.Profile) []string {
		if key.Field == "" {
			return append(values, time.Unix(0, p.Start).In(zone).Format(time.DateOnly))
		}
		values = p.AppendValues(values, key)
		none := len(values) == 0
		if ofCalls(key.Field) {
			// Calls with no name are part of the bill, but a run with no calls has no place here.
			none = slices.ContainsFunc(p.Buckets, func(b assemble.Bucket) bool { return b.Group == string(key.Field) && b.Name == "" })
		}
		if none {
			values = append(values, "")
		}
		return values
	}
}

func weightOf(order string, field query.Field) (func(*query.Profile, string) int64, error) {
	switch order {
	case "", "runs":
		return one, nil
	case "failed":
		return func(p *query.Profile, value string) int64 { return shareOf(p, field, value).failed }, nil
	case "tokens":
		return func(p *query.Profile, value string) int64 {
			s := shareOf(p, field, value)
			return s.sums.Input + s.sums.Output
		}, nil
	case "cost":
		return func(p *query.Profile, value string) int64 { return shareOf(p, field, value).sums.CostNano }, nil
	}
	return nil, fmt.Errorf("%w: sort by one of %v", query.ErrInvalid, StatSorts)
}

func (t *statTally) addPoint(period, periods int, s *share) {
	if t.series == nil {
		t.series = make([]share, periods)
	}
	point := &t.series[period]
	point.runs, point.failed = point.runs+s.runs, point.failed+s.failed
	point.sums.Add(&s.sums, 1)
}

func (t *statTally) mergeAll(other *statTally) {
	t.merge(&other.tally)
	for period := range other.series {
		t.addPoint(period, len(other.series), &other.series[period])
	}
}

func (t *statTally) withSeries(field query.Field, value string) Stat {
	stat := t.stat(field, value)
	for _, s := range t.series {
		stat.Series = append(stat.Series, Point{Runs: s.runs, Failed: s.failed, Tokens: s.sums.Input + s.sums.Output, CostUSD: float64(s.sums.CostNano) / 1e9})
	}
	return stat
}
