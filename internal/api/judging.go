package api

import (
	"bytes"
	"cmp"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/agentcol/agentcol/internal/check"
	"github.com/agentcol/agentcol/internal/tokenuse"
)

func checkRuns(c *call) error {
	f, filterErr := c.selection()
	opts, err := c.checkOptions()
	if format := c.param("format"); format != "" && format != "json" && format != "junit" {
		err = badRequest("format must be json or junit")
	}
	if err := cmp.Or(filterErr, err); err != nil {
		return err
	}
	report, err := check.Stored(c.ctx, c.data, f, opts)
	if err != nil || c.param("format") != "junit" {
		return c.reply(report, err)
	}
	var text bytes.Buffer
	if err := report.WriteJUnit(&text); err != nil {
		return err
	}
	c.w.Header().Set("Content-Type", "application/xml")
	_, _ = text.WriteTo(c.w) // The caller may be gone.
	return nil
}

func (c *call) checkOptions() (opts check.Options, err error) {
	// An empty parameter is refused, since an unset variable in a script must not quietly change what is checked.
	for name, values := range c.r.URL.Query() {
		switch value := values[0]; name {
		case "tools":
			opts.Tools = strings.Split(value, ",")
		case "ignore_args":
			opts.IgnoreArgs = strings.Split(value, ",")
		case "no_finding":
			opts.NoFindings = strings.Split(value, ",")
		case "max_cost":
			opts.MaxCost = new(0.0)
			*opts.MaxCost, err = strconv.ParseFloat(value, 64)
		case "max_tokens":
			opts.MaxTokens = new(int64(0))
			*opts.MaxTokens, err = strconv.ParseInt(value, 10, 64)
		case "max_duration":
			opts.MaxDuration, err = time.ParseDuration(value)
		case "strict":
			opts.Strict, err = strconv.ParseBool(value)
		}
		if err != nil {
			return opts, badRequest("%s cannot be read: %v", name, err)
		}
	}
	return opts, nil
}

func runTokenUse(c *call) error {
	return c.replyTokenUse(func() (tokenuse.Report, error) { return tokenuse.OfRun(c.ctx, c.data, c.r.PathValue("id")) })
}

func tokenUse(c *call) error {
	f, filterErr := c.selection()
	limit, err := c.number("limit", tokenuse.DefaultRuns, 1, maxLimit)
	if err := cmp.Or(filterErr, err); err != nil {
		return err
	}
	f.Sort, f.Limit = c.param("sort"), limit
	return c.replyTokenUse(func() (tokenuse.Report, error) { return tokenuse.OfRuns(c.ctx, c.data, f) })
}

func (c *call) replyTokenUse(read func() (tokenuse.Report, error)) error {
	points, err := c.number("points", math.MaxInt32, 2, math.MaxInt32)
	if err != nil {
		return err
	}
	report, err := read()
	report.Thin(points)
	return c.reply(report, err)
}
