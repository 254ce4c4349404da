package demo

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"time"

	"github.com/agentcol/agentcol/client"
)

// windDown is how long a step takes to give up once asked to stop, so that one can see a run stopping.
const windDown = 1200 * time.Millisecond

// instructionTokens stands for the instructions and tool schemas that open every prompt of an agent which reports none.
const instructionTokens = 1400

type object = map[string]any

// message is a message in the form of the GenAI conventions.
type message struct {
	Role  string   `json:"role"`
	Parts []object `json:"parts"`
}

func textMessage(role, text string) message {
	return message{role, []object{{"type": "text", "content": text}}}
}

// actor plays the steps of a session and keeps its conversation. Once a run is
// stopped or past its limits, the client starts no more steps, so a script
// need not check each one: it ends with the error of its last.
type actor struct {
	clock
	history []message
	system  string
	tools   []object
	// cached is the length in tokens of the previous prompt, which a provider would have cached.
	cached int64
	// onText, if set, is given the answer as it is produced.
	onText func(string)
}

func (a *actor) run(ctx context.Context, tracer *client.Tracer, opts client.RunOptions, play func(context.Context, *actor) (string, error)) (string, error) {
	a.history = append(a.history, textMessage("user", opts.Prompt))
	return client.Run(ctx, tracer, opts, func(ctx context.Context) (string, error) {
		if err := a.work(ctx, 40); err != nil {
			return "", err
		}
		return play(ctx, a)
	})
}

// work takes about ms milliseconds.
func (a *actor) work(ctx context.Context, ms float64) error {
	a.wait(ctx, time.Duration(ms*(0.8+0.4*rand.Float64())*float64(time.Millisecond)))
	if errors.Is(context.Cause(ctx), client.ErrStopped) {
		a.wait(context.WithoutCancel(ctx), windDown)
	}
	return context.Cause(ctx)
}

// step plays a step that takes about ms and ends with these fields.
func (a *actor) step(ctx context.Context, typ client.Type, name string, input any, ms float64, fields object) {
	_, _ = client.Step(ctx, typ, name, input, func(ctx context.Context) (any, error) {
		if err := a.work(ctx, ms); err != nil {
			return nil, err
		}
		for key, value := range fields {
			client.Set(ctx, key, value)
		}
		return nil, nil
	})
}

// call is a scripted use of a tool. It fails if its result is an error.
type call struct {
	tool   string
	params object
	ms     float64
	result any
}

// use has the model ask for tools, which then run in parallel.
func (a *actor) use(ctx context.Context, model string, calls ...call) error {
	request := message{Role: "assistant"}
	results := message{Role: "tool", Parts: make([]object, len(calls))}
	branches := make([]func(), len(calls))
	for i, c := range calls {
		id := fmt.Sprintf("call_%08x", rand.Uint32())
		request.Parts = append(request.Parts, object{"type": "tool_call", "id": id, "name": c.tool, "arguments": c.params})
		branches[i] = func() {
			result, err := client.Step(ctx, client.Tool, c.tool, c.params, func(ctx context.Context) (any, error) {
				client.Set(ctx, "tool_call_id", id)
				if err := a.work(ctx, c.ms); err != nil {
					return nil, err
				}
				if err, failed := c.result.(error); failed {
					client.Set(ctx, "error_type", "ToolError")
					return nil, err
				}
				return c.result, nil
			})
			if err != nil {
				result = "Error: " + err.Error()
			}
			results.Parts[i] = object{"type": "tool_call_response", "id": id, "response": result}
		}
	}
	err := a.generate(ctx, client.Model{Name: model, Origin: "planner"}, request, "tool_calls", func(ctx context.Context) error { return a.work(ctx, 1100) })
	if err != nil {
		return err
	}
	a.together(branches...)
	a.history = append(a.history, results)
	return context.Cause(ctx)
}

// say has the model stream an answer.
func (a *actor) say(ctx context.Context, model, text, finishReason string) (string, error) {
	err := a.generate(ctx, client.Model{Name: model, Origin: "writer", Streamed: true}, textMessage("assistant", text), finishReason, func(ctx context.Context) error {
		pause := 600.0
		for word := range strings.SplitAfterSeq(text, " ") {
			if err := a.work(ctx, pause); err != nil {
				return err
			}
			pause = 35
			if a.onText != nil {
				a.onText(word)
			}
		}
		return nil
	})
	if err != nil {
		return "", err
	}
	return text, nil
}

func (a *actor) generate(ctx context.Context, model client.Model, answer message, finishReason string, work func(context.Context) error) error {
	_, err := client.CallModel(ctx, model, a.history, func(ctx context.Context) ([]message, client.Reply, error) {
		instructions := int64(instructionTokens)
		if a.system != "" {
			instructions = tokens(a.system) + tokens(a.tools)
			client.Set(ctx, "system", a.system)
			client.Set(ctx, "tools", a.tools)
		}
		if err := work(ctx); err != nil {
			return nil, client.Reply{}, err
		}
		reply := client.Reply{InputTokens: instructions + tokens(a.history), OutputTokens: tokens(answer), FinishReason: finishReason}
		reply.CacheReadTokens = min(a.cached, reply.InputTokens) / 128 * 128
		a.history, a.cached = append(a.history, answer), reply.InputTokens
		return []message{answer}, reply, nil
	})
	return err
}

func tokens(v any) int64 {
	text, _ := json.Marshal(v) // Scripts hold only JSON values.
	return int64(len(text)) / 4
}
