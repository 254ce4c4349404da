package dialect

import (
	"github.com/agentcol/agentcol/internal/attr"
	"github.com/agentcol/agentcol/internal/model"
)

// Google's Agent Development Kit keeps its content in Gemini's own shapes.

var (
	adkRequest, adkResponse = own("gcp.vertex.agent.llm_request"), own("gcp.vertex.agent.llm_response")
	adkArguments, adkResult = own("gcp.vertex.agent.tool_call_args"), own("gcp.vertex.agent.tool_response")
)

func init() {
	fReasoning.alias("gen_ai.usage.experimental.reasoning_tokens")
	register(having(adkRequest), readADK)
}

func readADK(r *Reader) {
	switch {
	case r.text(fTool) == "(merged tools)":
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
	case r.has(fModel):
		request, response := parse(r.text(adkRequest)), parse(r.text(adkResponse))
		r.setMessages(fInMessages, parseMessages(request.Get("contents")))
		r.setMessages(fOutMessages, parseMessages(response.Get("content")))
		r.offer(fSystem, instructions(request.Get("config.system_instruction").Str))
		// The span's own counts leave out thoughts and the cache.
		if r.usage = parseUsage(response.Get("usage_metadata")); r.usage.reported() {
			r.attrs.PutBool(attr.Preferred, true)
		}
	}
}
