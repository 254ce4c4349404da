package rollup

import (
	"cmp"
	"encoding/json"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/agentcol/agentcol/internal/assemble"
	"github.com/agentcol/agentcol/internal/model"
	"github.com/agentcol/agentcol/internal/place"
	"github.com/agentcol/agentcol/internal/query"
	"github.com/agentcol/agentcol/internal/record"
)

// maxPrompt is about how many bytes of its prompt a Run holds.
const maxPrompt = 200

// ReadFunc gives the whole records of which facts are the small part, less any that have been deleted.
type ReadFunc func(facts []*record.Facts) ([]record.Record, error)

// Apply replaces the run's figures with an assembly's, and gives its Buckets.
func (r *Run) Apply(result *assemble.Result, policy *query.Policy, now time.Time, read ReadFunc) ([]assemble.Bucket, error) {
	from, stale, err := r.promptFrom(result)
	if stale {
		var prompt string
		_, prompt, err = Input(read, result.Inputs())
		r.Prompt = strings.Clone(record.Clip(prompt, maxPrompt)) // prompt may be in a batch's buffer.
	}
	if err != nil {
		return nil, err
	}
	// An annotation does not end a run again.
	if stillOver := r.Open == "" && result.Open == "" && r.TouchedMS != 0 && r.TouchedMS <= r.EndsMS; !stillOver {
		r.EndsMS = r.EndTime(result, policy, now)
	}
	if err := r.take(result, from); err != nil {
		return nil, err
	}
	buckets := result.Buckets(!place.IsRunless(r.Name))
	r.takeProfile(result, buckets)
	return buckets, nil
}

// Show gives the run the figures of an assembly, for showing it: its prompt and its
// profile stay as they were. One that was behind its records also gets its end anew.
func (r *Run) Show(result *assemble.Result, behind bool, policy *query.Policy) error {
	if behind {
		r.EndsMS = r.EndTime(result, policy, time.Now())
	}
	return r.take(result, 0)
}

// NeedsPrompt reports whether Apply will read the result's Inputs.
func (r *Run) NeedsPrompt(result *assemble.Result) bool {
	_, stale, _ := r.promptFrom(result) // Apply reports the error.
	return stale
}

// promptFrom stands for the records that hold the prompt, and reports whether it was read from others.
func (r *Run) promptFrom(result *assemble.Result) (from int64, stale bool, err error) {
	for _, s := range result.Inputs() {
		for _, part := range s.Parts {
			from += part.Seq
		}
	}
	d, err := readDetails(r.Details)
	return from, err == nil && d.promptFrom != from, err
}

// Input gives the first input in which a user's words can be found, or else the first.
func Input(read ReadFunc, inputs []*assemble.Step) (input model.Payload, prompt string, err error) {
	for _, s := range inputs {
		records, err := read(s.Parts)
		if err != nil {
			return "", "", err
		}
		candidate := record.ContentOf(records).Input
		if prompt := record.Prompt(candidate); prompt != "" {
			return candidate, prompt, nil
		}
		if s.Kind != model.KindLLM {
			input = cmp.Or(input, candidate)
		}
	}
	return input, input.Text(), nil
}

// EndTime gives what EndsMS is for an assembly.
func (r *Run) EndTime(result *assemble.Result, policy *query.Policy, now time.Time) int64 {
	policy = cmp.Or(policy, &query.Policy{})
	switch {
	case result.Open == model.RunWaiting:
		return math.MaxInt64
	case r.TouchedMS == 0:
		return 0
	case result.Open == "":
		return now.UnixMilli()
	case result.Announced:
		return r.TouchedMS + cmp.Or(policy.AbandonAfter, model.DefaultAbandonAfter).Milliseconds()
	}
	return r.TouchedMS + cmp.Or(policy.IdleTimeout, model.DefaultIdleTimeout).Milliseconds()
}

func nanos(ms float64) int64 { return int64(ms*1e6 + 0.5) }

func count(b bool) int64 {
	if b {
		return 1
	}
	return 0
}

// take replaces the run's figures with an assembly's, all but the prompt.
func (r *Run) take(result *assemble.Result, promptFrom int64) error {
	run := &result.Run
	r.Open, r.Final, r.Stop, r.Codes = string(result.Open), string(result.Final), r.Stop || result.Stop, ""
	if len(run.Findings) > 0 {
		r.Codes = "," + strings.Join(run.Findings, ",") + ","
	}
	r.Figures = Figures{
		Agent: run.Agent, User: run.UserID, Start: run.StartedAt.UnixNano(), End: run.EndedAt.UnixNano(),
		Errors: run.Errors, Warnings: run.Warnings, Recalls: run.MemoryRecalls, Saves: run.MemorySaves, Sums: result.Sums, Prompt: r.Prompt,
	}
	r.SessionID = result.Session
	if place.IsRunless(r.Name) {
		// Events with no run are of no one conversation, and nothing that could be under way.
		r.SessionID, r.Open, r.Final = "", "", string(model.RunCompleted)
	}
	r.Active = r.End - r.Start - assemble.Length(result.Waits)
	d := details{
		failedTools: run.FailedToolCalls, blockedTools: run.BlockedToolCalls, failedCalls: run.FailedLLMCalls, firstEvent: nanos(run.FirstEventMS),
		estimated: count(run.Estimated), stoppable: count(run.Stoppable && !place.IsRunless(r.Name)), waits: result.Waits, promptFrom: promptFrom,
	}
	if s := run.Slowest; s != nil {
		d.slowestIndex, d.slowestNanos, d.slowestName = int64(s.Index)+1, nanos(s.DurationMS), s.Name
	}
	for _, kind := range slices.Sorted(maps.Keys(run.Kinds)) {
		d.kinds = append(d.kinds, kindCount{string(kind), run.Kinds[kind]})
	}
	if len(result.Budgets) > 0 {
		budgets, err := json.Marshal(result.Budgets)
		if err != nil {
			return err
		}
		d.budgets = string(budgets)
	}
	p := record.NewPacker(make([]byte, 0, 64))
	d.pack(&p)
	r.Details = p.Bytes()
	p = record.NewPacker(make([]byte, 0, 64))
	result.Traits.Pack(&p)
	r.Traits = p.Bytes()
	return nil
}
