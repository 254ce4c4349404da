package dialect

import (
	"strings"

	"github.com/agentcol/agentcol/internal/model"
)

// OpenLLMetry is Traceloop's SDK. Its model calls follow the GenAI conventions of their day.

var (
	tlKind, tlName    = own("traceloop.span.kind"), own("traceloop.entity.name")
	tlInput, tlOutput = own("traceloop.entity.input"), own("traceloop.entity.output")
	tlRequestType     = own("llm.request.type")
	tlStreaming       = own("llm.is_streaming")
	tlNode            = own("traceloop.association.properties.langgraph_node")
)

var openLLMetry = dialect{
	aliases: map[field][]string{
		fSession:       {"traceloop.association.properties.session_id", "traceloop.association.properties.thread_id"},
		fUser:          {"traceloop.association.properties.user_id", "llm.user"},
		fModel:         {"llm.request.model"},
		fResponseModel: {"llm.response.model"},
		fFinish:        {"llm.response.finish_reason", "llm.response.stop_reason"},
		fInputTokens:   {"llm.usage.prompt_tokens"},
		fOutputTokens:  {"llm.usage.completion_tokens"},
		fTotalTokens:   {"llm.usage.total_tokens"},
	},
	lists:  []flatList{{"llm.prompts.", fInMessages}, {"llm.completions.", fOutMessages}},
	inputs: []field{tlInput}, outputs: []field{tlOutput},
	matches: func(r *Reader) bool {
		return r.has(tlKind) || r.has(tlRequestType) || strings.HasPrefix(r.scope, "@traceloop/")
	},
	read: readOpenLLMetry,
}

var openLLMetryKinds = map[string]model.Kind{
	"workflow": model.KindAgent, "agent": model.KindAgent, "task": model.KindNode, "tool": model.KindTool,
	"chat": model.KindLLM, "completion": model.KindLLM, "embedding": model.KindLLM, "rerank": model.KindRetrieval,
}

func readOpenLLMetry(r *Reader) {
	r.classify(openLLMetryKinds[r.text(tlRequestType)])
	r.classify(openLLMetryKinds[r.text(tlKind)])
	if r.text(tlRequestType) == "embedding" {
		r.offer(fOperation, "embeddings")
	}
	if r.text(tlKind) == "workflow" {
		r.offer(fOperation, "invoke_workflow")
	}
	r.adopt(fInput, tlInput)
	r.adopt(fOutput, tlOutput)
	switch r.kind {
	case model.KindTool:
		r.adopt(fTool, tlName)
	case model.KindAgent, model.KindNode:
		r.adopt(fName, tlName)
		r.readLangChain(r.has(tlNode))
	case model.KindLLM:
		r.streamed = IsTrue(r.value(tlStreaming))
	}
	// The JavaScript instrumentation passes on Anthropic's input count; the Python one adds the cache to it.
	if r.scope == "@traceloop/instrumentation-anthropic" {
		r.cacheOutside = true
	}
}
