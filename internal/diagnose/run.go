package diagnose

import (
	"context"
	"fmt"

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
	// ModelError says why the verdict is the rules' although a model was asked for.
	ModelError string `json:"model_error,omitempty"`
	// StoreError says why the verdict was not stored.
	StoreError string `json:"store_error,omitempty"`
}

// Inspect gives a stored run, with the content of a few steps only, and the
// rules' verdict on it. It writes nothing.
func Inspect(ctx context.Context, s query.Reader, ref string) (*model.RunDetail, Result, error) {
	d, err := s.Detail(ctx, ref, query.NoContent)
	if err != nil {
		return nil, Result{}, err
	}
	if err := content.Fill(ctx, s, d, newDossier(d).evidence()); err != nil {
		return nil, Result{}, err
	}
	return d, resultOf(d, Rules(d)), nil
}

func resultOf(d *model.RunDetail, v model.Verdict) Result {
	r := Result{Verdict: v, RunRef: d.Ref}
	if v.FirstBadStep != nil {
		r.StepID = d.Timeline[*v.FirstBadStep].ID
	}
	return r
}

// Run diagnoses a stored run and stores the verdict. With a nil m it uses the
// rules alone. If the model fails, the rules' verdict stands and ModelError says why.
func Run(ctx context.Context, s query.Database, ref string, m *ModelConfig) (Result, error) {
	d, r, err := Inspect(ctx, s, ref)
	if err != nil {
		return r, err
	}
	if m != nil {
		if v, err := consult(ctx, s, d, r.FirstBadStep, m); err != nil {
			r.ModelError = err.Error()
		} else {
			r = resultOf(d, v)
		}
	}
	if err := save(ctx, s, d, r.Verdict); err != nil {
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

// save keeps a model's verdict, which was paid for, until the run changes or a model is asked again.
func save(ctx context.Context, s query.Database, d *model.RunDetail, v model.Verdict) error {
	if v.Source == SourceRules {
		old, revision, err := s.Verdict(ctx, d.Ref)
		if err != nil || (old != nil && old.Source != SourceRules && revision == d.Revision) {
			return err
		}
	}
	return s.SaveVerdict(ctx, d.Ref, d.Revision, v)
}
