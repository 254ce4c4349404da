package dialect

import (
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/agentcol/agentcol/internal/model"
)

// OpenInference instruments LangChain, LlamaIndex, OpenAI Agents, CrewAI, DSPy and the providers' SDKs.

var (
	oiKind            = own("openinference.span.kind")
	oiInput, oiOutput = own("input.value"), own("output.value")
	oiMetadata        = own("metadata")
	oiTool, oiToolID  = own("tool.name"), own("tool.id")
	oiAgent           = own("agent.name")
	oiParameters      = own("llm.invocation_parameters")
	oiDocuments       = own("retrieval.documents")
)

func init() {
	fProvider.alias("llm.provider", "llm.system")
	fModel.alias("llm.request.model_name", "llm.model_name", "embedding.model_name")
	fResponseModel.alias("llm.response.model_name")
	fFinish.alias("llm.finish_reason")
	fInputTokens.alias("llm.token_count.prompt")
	fOutputTokens.alias("llm.token_count.completion")
	fTotalTokens.alias("llm.token_count.total")
	fCacheRead.alias("llm.token_count.prompt_details.cache_read")
	fCacheWrite.alias("llm.token_count.prompt_details.cache_write")
	fReasoning.alias("llm.token_count.completion_details.reasoning")
	fCost.alias("llm.cost.total")
	fInMessages.flattened("llm.input_messages.")
	fOutMessages.flattened("llm.output_messages.")
	oiDocuments.flattened("retrieval.documents.")
	oiDocuments.flattened("reranker.output_documents.")
	register(having(oiKind), readOpenInference)
}

var openInferenceKinds = map[string]model.Kind{
	"LLM": model.KindLLM, "EMBEDDING": model.KindLLM, "TOOL": model.KindTool, "AGENT": model.KindAgent, "CHAIN": model.KindNode,
	"RETRIEVER": model.KindRetrieval, "RERANKER": model.KindRetrieval, "GUARDRAIL": model.KindGuardrail, "PROMPT": model.KindContext,
}

func readOpenInference(r *Reader) {
	word := strings.ToUpper(r.text(oiKind))
	r.classify(openInferenceKinds[word])
	r.classify(operationKinds[r.text(fOperation)])
	r.classify(model.KindOther)
	r.adopt(fInput, oiInput)
	r.adopt(fOutput, oiOutput)
	r.adopt(fAgent, oiAgent)
	metadata := r.text(oiMetadata)
	if !r.has(fSession) {
		r.offer(fSession, pick(parse(metadata), "session_id", "thread_id", "conversation_id").String())
	}
	r.readLangChain(strings.Contains(metadata, `"langgraph_node"`))

	switch {
	case word == "EMBEDDING":
		r.offer(fOperation, "embeddings")
		r.drop(fOutput) // The vectors.
	case r.kind == model.KindLLM:
		readOpenInferenceReply(r)
	case r.kind == model.KindTool:
		r.adopt(fTool, oiTool)
		r.adopt(fToolCallID, oiToolID)
		r.offer(fTool, r.span.Name())
	case r.kind == model.KindRetrieval:
		hits := 0
		for range items(r.flat, oiDocuments) {
			hits++
		}
		// No documents may also mean that the client hides them: only its output can tell.
		if hits > 0 {
			r.offer(fHits, strconv.Itoa(hits))
		} else if _, only := sole(parse(r.text(oiOutput))); only.IsArray() {
			r.countHits(only.Raw)
		} else {
			r.countHits(r.text(oiOutput))
		}
	}
}

// readOpenInferenceReply takes from the raw reply what the convention has no name for.
func readOpenInferenceReply(r *Reader) {
	if r.ours(fKind) {
		return // The reply may have been redacted since the first pass.
	}
	reply := parse(r.text(oiOutput))
	id := pick(reply, "id", "responseId", "response_id")
	finish := func() gjson.Result {
		return pick(reply, "choices.0.finish_reason", "stop_reason", "candidates.0.finish_reason", "incomplete_details.reason")
	}
	if generation := reply.Get("generations.0.0"); generation.Exists() {
		id = pick(generation, "message.kwargs.response_metadata.id", "message.kwargs.id")
		finish = func() gjson.Result {
			return pick(generation, "generation_info.finish_reason", "generationInfo.finish_reason", "message.kwargs.response_metadata.stop_reason")
		}
	}
	// LangChain makes up an id, which starts with "run", where the provider gave none.
	if !strings.HasPrefix(id.Str, "run-") && !strings.HasPrefix(id.Str, "lc_run") {
		r.offer(fResponseID, id.Str)
	}
	if !r.has(fFinish) {
		r.offer(fFinish, finish().Str)
	}
	if !r.has(fInputTokens) && !r.has(fOutputTokens) {
		r.usage = parseUsage(pick(reply, "usage", "usage_metadata", "usageMetadata", "generations.0.0.message.kwargs.usage_metadata"))
		r.readStreamed(IsTrue(jsonValue(parse(r.text(oiParameters)).Get("stream"))))
	}
}
