package client

import (
	"context"
	"errors"
	"fmt"
	"time"
)

// Limits bounds one run inside the agent's own process, whether or not the
// collector is reachable. A zero field sets no limit.
type Limits struct {
	Tokens     int64
	ModelCalls int64
	ToolCalls  int64
	// Duration is the time after which no model or tool call starts.
	Duration time.Duration
}

// LimitError is the error of a call that one of the run's Limits forbids.
type LimitError struct {
	// Limit is the name of a field of Limits.
	Limit string
}

func (e *LimitError) Error() string {
	return fmt.Sprintf("agentcol: the run reached Limits.%s", e.Limit)
}

// Model describes a call to a model.
type Model struct {
	Name string
	// Origin names the part of the agent that calls, such as "planner".
	Origin   string
	Streamed bool
}

// Reply is what a provider says about its answer. Leave the counts at zero if
// it gave none: they are then recorded as missing.
type Reply struct {
	// InputTokens includes the cached tokens; OutputTokens includes reasoning.
	InputTokens      int64
	OutputTokens     int64
	CacheReadTokens  int64
	CacheWriteTokens int64
	ReasoningTokens  int64
	FinishReason     string
}

// CallModel is Step for a model call, governed by the run: it makes no call in
// a run that was asked to stop or has reached its Limits, and records the
// usage. If the call takes the run past Limits.Tokens, it returns the answer
// along with a *LimitError.
func CallModel[I, O any](ctx context.Context, model Model, input I, fn func(context.Context) (O, Reply, error)) (O, error) {
	r := scopeOf(ctx).run
	if r == nil {
		out, _, err := fn(ctx)
		return out, err
	}
	var used int64
	out, err := Step(ctx, modelCall, model.Name, input, func(ctx context.Context) (O, error) {
		out, reply, err := fn(ctx)
		used = r.tokens.Add(reply.InputTokens + reply.OutputTokens)
		recordCall(ctx, model, reply)
		return out, err
	})
	if err == nil && r.Limits.Tokens > 0 && used > r.Limits.Tokens {
		err = &LimitError{"Tokens"}
	}
	return out, err
}

func recordCall(ctx context.Context, model Model, reply Reply) {
	Set(ctx, "streamed", model.Streamed)
	if model.Origin != "" {
		Set(ctx, "origin", model.Origin)
	}
	if reply.FinishReason != "" {
		Set(ctx, "finish_reason", reply.FinishReason)
	}
	if reply.InputTokens+reply.OutputTokens > 0 {
		// OpenAI's shape, in which the details are part of the totals.
		Set(ctx, "usage", event{
			"prompt_tokens": reply.InputTokens, "completion_tokens": reply.OutputTokens,
			"prompt_tokens_details":     event{"cached_tokens": reply.CacheReadTokens, "cache_write_tokens": reply.CacheWriteTokens},
			"completion_tokens_details": event{"reasoning_tokens": reply.ReasoningTokens},
		})
	}
}

// admit decides whether a step may start, and counts it if it is a call.
func (r *run) admit(ctx context.Context, typ Type) error {
	if errors.Is(context.Cause(ctx), ErrStopped) {
		return ErrStopped
	}
	switch limits := r.Limits; {
	case typ != modelCall && typ != Tool:
		return nil
	case limits.Duration > 0 && r.tracer.cfg.Now().Sub(r.started) >= limits.Duration:
		return &LimitError{"Duration"}
	case typ == Tool && limits.ToolCalls > 0 && r.toolCalls.Add(1) > limits.ToolCalls:
		return &LimitError{"ToolCalls"}
	case typ == modelCall && limits.Tokens > 0 && r.tokens.Load() >= limits.Tokens:
		return &LimitError{"Tokens"}
	case typ == modelCall && limits.ModelCalls > 0 && r.modelCalls.Add(1) > limits.ModelCalls:
		return &LimitError{"ModelCalls"}
	}
	return nil
}
