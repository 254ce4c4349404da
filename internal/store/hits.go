package store

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/agentcol/agentcol/internal/assemble"
	"github.com/agentcol/agentcol/internal/model"
	"github.com/agentcol/agentcol/internal/query"
	"github.com/agentcol/agentcol/internal/record"
	"github.com/agentcol/agentcol/internal/textsearch"
)

// runSearch finds a text in one run as that is shown, so that each hit leads to
// its text. Every model call repeats the conversation so far, and a parent its
// child's answer, so a passage is a hit only where it first appears.
type runSearch struct {
	*sieve
	// records are the run's suspects, by their keys.
	records map[int64]suspect
	// passages have been met, and so has all that the known pieces hold.
	passages map[textsearch.Match]bool
	known    map[int64]bool
}

// searchRun gives the hits in a run, of which only the suspects can hold any.
func (s *Store) searchRun(ctx context.Context, id int64, sieve *sieve, suspects map[int64]suspect) ([]model.Hit, error) {
	r := &rollup{}
	var listed bool
	err := s.read(ctx, func(q querier) (err error) {
		listed, err = one(q, `SELECT run_id FROM run_rollups WHERE id = ? AND listed`, []any{id}, &r.name)
		return err
	})
	var result *assemble.Result
	if listed {
		r, result, err = s.assembled(ctx, r.name)
	}
	if errors.Is(err, query.ErrNotFound) || (err == nil && (!listed || r.id != id)) {
		return nil, nil // It has been deleted meanwhile.
	} else if err != nil {
		return nil, err
	}

	search := runSearch{sieve, suspects, map[textsearch.Match]bool{}, map[int64]bool{}}
	var hits []model.Hit
	add := func(hit model.Hit, at int64) {
		hit.RunRef, hit.SessionRef, hit.At = r.ref(), r.sessionRef(), time.Unix(0, min(at, r.end)).UTC()
		hits = append(hits, hit)
	}
	// Steps that are sure to be read are read in bulk; whether another is depends on those before it.
	steps := inOrderOfAppearance(result.Steps)
	sure, single := s.newRecordReader(ctx, nil), s.newRecordReader(ctx, nil)
	for _, step := range steps {
		if search.isInline(step) {
			sure.wanted = append(sure.wanted, step.Parts...)
		}
	}
	for _, step := range steps {
		reader := sure
		if !search.isInline(step) {
			if !search.mayBeNewIn(step) {
				continue
			}
			reader, single.wanted = single, step.Parts
		}
		records, err := reader.next(len(step.Parts))
		if err != nil {
			return nil, err
		}
		if hit, ok := search.inStep(step, records); ok {
			add(hit, step.End)
		}
	}
	if !search.mayBeOutside(result.Steps) {
		return hits, nil
	}
	d := &model.RunDetail{}
	if err := s.readOutcome(ctx, result, d); err != nil {
		return nil, err
	}
	if hit, ok, _ := search.firstNew(true, passage{"input", d.Input}); ok {
		add(hit, r.start)
	}
	if hit, ok, _ := search.firstNew(true, passage{"error", model.StringPayload(d.Error)}, passage{"output", d.Output}); ok {
		add(hit, r.end)
	}
	return hits, nil
}

// inOrderOfAppearance puts a step before those that hand its output on, and the framework's own steps last.
func inOrderOfAppearance(steps []*assemble.Step) []*assemble.Step {
	return slices.SortedStableFunc(slices.Values(steps), func(a, b *assemble.Step) int {
		return cmp.Or(cmp.Compare(count(a.Has(record.Noise)), count(b.Has(record.Noise))), cmp.Compare(a.End, b.End), cmp.Compare(b.Depth, a.Depth))
	})
}

// mayBeOutside reports whether some suspect is of no step, and so may be the run's own prompt, answer or error.
func (s *runSearch) mayBeOutside(steps []*assemble.Step) bool {
	inSteps := 0
	for _, step := range steps {
		for _, part := range step.Parts {
			if _, is := s.records[part.Key]; is {
				inSteps++
			}
		}
	}
	return inSteps < len(s.records)
}

func (s *runSearch) isInline(step *assemble.Step) bool {
	return slices.ContainsFunc(step.Parts, func(f *record.Facts) bool { return s.records[f.Key].inline })
}

func (s *runSearch) mayBeNewIn(step *assemble.Step) bool {
	return slices.ContainsFunc(step.Parts, func(f *record.Facts) bool { return s.isNews(s.records[f.Key], s.known) })
}

func (s *runSearch) inStep(step *assemble.Step, records []record.Record) (model.Hit, bool) {
	c := record.ContentOf(records)
	hit, ok, matched := s.firstNew(step.Kind != model.KindTool,
		passage{"error", model.StringPayload(failureOf(step, records))}, passage{"output", c.Output}, passage{"input", c.Input}, passage{"input", c.System})
	if matched {
		for _, part := range step.Parts {
			s.learn(s.records[part.Key], s.known)
		}
	}
	hit.StepID, hit.Kind, hit.Name = assemble.StepID(step.Key), cmp.Or(step.Kind, model.KindOther), step.StepName()
	return hit, ok
}

// A passage is the content of one of a hit's fields.
type passage struct {
	field string
	value model.Payload
}

// firstNew gives the first match that has not been met, and reports whether there was any match at all.
func (s *runSearch) firstNew(mayBeMessages bool, in ...passage) (hit model.Hit, ok, matched bool) {
	for _, p := range in {
		for match := range s.pattern.FindInJSON(string(p.value), mayBeMessages) {
			if !ok && !s.passages[match] {
				hit, ok = model.Hit{Kind: model.KindOther, Field: p.field, Before: match.Before, Match: match.Text, After: match.After}, true
			}
			s.passages[match], matched = true, true
		}
	}
	return hit, ok, matched
}
