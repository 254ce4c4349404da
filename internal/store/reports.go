package store

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/agentcol/agentcol/internal/assemble"
	"github.com/agentcol/agentcol/internal/model"
)

var summed = "sum(" + strings.Join(sumColumns, "), sum(") + ")"

// eachActivity visits the activity of periods of one width from one Unix second
// up to another, added up over the columns that are not in by.
func eachActivity(q querier, width, from, to int64, by []string, visit func(activityKey, *assemble.Sums)) error {
	var key activityKey
	var sums assemble.Sums
	columns := map[string]any{"at": &key.Minute, "agent": &key.agent, "type": &key.Type, "grp": &key.Group, "name": &key.Name}
	var dest []any
	for _, name := range by {
		dest = append(dest, columns[name])
	}
	list := strings.Join(by, ", ")
	return each(q, `SELECT `+list+`, `+summed+` FROM activity WHERE width = ? AND at >= ? AND at < ? GROUP BY `+list,
		[]any{width, from, to}, appendSums(dest, &sums), func() error {
			visit(key, &sums)
			return nil
		})
}

// Summary describes the whole database.
func (s *Store) Summary(ctx context.Context) (model.Summary, error) {
	summary := model.Summary{ByType: map[string]int64{}, Dropped: map[string]int64{}}
	err := s.readSettled(ctx, func(q querier) error {
		var steps assemble.Sums
		err := eachActivity(q, day, 0, math.MaxInt64, []string{"type"}, func(key activityKey, sums *assemble.Sums) {
			if summary.Runs += sums.Runs; key.Type != "" {
				steps.Add(sums, 1)
			}
			if sums.Steps > 0 {
				summary.ByType[key.Type] = sums.Steps
			}
		})
		if err != nil {
			return err
		}
		summary.Events, summary.Totals, summary.TotalLatencyMS = steps.Steps, steps.Totals(), float64(steps.Micros)/1e3
		if _, err := one(q, `SELECT (SELECT count(*) FROM session_rollups) - (SELECT count(*) FROM run_rollups WHERE `+runlessSQL+` AND +session != 0)`, nil, &summary.Sessions); err != nil {
			return err
		}
		var cause string
		var n int64
		return each(q, `SELECT cause, count FROM dropped`, nil, []any{&cause, &n}, func() error { summary.Dropped[cause] = n; return nil })
	})
	return summary, err
}

// tally adds up a model.Group.
type tally struct {
	// steps has the tokens and cost; judged, the failures and time of its calls or runs.
	steps, judged assemble.Sums
}

// add takes activity into a group of runs, or with ofCalls, of one model's or tool's calls.
func (t *tally) add(key activityKey, sums *assemble.Sums, ofCalls bool) {
	if key.Group != "run" {
		t.steps.Add(sums, 1)
	}
	if ofCalls || key.Group == "run" {
		t.judged.Add(sums, 1)
	}
}

func (t *tally) group(name string) model.Group {
	g := model.Group{Name: name, Totals: t.steps.Totals(), Runs: t.judged.Runs, Failures: t.judged.Failures}
	if n := t.judged.Runs + t.judged.Steps; n > 0 {
		g.MeanMS = float64(t.judged.Micros) / 1e3 / float64(n)
	}
	return g
}

type tallies map[string]*tally

func (t tallies) of(name string) *tally {
	if t[name] == nil {
		t[name] = &tally{}
	}
	return t[name]
}

// groups puts the costliest and busiest first.
func (t tallies) groups() []model.Group {
	names := slices.SortedFunc(maps.Keys(t), func(x, y string) int {
		a, b := &t[x].steps, &t[y].steps
		return cmp.Or(cmp.Compare(b.CostNano, a.CostNano), cmp.Compare(b.Input+b.Output, a.Input+a.Output), cmp.Compare(b.Steps, a.Steps), cmp.Compare(x, y))
	})
	groups := make([]model.Group, len(names))
	for i, name := range names {
		groups[i] = t[name].group(name)
	}
	return groups
}

// Groups splits the activity between two times by model, tool, agent, session
// or day (UTC). A zero time is no bound. A step counts in the minute of its
// start, except that by session it counts with its run.
func (s *Store) Groups(ctx context.Context, by string, since, until time.Time) (groups []model.Group, err error) {
	from, to := max(0, since.Unix())/minute*minute, int64(math.MaxInt64/2/day*day)
	if !until.IsZero() {
		to = (until.Unix() + minute - 1) / minute * minute
	}
	width := int64(minute)
	for _, wider := range []int64{hour, day} {
		if from%wider == 0 && to%wider == 0 {
			width = wider
		}
	}
	t := tallies{}
	err = s.readSettled(ctx, func(q querier) error {
		switch by {
		case "model", "tool":
			return eachActivity(q, width, from, to, []string{"grp", "name"}, func(key activityKey, sums *assemble.Sums) {
				if key.Group == by {
					t.of(key.Name).add(key, sums, true)
				}
			})
		case "agent":
			return eachActivity(q, width, from, to, []string{"agent", "grp"}, func(key activityKey, sums *assemble.Sums) { t.of(key.agent).add(key, sums, false) })
		case "day":
			return eachActivity(q, width, from, to, []string{"at", "grp"}, func(key activityKey, sums *assemble.Sums) {
				t.of(time.Unix(key.Minute, 0).UTC().Format(time.DateOnly)).add(key, sums, false)
			})
		case "session":
			return tallySessions(q, t, since, until)
		}
		return fmt.Errorf("%w: group by model, tool, agent, session or day", ErrInvalid)
	})
	if groups = t.groups(); by == "day" {
		slices.SortFunc(groups, func(a, b model.Group) int { return cmp.Compare(a.Name, b.Name) })
	}
	return groups, err
}

func tallySessions(q querier, t tallies, since, until time.Time) error {
	to := int64(math.MaxInt64)
	if !until.IsZero() {
		to = unixNano(until)
	}
	var r rollup
	return each(q, `SELECT run_id, session_id, final_status, active_ns, `+strings.Join(sumColumns, ", ")+` FROM run_rollups WHERE +session != 0 AND start_ns >= ? AND start_ns < ?`,
		[]any{unixNano(since), to}, appendSums([]any{&r.name, &r.sessionID, &r.final, &r.active}, &r.sums), func() error {
			session := t.of(r.sessionRef())
			session.steps.Add(&r.sums, 1)
			session.judged.Add(&assemble.Sums{Runs: 1, Micros: assemble.Micros(r.active), Failures: count(r.final == string(model.RunFailed))}, 1)
			return nil
		})
}

// Overview gives the activity between two times, widened to whole periods. A
// zero time stands for the first or last activity.
func (s *Store) Overview(ctx context.Context, since, until time.Time) (o model.Overview, err error) {
	err = s.readSettled(ctx, func(q querier) error {
		var from, to int64
		now := time.Now().Unix()
		if _, err := one(q, `SELECT coalesce((SELECT min(at) FROM activity WHERE width = ?1), ?2), coalesce((SELECT max(at) FROM activity WHERE width = ?1), ?2) + 1`,
			[]any{minute, now}, &from, &to); err != nil {
			return err
		}
		if !since.IsZero() {
			from, to = max(0, since.Unix()), max(to, now)
		}
		if !until.IsZero() {
			to = until.Unix()
		}
		o, err = readOverview(q, from, max(to, from+1))
		return err
	})
	return o, err
}

func readOverview(q querier, from, to int64) (model.Overview, error) {
	const maxPoints = 180
	width := int64(minute)
	for _, wider := range []int64{hour, day} {
		if to-from > maxPoints*width {
			width = wider
		}
	}
	step := width * ((to-from-1)/(maxPoints*width) + 1)
	from = from / width * width
	points := make([]tally, (to-from+step-1)/step)
	to = from + int64(len(points))*step

	var total tally
	agents, calls := tallies{}, map[string]tallies{"model": {}, "tool": {}}
	var key activityKey
	var sums assemble.Sums
	err := each(q, `SELECT at, agent, grp, name, `+strings.Join(sumColumns, ", ")+` FROM activity WHERE width = ? AND at >= ? AND at < ? AND grp != ''`,
		[]any{width, from, to}, appendSums([]any{&key.Minute, &key.agent, &key.Group, &key.Name}, &sums), func() error {
			for _, t := range []*tally{&total, &points[(key.Minute-from)/step], agents.of(key.agent)} {
				t.add(key, &sums, false)
			}
			if t := calls[key.Group]; t != nil {
				t.of(key.Name).add(key, &sums, true)
			}
			return nil
		})
	o := model.Overview{
		From: time.Unix(from, 0).UTC(), To: time.Unix(to, 0).UTC(), BucketSeconds: step, Total: total.group(""),
		Models: calls["model"].groups(), Tools: calls["tool"].groups(), Agents: agents.groups(),
	}
	for i := range points {
		o.Series = append(o.Series, model.Point{At: time.Unix(from+int64(i)*step, 0).UTC(), Group: points[i].group("")})
	}
	return o, err
}
