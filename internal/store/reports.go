package store

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/agentcol/agentcol/internal/assemble"
	"github.com/agentcol/agentcol/internal/model"
	"github.com/agentcol/agentcol/internal/query"
)

// Summary describes the whole database.
func (s *Store) Summary(ctx context.Context) (model.Summary, error) {
	summary := model.Summary{ByType: map[string]int64{}, Dropped: map[string]int64{}}
	err := s.readSettled(ctx, func(q querier) error {
		var steps assemble.Sums
		err := always.eachActivity(q, day, []string{"type"}, func(key activityKey, sums *assemble.Sums) {
			summary.Runs += sums.Runs
			if key.Type != "" {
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
		if err := readUnrecognised(q, &summary); err != nil {
			return err
		}
		var cause string
		var n int64
		return each(q, `SELECT cause, count FROM dropped`, nil, []any{&cause, &n}, func() error { summary.Dropped[cause] = n; return nil })
	})
	return summary, err
}

func readUnrecognised(q querier, summary *model.Summary) error {
	const maxScopes = 20
	summary.UnrecognisedScopes = []model.Unrecognised{}
	var u model.Unrecognised
	var mark string
	// Beside max(), SQLite takes a bare column from the row with the maximum.
	return each(q, `SELECT unrecognised, count(*), max(length(unrecognised)) FROM run_rollups WHERE `+marked+` AND unrecognised != ''
		GROUP BY substr(unrecognised, 1, instr(unrecognised, char(10))) ORDER BY 2 DESC, 1`, nil, []any{&mark, &u.Traces, new(int)}, func() error {
		u.Scope, u.Mapping, _ = strings.Cut(mark, "\n")
		summary.UnrecognisedTraces += u.Traces
		if len(summary.UnrecognisedScopes) < maxScopes {
			summary.UnrecognisedScopes = append(summary.UnrecognisedScopes, u)
		}
		return nil
	})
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

// groups puts the costliest and busiest first. Those past limit become one, named model.Others.
func (t tallies) groups(limit int) []model.Group {
	names := slices.SortedFunc(maps.Keys(t), func(x, y string) int {
		a, b := &t[x].steps, &t[y].steps
		return cmp.Or(cmp.Compare(b.CostNano, a.CostNano), cmp.Compare(b.Input+b.Output, a.Input+a.Output), cmp.Compare(b.Steps, a.Steps), cmp.Compare(x, y))
	})
	groups := []model.Group{}
	var others tally
	for i, name := range names {
		if i < limit {
			groups = append(groups, t[name].group(name))
		} else {
			others.steps.Add(&t[name].steps, 1)
			others.judged.Add(&t[name].judged, 1)
		}
	}
	if len(names) > limit {
		groups = append(groups, others.group(model.Others))
	}
	return groups
}

// Groups implements query.Reader. A step counts in the minute of its start,
// except that by session it counts with its run.
func (s *Store) Groups(ctx context.Context, by string, period query.Period) (groups []model.Group, err error) {
	within, zone := windowOf(period), cmp.Or(period.Zone, time.UTC)
	t := tallies{}
	switch by {
	case "model", "tool":
		err = s.addUp(ctx, within, period.Where, pass{day, []string{"grp", "name"}, func(key activityKey, sums *assemble.Sums) {
			if key.Group == by {
				t.of(key.Name).add(key, sums, true)
			}
		}})
	case "agent":
		err = s.addUp(ctx, within, period.Where, pass{day, []string{"agent", "grp"}, func(key activityKey, sums *assemble.Sums) { t.of(key.agent).add(key, sums, false) }})
	case "day":
		err = s.addUp(ctx, within, period.Where, pass{within.widestIn(zone), []string{"at", "grp"}, func(key activityKey, sums *assemble.Sums) {
			t.of(time.Unix(key.Minute, 0).In(zone).Format(time.DateOnly)).add(key, sums, false)
		}})
	case "session":
		err = s.readSettled(ctx, func(q querier) error { return tallySessions(q, t, within, period.Where) })
	default:
		err = fmt.Errorf("%w: group by model, tool, agent, session or day", query.ErrInvalid)
	}
	groups = t.groups(len(t))
	if by == "day" {
		slices.SortFunc(groups, func(a, b model.Group) int { return cmp.Compare(a.Name, b.Name) })
	}
	return groups, err
}

func tallySessions(q querier, t tallies, within window, where []query.Condition) error {
	var c conditions
	c.add("+session != 0 AND start_ns >= ? AND start_ns < ?", within.from*int64(time.Second), within.to*int64(time.Second))
	if err := c.addWhere(q, where...); err != nil {
		return err
	}
	var r rollup
	return each(q, `SELECT run_id, session_id, final_status, active_ns, `+strings.Join(sumColumns, ", ")+` FROM run_rollups r WHERE `+c.sql(),
		c.args, appendSums([]any{&r.name, &r.sessionID, &r.final, &r.active}, &r.sums), func() error {
			session := t.of(r.sessionRef())
			session.steps.Add(&r.sums, 1)
			session.judged.Add(&assemble.Sums{Runs: 1, Micros: assemble.Micros(r.active), Failures: count(r.final == string(model.RunFailed))}, 1)
			return nil
		})
}
