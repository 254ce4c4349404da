package compare

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/agentcol/agentcol/internal/model"
	"github.com/agentcol/agentcol/internal/term"
	"github.com/agentcol/agentcol/internal/toolcall"
)

// Good runs of one task look things up in different orders, take more or fewer
// turns, and stumble in different places. What they share is what they change.

// Aspect is what a Difference is about.
type Aspect string

// The aspects, the weightiest first.
const (
	Status  Aspect = "status"
	Prompt  Aspect = "prompt"
	Failure Aspect = "failure"
	Action  Aspect = "action"
	Outcome Aspect = "result"
	Answer  Aspect = "answer"
	LookUp  Aspect = "look_up"
	Model   Aspect = "model"
	Course  Aspect = "steps"
)

var aspects = []Aspect{Status, Prompt, Failure, Action, Outcome, Answer, LookUp, Model, Course}

// Difference is one way in which two runs differ.
type Difference struct {
	Aspect Aspect `json:"aspect"`
	// Matters is false for what also differs between good runs of one task.
	Matters bool `json:"matters"`
	// Row is nil for a difference between the runs as wholes. A and B are step indexes.
	Row    *int   `json:"row"`
	A      *int   `json:"a"`
	B      *int   `json:"b"`
	Reason string `json:"reason"`
}

// rank is lower for a weightier difference.
func (d *Difference) rank() int {
	if d.Matters {
		return slices.Index(aspects, d.Aspect)
	}
	return len(aspects) + slices.Index(aspects, d.Aspect)
}

// Place says where the difference is, to follow its Reason.
func (d *Difference) Place() string {
	if place := placeOf(d.A, d.B); place != "" {
		return " (" + place + ")"
	}
	return ""
}

func placeOf(a, b *int) string {
	var at []string
	if a != nil {
		at = append(at, fmt.Sprintf("step %d of A", *a))
	}
	if b != nil {
		at = append(at, fmt.Sprintf("step %d of B", *b))
	}
	return strings.Join(at, " and ")
}

// run is one of the two, indexed.
type run struct {
	*model.RunDetail
	name string
	// actions are the successful calls that may change something, and lookUps those that only read.
	actions, lookUps []toolcall.Call
	// rows gives the row of each step.
	rows map[int]int
}

func newRun(name string, d *model.RunDetail, calls []toolcall.Call) *run {
	r := &run{RunDetail: d, name: name, rows: map[int]int{}}
	for _, call := range calls {
		if toolcall.MayChange(call.Tool) {
			r.actions = append(r.actions, call)
		} else if toolcall.EffectOf(call.Tool) == toolcall.Reads {
			r.lookUps = append(r.lookUps, call)
		}
	}
	return r
}

// callDifferences words the calls that two runs do not share.
func callDifferences(mismatches []toolcall.Mismatch, aspect Aspect, matters bool) (found []Difference) {
	for _, m := range mismatches {
		d := Difference{Aspect: aspect, Matters: matters}
		switch {
		case m.B == nil:
			d.A, d.Reason = &m.A.Step, fmt.Sprintf("only A has the call %s", m.A)
		case m.A == nil:
			d.B, d.Reason = &m.B.Step, fmt.Sprintf("only B has the call %s", m.B)
		default:
			d.A, d.B = &m.A.Step, &m.B.Step
			d.Reason = fmt.Sprintf("tool %s differs in its input: %s", term.Line(m.A.Tool, 60), toolcall.Describe(m.A.Arguments.ChangesTo(m.B.Arguments), "in A", "in B"))
		}
		found = append(found, d)
	}
	return found
}

// trouble is what went wrong with a step. Its zero value is nothing.
type trouble struct {
	step     string
	status   model.Status
	findings string
}

func troubleOf(s *model.Step) trouble {
	if len(s.Findings) == 0 && toolcall.Succeeded(s) {
		return trouble{}
	}
	return trouble{operationOf(s), s.Status, strings.Join(slices.Sorted(slices.Values(s.FindingCodes())), ", ")}
}

// operationOf is shared by the steps of which one can make up for another.
func operationOf(s *model.Step) string {
	if s.Kind == model.KindLLM {
		return string(s.Kind)
	}
	return string(s.Kind) + " " + s.Name
}

// failures lists what went wrong in r more often than in other. One matters unless the same operation later went well.
func (r *run) failures(other *run) (found []Difference) {
	shared, lastGood := map[trouble]int{}, map[string]int{}
	for i := range other.Timeline {
		shared[troubleOf(&other.Timeline[i])]++
	}
	for i := range r.Timeline {
		if s := &r.Timeline[i]; troubleOf(s) == (trouble{}) {
			lastGood[operationOf(s)] = i
		}
	}
	for i := range r.Timeline {
		s := &r.Timeline[i]
		t := troubleOf(s)
		shared[t]--
		if t == (trouble{}) || shared[t] >= 0 {
			continue
		}
		// A loop or a leak is not undone by the calls that follow it.
		retried := lastGood[t.step] > i && !toolcall.Succeeded(s)
		what := fmt.Sprintf("%s %s has %s", s.Kind, s.Name, cmp.Or(t.findings, "the status "+string(t.status)))
		if len(s.Findings) > 0 {
			what = cmp.Or(s.Findings[0].Detail, what)
		}
		d := Difference{Aspect: Failure, Matters: !retried, Reason: fmt.Sprintf("only in %s, %s", r.name, term.Line(what, 200))}
		if retried {
			d.Reason += "; a later call worked"
		}
		if r.name == "A" {
			d.A = &s.Index
		} else {
			d.B = &s.Index
		}
		found = append(found, d)
	}
	return found
}

// rowDifferences finds what only the alignment shows. agreed says that the runs made the same changes, and some.
func rowDifferences(rows []Row, a, b *run, agreed bool) (found []Difference) {
	var models, turns bool
	for _, row := range rows {
		either := cmp.Or(row.A, row.B)
		// The calls of tools are compared in any order, and a model's turns follow from them.
		structural := slices.Contains([]model.Kind{model.KindTool, model.KindLLM, model.KindNode, model.KindOther, model.KindError}, either.Kind)
		d := Difference{Matters: !agreed}
		switch {
		case !row.differs():
			continue
		case row.State == Changed && row.Differs[0] == "model" && !models:
			d.Aspect, d.Matters, models = Model, true, true
		case row.State == Changed && row.Differs[0] == "output" && toolcall.EffectOf(either.Name) != toolcall.Talks:
			d.Aspect = Outcome
		case row.State == Changed && row.Differs[0] == "input" && !structural:
			d.Aspect = LookUp
		case row.State != Changed && !structural:
			d.Aspect = Course
		case row.State != Changed && !turns:
			d.Aspect, d.Matters, turns = Course, false, true
		default:
			continue
		}
		switch row.State {
		case OnlyA:
			d.A, d.Reason = &row.A.Index, "only A has "+label(row.A)
		case OnlyB:
			d.B, d.Reason = &row.B.Index, "only B has "+label(row.B)
		default:
			d.A, d.B, d.Reason = &row.A.Index, &row.B.Index, changeReason(row, &a.Timeline[row.A.Index], &b.Timeline[row.B.Index])
		}
		if d.Aspect == Course && structural {
			d.Reason = "the order or number of their steps differs from here on"
		}
		found = append(found, d)
	}
	return found
}
