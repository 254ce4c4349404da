package dialect

import (
	"strconv"
	"strings"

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

var openInference = dialect{
	aliases: map[field][]string{
		fProvider:      {"llm.provider", "llm.system"},
		fModel:         {"llm.request.model_name", "llm.model_name", "embedding.model_name"},
		fResponseModel: {"llm.response.model_name"},
		fFinish:        {"llm.finish_reason"},
		fInputTokens:   {"llm.token_count.prompt"},
		fOutputTokens:  {"llm.token_count.completion"},
		fTotalTokens:   {"llm.token_count.total"},
		fCacheRead:     {"llm.token_count.prompt_details.cache_read"},
		fCacheWrite:    {"llm.token_count.prompt_details.cache_write"},
		fReasoning:     {"llm.token_count.completion_details.reasoning"},
		fCost:          {"llm.cost.total"},
	},
	lists: []flatList{
		{"llm.input_messages.", fInMessages}, {"llm.output_messages.", fOutMessages},
		{"retrieval.documents.", oiDocuments}, {"reranker.output_documents.", oiDocuments},
	},
	inputs: []field{oiInput}, outputs: []field{oiOutput},
	matches: having(oiKind),
	read:    readOpenInference,
}

var openInferenceKinds = map[string]model.Kind{
	"LLM": model.KindLLM, "EMBEDDING": model.KindLLM, "TOOL": model.KindTool, "AGENT": model.KindAgent, "CHAIN": model.KindNode,
	"RETRIEVER": model.KindRetrieval, "RERANKER": model.KindRetrieval, "GUARDRAIL": model.KindGuardrail, "PROMPT": model.KindContext,
}

func readOpenInference(r *Reader) {
	word := strings.ToUpper(r.text(oiKind))
	// For LlamaIndex every method of a model object is an LLM span, even a private one that builds the request.
	if word == "LLM" && strings.Contains(r.span.Name(), "._") && !r.has(fInputTokens) && len(r.flat) == 0 {
		r.classify(model.KindOther)
		r.noise = true
	}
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
	r.readOpenInferenceClient()

	switch {
	case word == "EMBEDDING":
		r.offer(fOperation, "embeddings")
		r.drop(fOutput) // The vectors.
	case r.kind == model.KindLLM:
		r.streamed = !r.has(fInputTokens) && IsTrue(jsonValue(parse(r.text(oiParameters)).Get("stream")))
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
