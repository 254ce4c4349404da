package term

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/agentcol/agentcol/internal/model"
)

// Tokens writes n, one of t's token counts, so that missing usage never reads as 0.
func Tokens(t model.Totals, n int64) string {
	switch {
	case t.UsageMissing > 0 && t.TotalTokens == 0:
		return "missing"
	case t.UsageMissing > 0:
		return "≥" + humanize.Comma(n)
	case t.TotalTokens == 0:
		return "-"
	}
	return humanize.Comma(n)
}

// TotalCost writes t's cost, as a lower bound if some call has none.
func TotalCost(t model.Totals) string {
	switch {
	case t.CostUSD == nil && t.LLMCalls+t.TotalTokens == 0:
		return "-"
	case t.CostUSD != nil && t.UsageMissing+t.Unpriced > 0:
		return "≥" + Cost(t.CostUSD)
	}
	return Cost(t.CostUSD)
}

// Usage says in words what t used, what it cost, and why that may be too low.
func Usage(t model.Totals) string {
	if t.LLMCalls+t.TotalTokens == 0 && t.CostUSD == nil {
		return "no model calls"
	}
	text := "tokens not reported"
	if t.TotalTokens > 0 {
		text = Tokens(t, t.TotalTokens) + " tokens (" + humanize.Comma(t.InputTokens) + " in, "
		if t.CacheReadTokens > 0 {
			text += humanize.Comma(t.CacheReadTokens) + " of them cached; "
		}
		text += humanize.Comma(t.OutputTokens) + " out)"
	}
	parts := []string{text, "cost " + TotalCost(t)}
	if t.UsageMissing > 0 {
		parts = append(parts, Count(t.UsageMissing, "call")+" without usage")
	}
	if t.Unpriced > 0 {
		parts = append(parts, Count(t.Unpriced, "call")+" without a full price")
	}
	return strings.Join(parts, " · ")
}

// RunTime says how long a run took, apart from any wait for a person.
func RunTime(r model.Run) string {
	text := Duration(r.DurationMS)
	if r.ReviewMS > 0 {
		text = Duration(r.ActiveMS) + " active · " + Duration(r.ReviewMS) + " review"
	} else if r.FirstEventMS > 0 {
		text += " · first event after " + Duration(r.FirstEventMS)
	}
	if r.Estimated {
		text = "about " + text
	}
	return text
}

// StepTokens writes a step's tokens, in brackets if the steps below it already count them.
func StepTokens(s *model.Step) string {
	switch {
	case s.Counted == model.CountedMissing:
		return "missing"
	case s.Usage == nil:
		return ""
	case s.Counted == model.CountedBelow:
		return "(" + humanize.Comma(s.Usage.TotalTokens) + ")"
	}
	return humanize.Comma(s.Usage.TotalTokens)
}

// StepUsage is Usage for one step, and empty if it should have none.
func StepUsage(s *model.Step) string {
	u := s.Usage
	if u == nil {
		return StepTokens(s)
	}
	if s.Counted == model.CountedBelow {
		return Count(u.TotalTokens, "token") + ", counted in the steps below it"
	}
	t := model.Totals{InputTokens: u.InputTokens, OutputTokens: u.OutputTokens, TotalTokens: u.TotalTokens, CacheReadTokens: u.CacheReadTokens, CostUSD: s.CostUSD}
	if s.CostIsBound {
		t.Unpriced = 1
	}
	return Usage(t)
}

// StepTime says how long a step took, and when in its run it began.
func StepTime(s *model.Step) string {
	text := Duration(s.DurationMS) + ", starting at " + Duration(s.StartMS)
	if s.Estimated {
		text += " (estimated)"
	}
	return text
}

// Count writes "1 run" or "1,200 runs".
func Count[N int | int64](n N, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return humanize.Comma(int64(n)) + " " + noun
}

// Pairs writes attributes or labels as KEY=VALUE, in the order of their keys.
func Pairs[V any](values map[string]V) string {
	var pairs []string
	for _, key := range slices.Sorted(maps.Keys(values)) {
		pairs = append(pairs, fmt.Sprint(key, "=", values[key]))
	}
	return strings.Join(pairs, " · ")
}

// Share writes a part of 1 as a percentage. Only 0 and 1 read as 0% and 100%.
func Share(share float64) string {
	switch {
	case share > 0 && share < 0.001:
		return "<0.1%"
	case share > 0.999 && share < 1:
		return ">99.9%"
	}
	return strings.TrimSuffix(fmt.Sprintf("%.1f", 100*share), ".0") + "%"
}

// Number writes a mean or a score to about three digits, or whole if it has more.
func Number(x float64) string {
	if math.Abs(x) >= 100 {
		return humanize.Commaf(math.Round(x))
	}
	return fmt.Sprintf("%.3g", x)
}
