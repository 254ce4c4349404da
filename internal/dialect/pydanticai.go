package dialect

import (
	"slices"
	"strings"

	"github.com/agentcol/agentcol/internal/model"
)

// Pydantic AI follows the GenAI conventions, with names of its own in its earlier formats.

var (
	pyAgent, pyHistory, pyAnswer = own("agent_name"), own("pydantic_ai.all_messages"), own("final_result")
	pyArguments, pyResponse      = own("tool_arguments"), own("tool_response")
	pyEvents                     = own("events")
)

func init() {
	fCacheRead.alias("gen_ai.usage.details.cache_read_tokens", "gen_ai.usage.details.cache_read_input_tokens",
		"gen_ai.usage.details.cached_content_tokens")
	fCacheWrite.alias("gen_ai.usage.details.cache_write_tokens", "gen_ai.usage.details.cache_creation_input_tokens")
	fReasoning.alias("gen_ai.usage.details.reasoning_tokens", "gen_ai.usage.details.thoughts_tokens", "gen_ai.usage.details.thinking_tokens")
	fCost.alias("operation.cost")
	register(func(r *Reader) bool { return r.scope == "pydantic-ai" }, readPydanticAI)
}

func readPydanticAI(r *Reader) {
	r.recheck = !r.ours(fKind) // Its tool replies are under "result".
	r.adopt(fArguments, pyArguments)
	r.adopt(fResult, pyResponse)
	if r.has(pyAgent) && !r.has(fTool) && !r.has(fModel) || r.has(pyHistory) {
		r.classify(model.KindAgent)
		r.adopt(fAgent, pyAgent)
		r.adopt(fOutput, pyAnswer)
		// The history runs on past the prompt, through tool replies sent in the user's name.
		for _, m := range slices.Backward(parseMessages(parse(r.text(pyHistory)))) {
			if m.role == "user" && strings.HasPrefix(string(m.parts), `{"type":"text"`) {
				r.offer(fInMessages, encode(m))
				break
			}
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
