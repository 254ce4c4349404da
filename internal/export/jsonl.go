// Package export writes stored runs as events, OTLP, Markdown or ATIF, or sends
// them to an OTLP endpoint. But for ATIF, it holds the content of only a few steps at a time.
package export

import (
	"bufio"
	"cmp"
	"context"
	"io"
	"strings"

	"github.com/agentcol/agentcol/internal/model"
	"github.com/agentcol/agentcol/internal/query"
	"github.com/agentcol/agentcol/internal/term"
)

// JSONL writes a run as agent events, one a line, which import reads back to
// the same totals. It writes steps, not records, so a call that was reported
// twice is one event.
func JSONL(ctx context.Context, w io.Writer, s query.Reader, ref string) error {
	run, timeline, err := s.Walk(ctx, ref)
	if err != nil {
		return err
	}
	whole, err := survey(run, timeline)
	if err != nil {
		return err
	}
	out := bufio.NewWriter(w)
	write := func(e *event) {
		_, _ = out.Write(term.EscapeJSON(e.line)) // Flush reports the first error.
		_, _ = out.WriteString("}\n")
	}
	// Events that have no run id are no run, and so have no start or end.
	if run.RunID != nil {
		write(startEvent(run))
	}
	// above holds the step ids of the next step's ancestors, after that of the step that covers them all.
	above := []string{""}
	if e, covers := rootUsageEvent(run, whole); e != nil {
		id, err := rootEventID(ctx, s, run, whole)
		if err != nil {
			return err
		}
		e.text("event_id", id)
		write(e)
		if covers {
			above[0] = rootStepID
		}
	}
	stepsHaveAttributes := false
	for step, err := range timeline(query.WithAttributes) {
		if err != nil {
			return err
		}
		above = above[:min(len(above), step.Depth+1)]
		e := stepEvent(run, &step, above[len(above)-1])
		write(e)
		stepsHaveAttributes = stepsHaveAttributes || e.has["attributes"]
		above = append(above, stepID(&step))
	}
	if run.RunID != nil && !whole.midStep {
		write(endEvent(run, whole))
	}
	if run.RunID != nil && stepsHaveAttributes {
		write(attributesEvent(run))
	}
	for _, label := range run.LabelDetails {
		write(labelEvent(run, label))
	}
	return out.Flush()
}

// outline is what the events that stand for a whole run need to know of its steps.
type outline struct {
	// midStep is set if the run is known to be under way. A run that is active
	// only because it spoke lately may well be over, and would be read back as
	// abandoned if it had a start and no end.
	midStep bool
	// failure is that of the run's root, which is on record only as a finding of the last step.
	failure string
	// usage and cost are the run's, less what its steps count for.
	usage model.Usage
	cost  float64
	// unpriced counts the run's calls without a full price that are none of its steps.
	unpriced int64
	ids      map[string]bool
}

func survey(run *model.RunDetail, timeline query.Timeline) (*outline, error) {
	o := &outline{unpriced: run.Unpriced, cost: *cmp.Or(run.CostUSD, new(0.0)), ids: map[string]bool{}, usage: model.Usage{
		InputTokens: run.InputTokens, OutputTokens: run.OutputTokens,
		CacheReadTokens: run.CacheReadTokens, CacheWriteTokens: run.CacheWriteTokens, ReasoningTokens: run.ReasoningTokens,
	}}
	for step, err := range timeline(query.NoContent) {
		if err != nil {
			return nil, err
		}
		o.ids[step.ID] = true
		o.midStep = o.midStep || step.Status == model.StatusRunning
		for _, f := range step.Findings {
			if _, cause, _ := strings.Cut(f.Detail, ": "); f.Code == "run_error" && step.Kind != model.KindError {
				o.failure = cmp.Or(o.failure, cause)
			}
		}
		o.cost -= *cmp.Or(step.CostUSD, new(0.0))
		if step.CostIsBound || step.CostUSD == nil && step.Counted == model.CountedYes {
			o.unpriced--
		}
		if u, rest := step.Usage, &o.usage; step.Counted == model.CountedYes {
			rest.InputTokens -= u.InputTokens
			rest.OutputTokens -= u.OutputTokens
			rest.CacheReadTokens -= u.CacheReadTokens
			rest.CacheWriteTokens -= u.CacheWriteTokens
			rest.ReasoningTokens -= u.ReasoningTokens
		}
	}
	o.usage.TotalTokens = o.usage.InputTokens + o.usage.OutputTokens
	return o, nil
}
