package api

import (
	"cmp"
	"fmt"
	"math"
	"strconv"
	"time"

	"github.com/agentcol/agentcol/internal/model"
	"github.com/agentcol/agentcol/internal/store"
	"github.com/agentcol/agentcol/internal/term"
)

// The size of a page of sessions, runs or search hits.
const (
	defaultLimit = 50
	maxLimit     = 1000
)

func (c *call) param(name string) string { return c.r.URL.Query().Get(name) }

func (c *call) number(name string, absent, least, most int) (int, error) {
	if c.param(name) == "" {
		return absent, nil
	}
	n, err := strconv.Atoi(c.param(name))
	if err != nil || n < least || n > most {
		return 0, badRequest("%s must be a whole number from %d to %d", name, least, most)
	}
	return n, nil
}

type page struct{ limit, offset int }

func (c *call) page(absent, most int) (page, error) {
	limit, limitErr := c.number("limit", absent, 1, most)
	offset, offsetErr := c.number("offset", 0, 0, math.MaxInt32)
	return page{limit, offset}, cmp.Or(limitErr, offsetErr)
}

// link names the neighbouring pages in a Link header.
func (c *call) link(p page, more bool) {
	add := func(rel string, offset int) {
		query := c.r.URL.Query()
		query.Set("offset", strconv.Itoa(offset))
		c.w.Header().Add("Link", fmt.Sprintf("<%s?%s>; rel=%q", c.r.URL.EscapedPath(), query.Encode(), rel))
	}
	if more {
		add("next", p.offset+p.limit)
	}
	if p.offset > 0 {
		add("prev", max(0, p.offset-p.limit))
	}
}

func (c *call) timeRange() (since, until time.Time, err error) {
	now := time.Now()
	parse := func(name string) (t time.Time) {
		if text := c.param(name); text != "" && err == nil {
			if t, err = term.ParseTime(text, now); err != nil {
				err = badRequest("%s: %v", name, err)
			}
		}
		return t
	}
	since, until = parse("since"), parse("until")
	return since, until, err
}

func (c *call) filter() (store.Filter, page, error) {
	p, pageErr := c.page(defaultLimit, maxLimit)
	since, until, err := c.timeRange()
	order := c.param("order")
	if order != "" && order != "asc" && order != "desc" {
		err = badRequest("order must be asc or desc")
	}
	return store.Filter{
		ID: c.param("id"), Session: c.param("session"), Agent: c.param("agent"), User: c.param("user"),
		Finding: c.param("finding"), Status: model.RunStatus(c.param("status")), Since: since, Until: until,
		Sort: c.param("sort"), Ascending: order == "asc", Limit: p.limit, Offset: p.offset,
	}, p, cmp.Or(pageErr, err)
}
