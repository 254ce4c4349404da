// Package toolcall says what a run did: which tools it called, with what
// arguments, and how that differs from what another run did, in any order.
package toolcall

import (
	"context"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/agentcol/agentcol/internal/attr"
	"github.com/agentcol/agentcol/internal/diagnose/content"
	"github.com/agentcol/agentcol/internal/model"
	"github.com/agentcol/agentcol/internal/query"
	"github.com/agentcol/agentcol/internal/record"
	"github.com/agentcol/agentcol/internal/redact"
	"github.com/agentcol/agentcol/internal/term"
)

// Call is one successful call of a tool.
type Call struct {
	// Step is the index of the tool's step or, in a run that reports no tools, of the model call that asked for it.
	Step int
	// Tool is empty if a model asked for tools, and which is not on record.
	Tool      string
	Arguments Arguments
	// Unrecorded says that the client did not capture the arguments.
	Unrecorded bool
	// homes is attr.HomeCheck.
	homes string
}

// Succeeded reports whether a tool's step did what it was asked, as far as the trace shows.
func Succeeded(s *model.Step) bool {
	switch s.Status {
	case model.StatusError, model.StatusInvalidArgs, model.StatusDenied, model.StatusRejected, model.StatusBlocked,
		model.StatusRunning, model.StatusStopped, model.StatusInterrupted, model.StatusUnfinished:
		return false
	}
	return !slices.Contains(s.FindingCodes(), "tool_hidden_error")
}

// Of gives the call that a tool's step made, from the content that the step holds.
func Of(s *model.Step) Call {
	return Call{
		Step: s.Index, Tool: s.Name, Arguments: ArgumentsOf(s.Input), Unrecorded: s.Input == "" && s.Output == "",
		homes: gjson.Get(string(s.Attributes), gjson.Escape(attr.HomeCheck)).Str,
	}
}

// Read gives a run's successful calls of the tools that keep accepts, in order. d needs no content.
func Read(ctx context.Context, db query.Reader, d *model.RunDetail, keep func(tool string) bool) (calls []Call, err error) {
	if d.ToolCalls == 0 {
		calls, err = readAsked(ctx, db, d)
		return slices.DeleteFunc(calls, func(c Call) bool { return c.Tool != "" && !keep(c.Tool) }), err
	}
	chosen := content.Where(d, func(s *model.Step) bool {
		return s.Kind == model.KindTool && !s.Wrapper && Succeeded(s) && keep(s.Name)
	})
	err = content.Each(ctx, db, d, chosen, func(s *model.Step) { calls = append(calls, Of(s)) })
	return calls, err
}

// readAsked serves a client that traces only its model: the calls are those that the model asked for, less those that it was told had failed.
func readAsked(ctx context.Context, db query.Reader, d *model.RunDetail) (calls []Call, err error) {
	var ids []string
	failed := map[string]bool{}
	err = content.Each(ctx, db, d, content.Where(d, func(s *model.Step) bool { return s.Kind == model.KindLLM && !s.Wrapper }), func(s *model.Step) {
		for _, part := range gjson.Get(record.SinceLastAnswer(string(s.Input)), `#.parts.#(type=="tool_call_response")#|@flatten`).Array() {
			if record.ShowsFailure(part.Get("response").String()) {
				failed[part.Get("id").Str] = true
			}
		}
		asks := partsOf(s.Output, "tool_call")
		for _, part := range asks {
			ids = append(ids, part.Get("id").Str)
			calls = append(calls, Call{Step: s.Index, Tool: part.Get("name").Str, Arguments: ArgumentsOf(model.Payload(part.Get("arguments").Raw))})
		}
		if len(asks) == 0 && record.AsksTools(s.FinishReason) {
			ids, calls = append(ids, ""), append(calls, Call{Step: s.Index, Unrecorded: true})
		}
	})
	var made []Call
	for i, call := range calls {
		if ids[i] == "" || !failed[ids[i]] {
			made = append(made, call)
		}
	}
	return made, err
}

// partsOf lists the parts of one type in a model's first answer. Its other choices are not used.
func partsOf(output model.Payload, partType string) []gjson.Result {
	return gjson.Get(string(output), `0.parts.#(type=="`+partType+`")#`).Array()
}

// ReadReply gives a model's words, and the tools that it asked for. An output that is no list of messages is all words.
func ReadReply(output model.Payload) (text string, asks []string) {
	if !gjson.Get(string(output), "0.parts").IsArray() {
		return output.Text(), nil
	}
	var words []string
	for _, part := range partsOf(output, "text") {
		words = append(words, part.Get("content").Str)
	}
	for _, part := range partsOf(output, "tool_call") {
		asks = append(asks, part.Get("name").Str)
	}
	return strings.Join(words, " "), asks
}

// Without gives the call less the arguments that drop accepts.
func (c Call) Without(drop func(Argument) bool) Call {
	c.Arguments = slices.DeleteFunc(slices.Clone(c.Arguments), drop)
	return c
}

// Essence leaves out of a call what differs between runs that behave alike: a
// model's own wording. It gives false for a command, which is nothing else.
func (c Call) Essence() (Call, bool) { return c.Without(Argument.IsProse), !c.Arguments.IsCommand() }

// String writes the call on one short line.
func (c Call) String() string {
	if c.Unrecorded {
		return term.Line(c.Tool, 60)
	}
	return term.Line(c.Tool, 60) + "(" + term.Line(c.Arguments.String(), 160) + ")"
}

// hidden reports whether masking or cutting may hide a difference between two calls that read the same.
func (c Call) hidden(twin Call) bool {
	sameHomes := c.homes != "" && c.homes == twin.homes
	return slices.ContainsFunc(c.Arguments, func(a Argument) bool { return redact.Incomplete(a.Value, sameHomes) })
}
