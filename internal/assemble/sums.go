package assemble

import (
	"slices"
	"time"

	"github.com/agentcol/agentcol/internal/model"
	"github.com/agentcol/agentcol/internal/record"
)

// Sums are figures that add up exactly.
type Sums struct {
	Steps, LLMCalls, ToolCalls, Runs, Failures, Micros int64
	record.Usage
	CostNano, Priced, Unpriced, Missing int64
}

// Micros gives a duration for adding up. A year is the most it counts for,
// so that spans whose clocks begin in 1970 cannot overflow a sum.
func Micros(nanos int64) int64 {
	return min(time.Duration(nanos), 365*24*time.Hour).Round(time.Microsecond).Microseconds()
}

// Fields lists the sums in the order of the store's columns.
func (s *Sums) Fields() [15]*int64 {
	return [...]*int64{
		&s.Steps, &s.LLMCalls, &s.ToolCalls, &s.Runs, &s.Failures, &s.Micros,
		&s.Input, &s.Output, &s.CacheRead, &s.CacheWrite, &s.Reasoning, &s.CostNano, &s.Priced, &s.Unpriced, &s.Missing,
	}
}

// Add adds other, times a factor.
func (s *Sums) Add(other *Sums, factor int64) {
	// Going through Fields takes several times as long, and this is done for each step and each bucket.
	s.Steps += factor * other.Steps
	s.LLMCalls += factor * other.LLMCalls
	s.ToolCalls += factor * other.ToolCalls
	s.Runs += factor * other.Runs
	s.Failures += factor * other.Failures
	s.Micros += factor * other.Micros
	s.Input += factor * other.Input
	s.Output += factor * other.Output
	s.CacheRead += factor * other.CacheRead
	s.CacheWrite += factor * other.CacheWrite
	s.Reasoning += factor * other.Reasoning
	s.CostNano += factor * other.CostNano
	s.Priced += factor * other.Priced
	s.Unpriced += factor * other.Unpriced
	s.Missing += factor * other.Missing
}

// Totals gives the sums as users see them.
func (s *Sums) Totals() model.Totals {
	t := model.Totals{
		LLMCalls: s.LLMCalls, ToolCalls: s.ToolCalls, InputTokens: s.Input, OutputTokens: s.Output, TotalTokens: s.Input + s.Output,
		CacheReadTokens: s.CacheRead, CacheWriteTokens: s.CacheWrite, ReasoningTokens: s.Reasoning, UsageMissing: s.Missing, Unpriced: s.Unpriced,
	}
	if s.Priced > 0 {
		t.CostUSD = new(float64(s.CostNano) / 1e9)
	}
	return t
}

// addStep adds what one step, or a root, contributes.
func (s *Sums) addStep(step *Step) {
	if !step.root {
		s.Steps++
		s.Micros += Micros(step.duration())
	}
	if step.isCall(model.KindLLM) {
		s.LLMCalls++
	} else if step.isCall(model.KindTool) {
		s.ToolCalls++
	}
	if step.Status.Failed() && !step.root && !step.wrapper {
		s.Failures++
	}
	// A cost of 0 on a step that used nothing, such as a failed tool, does not make the run's cost known.
	if step.Has(record.HasCost) && step.counted != model.CountedBelow && (step.CostNano > 0 || step.counted != "") {
		s.Priced++
		s.CostNano += step.CostNano
	}
	if step.counted == model.CountedMissing || step.short {
		s.Missing++
	}
	if step.counted == model.CountedYes {
		s.Add(&Sums{Usage: step.Usage}, 1)
	}
	if step.isUnpriced() || step.hasBoundCost() {
		s.Unpriced++
	}
}

// tally fills in the run's counts.
func (r *Result) tally() {
	run := &r.Run
	run.Kinds, run.Findings = map[model.Kind]int64{}, []string{}
	sums := &r.Sums
	sums.Runs = 1
	for _, s := range r.Roots {
		sums.addStep(s)
	}
	for _, s := range r.Steps {
		sums.addStep(s)
		if s.Kind != "" && !s.wrapper && !s.redone && !s.Has(record.Noise) {
			run.Kinds[s.Kind]++
		}
		run.Estimated = run.Estimated || s.Has(record.Estimated)
		switch {
		case s.isCall(model.KindLLM) && s.Status.Failed():
			run.FailedLLMCalls++
		case s.isCall(model.KindTool) && s.Status.Failed():
			run.FailedToolCalls++
		case s.isCall(model.KindTool) && isRefusal(s.Status):
			run.BlockedToolCalls++
		case s.Kind == model.KindMemory && s.Has(record.MemorySave):
			run.MemorySaves++
		case s.Kind == model.KindMemory:
			run.MemoryRecalls++
		}
		for _, f := range s.Findings {
			if f.Severity == model.SeverityError {
				run.Errors++
			} else {
				run.Warnings++
			}
			if !slices.Contains(run.Findings, f.Code) {
				run.Findings = append(run.Findings, f.Code)
			}
		}
	}
	run.Steps, run.Totals = sums.Steps, sums.Totals()
}

// BucketKey says where sums belong in the activity of a whole database.
type BucketKey struct {
	// Minute is the start of the minute, in Unix seconds.
	Minute int64
	// Type is the steps' event type. Group is "model" or "tool" with its Name, or
	// "run" for the run as a whole, "hidden" for model calls that are not on record, or empty.
	Type, Group, Name string
}

// Bucket is a run's share of one period's activity.
type Bucket struct {
	BucketKey
	Sums
}

// Buckets splits the figures by minute, type of step, and model or tool. Unless
// isRun is set, the steps are not counted as a run.
func (r *Result) Buckets(isRun bool) []Bucket {
	minute := func(nanos int64) int64 { return nanos / int64(time.Minute) * 60 }
	whole := Bucket{BucketKey{Minute: minute(r.start), Group: "run"}, Sums{Runs: 1, Micros: Micros(r.end - r.start - Length(r.Waits))}}
	if r.Final == model.RunFailed {
		whole.Failures = 1
	}
	buckets := make([]Bucket, 0, 8)
	if isRun {
		buckets = append(buckets, whole)
	}
	positions := map[BucketKey]int{}
	for _, group := range [][]*Step{r.Roots, r.Steps} {
		for _, s := range group {
			key := BucketKey{Minute: minute(s.Start), Type: s.Type()}
			switch {
			case s.isCall(model.KindTool):
				key.Group, key.Name = "tool", s.StepName()
			case s.isCall(model.KindLLM) || s.counted == model.CountedYes || (s.counted == "" && s.Has(record.HasCost)):
				key.Group, key.Name = "model", s.Model
			case s.short:
				key.Group = "hidden"
			case s.root:
				continue
			}
			i, ok := positions[key]
			if !ok {
				i, positions[key], buckets = len(buckets), len(buckets), append(buckets, Bucket{BucketKey: key})
			}
			buckets[i].addStep(s)
		}
	}
	return buckets
}
