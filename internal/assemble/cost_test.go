package assemble_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/agentcol/agentcol/internal/assemble"
	"github.com/agentcol/agentcol/internal/attr"
	"github.com/agentcol/agentcol/internal/spantest"
	"github.com/agentcol/agentcol/internal/term"
)

func TestRun_KeepsTheBestKnownCostAndItsBound(t *testing.T) {
	root := span(agent, 1, 0, 0, 100)
	call := func(id, parent uint64, usd float64) spantest.Span {
		return span(llm, id, parent, 0, 10).Tokens(10, 1).With(attr.Cost, usd).With(attr.ResponseID, "a").From(fmt.Sprint("scope", id))
	}
	batch := func(s spantest.Span) spantest.Span { return s.With(attr.CostDetails, "batch tier") }
	bound := func(s spantest.Span) spantest.Span { return s.With(attr.CostBound, "no rate") }
	for name, c := range map[string]struct {
		in   spans
		want string
	}{
		"a bound reaches the total":              {spans{root, bound(call(2, 1, 2))}, "≥$2.00, 1 unpriced, partial_price"},
		"a parent's bound is not counted":        {spans{bound(root.Tokens(10, 1)), call(2, 1, 2)}, "$2.00, 0 unpriced"},
		"a reported cost replaces a bound":       {spans{root, bound(call(2, 1, 2)), call(3, 1, 3).With(attr.CostReported, true)}, "$3.00, 0 unpriced"},
		"the sibling that saw the tier is right": {spans{root, call(2, 1, 2), batch(call(3, 1, 1))}, "$1.00, 0 unpriced"},
		"so is the outer report":                 {spans{root, batch(call(2, 1, 1)), call(3, 2, 2)}, "$1.00, 0 unpriced"},
		"and the inner one":                      {spans{root, call(2, 1, 2), batch(call(3, 2, 1))}, "$1.00, 0 unpriced"},
		"a twin cannot hide a missing rate":      {spans{root, bound(batch(call(2, 1, 2))), call(3, 2, 2)}, "≥$2.00, 1 unpriced, partial_price"},
	} {
		t.Run(name, func(t *testing.T) {
			bothWays(t, c.in, c.want, func(r *assemble.Result) string {
				text := fmt.Sprintf("%s, %d unpriced", term.TotalCost(r.Run.Totals), r.Run.Unpriced)
				for _, advice := range r.Advice() {
					if strings.HasSuffix(advice.Code, "_price") {
						text += ", " + advice.Code
					}
				}
				return text
			})
		})
	}
}
