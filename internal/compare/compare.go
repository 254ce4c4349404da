// Package compare aligns the steps of two runs, says which of their differences
// matter, and what those changed in time, tokens and cost.
package compare

import (
	"slices"

	"github.com/agentcol/agentcol/internal/model"
)

// Result is run B measured against run A.
type Result struct {
	A model.Run `json:"a"`
	B model.Run `json:"b"`
	// Changes holds B's figures less A's.
	Changes  Changes  `json:"changes"`
	Likeness Likeness `json:"likeness"`
	// Summary puts Likeness into words, with the reason.
	Summary string `json:"summary"`
	// Differences are in order of weight, and MoreDifferences counts those left out.
	Differences     []Difference `json:"differences"`
	MoreDifferences int          `json:"more_differences"`
	// PromptDiffers and AnswerDiffers are false where that is not known.
	PromptDiffers bool `json:"prompt_differs"`
	AnswerDiffers bool `json:"answer_differs"`
	// FirstDivergence is the earliest step that differs in a way that matters, or nil.
	FirstDivergence *Divergence `json:"first_divergence"`
	// Approximate is set when the runs are so far apart that a better alignment may exist.
	Approximate bool `json:"approximate"`
	// ContentSkipped counts the pairs whose inputs and outputs were not read.
	ContentSkipped int `json:"content_skipped"`
	// Rows holds each run's steps in order, apart from framework plumbing.
	Rows []Row `json:"rows"`
}

// Likeness says how two runs relate as a whole.
type Likeness string

// The degrees of likeness.
const (
	Identical Likeness = "same"
	// Similar runs differ only as good runs of one task do.
	Similar   Likeness = "similar"
	Different Likeness = "different"
	// Undecided runs show no difference that matters, but some of their content cannot be compared.
	Undecided Likeness = "unknown"
)

// Changes are differences of totals.
type Changes struct {
	DurationMS float64 `json:"duration_ms"`
	ActiveMS   float64 `json:"active_ms"`
	Steps      int64   `json:"steps"`
	LLMCalls   int64   `json:"llm_calls"`
	ToolCalls  int64   `json:"tool_calls"`
	// Tokens and cost are nil if either run's figure is unknown, or only a lower bound.
	InputTokens  *int64   `json:"input_tokens"`
	OutputTokens *int64   `json:"output_tokens"`
	TotalTokens  *int64   `json:"total_tokens"`
	CostUSD      *float64 `json:"cost_usd"`
	Errors       int64    `json:"errors"`
	Warnings     int64    `json:"warnings"`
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
	// Unknown is a pair that shows no difference, but whose content was masked, cut, withheld or not recorded.
	Unknown State = "unknown"
)

// Row is a step of A beside its counterpart in B. One side may be nil.
type Row struct {
	State State `json:"state"`
	A     *Side `json:"a"`
	B     *Side `json:"b"`
	// Differs lists what changed: input, status, findings, output, model or, for a model call, the calls that it asked for.
	Differs []string `json:"differs,omitempty"`
	// Matters is set if a Difference that matters is in this row.
	Matters bool `json:"matters,omitempty"`
}

// differs reports whether the row is known to differ.
func (r Row) differs() bool { return r.State != Same && r.State != Unknown }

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

func subtract(b, a *model.Run) Changes {
	c := Changes{
		DurationMS: b.DurationMS - a.DurationMS, ActiveMS: b.ActiveMS - a.ActiveMS, Steps: b.Steps - a.Steps,
		LLMCalls: b.LLMCalls - a.LLMCalls, ToolCalls: b.ToolCalls - a.ToolCalls, Errors: b.Errors - a.Errors, Warnings: b.Warnings - a.Warnings,
	}
	if a.UsageMissing+b.UsageMissing > 0 {
		return c
	}
	c.InputTokens, c.OutputTokens, c.TotalTokens = new(b.InputTokens-a.InputTokens), new(b.OutputTokens-a.OutputTokens), new(b.TotalTokens-a.TotalTokens)
	if a.CostUSD != nil && b.CostUSD != nil && a.Unpriced+b.Unpriced == 0 {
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

// NearChange reports whether row i is within context rows of one that differs.
func NearChange(rows []Row, i, context int) bool {
	return slices.ContainsFunc(rows[max(0, i-context):min(len(rows), i+context+1)], Row.differs)
}
