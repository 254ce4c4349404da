package access

import (
	"context"
	"iter"
	"slices"

	"github.com/agentcol/agentcol/internal/model"
	"github.com/agentcol/agentcol/internal/query"
)

// Withheld reads a store as support access sees it. Each object is built anew
// from the fields named here, so a field added to the model stays hidden until
// it is added here too.
type Withheld struct{ store query.Reader }

var _ query.Reader = Withheld{}

// Withhold gives the view of s without payloads.
func Withhold(s query.Reader) Withheld { return Withheld{s} }

// Runs lists runs without their prompts.
func (w Withheld) Runs(ctx context.Context, f query.Filter) ([]model.Run, bool, error) {
	if err := checkWhere(f.Where); err != nil {
		return nil, false, err
	}
	runs, more, err := w.store.Runs(ctx, f)
	return bareAll(runs, bareRun), more, err
}

// Run gives a run without its prompt.
func (w Withheld) Run(ctx context.Context, ref string) (model.Run, error) {
	run, err := w.store.Run(ctx, ref)
	return bareRun(run), err
}

// Sessions lists sessions without their titles.
func (w Withheld) Sessions(ctx context.Context, f query.Filter) ([]model.Session, bool, error) {
	if err := checkWhere(f.Where); err != nil {
		return nil, false, err
	}
	sessions, more, err := w.store.Sessions(ctx, f)
	return bareAll(sessions, bareSession), more, err
}

// Session gives a session without its title.
func (w Withheld) Session(ctx context.Context, ref string) (model.Session, error) {
	session, err := w.store.Session(ctx, ref)
	return bareSession(session), err
}

// Detail gives a run and its steps without content, however much is asked for.
func (w Withheld) Detail(ctx context.Context, ref string, _ query.Content) (*model.RunDetail, error) {
	d, err := w.store.Detail(ctx, ref, query.NoContent)
	if err != nil {
		return nil, err
	}
	return bareDetail(d), nil
}

// Walk is Detail, a step at a time.
func (w Withheld) Walk(ctx context.Context, ref string) (*model.RunDetail, query.Timeline, error) {
	d, timeline, err := w.store.Walk(ctx, ref)
	if err != nil {
		return nil, nil, err
	}
	return bareDetail(d), func(query.Content) iter.Seq2[model.Step, error] {
		return func(yield func(model.Step, error) bool) {
			timeline(query.NoContent)(func(s model.Step, err error) bool { return yield(bareStep(s), err) })
		}
	}, nil
}

// Steps gives steps without content.
func (w Withheld) Steps(ctx context.Context, ref string, ids ...string) ([]model.Step, error) {
	steps, err := w.store.Steps(ctx, ref, ids...)
	return bareAll(steps, bareStep), err
}

// Search finds nothing: even the fact of a match would give a payload away, letter by letter.
func (Withheld) Search(context.Context, string, func(model.Hit) bool) error { return nil }

// Summary holds only names and figures.
func (w Withheld) Summary(ctx context.Context) (model.Summary, error) { return w.store.Summary(ctx) }

// Groups hold only names and figures.
func (w Withheld) Groups(ctx context.Context, by string, period query.Period) ([]model.Group, error) {
	if err := checkWhere(period.Where); err != nil {
		return nil, err
	}
	return w.store.Groups(ctx, by, period)
}

// Overview holds only names and figures.
func (w Withheld) Overview(ctx context.Context, period query.Period) (model.Overview, error) {
	if err := checkWhere(period.Where); err != nil {
		return model.Overview{}, err
	}
	return w.store.Overview(ctx, period)
}

// Facets are names that every list shows.
func (w Withheld) Facets(ctx context.Context) (agents, users []string, err error) {
	return w.store.Facets(ctx)
}

// Outdated tells nothing of any run.
func (w Withheld) Outdated(ctx context.Context) (bool, error) { return w.store.Outdated(ctx) }

// Revision tells only that something changed.
func (w Withheld) Revision(ctx context.Context) (int64, error) { return w.store.Revision(ctx) }

func bareDetail(d *model.RunDetail) *model.RunDetail {
	// Advice is our own wording, with at most a model's name in it.
	return &model.RunDetail{Run: bareRun(d.Run), Timeline: bareAll(d.Timeline, bareStep), Waits: d.Waits, Advice: d.Advice}
}

func bareAll[T any](items []T, bare func(T) T) []T {
	for i, item := range items {
		items[i] = bare(item)
	}
	return items
}

func bareRun(r model.Run) model.Run {
	return model.Run{
		RunID: r.RunID, Ref: r.Ref, SessionID: r.SessionID, SessionRef: r.SessionRef, Agent: r.Agent, UserID: r.UserID,
		Status: r.Status, StartedAt: r.StartedAt, EndedAt: r.EndedAt, Steps: r.Steps, Totals: r.Totals,
		FailedToolCalls: r.FailedToolCalls, BlockedToolCalls: r.BlockedToolCalls, FailedLLMCalls: r.FailedLLMCalls,
		MemoryRecalls: r.MemoryRecalls, MemorySaves: r.MemorySaves, Kinds: r.Kinds,
		DurationMS: r.DurationMS, ActiveMS: r.ActiveMS, ReviewMS: r.ReviewMS, FirstEventMS: r.FirstEventMS, Slowest: r.Slowest,
		Errors: r.Errors, Warnings: r.Warnings, Findings: r.Findings, Estimated: r.Estimated, Stoppable: r.Stoppable, Revision: r.Revision,
		Issues: r.Issues, Attributes: map[string]string{}, Labels: bareLabels(r.Labels),
	}
}

func bareSession(s model.Session) model.Session {
	return model.Session{
		SessionID: s.SessionID, Ref: s.Ref, Runs: s.Runs, Agent: s.Agent, UserID: s.UserID, Totals: s.Totals,
		MemoryRecalls: s.MemoryRecalls, MemorySaves: s.MemorySaves, Errors: s.Errors, Warnings: s.Warnings,
		ActiveMS: s.ActiveMS, StartedAt: s.StartedAt, LastActivity: s.LastActivity, LastStatus: s.LastStatus,
		Agents: s.Agents, Statuses: s.Statuses,
	}
}

func bareStep(s model.Step) model.Step {
	return model.Step{
		Index: s.Index, ID: s.ID, Parent: s.Parent, Depth: s.Depth, Kind: s.Kind, Type: s.Type, Name: s.Name,
		Status: bareStatus(s.Status), StepIndex: s.StepIndex, StartMS: s.StartMS, DurationMS: s.DurationMS,
		Estimated: s.Estimated, Noise: s.Noise, Wrapper: s.Wrapper, Agent: s.Agent, Model: s.Model, FinishReason: s.FinishReason,
		Counted: s.Counted, Usage: s.Usage, CostUSD: s.CostUSD, CostIsBound: s.CostIsBound, Reports: s.Reports,
		Findings: bareAll(slices.Clone(s.Findings), func(f model.Finding) model.Finding {
			return model.Finding{Code: f.Code, Severity: f.Severity, Issue: f.Issue}
		}),
	}
}

var ourStatuses = []model.Status{
	model.StatusSuccess, model.StatusPartial, model.StatusError, model.StatusInvalidArgs, model.StatusDenied,
	model.StatusRejected, model.StatusAllowed, model.StatusBlocked, model.StatusApproved, model.StatusRunning,
	model.StatusStopped, model.StatusInterrupted, model.StatusUnfinished,
}

// bareStatus hides a status in the client's own words, which may be an error's text.
func bareStatus(status model.Status) model.Status {
	if slices.Contains(ourStatuses, status) || slices.Contains(model.RunStatuses, model.RunStatus(status)) {
		return status
	}
	return "withheld"
}
