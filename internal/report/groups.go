package report

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/agentcol/agentcol/internal/assemble"
	"github.com/agentcol/agentcol/internal/model"
	"github.com/agentcol/agentcol/internal/query"
	"github.com/agentcol/agentcol/internal/rollup"
)

// tally adds up a model.Group.
type tally struct {
	// steps has the tokens and cost; judged, the failures and time of its calls or runs.
	steps, judged assemble.Sums
}

// add takes activity into a group of runs, or with ofCalls, of one model's or tool's calls.
func (t *tally) add(key Key, sums *assemble.Sums, ofCalls bool) {
	if key.Group != "run" {
		t.steps.Add(sums, 1)
	}
	if ofCalls || key.Group == "run" {
		t.judged.Add(sums, 1)
	}
}

func (t *tally) addRun(run *rollup.Run) {
	whole := assemble.Sums{Runs: 1, Micros: assemble.Micros(run.Active)}
	if run.Final == string(model.RunFailed) {
		whole.Failures = 1
	}
	t.steps.Add(&run.Sums, 1)
	t.judged.Add(&whole, 1)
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
func (r Reporter) Groups(ctx context.Context, by string, period query.Period) (groups []model.Group, err error) {
	within, zone := windowOf(period), cmp.Or(period.Zone, time.UTC)
	t := tallies{}
	switch by {
	case "model", "tool":
		err = r.AddUp(ctx, within, period.Where, Pass{Day, []string{"grp", "name"}, func(key Key, sums *assemble.Sums) {
			if key.Group == by {
				t.of(key.Name).add(key, sums, true)
			}
		}})
	case "agent":
		err = r.AddUp(ctx, within, period.Where, Pass{Day, []string{"agent", "grp"}, func(key Key, sums *assemble.Sums) { t.of(key.Agent).add(key, sums, false) }})
	case "day":
		err = r.AddUp(ctx, within, period.Where, Pass{within.widestIn(zone), []string{"at", "grp"}, func(key Key, sums *assemble.Sums) {
			t.of(time.Unix(key.Minute, 0).In(zone).Format(time.DateOnly)).add(key, sums, false)
		}})
	case "session":
		err = r.Started(ctx, within, period.Where, func(run *rollup.Run) { t.of(run.SessionRef()).addRun(run) })
	default:
		err = fmt.Errorf("%w: group by model, tool, agent, session or day", query.ErrInvalid)
	}
	groups = t.groups(len(t))
	if by == "day" {
		slices.SortFunc(groups, func(a, b model.Group) int { return cmp.Compare(a.Name, b.Name) })
	}
	return groups, err
}
