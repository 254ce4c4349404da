package api

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/agentcol/agentcol/internal/insight"
	"github.com/agentcol/agentcol/internal/model"
	"github.com/agentcol/agentcol/internal/query"
)

func list[T any](c *call, read func(context.Context, query.Filter) ([]T, bool, error)) error {
	filter, p, err := c.filter()
	if err != nil {
		return err
	}
	items, more, err := read(c.ctx, filter)
	c.link(p, more)
	return c.reply(items, err)
}

func listSessions(c *call) error { return list(c, c.data.Sessions) }

func listRuns(c *call) error { return list(c, c.data.Runs) }

func getSession(c *call) error { return c.reply(c.data.Session(c.ctx, c.r.PathValue("id"))) }

func summary(c *call) error { return c.reply(c.data.Summary(c.ctx)) }

func facets(c *call) error {
	agents, users, err := c.data.Facets(c.ctx)
	return c.reply(map[string][]string{"agents": agents, "users": users, "findings": slices.Sorted(maps.Keys(model.Severities))}, err)
}

func keys(c *call) error { return c.reply(insight.Keys(c.ctx, c.data)) }

// search answers with an array, or sends each hit as it is found to a caller who accepts a stream.
func search(c *call) error {
	p, pageErr := c.page(defaultLimit, maxLimit)
	f, err := c.selection()
	if err := cmp.Or(pageErr, err); err != nil {
		return err
	}
	if strings.Contains(c.r.Header.Get("Accept"), "text/event-stream") {
		c.startStream()
	}
	var hits []model.Hit
	seen := 0
	err = insight.Search(c.ctx, c.data, c.param("q"), f, func(hit model.Hit) bool {
		seen++
		if seen <= p.offset {
			return true
		}
		hits = append(hits, hit)
		return (!c.stream || c.event(hit) == nil) && len(hits) < p.limit
	})
	if c.stream {
		return err
	}
	// Knowing for sure that more follow could take a pass over the whole database.
	c.link(p, len(hits) == p.limit)
	return c.reply(hits, err)
}
