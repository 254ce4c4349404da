package query

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/agentcol/agentcol/internal/model"
)

// Groups gives the filter's conditions. Those of one group must hold for one run,
// but for a session each group may hold for another of its runs.
func (f Filter) Groups() (groups [][]Condition, err error) {
	if f.Status != "" && !slices.Contains(model.RunStatuses, f.Status) {
		return nil, fmt.Errorf("%w: the status must be one of %v", ErrInvalid, model.RunStatuses)
	}
	for _, c := range []Condition{{Key{Field: Agent}, Is, f.Agent}, {Key{Field: User}, Is, f.User}, {Key{Field: Status}, Is, string(f.Status)}, {Key{Field: Finding}, Is, f.Finding}} {
		if c.Value != "" {
			groups = append(groups, []Condition{c})
		}
	}
	for _, c := range f.Where {
		if c.Op != Is && c.Op != IsNot && !c.Op.IsOrder() {
			return nil, fmt.Errorf("%w: the condition %q", ErrInvalid, c)
		}
	}
	if len(f.Where) > 0 {
		groups = append(groups, f.Where)
	}
	return groups, nil
}

// IsOrder reports whether the comparison is one of order. It is then spelt as in SQL.
func (op Op) IsOrder() bool { return op == Below || op == AtMost || op == Above || op == AtLeast }

// Order checks the filter's sort and page, and gives the sum of columns to sort by.
func (f Filter) Order() (columns []string, err error) {
	columns = map[string][]string{
		"recent": {"end_ns"}, "duration": {"active_ns"}, "tokens": {"input_tokens", "output_tokens"}, "cost": {"cost_nano"}, "runs": {"runs"},
	}[cmp.Or(f.Sort, "recent")]
	if columns == nil || f.Limit < 0 || f.Offset < 0 {
		return nil, fmt.Errorf("%w: sort by recent, duration, tokens, cost or runs, with a limit and an offset of 0 or more", ErrInvalid)
	}
	return columns, nil
}

// Page takes up to one item more than a filter's limit, and reports whether there was that one.
func Page[T any](items []T, limit int) (page []T, more bool) {
	if limit > 0 && len(items) > limit {
		return items[:limit], true
	}
	return items, false
}

// UnixNano keeps a time from before 1678 or after 2262 from wrapping round.
func UnixNano(t time.Time) int64 { return int64(t.Sub(time.Unix(0, 0))) }
