package api

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"net/url"
	"slices"
	"strconv"
	"strings"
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

// The parameters that c.period, c.selection, c.page and c.filter read.
const (
	periodParams    = "where since until tz "
	selectionParams = periodParams + "id session agent user finding status "
	pageParams      = "limit offset "
	filterParams    = selectionParams + pageParams + "sort order "
)

// routeParams lists the query parameters of each route that has any.
var routeParams = map[string]string{
	"GET /api/sessions":         filterParams,
	"GET /api/runs":             filterParams,
	"GET /api/runs/{id}":        pageParams + "view",
	"GET /api/runs/{id}/export": "format",
	"GET /api/runs/{id}/tokens": "points",
	"GET /api/token-use":        selectionParams + "limit sort points",
	"GET /api/check":            selectionParams + "tools ignore_args max_cost max_tokens max_duration no_finding strict format",
	"GET /api/compare":          selectionParams + "a b by at",
	"GET /api/search":           selectionParams + pageParams + "q",
	"GET /api/overview":         periodParams + "by sort",
	"GET /api/stats":            selectionParams + "by sort limit",
	"GET /api/issues":           selectionParams + "state limit",
	"GET /api/issues/{id}":      selectionParams,
	"POST /api/import":          "name restore",
}

// checkParams refuses a parameter that the route would not read, since a reply that ignored a filter would look filtered.
func (c *call) checkParams(pattern string) error {
	if !strings.Contains(pattern, " /api/") {
		return nil
	}
	given, err := url.ParseQuery(c.r.URL.RawQuery)
	if err != nil {
		return badRequest("the query string cannot be read: %v", err)
	}
	known := strings.Fields(routeParams[pattern])
	for _, name := range slices.Sorted(maps.Keys(given)) {
		switch {
		case !slices.Contains(known, name):
			return badRequest("unknown parameter %q: this route takes %s", name, cmp.Or(strings.Join(known, ", "), "none"))
		case len(given[name]) > 1 && name != "where":
			return badRequest("%s is given more than once", name)
		}
	}
	return nil
}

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
	period.Where, err = query.ParseWhere(c.r.URL.Query()["where"]...)
	return period, err
}

// selection gives a filter with no order or page.
func (c *call) selection() (query.Filter, error) {
	period, err := c.period()
	return query.Filter{
		ID: c.param("id"), Session: c.param("session"), Agent: c.param("agent"), User: c.param("user"),
		Finding: c.param("finding"), Status: model.RunStatus(c.param("status")), Since: period.Since, Until: period.Until, Where: period.Where,
	}, err
}

func (c *call) filter() (query.Filter, page, error) {
	p, pageErr := c.page(defaultLimit, maxLimit)
	f, err := c.selection()
	order := c.param("order")
	if order != "" && order != "asc" && order != "desc" {
		err = badRequest("order must be asc or desc")
	}
	f.Sort, f.Ascending, f.Limit, f.Offset = c.param("sort"), order == "asc", p.limit, p.offset
	return f, p, cmp.Or(pageErr, err)
}
