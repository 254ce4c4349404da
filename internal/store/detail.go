package store

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"slices"

	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/agentcol/agentcol/internal/assemble"
	"github.com/agentcol/agentcol/internal/model"
	"github.com/agentcol/agentcol/internal/query"
	"github.com/agentcol/agentcol/internal/record"
)

// findRun gives the run that ref names: an id, model.NoRun or, unless exact
// is set, a unique prefix of an id or "" for the latest run.
func findRun(q querier, ref string, exact bool) (*rollup, error) {
	var r rollup
	if ref == "" && !exact {
		found, err := one(q, selectRuns+` WHERE listed = 1 AND +session != 0 ORDER BY end_ns DESC, id DESC LIMIT 1`, nil, r.fields()...)
		if !found && err == nil {
			err = fmt.Errorf("the latest run: %w: the database has no runs yet", query.ErrNotFound)
		}
		return &r, err
	}
	if found, err := one(q, selectRuns+` WHERE `+namedRun, []any{ref}, r.fields()...); found || err != nil {
		return &r, err
	}
	var names []string
	if !exact {
		// A link to a deleted run must not lead to another whose id only starts the same.
		if deleted, err := one(q, `SELECT 1 FROM deleted WHERE scope = ? AND key = ?`, []any{scopeNamed(ref), wholeRun}, new(int)); deleted || err != nil {
			return nil, cmp.Or(err, fmt.Errorf("run %q: %w: it was deleted", ref, query.ErrNotFound))
		}
		err := each(q, selectRuns+` WHERE run_id >= ? AND run_id < ? AND +session != 0 LIMIT 2`, []any{ref, prefixEnd(ref)}, r.fields(), func() error {
			names = append(names, r.name)
			return nil
		})
		if err != nil || len(names) == 1 {
			return &r, err
		}
	}
	if len(names) > 1 {
		return nil, fmt.Errorf("run %q is %w: it could be %q or %q", ref, query.ErrAmbiguous, names[0], names[1])
	}
	return nil, fmt.Errorf("run %q: %w", ref, query.ErrNotFound)
}

// Run gives the run that ref names: an id, a unique prefix of one, model.NoRun, or "" for the latest.
func (s *Store) Run(ctx context.Context, ref string) (run model.Run, err error) {
	err = s.readSettled(ctx, func(q querier) error {
		r, err := findRun(q, ref, false)
		if err == nil {
			run, err = r.model()
		}
		return err
	})
	return run, err
}

// Walk implements query.Reader.
func (s *Store) Walk(ctx context.Context, ref string) (*model.RunDetail, query.Timeline, error) {
	r, result, err := s.assembled(ctx, ref)
	if err != nil {
		return nil, nil, err
	}
	d := &model.RunDetail{Waits: result.ModelWaits(), Advice: result.Advice()}
	if isRunless(r.name) {
		d.Advice = []model.Advice{{Code: "no_run_id", Text: "These events have no run_id, so they are listed together. Give the events of each run one."}}
	}
	if d.Run, err = r.model(); err != nil {
		return nil, nil, err
	}
	err = s.readOutcome(ctx, result, d)
	return d, func(content query.Content) iter.Seq2[model.Step, error] {
		return s.steps(ctx, result, result.Steps, content)
	}, err
}

// readOutcome fills in the run's own input, output and error.
func (s *Store) readOutcome(ctx context.Context, result *assemble.Result, d *model.RunDetail) error {
	return s.read(ctx, func(q querier) (err error) {
		read := func(facts []*record.Facts) ([]record.Record, error) { return readRecords(q, facts) }
		if d.Input, _, err = runInput(read, result.Inputs()); err != nil {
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
	})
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
func (s *Store) Detail(ctx context.Context, ref string, content query.Content) (*model.RunDetail, error) {
	d, timeline, err := s.Walk(ctx, ref)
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
func (s *Store) Steps(ctx context.Context, ref string, ids ...string) ([]model.Step, error) {
	_, result, err := s.assembled(ctx, ref)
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
	return collect(s.steps(ctx, result, chosen, query.WithAttributes), len(chosen))
}

func (s *Store) steps(ctx context.Context, result *assemble.Result, chosen []*assemble.Step, content query.Content) iter.Seq2[model.Step, error] {
	return func(yield func(model.Step, error) bool) {
		var wanted []*record.Facts
		if content != query.NoContent {
			for _, step := range chosen {
				wanted = append(wanted, step.Parts...)
			}
		}
		reader := s.newRecordReader(ctx, wanted)
		for _, step := range chosen {
			m := result.Model(step)
			records, err := reader.next(len(step.Parts))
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
func (s *Store) Records(ctx context.Context, ref string, visit func(ptrace.Traces, plog.Logs) error) error {
	var facts []stored
	if err := s.readRun(ctx, ref, func(q querier, r *rollup) (err error) { facts, err = readFacts(q, r); return err }); err != nil {
		return err
	}
	reader := s.newRecordReader(ctx, factsOf(facts))
	var part []record.Record
	bytes := 0
	for left := len(facts); left > 0; left-- {
		records, err := reader.next(1)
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
