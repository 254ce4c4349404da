package dialect

import (
	"slices"

	"github.com/tidwall/gjson"

	"github.com/agentcol/agentcol/internal/attr"
	"github.com/agentcol/agentcol/internal/model"
)

// Pydantic AI follows the GenAI conventions, with names of its own in its earlier formats.

var (
	pyAgent, pyHistory, pyAnswer = own("agent_name"), own("pydantic_ai.all_messages"), own("final_result")
	pyArguments, pyResponse      = own("tool_arguments"), own("tool_response")
	pyEvents                     = own("events")
	pyFirstNew, pyDeferral       = own("pydantic_ai.new_message_index"), own("pydantic_ai.tool.deferral.name")
)

var pydanticAI = dialect{
	aliases: map[field][]string{fCost: {"operation.cost"}},
	inputs:  []field{pyHistory, pyArguments, pyEvents}, outputs: []field{pyAnswer, pyResponse},
	matches: inScope("pydantic-ai"),
	read:    readPydanticAI,
}

func readPydanticAI(r *Reader) {
	r.recheck = !r.labelled // Its tool replies are under "result".
	if r.has(pyDeferral) {
		r.offer(fStatus, string(model.StatusInterrupted))
	}
	r.adopt(fArguments, pyArguments)
	r.adopt(fResult, pyResponse)
	if r.has(pyAgent) && !r.has(fTool) && !r.has(fModel) || r.has(pyHistory) {
		r.classify(model.KindAgent)
		r.adopt(fAgent, pyAgent)
		r.adopt(fOutput, pyAnswer)
		readPydanticHistory(r)
		// A run that stops for approvals, or for tools that run elsewhere, answers with a list of them.
		if answer := parse(r.text(pyAnswer)); answer.Get("calls").IsArray() && pick(answer, "approvals.0.tool_call_id", "calls.0.tool_call_id").Exists() {
			r.offer(fStatus, string(model.StatusInterrupted))
		}
	}

	var in, out []message
	for _, event := range parse(r.text(pyEvents)).Array() {
		if name := event.Get(`event\.name`).Str; name == choiceEvent {
			out = append(out, eventMessage(name, event))
		} else if messageEvents[name] != "" {
			in = append(in, eventMessage(name, event))
		}
	}
	r.setMessages(fInMessages, in)
	r.setMessages(fOutMessages, out)
}

// readPydanticHistory finds what began the run: a prompt, or the results that an earlier run waited for.
func readPydanticHistory(r *Reader) {
	history := parse(r.text(pyHistory)).Array()
	// Tool replies too are sent in the user's name.
	isReply := func(m gjson.Result) bool { return m.Get(`parts.#(type=="tool_call_response")`).Exists() }
	isPrompt := func(m gjson.Result) bool { return m.Get("role").Str == "user" && !isReply(m) }
	if first, ok := Count(r.value(pyFirstNew)); ok && first < int64(len(history)) {
		history = history[first:]
		if isReply(history[0]) {
			r.offer(fTurn, attr.TurnResume)
			return
		}
	} else {
		slices.Reverse(history)
	}
	if i := slices.IndexFunc(history, isPrompt); i >= 0 {
		r.setMessages(fInMessages, parseMessages(history[i]))
	}
}
