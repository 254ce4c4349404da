package client

import (
	"context"
	"errors"
	"sync/atomic"
	"time"
)

// ErrStopped is the cause with which a run's context ends when a person or a
// budget asks for it to stop.
var ErrStopped = errors.New("agentcol: the run was asked to stop")

// errAborted is recorded for a function that never returned.
var errAborted = errors.New("the agent panicked, or its goroutine exited")

// RunOptions describes one run. Every field is optional.
type RunOptions struct {
	// ID names the run. The default is random.
	ID        string
	SessionID string
	UserID    string
	// Traceparent is the W3C header of the request that caused the run, which joins that trace.
	Traceparent string
	Prompt      string
	Limits      Limits
	// Attributes are laid over those of the Tracer's Config.
	Attributes Attributes
}

type run struct {
	RunOptions
	draft
	// unsent holds the attributes that go with the next event.
	unsent  draft
	tracer  *Tracer
	cancel  context.CancelCauseFunc
	started time.Time

	steps, modelCalls, toolCalls, tokens atomic.Int64
	stopped                              atomic.Bool
}

// scope is a place in a run: the run itself, or one of its steps.
type scope struct {
	*run
	step *step
}

type scopeKey struct{}

func scopeOf(ctx context.Context) scope {
	s, _ := ctx.Value(scopeKey{}).(scope)
	return s
}

// Run records fn as one run and gives its results. The context that fn gets
// carries the run, and ends when fn returns or the run is asked to stop. After
// a stop, any error that fn returns matches ErrStopped.
func Run[O any](ctx context.Context, t *Tracer, opts RunOptions, fn func(context.Context) (O, error)) (out O, err error) {
	if t == nil {
		return fn(ctx)
	}
	ctx, r := t.startRun(ctx, opts)
	err = errAborted
	defer func() { err = r.end(out, explain(ctx, err)) }()
	return fn(ctx)
}

func (t *Tracer) startRun(ctx context.Context, opts RunOptions) (context.Context, *run) {
	r := &run{RunOptions: opts, draft: draft{fields: event{}}, unsent: draft{fields: event{}}, tracer: t, started: t.cfg.Now()}
	r.unsent.add(t.cfg.Attributes)
	r.unsent.add(opts.Attributes)
	if r.ID == "" {
		r.ID = newID(16)
	}
	ctx, r.cancel = context.WithCancelCause(ctx)
	t.mu.Lock()
	t.runs[r] = struct{}{}
	t.mu.Unlock()

	e := event{"type": "run_start"}
	if r.Prompt != "" {
		e["input"] = encode(r.Prompt)
	}
	r.emit(e, r.started)
	return context.WithValue(ctx, scopeKey{}, scope{run: r}), r
}

func (r *run) end(out any, err error) error {
	r.tracer.mu.Lock()
	delete(r.tracer.runs, r)
	r.tracer.mu.Unlock()

	var e event
	switch {
	case r.stopped.Load() || interrupted(err):
		e = r.over(event{"type": "run_end"})
		e["status"] = "stopped"
	case err != nil:
		e = r.over(event{"type": "run_error", "step_index": r.steps.Add(1), "error_type": errorType(err), "message": encode(err.Error())})
	default:
		e = r.over(event{"type": "run_end", "status": "completed", "output": encode(out)})
	}
	r.emit(e, r.tracer.cfg.Now())
	r.cancel(nil)
	return err
}

// explain names the stop behind a failure: most libraries report only that
// their context was cancelled.
func explain(ctx context.Context, err error) error {
	if err != nil && !errors.Is(err, ErrStopped) && errors.Is(context.Cause(ctx), ErrStopped) {
		return errors.Join(ErrStopped, err)
	}
	return err
}

func interrupted(err error) bool {
	return errors.Is(err, ErrStopped) || errors.Is(err, context.Canceled)
}

// RunID gives the id of the run that ctx carries, or "".
func RunID(ctx context.Context) string { return optionsOf(ctx).ID }

// SessionID gives the session of the run that ctx carries, or "".
func SessionID(ctx context.Context) string { return optionsOf(ctx).SessionID }

// Traceparent gives the upstream W3C trace of the run that ctx carries, or "".
func Traceparent(ctx context.Context) string { return optionsOf(ctx).Traceparent }

// StepIndex gives the number, from 1, of the step that ctx is inside, or 0.
func StepIndex(ctx context.Context) int64 {
	if s := scopeOf(ctx).step; s != nil {
		return s.index
	}
	return 0
}

func optionsOf(ctx context.Context) RunOptions {
	if r := scopeOf(ctx).run; r != nil {
		return r.RunOptions
	}
	return RunOptions{}
}
