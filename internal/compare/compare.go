// Package compare aligns the steps of two runs and says where they part and
// what that changed in time, tokens and cost.
package compare

import (
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/agentcol/agentcol/internal/model"
)

// Result is run B measured against run A.
type Result struct {
	A model.Run `json:"a"`
	B model.Run `json:"b"`
	// Changes holds B's figures less A's.
	Changes Changes `json:"changes"`
	// PromptDiffers and AnswerDiffers are false unless both runs recorded one.
	PromptDiffers bool `json:"prompt_differs"`
	AnswerDiffers bool `json:"answer_differs"`
	// FirstDivergence is nil when the runs took the same steps with the same outcomes.
	FirstDivergence *Divergence `json:"first_divergence"`
	// Approximate is set when the runs are so far apart that a better alignment may exist.
	Approximate bool `json:"approximate"`
	// ContentSkipped counts the pairs whose inputs and outputs were not read.
	ContentSkipped int `json:"content_skipped"`
	// Rows holds each run's steps in order, apart from framework plumbing.
	Rows []Row `json:"rows"`
}

// Changes are differences of totals.
type Changes struct {
	DurationMS   float64 `json:"duration_ms"`
	ActiveMS     float64 `json:"active_ms"`
	Steps        int64   `json:"steps"`
	LLMCalls     int64   `json:"llm_calls"`
	ToolCalls    int64   `json:"tool_calls"`
	InputTokens  int64   `json:"input_tokens"`
	OutputTokens int64   `json:"output_tokens"`
	TotalTokens  int64   `json:"total_tokens"`
	// CostUSD is nil unless both costs are known.
	CostUSD  *float64 `json:"cost_usd"`
	Errors   int64    `json:"errors"`
	Warnings int64    `json:"warnings"`
}

// Divergence is the row at which two runs part.
type Divergence struct {
	Row int `json:"row"`
	// A and B are step indexes; one is nil where the other run alone has the step.
	A      *int   `json:"a"`
	B      *int   `json:"b"`
	Reason string `json:"reason"`
}

// State says how the two sides of a Row relate.
type State string

// The states of a Row.
const (
	Same    State = "same"
	Changed State = "changed"
	OnlyA   State = "only_a"
	OnlyB   State = "only_b"
)

// Row is a step of A beside its counterpart in B. One side may be nil.
type Row struct {
	State State `json:"state"`
	A     *Side `json:"a"`
	B     *Side `json:"b"`
	// Differs lists what changed: input, status, findings, output or model.
	Differs []string `json:"differs,omitempty"`
}

// Side is a step without its content.
type Side struct {
	Index       int          `json:"index"`
	ID          string       `json:"id"`
	Depth       int          `json:"depth"`
	Kind        model.Kind   `json:"kind"`
	Name        string       `json:"name"`
	Status      model.Status `json:"status"`
	DurationMS  float64      `json:"duration_ms"`
	TotalTokens *int64       `json:"total_tokens"`
	CostUSD     *float64     `json:"cost_usd"`
	Findings    []string     `json:"finding_codes,omitempty"`
}

// Runs compares two runs. Inputs and outputs count where both steps of a pair have them loaded.
func Runs(a, b *model.RunDetail) Result {
	pairs, exact := alignSteps(a.Timeline, b.Timeline)
	return describe(a, b, pairs, exact)
}

// alignSteps pairs steps of one kind and name, by index. Model calls pair
// whatever their model, since trying another model is a common reason to compare.
func alignSteps(a, b []model.Step) ([]pair, bool) {
	type identity struct {
		kind model.Kind
		name string
	}
	numbers := map[identity]int{}
	number := func(steps []model.Step) (keys, indexes []int) {
		for i := range steps {
			s := &steps[i]
			if s.Noise && len(s.Findings) == 0 {
				continue
			}
			id := identity{s.Kind, s.Name}
			if s.Kind == model.KindLLM {
				id.name = ""
			}
			if _, ok := numbers[id]; !ok {
				numbers[id] = len(numbers)
			}
			keys, indexes = append(keys, numbers[id]), append(indexes, i)
		}
		return keys, indexes
	}
	keysA, indexesA := number(a)
	keysB, indexesB := number(b)
	pairs, exact := align(keysA, keysB)
	for i, p := range pairs {
		if p.a >= 0 {
			pairs[i].a = indexesA[p.a]
		}
		if p.b >= 0 {
			pairs[i].b = indexesB[p.b]
		}
	}
	return pairs, exact
}

func describe(a, b *model.RunDetail, pairs []pair, exact bool) Result {
	r := Result{
		A: a.Run, B: b.Run, Changes: subtract(&b.Run, &a.Run), Approximate: !exact, Rows: make([]Row, len(pairs)),
		PromptDiffers: contentDiffers(a.Input, b.Input), AnswerDiffers: contentDiffers(a.Output, b.Output),
	}
	for i, p := range pairs {
		row := Row{State: Same, A: side(a.Timeline, p.a), B: side(b.Timeline, p.b)}
		switch {
		case row.B == nil:
			row.State = OnlyA
		case row.A == nil:
			row.State = OnlyB
		default:
			if row.Differs = differences(&a.Timeline[p.a], &b.Timeline[p.b], row); row.Differs != nil {
				row.State = Changed
			}
		}
		r.Rows[i] = row
	}
	r.FirstDivergence = firstDivergence(r.Rows, a.Timeline, b.Timeline)
	return r
}

func subtract(b, a *model.Run) Changes {
	c := Changes{
		DurationMS: b.DurationMS - a.DurationMS, ActiveMS: b.ActiveMS - a.ActiveMS, Steps: b.Steps - a.Steps,
		LLMCalls: b.LLMCalls - a.LLMCalls, ToolCalls: b.ToolCalls - a.ToolCalls,
		InputTokens: b.InputTokens - a.InputTokens, OutputTokens: b.OutputTokens - a.OutputTokens, TotalTokens: b.TotalTokens - a.TotalTokens,
		Errors: b.Errors - a.Errors, Warnings: b.Warnings - a.Warnings,
	}
	if a.CostUSD != nil && b.CostUSD != nil {
		c.CostUSD = new(*b.CostUSD - *a.CostUSD)
	}
	return c
}

func side(steps []model.Step, i int) *Side {
	if i < 0 {
		return nil
	}
	s := &steps[i]
	out := &Side{Index: s.Index, ID: s.ID, Depth: s.Depth, Kind: s.Kind, Name: s.Name, Status: s.Status, DurationMS: s.DurationMS}
	// A parent that repeats its children's usage would show it twice.
	if s.Usage != nil && s.Counted != model.CountedBelow {
		out.TotalTokens, out.CostUSD = &s.Usage.TotalTokens, s.CostUSD
	}
	out.Findings = s.FindingCodes()
	slices.Sort(out.Findings)
	return out
}

// hasStableContent is false for the steps that carry a model's words: those
// vary between runs that behave alike, and would make every first call a divergence.
func hasStableContent(s *model.Step) bool {
	return s.Kind != model.KindLLM && s.Kind != model.KindAgent && s.Kind != model.KindNode && s.Kind != model.KindOther
}

// differences lists causes before their effects.
func differences(a, b *model.Step, row Row) (fields []string) {
	note := func(field string, differs bool) {
		if differs {
			fields = append(fields, field)
		}
	}
	note("input", hasStableContent(a) && contentDiffers(a.Input, b.Input))
	note("status", a.Status != b.Status)
	note("findings", !slices.Equal(row.A.Findings, row.B.Findings))
	note("output", hasStableContent(a) && contentDiffers(a.Output, b.Output))
	note("model", a.Name != b.Name)
	return fields
}

// contentDiffers ignores white space and the order of keys.
func contentDiffers(a, b model.Payload) bool {
	return a != b && a != "" && b != "" && canonical(a) != canonical(b)
}

func canonical(p model.Payload) string {
	v := jsontext.Value(p.Text())
	if v.Format(jsontext.ReorderRawObjects(true)) != nil {
		return p.Text()
	}
	return string(v)
}

// NearChange reports whether row i is within context rows of one that is not Same.
func NearChange(rows []Row, i, context int) bool {
	return slices.ContainsFunc(rows[max(0, i-context):min(len(rows), i+context+1)], func(r Row) bool { return r.State != Same })
}
