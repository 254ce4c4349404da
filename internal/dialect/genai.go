package dialect

import (
	"strconv"
	"strings"

	"github.com/agentcol/agentcol/internal/model"
)

// The OpenTelemetry GenAI conventions are our own vocabulary. This file adds
// their earlier names, and the variants that libraries put in their namespace.
// It is read last, so that a framework's own word for a kind comes first.

var (
	genToolStatus = own("gen_ai.tool.status")
	genTriggered  = own("gen_ai.guardrail.triggered")
	genDocuments  = own("gen_ai.retrieval.documents")
	genRecords    = own("gen_ai.memory.records")
	genRecordN    = own("gen_ai.memory.record.count")
)

func init() {
	fSession.alias("session_id", "session.id")
	fUser.alias("enduser.id", "gen_ai.user.id", "gen_ai.request.user")
	fProvider.alias("gen_ai.system")
	fFinish.alias("gen_ai.response.finish_reason")
	fToolCallID.alias("gen_ai.tool.call_id")
	fInput.alias("gen_ai.prompt", "gen_ai.retrieval.query.text", "gen_ai.memory.query.text")
	fOutput.alias("gen_ai.completion")
	fInMessages.flattened("gen_ai.prompt.")
	fOutMessages.flattened("gen_ai.completion.")
	fInputTokens.alias("gen_ai.usage.prompt_tokens")
	fOutputTokens.alias("gen_ai.usage.completion_tokens")
	fCacheRead.alias("gen_ai.usage.cache_read_input_tokens", "gen_ai.usage.cache_read_tokens", "gen_ai.usage.cached_tokens",
		"gen_ai.usage.cached_input_tokens", "gen_ai.usage.input_tokens.cached")
	fCacheWrite.alias("gen_ai.usage.cache_write.input_tokens", "gen_ai.usage.cache_creation_input_tokens",
		"gen_ai.usage.cache_write_input_tokens", "gen_ai.usage.cache_write_tokens", "gen_ai.usage.cache_creation_tokens",
		"gen_ai.usage.input_tokens.cache_write")
	fReasoning.alias("gen_ai.usage.reasoning_tokens", "gen_ai.usage.output_tokens.reasoning")
	// The last two are LiteLLM's.
	fCost.alias("gen_ai.usage.cost", "gen_ai.usage.total_cost", "gen_ai.cost.total_cost", "litellm.cost.total")
}

var operationKinds = map[string]model.Kind{
	"chat": model.KindLLM, "text_completion": model.KindLLM, "generate_content": model.KindLLM, "embeddings": model.KindLLM,
	"execute_tool": model.KindTool, "retrieval": model.KindRetrieval,
	"invoke_agent": model.KindAgent, "invoke_workflow": model.KindAgent, "create_agent": model.KindOther, "plan": model.KindNode,
	"create_memory": model.KindMemory, "search_memory": model.KindMemory, "update_memory": model.KindMemory,
	"upsert_memory": model.KindMemory, "delete_memory": model.KindMemory,
	"create_memory_store": model.KindMemory, "delete_memory_store": model.KindMemory,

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
	case model.KindTool:
		r.adopt(fStatus, genToolStatus)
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
	case r.has(fTool):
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
