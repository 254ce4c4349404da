package insight

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/agentcol/agentcol/internal/model"
	"github.com/agentcol/agentcol/internal/query"
)

// Day is the one key to group by that is no query.Key.
const Day = "day"

// MaxRows is the most groups or issues that a list has.
const MaxRows = 1000

// StatSorts are the orders of a list of Stats, the default first.
var StatSorts = []string{query.ByRuns, query.ByFailed, query.ByTokens, query.ByCost}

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

// Stats gives the greatest groups first, or days in order. Those past the limit are added up last, as model.Others.
func Stats(ctx context.Context, db query.Reader, q StatsQuery) ([]Stat, error) {
	key, err := query.ParseKey(q.By)
	if err != nil {
		return nil, err
	}
	if q.By == Day {
		key = query.Key{}
	}
	if q.Sort != "" && !slices.Contains(StatSorts, q.Sort) {
		return nil, fmt.Errorf("%w: sort by one of %v", query.ErrInvalid, StatSorts)
	}
	q.Limit = min(cmp.Or(q.Limit, MaxRows), MaxRows)
	groups, rest, err := db.Tallies(ctx, query.Grouping{Filter: q.Filter, Key: key, Zone: cmp.Or(q.Zone, time.UTC), Edges: q.Edges})
	stats := make([]Stat, len(groups))
	for i, g := range groups {
		stats[i] = statOf(&g.Value, key.Field, g.Key)
		if q.By != Day && (g.Key != "" || !key.Field.OfCalls()) {
			stats[i].Where = query.Condition{Key: key, Op: query.Is, Value: g.Key}.String()
		}
	}
	if q.By == Day && q.Sort == "" {
		slices.SortFunc(stats, func(a, b Stat) int { return cmp.Compare(a.Key, b.Key) })
	}
	if rest != nil {
		stats = append(stats, statOf(rest, key.Field, model.Others))
	}
	return stats, err
}
