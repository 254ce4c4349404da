package check

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/agentcol/agentcol/internal/model"
	"github.com/agentcol/agentcol/internal/query"
	"github.com/agentcol/agentcol/internal/term"
)

// Options say what a run must meet. Each limit is for one run, and nil is no limit.
type Options struct {
	// Tools are the names, or patterns with *, of the tools whose calls must be a good run's.
	// With none, they are those that may change something.
	Tools []string
	// IgnoreArgs are the names of arguments that may differ.
	IgnoreArgs []string

	MaxCost   *float64
	MaxTokens *int64
	// MaxDuration bounds the time in which a run was active. 0 is no limit.
	MaxDuration time.Duration
	// NoFindings are the codes, or severities, of the findings that fail a run.
	NoFindings []string
	// Strict fails a run of which anything could not be judged.
	Strict bool
}

// Validate refuses what could never fail a run, as a misspelt code would not.
func (o *Options) Validate() error {
	for _, code := range o.NoFindings {
		if severity := model.Severity(code); model.Severities[code] == "" && severity != model.SeverityError && severity != model.SeverityWarn {
			return invalid("%q is no finding: give error, warn or one of %s", code, strings.Join(slices.Sorted(maps.Keys(model.Severities)), ", "))
		}
	}
	for _, tool := range o.Tools {
		if _, err := path.Match(tool, ""); err != nil || tool == "" {
			return invalid("%q is neither a tool's name nor a pattern", tool)
		}
	}
	switch {
	case o.MaxCost != nil && (*o.MaxCost < 0 || math.IsNaN(*o.MaxCost) || math.IsInf(*o.MaxCost, 0)):
		return invalid("the limit of cost must be a number of dollars, 0 or more")
	case o.MaxTokens != nil && *o.MaxTokens < 0, o.MaxDuration < 0:
		return invalid("a limit must not be negative")
	}
	return nil
}

func invalid(format string, args ...any) error {
	return fmt.Errorf("%w: %s", query.ErrInvalid, fmt.Sprintf(format, args...))
}

func (o *Options) limited() bool {
	return o.MaxCost != nil || o.MaxTokens != nil || o.MaxDuration > 0 || len(o.NoFindings) > 0
}

// applyLimits lets a lower bound fail a run, but not pass it.
func (o *Options) applyLimits(d *model.RunDetail, t *tally) {
	if o.MaxCost != nil {
		switch cost := *cmp.Or(d.CostUSD, new(0.0)); {
		case cost > *o.MaxCost:
			step := crossing(d, *o.MaxCost, func(s *model.Step) float64 { return *cmp.Or(s.CostUSD, new(0.0)) })
			t.fail(step, fmt.Sprintf("it cost %s, over the limit of %s", term.TotalCost(d.Totals), term.Cost(o.MaxCost)))
		case d.UsageMissing+d.Unpriced > 0:
			t.doubts = append(t.doubts, fmt.Sprintf("its cost is not known: no usage or no full price for %s", term.Count(d.UsageMissing+d.Unpriced, "call")))
		default:
			t.passes++
		}
	}
	if o.MaxTokens != nil {
		switch {
		case d.TotalTokens > *o.MaxTokens:
			step := crossing(d, float64(*o.MaxTokens), func(s *model.Step) float64 { return float64(cmp.Or(s.Usage, &model.Usage{}).TotalTokens) })
			t.fail(step, fmt.Sprintf("it used %s tokens, over the limit of %s", term.Tokens(d.Totals, d.TotalTokens), humanize.Comma(*o.MaxTokens)))
		case d.UsageMissing > 0:
			t.doubts = append(t.doubts, fmt.Sprintf("its tokens are not known: no usage for %s", term.Count(d.UsageMissing, "call")))
		default:
			t.passes++
		}
	}
	if limit := model.Millis(int64(o.MaxDuration)); limit > 0 && d.ActiveMS > limit {
		t.fail(nil, fmt.Sprintf("it took %s, over the limit of %s", term.Duration(d.ActiveMS), term.Duration(limit)))
	} else if limit > 0 {
		t.passes++
	}
	for _, code := range o.NoFindings {
		forbid(d, code, t)
	}
}

// crossing is the step by which a sum over the run passed limit.
func crossing(d *model.RunDetail, limit float64, amount func(*model.Step) float64) *int {
	var sum float64
	for i := range d.Timeline {
		if s := &d.Timeline[i]; s.Counted != model.CountedBelow {
			sum += amount(s)
		}
		if sum > limit {
			return &i
		}
	}
	return nil
}

// forbid fails a run at its first finding of a code or severity.
func forbid(d *model.RunDetail, code string, t *tally) {
	for i := range d.Timeline {
		for _, f := range d.Timeline[i].Findings {
			if f.Code == code || string(f.Severity) == code {
				t.fail(&i, strings.TrimSuffix(fmt.Sprintf("%s at step %d: %s", f.Code, i, term.Line(f.Detail, 300)), ": "))
				return
			}
		}
	}
	t.passes++
}
