package dialect

import (
	"strconv"
	"strings"

	"github.com/agentcol/agentcol/internal/attr"
	"github.com/agentcol/agentcol/internal/model"
)

// The OpenTelemetry GenAI conventions are our own vocabulary. This file adds
// their earlier names, and the variants that libraries put in their namespace.

var (
	genToolStatus = own("gen_ai.tool.status")
	genTriggered  = own("gen_ai.guardrail.triggered")
	genDocuments  = own("gen_ai.retrieval.documents")
	genRecords    = own("gen_ai.memory.records")
	genRecordN    = own("gen_ai.memory.record.count")
	liteLLMCached = own("litellm.cache_hit")
)

var genAI = dialect{
	aliases: map[field][]string{
		fSession:      {"session_id", "session.id", "conversation.id"},
		fUser:         {"enduser.id", "gen_ai.user.id", "gen_ai.request.user"},
		fProvider:     {"gen_ai.system"},
		fFinish:       {"gen_ai.response.finish_reason"},
		fToolCallID:   {"gen_ai.tool.call_id"},
		fInput:        {"gen_ai.prompt", "gen_ai.retrieval.query.text", "gen_ai.memory.query.text"},
		fOutput:       {"gen_ai.completion"},
		fInputTokens:  {"gen_ai.usage.prompt_tokens"},
		fOutputTokens: {"gen_ai.usage.completion_tokens"},
		fUsage:        {"metadata.usage_object"}, // LiteLLM's
		// The last two are LiteLLM's.
		fCost: {"gen_ai.usage.cost", "gen_ai.usage.total_cost", "gen_ai.cost.total_cost", "litellm.cost.total"},
	},
	lists: []flatList{{"gen_ai.prompt.", fInMessages}, {"gen_ai.completion.", fOutMessages}},
}

var operationKinds = map[string]model.Kind{
	"chat": model.KindLLM, "text_completion": model.KindLLM, "generate_content": model.KindLLM, "embeddings": model.KindLLM,
	"execute_tool": model.KindTool, "retrieval": model.KindRetrieval,
	"invoke_agent": model.KindAgent, "invoke_workflow": model.KindAgent, "create_agent": model.KindOther, "plan": model.KindNode,
	"create_memory": model.KindMemory, "search_memory": model.KindMemory, "update_memory": model.KindMemory,
	"upsert_memory": model.KindMemory, "delete_memory": model.KindMemory,
	"create_memory_store": model.KindMemory, "delete_memory_store": model.KindMemory,

	// These name a model, but run none.
	"fetch_response": model.KindOther, "count_tokens": model.KindOther,

	// Operations that the AI SDK, Strands, OpenLLMetry and OpenAI Agents add.
	"agent_step": model.KindNode, "execute_event_loop_cycle": model.KindNode,
	"execute_task": model.KindNode,
	"invoke_graph": model.KindAgent, "invoke_swarm": model.KindAgent, "agent_handoff": model.KindAgent,
	"guardrail_check": model.KindGuardrail, "rerank": model.KindRetrieval,
}

func (r *Reader) readGenAI() {
	r.classify(operationKinds[r.text(fOperation)])
	if r.kind == "" {
		r.kind = r.guessKind()
	}
	switch r.kind {
	case model.KindLLM:
		// The provider's own SDK knows better than an instrumentation around it.
		r.preferred = r.preferred || strings.HasPrefix(r.scope, "com.anthropic.sdk")
		r.dropsDetails = r.dropsDetails || r.scope == "@opentelemetry/instrumentation-openai"
		if IsTrue(r.value(liteLLMCached)) {
			r.offer(fTally, attr.TallyReplayed)
		}
	case model.KindTool:
		r.adopt(fStatus, genToolStatus)
		if tool, ok := strings.CutPrefix(r.span.Name(), "execute_tool "); ok && !r.has(fTool) {
			r.offer(fTool, tool)
		}
	case model.KindGuardrail:
		if IsTrue(r.value(genTriggered)) {
			r.offer(fStatus, string(model.StatusBlocked))
		}
	case model.KindRetrieval:
		r.countHits(r.text(genDocuments))
		r.adopt(fOutput, genDocuments)
	case model.KindMemory:
		if r.text(fOperation) == "search_memory" {
			r.adopt(fHits, genRecordN)
			r.countHits(r.text(genRecords))
		}
		r.adopt(fOutput, genRecords)
	}
}

// guessKind serves the clients that name no operation, or one of their own.
func (r *Reader) guessKind() model.Kind {
	call := r.has(fModel) || r.has(fResponseModel) || r.has(fInputTokens) || r.has(fOutputTokens) || r.has(fUsage)
	// The conventions start a span's name with its operation.
	operation, _, _ := strings.Cut(r.span.Name(), " ")
	switch {
	case (call || r.has(fProvider) || r.has(fAgent)) && operationKinds[operation] != "":
		return operationKinds[operation]
	case r.has(fTool) || operation == "execute_tool":
		// A tool that throws may leave a span with no attributes.
		return model.KindTool
	case call:
		return model.KindLLM
	case r.has(fOperation):
		return model.KindOther
	}
	return ""
}

// countHits takes the number of results from a list of them.
func (r *Reader) countHits(document string) {
	if list := parse(document); list.IsArray() {
		r.offer(fHits, strconv.FormatInt(list.Get("#").Int(), 10))
	}
}
