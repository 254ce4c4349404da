package walk

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/agentcol/agentcol/internal/assemble"
	"github.com/agentcol/agentcol/internal/model"
	"github.com/agentcol/agentcol/internal/record"
	"github.com/agentcol/agentcol/internal/rollup"
	"github.com/agentcol/agentcol/internal/textsearch"
)

// runSearch finds a text in one run as that is shown, so that each hit leads to
// its text. Every model call repeats the conversation so far, and a parent its
// child's answer, so a passage is a hit only where it first appears.
type runSearch struct {
	*Sieve
	// records are the run's suspects, by their keys.
	records map[int64]Suspect
	// passages have been met, and so has all that the known pieces hold.
	passages map[textsearch.Match]bool
	known    map[int64]bool
}

// SearchRun gives the hits in a run, of which only the suspects, by their keys, can hold any.
func (w Walker) SearchRun(ctx context.Context, r *rollup.Run, result *assemble.Result, sieve *Sieve, suspects map[int64]Suspect) ([]model.Hit, error) {
	search := runSearch{sieve, suspects, map[textsearch.Match]bool{}, map[int64]bool{}}
	var hits []model.Hit
	add := func(hit model.Hit, at int64) {
		hit.RunRef, hit.SessionRef, hit.At = r.Ref(), r.SessionRef(), time.Unix(0, min(at, r.End)).UTC()
		hits = append(hits, hit)
	}
	// Steps that are sure to be read are read in bulk; whether another is depends on those before it.
	steps := inOrderOfAppearance(result.Steps)
	sure, single := w.NewReader(ctx, nil), w.NewReader(ctx, nil)
	for _, step := range steps {
		if search.isInline(step) {
			sure.Wanted = append(sure.Wanted, step.Parts...)
		}
	}
	for _, step := range steps {
		reader := sure
		if !search.isInline(step) {
			if !search.mayBeNewIn(step) {
				continue
			}
			reader, single.Wanted = single, step.Parts
		}
		records, err := reader.Next(len(step.Parts))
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
	if err := w.readOutcome(ctx, result, d); err != nil {
		return nil, err
	}
	if hit, ok, _ := search.firstNew(true, passage{"input", d.Input}); ok {
		add(hit, r.Start)
	}
	if hit, ok, _ := search.firstNew(true, passage{"error", model.StringPayload(d.Error)}, passage{"output", d.Output}); ok {
		add(hit, r.End)
	}
	return hits, nil
}

// inOrderOfAppearance puts a step before those that hand its output on, and the framework's own steps last.
func inOrderOfAppearance(steps []*assemble.Step) []*assemble.Step {
	return slices.SortedStableFunc(slices.Values(steps), func(a, b *assemble.Step) int {
		return cmp.Or(cmp.Compare(rank(a.Has(record.Noise)), rank(b.Has(record.Noise))), cmp.Compare(a.End, b.End), cmp.Compare(b.Depth, a.Depth))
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

func rank(last bool) int {
	if last {
		return 1
	}
	return 0
}

// Hits are those that have been found, and that a run yet to be read could still come before.
type Hits []model.Hit

// Add takes in a run's hits.
func (h *Hits) Add(hits []model.Hit) {
	*h = append(*h, hits...)
	slices.SortStableFunc(*h, func(a, b model.Hit) int { return b.At.Compare(a.At) })
}

// Give passes on the hits from a time in Unix nanoseconds, newest first, and reports whether found wants more.
func (h *Hits) Give(from int64, found func(model.Hit) bool) bool {
	for ; len(*h) > 0 && (*h)[0].At.UnixNano() >= from; *h = (*h)[1:] {
		if !found((*h)[0]) {
			return false
		}
	}
	return true
}
