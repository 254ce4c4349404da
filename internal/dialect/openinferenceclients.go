package dialect

import (
	"slices"
	"strings"

	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/agentcol/agentcol/internal/attr"
	"github.com/agentcol/agentcol/internal/model"
)

// readOpenInferenceClient knows the habits of single instrumentations.
func (r *Reader) readOpenInferenceClient() {
	root := r.span.ParentSpanID().IsEmpty()
	switch r.scope {
	case "openinference.instrumentation.crewai":
		if r.kind != model.KindLLM && r.kind != model.KindTool && !r.ours(fOutput) {
			r.replace(fOutput, parse(r.text(oiOutput)).Get("raw").Str)
		}
	case "openinference.instrumentation.llama_index":
		if r.kind != model.KindLLM && strings.HasPrefix(r.text(oiOutput), "StopEvent(") && !r.ours(fOutput) {
			r.drop(fOutput) // It is cut short, and the last model call has the answer whole.
		}
	case "openinference.instrumentation.smolagents":
		r.dropsDetails = r.kind == model.KindLLM
		if r.kind == model.KindAgent {
			r.offer(fAgent, strings.TrimSuffix(r.span.Name(), ".run"))
			r.offer(fTally, attr.TallyRepeated) // The counts run on from one call to the next.
		}
	case "openinference.instrumentation.openai_agents":
		// A tool that waits for approval looks like one that returned None, and a resumption like any turn.
		r.mayWait = r.kind == model.KindTool && r.has(oiInput) && !r.has(oiOutput) && r.span.Status().Code() != ptrace.StatusCodeError
		if root && r.kind == model.KindAgent {
			r.offer(fTurn, attr.TurnResume)
		} else if r.kind == model.KindLLM && !root && !r.asksInFlatReply() {
			r.offer(fTurn, attr.TurnAnswer)
		}
	case "@arizeai/openinference-instrumentation-openai-agents":
		// A run that waits has no answer yet, and one that is resumed no prompt.
		r.mayWait = root && r.has(oiInput) && !r.has(oiOutput)
		if root && !r.has(oiInput) {
			r.offer(fTurn, attr.TurnResume)
		}
	}
}

func (r *Reader) asksInFlatReply() bool {
	return slices.ContainsFunc(r.flat, func(e flatEntry) bool { return e.list == fOutMessages && strings.Contains(e.rest, "tool_calls.") })
}
