package client

import (
	"context"
	"encoding/json"
	"time"
)

// Type is the type of a step's event. Any other type is stored too.
type Type string

// The types of step. A model call goes through CallModel.
const (
	Tool           Type = "tool_call"
	MemorySearch   Type = "memory_search"
	MemorySave     Type = "memory_save"
	Retrieval      Type = "rag_retrieve"
	ContextBlock   Type = "context_block"
	ContextCompact Type = "context_compact"
	Guardrail      Type = "guardrail"
	PolicyCheck    Type = "policy_check"
	AgentCall      Type = "agent_call"
	GraphNode      Type = "graph_node"
	HumanReview    Type = "human_review"

	modelCall Type = "llm_call"
)

// keys gives the names under which an event of this type holds a step's name, input and output.
func (t Type) keys() (name, input, output string) {
	switch t {
	case Tool:
		return "tool", "params", "result"
	case modelCall:
		return "model", "input", "output"
	}
	return "name", "input", "output"
}

// announceBytes is the largest input that is sent twice: with a step's start as well as its end.
const announceBytes = 4 << 10

type step struct {
	typ     Type
	id      string
	index   int64
	started time.Time
	draft
}

// Step times fn as one step of the run in ctx and gives its results. Steps
// taken with the context that fn gets are nested in it. Input and output are
// recorded as JSON.
//
// In a run that was asked to stop, or a tool call past the run's Limits, Step
// returns an error without calling fn. Use context.WithoutCancel for steps
// that clean up after a stop.
func Step[I, O any](ctx context.Context, typ Type, name string, input I, fn func(context.Context) (O, error)) (out O, err error) {
	in := scopeOf(ctx)
	if in.run == nil {
		return fn(ctx)
	}
	if err := in.admit(ctx, typ); err != nil {
		return out, err
	}
	s := in.startStep(typ, name, encode(input))
	err = errAborted
	defer func() { err = in.endStep(s, out, explain(ctx, err)) }()
	return fn(context.WithValue(ctx, scopeKey{}, scope{in.run, s}))
}

// Set adds a field to the event of the step that ctx is inside, such as "hits"
// for a search or "status" for a guardrail. Outside any step, it adds to the
// event that ends the run.
func Set[V any](ctx context.Context, key string, value V) {
	if in := scopeOf(ctx); in.step != nil {
		in.step.set(key, encode(value))
	} else if r := in.run; r != nil {
		r.set(key, encode(value))
	}
}

func (in scope) startStep(typ Type, name string, input json.RawMessage) *step {
	s := &step{typ: typ, index: in.steps.Add(1), id: newID(8), started: in.tracer.cfg.Now()}
	nameKey, inputKey, _ := typ.keys()
	s.fields = event{"type": typ, "step_id": s.id, "step_index": s.index, nameKey: name, inputKey: input}
	if in.step != nil {
		s.fields["parent_step_id"] = in.step.id
	}
	e := s.over(event{"phase": "start"})
	if len(input) > announceBytes {
		delete(e, inputKey)
	}
	in.emit(e, s.started)
	return s
}

func (r *run) endStep(s *step, out any, err error) error {
	elapsed := r.tracer.cfg.Now().Sub(s.started)
	var e event
	switch _, _, outputKey := s.typ.keys(); {
	case interrupted(err):
		e = s.over(event{})
		e["status"] = "stopped"
	case err != nil:
		e = s.over(event{"status": "error", "error_type": errorType(err), "error": encode(err.Error())})
	default:
		e = s.over(event{"status": "success", outputKey: encode(out)})
	}
	e["latency_ms"] = float64(elapsed.Microseconds()) / 1000
	// The end is reckoned from the start so that a jump of the wall clock cannot part the two.
	r.emit(e, s.started.Add(elapsed))
	return err
}
