package compare

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/agentcol/agentcol/internal/baseline"
	"github.com/agentcol/agentcol/internal/model"
	"github.com/agentcol/agentcol/internal/term"
	"github.com/agentcol/agentcol/internal/toolcall"
)

// maxDifferences bounds Result.Differences.
const maxDifferences = 50

// weigh finds the differences between two runs whose Rows are known, and sums them up.
func (r *Result) weigh(a, b *run) {
	actions, lookUps := toolcall.Match(a.actions, b.actions), toolcall.Match(a.lookUps, b.lookUps)
	agreed := len(actions.Mismatches) == 0 && slices.ContainsFunc(a.actions, func(c toolcall.Call) bool { return toolcall.EffectOf(c.Tool) == toolcall.Changes })
	// Where neither run changes anything, look-ups are all that they do. One that only looked further still did the same.
	instead := len(a.actions)+len(b.actions) == 0 &&
		slices.ContainsFunc(lookUps.Mismatches, func(m toolcall.Mismatch) bool { return m.A != nil }) &&
		slices.ContainsFunc(lookUps.Mismatches, func(m toolcall.Mismatch) bool { return m.B != nil })
	found := slices.Concat(a.failures(b), b.failures(a), callDifferences(actions.Mismatches, Action, true),
		callDifferences(lookUps.Mismatches, LookUp, instead), rowDifferences(r.Rows, a, b, agreed))
	r.locate(found, a, b)
	r.FirstDivergence = firstDivergence(found, r.Rows)

	prompt, answer := compareContent(promptOf(a), answerOf(a), promptOf(b), answerOf(b))
	r.PromptDiffers, r.AnswerDiffers = prompt == Changed, answer == Changed
	if a.Status != b.Status {
		found = append(found, Difference{Aspect: Status, Matters: true, Reason: fmt.Sprintf("A is %s and B is %s", a.Status, b.Status)})
	}
	if r.PromptDiffers {
		// A person words one task in many ways.
		sameTask := baseline.Task(&a.Run) != "" && baseline.Task(&a.Run) == baseline.Task(&b.Run)
		found = append(found, Difference{Aspect: Prompt, Matters: !sameTask, Reason: "their prompts differ: " + quote(promptOf(a), promptOf(b))})
	}
	if r.AnswerDiffers {
		oneIsSilent := answerOf(a) == "" || answerOf(b) == ""
		found = append(found, Difference{Aspect: Answer, Matters: oneIsSilent && !agreed, Reason: "their answers differ: " + quote(answerOf(a), answerOf(b))})
	}
	slices.SortStableFunc(found, func(x, y Difference) int { return x.rank() - y.rank() })
	r.Differences = found[:min(len(found), maxDifferences)]
	r.MoreDifferences = len(found) - len(r.Differences)
	hidden := prompt == Unknown || answer == Unknown || len(actions.Doubts) > 0 || slices.ContainsFunc(r.Rows, func(row Row) bool { return row.State == Unknown })
	r.sumUp(hidden)
}

func promptOf(r *run) model.Payload { return payloadOf(baseline.Prompt(r.RunDetail)) }

// answerOf leaves out what surrounds a model's words, such as ids.
func answerOf(r *run) model.Payload {
	text, _ := toolcall.ReadReply(r.Output)
	return payloadOf(text)
}

func payloadOf(text string) model.Payload {
	if text == "" {
		return ""
	}
	return model.StringPayload(text)
}

func quote(a, b model.Payload) string {
	inA, inB := toolcall.Excerpts(string(a), string(b))
	return inA + " in A, " + inB + " in B"
}

// locate gives each difference its row, and marks the rows that matter.
func (r *Result) locate(found []Difference, a, b *run) {
	for i, row := range r.Rows {
		if row.A != nil {
			a.rows[row.A.Index] = i
		}
		if row.B != nil {
			b.rows[row.B.Index] = i
		}
	}
	for i := range found {
		d := &found[i]
		for _, at := range [...]struct {
			step *int
			in   *run
		}{{d.A, a}, {d.B, b}} {
			if at.step == nil {
				continue
			}
			if row, ok := at.in.rows[*at.step]; ok {
				d.Row, r.Rows[row].Matters = &row, r.Rows[row].Matters || d.Matters
			}
		}
	}
	// A model call that asked for other tools differs, whatever the rows saw of it.
	for i := range r.Rows {
		if row := &r.Rows[i]; row.Matters && !row.differs() {
			row.State, row.Differs = Changed, []string{"calls"}
		}
	}
}

// firstDivergence finds the earliest difference that matters. Another model is one only if it led to no other.
func firstDivergence(found []Difference, rows []Row) *Divergence {
	found = slices.DeleteFunc(slices.Clone(found), func(d Difference) bool { return !d.Matters || d.Row == nil })
	if len(found) == 0 {
		return nil
	}
	position := func(d Difference) int {
		if d.Aspect == Model {
			return len(rows)
		}
		return *d.Row
	}
	first := slices.MinFunc(found, func(x, y Difference) int { return cmp.Compare(position(x), position(y)) })
	d := &Divergence{Row: *first.Row, A: first.A, B: first.B, Reason: first.Reason}
	if row := rows[d.Row]; row.State == Changed && first.Aspect == Failure {
		d.A, d.B = cmp.Or(d.A, &row.A.Index), cmp.Or(d.B, &row.B.Index)
	}
	return d
}

func (r *Result) sumUp(hidden bool) {
	switch d := r.FirstDivergence; {
	case d != nil:
		r.Likeness, r.Summary = Different, fmt.Sprintf("First divergence, at %s: %s.", placeOf(d.A, d.B), d.Reason)
	case len(r.Differences) > 0 && r.Differences[0].Matters:
		r.Likeness, r.Summary = Different, fmt.Sprintf("No step diverges, but %s.", r.Differences[0].Reason)
	case hidden:
		r.Likeness, r.Summary = Undecided, "No divergence shows, but some content cannot be compared: it is masked, cut, withheld or not recorded."
	case r.AnswerDiffers:
		r.Likeness, r.Summary = Similar, "No divergence in what the runs did, but their answers differ, in wording or in substance."
	case len(r.Differences) > 0:
		r.Likeness = Similar
		r.Summary = fmt.Sprintf("No divergence that matters: %s, such as good runs of one task have.", term.Count(len(r.Differences)+r.MoreDifferences, "small difference"))
	case slices.ContainsFunc(r.Rows, Row.differs):
		r.Likeness, r.Summary = Similar, "No divergence that matters: the runs made the same calls, in another order or with other words."
	default:
		r.Likeness, r.Summary = Identical, "No divergence: the runs took the same steps with the same outcomes."
	}
}
