package store

import (
	"context"
	"fmt"
	"slices"

	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/agentcol/agentcol/internal/assemble"
	"github.com/agentcol/agentcol/internal/model"
	"github.com/agentcol/agentcol/internal/record"
)

// Content says how much of each step Detail loads.
type Content int

// The amounts of content.
const (
	// NoContent leaves out the steps' input, output, system instructions and attributes.
	NoContent Content = iota
	// WithContent leaves out only their attributes.
	WithContent
	WithAttributes
)

// findRun gives the run that ref names: an id, model.NoRun or, unless exact
// is set, a unique prefix of an id or "" for the latest run.
func findRun(q querier, ref string, exact bool) (*rollup, error) {
	var r rollup
	if ref == "" && !exact {
		found, err := one(q, selectRuns+` WHERE listed = 1 AND +session != 0 ORDER BY end_ns DESC, id DESC LIMIT 1`, nil, r.fields()...)
		if !found && err == nil {
			err = fmt.Errorf("the latest run: %w: the database has no runs yet", ErrNotFound)
		}
		return &r, err
	}
	if found, err := one(q, selectRuns+` WHERE `+namedRun, []any{ref, unnamed(ref)}, r.fields()...); (found && ref != "") || err != nil {
		return &r, err
	}
	var names []string
	if !exact {
		err := each(q, selectRuns+` WHERE run_id >= ? AND run_id < ? AND +session != 0 LIMIT 2`, []any{ref, prefixEnd(ref)}, r.fields(), func() error {
			names = append(names, r.name)
			return nil
		})
		if err != nil || len(names) == 1 {
			return &r, err
		}
	}
	if len(names) > 1 {
		return nil, fmt.Errorf("run %q is %w: it could be %q or %q", ref, ErrAmbiguous, names[0], names[1])
	}
	return nil, fmt.Errorf("run %q: %w", ref, ErrNotFound)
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

// Detail gives a run with its steps.
func (s *Store) Detail(ctx context.Context, ref string, content Content) (*model.RunDetail, error) {
	r, result, err := s.assembled(ctx, ref)
	if err != nil {
		return nil, err
	}
	d := &model.RunDetail{Waits: result.ModelWaits(), Advice: result.Advice()}
	if isRunless(r.name) {
		d.Advice = []model.Advice{{Code: "no_run_id", Text: "These events have no run_id, so they are listed together. Give the events of each run one."}}
	}
	if d.Run, err = r.model(); err != nil {
		return nil, err
	}
	if d.Timeline, err = s.steps(ctx, result, result.Steps, content); err != nil {
		return nil, err
	}
	return d, s.read(ctx, func(q querier) (err error) {
		read := func(facts []*record.Facts) ([]record.Record, error) { return readRecords(q, facts) }
		if d.Input, _, err = runInput(read, result.Inputs()); err != nil {
			return err
		}
		if last := result.Output(); last != nil {
			records, err := read(last.Parts)
			d.Output = record.ContentOf(records).Output
			return err
		}
		return nil
	})
}

// Steps gives the steps with these ids, in the run's order, with all their content.
// The id of any record of a step finds it too.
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
	return s.steps(ctx, result, chosen, WithAttributes)
}

// recordsPerRead keeps each read of a large run brief.
const recordsPerRead = 1000

func (s *Store) steps(ctx context.Context, result *assemble.Result, chosen []*assemble.Step, content Content) ([]model.Step, error) {
	steps := make([]model.Step, 0, len(chosen))
	for group := range slices.Chunk(chosen, recordsPerRead) {
		var parts []*record.Facts
		var records []record.Record
		if content != NoContent {
			for _, step := range group {
				parts = append(parts, step.Parts...)
			}
			if err := s.read(ctx, func(q querier) (err error) { records, err = readRecords(q, parts); return err }); err != nil {
				return nil, err
			}
		}
		for _, step := range group {
			m, n := result.Model(step), 0
			for _, part := range step.Parts {
				if n < len(records) && records[n].Facts == part {
					n++
				}
			}
			if n > 0 {
				c := record.ContentOf(records[:n])
				m.Input, m.Output, m.System = c.Input, c.Output, c.System
				if content == WithAttributes {
					m.Attributes = record.AttributesOf(records[:n])
				}
			}
			steps, records = append(steps, m), records[n:]
		}
	}
	return steps, nil
}

// Records gives everything stored for a run, as OTLP.
func (s *Store) Records(ctx context.Context, ref string) (ptrace.Traces, plog.Logs, error) {
	var facts []stored
	err := s.readRun(ctx, ref, func(q querier, r *rollup) (err error) { facts, err = readFacts(q, r); return err })
	var all []record.Record
	origins := map[int64]*record.Origin{}
	for group := range slices.Chunk(factsOf(facts), recordsPerRead) {
		if err != nil {
			break
		}
		err = s.read(ctx, func(q querier) error {
			records, err := readRecords(q, group)
			for _, rec := range records {
				id := rec.Origin.Hash
				if origins[id] == nil {
					origins[id] = rec.Origin
					if _, err := one(q, `SELECT body FROM origins WHERE id = ?`, []any{id}, &rec.Origin.Body); err != nil {
						return err
					}
				}
				rec.Origin = origins[id]
				all = append(all, rec)
			}
			return err
		})
	}
	if err != nil {
		return ptrace.NewTraces(), plog.NewLogs(), err
	}
	return record.Decode(all)
}
