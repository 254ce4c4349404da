package api

import (
	"cmp"
	"time"

	"github.com/agentcol/agentcol/internal/insight"
	"github.com/agentcol/agentcol/internal/model"
	"github.com/agentcol/agentcol/internal/query"
	"github.com/agentcol/agentcol/internal/term"
)

// limited gives a selection with the limit of a list of groups or issues, and the period that it was read from.
func (c *call) limited() (query.Filter, query.Period, error) {
	f, err := c.selection()
	period, _ := c.period() // The selection has its error.
	limit, limitErr := c.number("limit", insight.MaxRows, 1, insight.MaxRows)
	f.Limit = limit
	return f, period, cmp.Or(err, limitErr)
}

func stats(c *call) error {
	f, period, err := c.limited()
	if err != nil {
		return err
	}
	f.Sort = c.param("sort")
	return c.reply(insight.Stats(c.ctx, c.data, insight.StatsQuery{Filter: f, By: cmp.Or(c.param("by"), string(query.Agent)), Zone: period.Zone}))
}

// groupedOverview is an overview with its greatest groups, each with a point for each of the overview's.
type groupedOverview struct {
	model.Overview
	Groups []insight.Stat `json:"groups,omitempty"`
}

func overview(c *call) error {
	period, err := c.period()
	if err != nil {
		return err
	}
	var o groupedOverview
	o.Overview, err = c.data.Overview(c.ctx, period)
	if c.param("by") == "" || err != nil {
		return c.reply(o, err)
	}
	const maxGroups = 20
	q := insight.StatsQuery{By: c.param("by"), Zone: period.Zone, Filter: query.Filter{Since: period.Since, Until: period.Until, Where: period.Where, Sort: c.param("sort"), Limit: maxGroups}}
	for _, point := range o.Series {
		q.Edges = append(q.Edges, point.At)
	}
	o.Groups, err = insight.Stats(c.ctx, c.data, q)
	return c.reply(o, err)
}

func listIssues(c *call) error {
	f, _, err := c.limited()
	states, statesErr := insight.ParseStates(c.param("state"))
	if err := cmp.Or(err, statesErr); err != nil {
		return err
	}
	issues, _, err := insight.Issues(c.ctx, c.data, insight.IssuesQuery{Filter: f, States: states})
	return c.reply(issues, err)
}

func getIssue(c *call) error {
	f, err := c.selection()
	if err != nil {
		return err
	}
	return c.reply(insight.Describe(c.ctx, c.data, c.r.PathValue("id"), f))
}

func (s *Server) decide(state insight.State) func(*call) error {
	return func(c *call) error { return c.reply(insight.Decide(c.ctx, s.store, c.r.PathValue("id"), state)) }
}

// compareEither compares two sets of runs if it is given a key, which may be empty, or a time. Otherwise a and b are two runs.
func compareEither(c *call) error {
	params := c.r.URL.Query()
	if !params.Has("by") && !params.Has("at") {
		delete(params, "a")
		delete(params, "b")
		if len(params) > 0 {
			return badRequest("a filter applies only to sets of runs: give by or at")
		}
		return compareRuns(c)
	}
	f, period, err := c.limited()
	if err != nil {
		return err
	}
	at, err := term.ParseTime(c.param("at"), time.Now(), cmp.Or(period.Zone, time.UTC))
	if err != nil {
		return badRequest("at: %v", err)
	}
	return c.reply(insight.Compare(c.ctx, c.data, insight.CompareQuery{Filter: f, By: c.param("by"), A: c.param("a"), B: c.param("b"), At: at}))
}
