package compare

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/agentcol/agentcol/internal/model"
	"github.com/agentcol/agentcol/internal/redact"
	"github.com/agentcol/agentcol/internal/term"
	"github.com/agentcol/agentcol/internal/toolcall"
)

func rowsOf(a, b *model.RunDetail, pairs []pair) []Row {
	rows := make([]Row, len(pairs))
	for i, p := range pairs {
		row := Row{A: side(a.Timeline, p.a), B: side(b.Timeline, p.b)}
		switch {
		case row.B == nil:
			row.State = OnlyA
		case row.A == nil:
			row.State = OnlyB
		default:
			row.compare(&a.Timeline[p.a], &b.Timeline[p.b])
		}
		rows[i] = row
	}
	return rows
}

// hasStableContent is false for the steps that carry a model's words: those
// vary between runs that behave alike, and would make every first call a divergence.
func hasStableContent(s *model.Step) bool {
	return s.Kind != model.KindLLM && s.Kind != model.KindAgent && s.Kind != model.KindNode && s.Kind != model.KindOther
}

// compare lists causes before their effects.
func (r *Row) compare(a, b *model.Step) {
	input, output := Same, Same
	if hasStableContent(a) {
		input, output = compareContent(a.Input, a.Output, b.Input, b.Output)
	}
	note := func(field string, differs bool) {
		if differs {
			r.Differs = append(r.Differs, field)
		}
	}
	note("input", input == Changed)
	note("status", a.Status != b.Status)
	note("findings", !slices.Equal(r.A.Findings, r.B.Findings))
	note("output", output == Changed)
	note("model", a.Name != b.Name)
	switch {
	case r.Differs != nil:
		r.State = Changed
	case input == Unknown || output == Unknown:
		r.State = Unknown
	default:
		r.State = Same
	}
}

// compareContent compares the inputs and the outputs of two steps or runs. Where one has neither,
// its content is not on record. Where it has just one, the other was empty.
func compareContent(inputA, outputA, inputB, outputB model.Payload) (input, output State) {
	if inputA+outputA == "" || inputB+outputB == "" {
		return Unknown, Unknown
	}
	state := func(a, b model.Payload) State {
		switch {
		case a != b && len(changesIn(a, b)) > 0:
			return Changed
		case redact.Incomplete(string(a), true):
			return Unknown
		}
		return Same
	}
	return state(inputA, inputB), state(outputA, outputB)
}

// changesIn ignores white space and the order of keys.
func changesIn(a, b model.Payload) []toolcall.Change {
	return toolcall.ArgumentsOf(a).ChangesTo(toolcall.ArgumentsOf(b))
}

// changeReason words the first thing that differs in a Changed row.
func changeReason(row Row, a, b *model.Step) string {
	var inA, inB string
	field := row.Differs[0]
	switch field {
	case "input":
		return fmt.Sprintf("%s differs in its input: %s", label(row.A), toolcall.Describe(changesIn(a.Input, b.Input), "in A", "in B"))
	case "output":
		return fmt.Sprintf("%s differs in its output: %s", label(row.A), toolcall.Describe(changesIn(a.Output, b.Output), "in A", "in B"))
	case "status":
		inA, inB = string(a.Status), string(b.Status)
	case "findings":
		inA, inB = strings.Join(row.A.Findings, ", "), strings.Join(row.B.Findings, ", ")
	case "model":
		inA, inB = a.Name, b.Name
	}
	return fmt.Sprintf("%s differs in its %s: %s in A, %s in B", label(row.A), field, term.Line(cmp.Or(inA, "none"), 100), term.Line(cmp.Or(inB, "none"), 100))
}

func label(s *Side) string { return string(s.Kind) + " " + term.Line(s.Name, 60) }
