package dialect

import (
	"strings"

	"github.com/agentcol/agentcol/internal/attr"
	"github.com/agentcol/agentcol/internal/model"
)

// Google's Agent Development Kit keeps its content in Gemini's own shapes.

var (
	adkRequest, adkResponse = own("gcp.vertex.agent.llm_request"), own("gcp.vertex.agent.llm_response")
	adkArguments, adkResult = own("gcp.vertex.agent.tool_call_args"), own("gcp.vertex.agent.tool_response")
)

var adk = dialect{
	inputs: []field{adkRequest, adkArguments}, outputs: []field{adkResponse, adkResult},
	matches: func(r *Reader) bool { return r.has(adkRequest) || r.scope == "gcp.vertex.agent" },
	read:    readADK,
}

func readADK(r *Reader) {
	switch {
	case r.text(fTool) == "(merged tools)" || strings.HasPrefix(r.span.Name(), "execute_tool (merged"):
		// A summary of parallel calls, each of which has its own span.
		r.plain = true
	case r.has(adkArguments):
		r.classify(model.KindTool)
		r.adopt(fArguments, adkArguments)
		// With content capture off every result is {}, which would look like a loop.
		if r.text(adkResult) != "{}" {
			r.adopt(fResult, adkResult)
		} else if !r.ours(fArguments) {
			r.drop(fArguments)
		}
	case r.text(fOperation) == "invoke_agent" || r.text(fOperation) == "invoke_workflow":
		// Nothing tells a confirmation from a prompt, so the session's next turn is taken for one.
		r.offer(fTurn, attr.TurnResume)
	case r.has(adkRequest) && r.has(fModel) || r.span.Name() == "call_llm":
		// The span of a request that failed has only its name.
		r.classify(model.KindLLM)
		request := parse(r.text(adkRequest))
		r.setMessages(fInMessages, parseMessages(request.Get("contents")))
		r.offer(fSystem, instructions(pick(request, "config.system_instruction", "config.systemInstruction").Str))
		// In some versions the counts on this span, and on the one within it, leave out thoughts and the cache.
		r.readReply(r.text(adkResponse))
		r.preferred = r.usage.reported()
		reply := r.reply
		if !reply.Exists() {
			reply = parse(r.text(adkResponse))
		}
		r.setMessages(fOutMessages, parseMessages(reply.Get("content")))
	}
	// A tool that needs confirmation answers with an error.
	if result := r.text(fResult); len(result) < 100 {
		if strings.Contains(result, "This tool call requires confirmation") {
			r.offer(fStatus, string(model.StatusInterrupted))
		} else if strings.Contains(result, "This tool call is rejected") {
			r.offer(fStatus, string(model.StatusRejected))
		}
	}
}
