package diagnose

import (
	"context"
	"fmt"
	"hash/fnv"

	"github.com/agentcol/agentcol/internal/model"
	"github.com/agentcol/agentcol/internal/query"
)

// Current gives a model's stored verdict while the run's steps are those that it saw, and else the rules'.
func Current(ctx context.Context, s query.Database, ref string) (Result, error) {
	d, r, err := Inspect(ctx, s, ref)
	if err != nil {
		return r, err
	}
	opinion, err := storedOpinion(ctx, s, d)
	if opinion != nil {
		r.take(d, overrule(*opinion, d))
	}
	return r, err
}

// storedOpinion gives a model's verdict on the run as it is now, or nil.
func storedOpinion(ctx context.Context, s query.Control, d *model.RunDetail) (*model.Verdict, error) {
	v, state, err := s.Verdict(ctx, d.Ref)
	// Format 1 noted the run's revision instead.
	if v == nil || v.Source == SourceRules || (state != stateOf(d) && state != d.Revision) {
		return nil, err
	}
	if v.FirstBadStep != nil && *v.FirstBadStep >= len(d.Timeline) {
		return nil, nil
	}
	return v, nil
}

// save keeps a model's verdict, which was paid for, until a step changes or a model is asked again.
func save(ctx context.Context, s query.Control, d *model.RunDetail, v model.Verdict) error {
	if v.Source == SourceRules {
		if opinion, err := storedOpinion(ctx, s, d); err != nil || opinion != nil {
			return err
		}
	}
	return s.SaveVerdict(ctx, d.Ref, stateOf(d), v)
}

// stateOf stands for what a client has reported of a run's steps. Unlike the run's
// revision, it outlasts the run's falling idle, a restart, a label and new prices.
func stateOf(d *model.RunDetail) int64 {
	h := fnv.New64a()
	for i := range d.Timeline {
		s := &d.Timeline[i]
		status := s.Status
		// Silence alone turns a running step into one of these.
		if status == model.StatusUnfinished || status == model.StatusStopped {
			status = model.StatusRunning
		}
		fmt.Fprintln(h, s.ID, s.Kind, s.Name, status, s.Reports, s.Usage, s.Error)
		for _, f := range s.Findings {
			// A run's end can bring these with no step of its own.
			if f.Code == runError || f.Code == toolHiddenError {
				fmt.Fprintln(h, f.Code)
			}
		}
	}
	return int64(h.Sum64())
}
