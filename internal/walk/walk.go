// Package walk reads one run for either engine: which run a ref names, its steps
// with their content, its records as OTLP, and where a text is in it.
package walk

import (
	"cmp"
	"context"
	"iter"
	"slices"

	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/agentcol/agentcol/internal/assemble"
	"github.com/agentcol/agentcol/internal/model"
	"github.com/agentcol/agentcol/internal/place"
	"github.com/agentcol/agentcol/internal/query"
	"github.com/agentcol/agentcol/internal/record"
	"github.com/agentcol/agentcol/internal/rollup"
)

// Source is what an engine fetches.
type Source interface {
	// Assembled gives the run that a ref names as its records now stand, with figures to match.
	Assembled(ctx context.Context, ref string) (*rollup.Run, *assemble.Result, error)
	// Facts gives those of the run's records, in the order of their arrival.
	Facts(ctx context.Context, ref string) ([]*record.Facts, error)
	// NewReader gives a Reader that wants the records of facts which the Source gave.
	NewReader(ctx context.Context, facts []*record.Facts) *Reader
}

// Walker has the methods of a query.Reader that read one run.
type Walker struct{ Source }

// Walk implements query.Reader.
func (w Walker) Walk(ctx context.Context, ref string) (*model.RunDetail, query.Timeline, error) {
	r, result, err := w.Assembled(ctx, ref)
	if err != nil {
		return nil, nil, err
	}
	d := &model.RunDetail{Waits: result.ModelWaits(), Advice: result.Advice()}
	if place.IsRunless(r.Name) {
		d.Advice = []model.Advice{{Code: "no_run_id", Text: "These events have no run_id, so they are listed together. Give the events of each run one."}}
	}
	d.Run, err = r.Model()
	if err != nil {
		return nil, nil, err
	}
	err = w.readOutcome(ctx, result, d)
	return d, func(content query.Content) iter.Seq2[model.Step, error] {
		return w.steps(ctx, result, result.Steps, content)
	}, err
}

// readOutcome fills in the run's own input, output and error.
func (w Walker) readOutcome(ctx context.Context, result *assemble.Result, d *model.RunDetail) (err error) {
	read := func(facts []*record.Facts) ([]record.Record, error) { return w.NewReader(ctx, facts).Next(len(facts)) }
	d.Input, _, err = rollup.Input(read, result.Inputs())
	if err != nil {
		return err
	}
	if cause := result.Cause(); cause != nil {
		records, err := read(cause.Parts)
		if err != nil {
			return err
		}
		d.Error = cmp.Or(failureOf(cause, records), cause.Note)
	}
	if last := result.Output(); last != nil {
		records, err := read(last.Parts)
		d.Output = record.ContentOf(records).Output
		return err
	}
	return nil
}

// failureOf gives the whole text of a step's failure, from its records, or "" if it did not fail.
func failureOf(step *assemble.Step, records []record.Record) string {
	if !step.Status.Failed() && step.Status != model.Status(model.RunFailed) {
		return ""
	}
	for _, rec := range records {
		if text := rec.Failure(); text != "" {
			return text
		}
	}
	return step.Note
}

// Detail implements query.Reader.
func (w Walker) Detail(ctx context.Context, ref string, content query.Content) (*model.RunDetail, error) {
	d, timeline, err := w.Walk(ctx, ref)
	if err != nil {
		return nil, err
	}
	d.Timeline, err = collect(timeline(content), int(d.Steps))
	return d, err
}

func collect[T any](items iter.Seq2[T, error], expected int) ([]T, error) {
	all := make([]T, 0, expected)
	for item, err := range items {
		if err != nil {
			return nil, err
		}
		all = append(all, item)
	}
	return all, nil
}

// Steps implements query.Reader.
func (w Walker) Steps(ctx context.Context, ref string, ids ...string) ([]model.Step, error) {
	_, result, err := w.Assembled(ctx, ref)
	if err != nil {
		return nil, err
	}
	wanted := make(map[int64]bool, len(ids))
	for _, id := range ids {
		if key, ok := assemble.ParseStepID(id); ok {
			wanted[key] = true
		}
	}
	chosen := slices.DeleteFunc(slices.Clone(result.Steps), func(step *assemble.Step) bool {
		return !wanted[step.Key] && !slices.ContainsFunc(step.Parts, func(f *record.Facts) bool { return wanted[f.Key] })
	})
	return collect(w.steps(ctx, result, chosen, query.WithAttributes), len(chosen))
}

func (w Walker) steps(ctx context.Context, result *assemble.Result, chosen []*assemble.Step, content query.Content) iter.Seq2[model.Step, error] {
	return func(yield func(model.Step, error) bool) {
		var wanted []*record.Facts
		if content != query.NoContent {
			for _, step := range chosen {
				wanted = append(wanted, step.Parts...)
			}
		}
		reader := w.NewReader(ctx, wanted)
		for _, step := range chosen {
			m := result.Model(step)
			records, err := reader.Next(len(step.Parts))
			if len(records) > 0 {
				c := record.ContentOf(records)
				m.Input, m.Output, m.System = c.Input, c.Output, c.System
				if content == query.WithAttributes {
					m.Attributes = record.AttributesOf(records)
					if whole := failureOf(step, records); whole != m.Error {
						m.ErrorText = whole
					}
				}
			}
			if !yield(m, err) || err != nil {
				return
			}
		}
	}
}

// bytesPerPart is about how much OTLP Records gives at a time.
const bytesPerPart = 4 << 20

// Records implements query.Reader.
func (w Walker) Records(ctx context.Context, ref string, visit func(ptrace.Traces, plog.Logs) error) error {
	facts, err := w.Facts(ctx, ref)
	if err != nil {
		return err
	}
	reader := w.NewReader(ctx, facts)
	var part []record.Record
	bytes := 0
	for left := len(facts); left > 0; left-- {
		records, err := reader.Next(1)
		if err != nil {
			return err
		}
		for _, rec := range records {
			part, bytes = append(part, rec), bytes+rec.Size()
		}
		if bytes < bytesPerPart && left > 1 {
			continue
		}
		td, ld, err := record.Decode(part)
		if err != nil {
			return err
		}
		if err := visit(td, ld); err != nil {
			return err
		}
		part, bytes = nil, 0
	}
	return nil
}
