package compare

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/agentcol/agentcol/internal/model"
	"github.com/agentcol/agentcol/internal/term"
)

// firstDivergence finds the first row that differs in more than its model, or
// else the first whose model differs.
func firstDivergence(rows []Row, a, b []model.Step) *Divergence {
	at := slices.IndexFunc(rows, func(r Row) bool { return r.State != Same && (r.State != Changed || r.Differs[0] != "model") })
	if at < 0 {
		at = slices.IndexFunc(rows, func(r Row) bool { return r.State != Same })
	}
	if at < 0 {
		return nil
	}
	row := rows[at]
	d := &Divergence{Row: at}
	if row.A != nil {
		d.A = &row.A.Index
	}
	if row.B != nil {
		d.B = &row.B.Index
	}
	if row.State == Changed {
		d.Reason = changeReason(row, &a[row.A.Index], &b[row.B.Index])
		return d
	}
	// Unpaired steps of both runs in one gap are two answers to the same moment.
	var onlyA, onlyB *Side
	for _, r := range rows[at:] {
		if r.A != nil && r.B != nil {
			break
		}
		onlyA, onlyB = cmp.Or(onlyA, r.A), cmp.Or(onlyB, r.B)
	}
	switch {
	case onlyB == nil:
		d.Reason = "only A has " + label(onlyA)
	case onlyA == nil:
		d.Reason = "only B has " + label(onlyB)
	default:
		d.A, d.B = &onlyA.Index, &onlyB.Index
		d.Reason = fmt.Sprintf("A has %s where B has %s", label(onlyA), label(onlyB))
	}
	return d
}

func changeReason(row Row, a, b *model.Step) string {
	var inA, inB string
	field := row.Differs[0]
	switch field {
	case "input":
		inA, inB = fromFirstDifference(canonical(a.Input), canonical(b.Input))
	case "output":
		inA, inB = fromFirstDifference(canonical(a.Output), canonical(b.Output))
	case "status":
		inA, inB = string(a.Status), string(b.Status)
	case "findings":
		inA, inB = strings.Join(row.A.Findings, ", "), strings.Join(row.B.Findings, ", ")
	case "model":
		inA, inB = a.Name, b.Name
	}
	return fmt.Sprintf("%s differs in its %s: %s in A, %s in B",
		label(row.A), field, term.Line(cmp.Or(inA, "none"), 100), term.Line(cmp.Or(inB, "none"), 100))
}

// fromFirstDifference drops most of a long common start, which would fill an excerpt.
func fromFirstDifference(a, b string) (string, string) {
	const lead = 40
	n := 0
	for n < len(a) && n < len(b) && a[n] == b[n] {
		n++
	}
	if n -= lead; n <= 0 {
		return a, b
	}
	for n > 0 && !utf8.RuneStart(a[n]) {
		n--
	}
	return "…" + a[n:], "…" + b[n:]
}

func label(s *Side) string { return string(s.Kind) + " " + term.Line(s.Name, 60) }
