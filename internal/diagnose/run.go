package diagnose

import (
	"context"
	"fmt"
	"strings"

	"github.com/agentcol/agentcol/internal/diagnose/content"
	"github.com/agentcol/agentcol/internal/diagnose/provider"
	"github.com/agentcol/agentcol/internal/model"
	"github.com/agentcol/agentcol/internal/query"
)

// ModelConfig names the model to ask for a verdict.
type ModelConfig = provider.Config

// Providers lists the names that ModelConfig.Provider knows.
func Providers() []string { return provider.Names() }

// Result is a verdict and the circumstances in which it was given.
type Result struct {
	model.Verdict
	RunRef string `json:"run_ref"`
	// StepID is the Step.ID of the first bad step.
	StepID string `json:"step_id,omitempty"`
	// GoodRun is the nearest run of the same task that is labelled outcome=good, if there is one.
	GoodRun string `json:"good_run,omitempty"`
	// ModelError says why the verdict is the rules' although a model was asked for.
	ModelError string `json:"model_error,omitempty"`
	// StoreError says why the verdict was not stored.
	StoreError string `json:"store_error,omitempty"`
}

// Inspect gives a stored run, with the content of a few steps only, and the
// rules' verdict on it, in the light of its label and of good runs of its task. It writes nothing.
func Inspect(ctx context.Context, s query.Reader, ref string) (*model.RunDetail, Result, error) {
	d, err := s.Detail(ctx, ref, query.NoContent)
	if err != nil {
		return nil, Result{}, err
	}
	c := newDossier(d)
	if err := content.Fill(ctx, s, d, c.evidence()); err != nil {
		return nil, Result{}, err
	}
	// Each model call's input is the whole conversation, which the rules have no use for.
	keepReply := func(turn *model.Step) {
		d.Timeline[turn.Index].Output = model.Payload(strings.Clone(string(turn.Output)))
	}
	if err := content.Each(ctx, s, d, c.replies(), keepReply); err != nil {
		return nil, Result{}, err
	}
	j, err := compareWithGood(ctx, s, d)
	if err != nil {
		return nil, Result{}, err
	}
	r := Result{RunRef: d.Ref, GoodRun: j.Nearest}
	r.take(d, overrule(weigh(Rules(d), d, j), d))
	return d, r, nil
}

func (r *Result) take(d *model.RunDetail, v model.Verdict) {
	r.Verdict, r.StepID = v, ""
	if v.FirstBadStep != nil {
		r.StepID = d.Timeline[*v.FirstBadStep].ID
	}
}

// Run diagnoses a stored run and stores the verdict. With a nil m it uses the
// rules alone. If the model fails, the rules' verdict stands and ModelError says why.
func Run(ctx context.Context, s query.Database, ref string, m *ModelConfig) (Result, error) {
	d, r, err := Inspect(ctx, s, ref)
	if err != nil {
		return r, err
	}
	given := r.Verdict
	if m != nil {
		if v, err := consult(ctx, s, d, r.FirstBadStep, m); err != nil {
			r.ModelError = err.Error()
		} else {
			// A label may change, so the model's own words are what is kept.
			given = v
			r.take(d, overrule(v, d))
		}
	}
	if err := save(ctx, s, d, given); err != nil {
		r.StoreError = err.Error()
	}
	return r, nil
}

func consult(ctx context.Context, s query.Reader, d *model.RunDetail, suspect *int, m *ModelConfig) (model.Verdict, error) {
	client, err := provider.New(m)
	if err != nil {
		return model.Verdict{}, err
	}
	chosen := chooseSteps(d, suspect, client.PromptBytes())
	if err := content.Fill(ctx, s, d, chosen[:min(len(chosen), maxPromptContent)]); err != nil {
		return model.Verdict{}, fmt.Errorf("reading the steps for the prompt: %w", err)
	}
	return askModel(ctx, client, renderTrace(d, chosen, client.PromptBytes()), len(d.Timeline), m.Language)
}
