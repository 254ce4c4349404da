package chstore

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/agentcol/agentcol/internal/model"
	"github.com/agentcol/agentcol/internal/query"
	"github.com/agentcol/agentcol/internal/rollup"
	"github.com/agentcol/agentcol/internal/tally"
)

// grouping is one call of Tallies. ClickHouse adds up the parts that settling has saved with each run.
type grouping struct {
	*Store
	query.Grouping
	// parts is a query with a row for each part of each run. Its id stands for its value.
	parts string
	// tallies are by id. That of the rest is under 0.
	tallies map[uint64]*tally.Tally
}

// shareSQL has a column for each of shareFields.
var shareSQL = "sum(p_" + strings.Join(slices.Concat([]string{"is_run", "calls", "failed", "with_errors", "good", "bad"}, rollup.SumColumns), "), sum(p_") + ")"

func shareFields(s *tally.Share) []any {
	return rollup.AppendSums([]any{&s.Runs, &s.Calls, &s.Failed, &s.WithErrors, &s.Good, &s.Bad}, &s.Sums)
}

// tallySQL is the key of a part's tally, where the set ids has the keys of all.
const tallySQL = `if(p_id IN ids, p_id, 0)`

// Tallies implements query.Reader.
func (s *Store) Tallies(ctx context.Context, q query.Grouping) (greatest []*query.Group, rest *tally.Tally, err error) {
	if _, err := s.settle(ctx); err != nil {
		return nil, nil, err
	}
	g := &grouping{Store: s, Grouping: q, tallies: map[uint64]*tally.Tally{}}
	g.parts, err = g.partsSQL(ctx)
	if err != nil {
		return nil, nil, err
	}
	weight := map[string]string{query.ByFailed: "sum(p_failed)", query.ByTokens: "sum(p_input_tokens + p_output_tokens)", query.ByCost: "sum(p_cost_nano)"}[q.Sort]
	coarse, more := map[uint64]bool{}, false
	err = g.addUp(ctx, `p_value, any(p_id)`, `GROUP BY p_value ORDER BY `+cmp.Or(weight, "count()")+` DESC, p_value LIMIT `+number(q.Limit+1), func(id uint64, group *query.Group, isCoarse bool) {
		more = len(greatest) == q.Limit
		if !more {
			greatest, g.tallies[id], coarse[id] = append(greatest, group), &group.Value, isCoarse
		}
	})
	if more && err == nil {
		err = g.addUp(ctx, `'', toUInt64(0)`, `WHERE p_id NOT IN ids`, func(id uint64, group *query.Group, isCoarse bool) {
			rest, g.tallies[id], coarse[id] = &group.Value, &group.Value, isCoarse
		})
	}
	maps.DeleteFunc(coarse, func(_ uint64, isCoarse bool) bool { return !isCoarse })
	if len(coarse) > 0 && err == nil {
		err = g.addBins(ctx, coarse)
	}
	if len(q.Edges) > 0 && err == nil {
		err = g.addSeries(ctx)
	}
	return greatest, rest, err
}

func (g *grouping) partsSQL(ctx context.Context) (string, error) {
	selected, err := g.broadly(ctx, g.Filter)
	if err != nil {
		return "", err
	}
	// A part of calls has its own counts and sums in c, and a whole one has the run's.
	own, prefix, join := `toInt64(0) AS p_calls, toInt64(`+statusSQL+` = `+text(string(model.RunFailed))+`) AS p_failed, run_micros AS p_times, run_bins AS p_bins`, "", ""
	value := map[query.Field]string{query.Agent: "agent", query.User: "user_id", query.Session: "session_id", query.Status: statusSQL}[g.Key.Field]
	switch {
	case g.Key.Field.OfCalls():
		own, prefix, join = `c.calls AS p_calls, c.failed AS p_failed, c.durations AS p_times, c.bins AS p_bins`, "c.", "ARRAY JOIN c"
		value, selected = "c.name", selected+` AND c.grp = `+text(string(g.Key.Field))
	case g.Key.Field == "":
		value, err = g.daySQL(ctx, selected)
	case value == "":
		value, join = "one", `LEFT ARRAY JOIN arrayFilter((value, key) -> key = `+number(rollup.Term(g.Key, ""))+`, v.value, v.key) AS one`
	}
	for _, column := range rollup.SumColumns {
		own += ", " + prefix + column + " AS p_" + column
	}
	return fmt.Sprintf(`(SELECT %s AS p_value, cityHash64(p_value) AS p_id, start_ns AS p_start, %s, is_run AS p_is_run, with_errors AS p_with_errors, good AS p_good, bad AS p_bad,
		score.name AS p_names, score.value AS p_scores FROM agentcol_runs FINAL %s WHERE %s)`, value, own, join, selected), err
}

// daySQL names the day of a run's start. The zone need not be one that ClickHouse knows.
func (g *grouping) daySQL(ctx context.Context, selected string) (string, error) {
	const day, step = int64(24 * time.Hour), int64(15 * time.Minute)
	days, err := values[int64](ctx, g.conn, fmt.Sprintf(`SELECT DISTINCT intDiv(start_ns, %d) FROM agentcol_runs WHERE %s`, day, selected))
	today := g.writer.now() / day // Its first run may come meanwhile.
	days = append(days, today, today+1)
	slices.Sort(days)
	var starts []int64
	var names []string
	for _, d := range slices.Compact(days) {
		for at := d * day; at/day == d; at += step {
			if name := g.Day(at); len(names) == 0 || name != names[len(names)-1] {
				starts, names = append(starts, at), append(names, name)
			}
		}
	}
	return fmt.Sprintf(`transform(roundDown(start_ns, %s), %[1]s, %s, '')`, numbers(starts), texts(names)), err
}

func (g *grouping) ids() *set { return setOf("ids", maps.Keys(g.tallies)) }

// addUp visits the groups of a query, whose first columns are a value and its id. One with too many times to keep isCoarse, and has none yet.
func (g *grouping) addUp(ctx context.Context, columns, clauses string, visit func(id uint64, group *query.Group, isCoarse bool)) error {
	var row query.Group
	var id, timed uint64
	var micros []int64
	var names []string
	var counts, sums, squares []float64
	dest := slices.Concat([]any{&row.Key, &id, &row.Value.First, &row.Value.Last, &timed, &micros, &names, &counts, &sums, &squares}, shareFields(&row.Value.Share))
	return g.each(ctx, fmt.Sprintf(`WITH sumMap(p_names, arrayMap(x -> 1., p_scores), p_scores, arrayMap(x -> x * x, p_scores)) AS scores
		SELECT %s, min(p_start), max(p_start), sum(length(p_times)) AS timed, if(timed > %d, [], groupArrayArray(%[2]d)(p_times)), scores.1, scores.2, scores.3, scores.4, %s FROM %s %s`,
		columns, tally.ExactValues, shareSQL, g.parts, clauses), dest, func() error {
		group := row
		for _, value := range micros {
			group.Value.Micros.Add(value)
		}
		for i, name := range names {
			*group.Value.Scores.Of(name) = tally.Moments{N: counts[i], Sum: sums[i], Squares: squares[i]}
		}
		visit(id, &group, timed > tally.ExactValues)
		return nil
	}, g.ids())
}

func (g *grouping) addBins(ctx context.Context, coarse map[uint64]bool) error {
	var id uint64
	var bin uint16
	var count int64
	return g.each(ctx, `SELECT tally, bin, toInt64(count()) FROM (SELECT `+tallySQL+` AS tally, p_bins FROM `+g.parts+` WHERE tally IN coarse) ARRAY JOIN p_bins AS bin GROUP BY tally, bin`,
		[]any{&id, &bin, &count}, func() error { g.tallies[id].Micros.AddBin(int(bin), count); return nil }, g.ids(), setOf("coarse", maps.Keys(coarse)))
}

func (g *grouping) addSeries(ctx context.Context) error {
	edges := make([]int64, len(g.Edges))
	for i, edge := range g.Edges {
		edges[i] = edge.UnixNano()
	}
	var id uint64
	var edge int64
	var share tally.Share
	return g.each(ctx, `SELECT `+tallySQL+` AS tally, roundDown(p_start, `+numbers(edges)+`) AS edge, `+shareSQL+` FROM `+g.parts+` WHERE tally IN ids GROUP BY tally, edge`,
		append([]any{&id, &edge}, shareFields(&share)...), func() error { g.tallies[id].AddPoint(g.Period(edge), len(edges), &share); return nil }, g.ids())
}
