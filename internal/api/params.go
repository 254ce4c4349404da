package api

import (
	"cmp"
	"fmt"
	"math"
	"strconv"
	"time"

	"github.com/agentcol/agentcol/internal/model"
	"github.com/agentcol/agentcol/internal/query"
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
		params := c.r.URL.Query()
		params.Set("offset", strconv.Itoa(offset))
		c.w.Header().Add("Link", fmt.Sprintf("<%s?%s>; rel=%q", c.r.URL.EscapedPath(), params.Encode(), rel))
	}
	if more {
		add("next", p.offset+p.limit)
	}
	if p.offset > 0 {
		add("prev", max(0, p.offset-p.limit))
	}
}

func (c *call) period() (query.Period, error) {
	period, err := term.ParsePeriod(c.param("since"), c.param("until"), c.param("tz"), time.Now())
	if err != nil {
		return period, badRequest("%v", err)
	}
	return period, nil
}

func (c *call) filter() (query.Filter, page, error) {
	p, pageErr := c.page(defaultLimit, maxLimit)
	period, err := c.period()
	order := c.param("order")
	if order != "" && order != "asc" && order != "desc" {
		err = badRequest("order must be asc or desc")
	}
	return query.Filter{
		ID: c.param("id"), Session: c.param("session"), Agent: c.param("agent"), User: c.param("user"),
		Finding: c.param("finding"), Status: model.RunStatus(c.param("status")), Since: period.Since, Until: period.Until,
		Sort: c.param("sort"), Ascending: order == "asc", Limit: p.limit, Offset: p.offset,
	}, p, cmp.Or(pageErr, err)
}
