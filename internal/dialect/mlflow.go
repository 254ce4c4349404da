package dialect

import (
	"strings"

	"github.com/agentcol/agentcol/internal/model"
)

// MLflow's own tracing encodes every value as JSON, strings too. Its cost is an estimate, and is not read.

var (
	mlType, mlUsage     = own("mlflow.spanType"), own("mlflow.chat.tokenUsage")
	mlInput, mlOutput   = own("mlflow.spanInputs"), own("mlflow.spanOutputs")
	mlModel, mlProvider = own("mlflow.llm.model"), own("mlflow.llm.provider")
)

var mlflow = dialect{
	inputs: []field{mlInput}, outputs: []field{mlOutput},
	matches: having(mlType),
	read:    readMLflow,
}

var mlflowKinds = map[string]model.Kind{
	"LLM": model.KindLLM, "CHAT_MODEL": model.KindLLM, "EMBEDDING": model.KindLLM, "TOOL": model.KindTool,
	"AGENT": model.KindAgent, "WORKFLOW": model.KindAgent, "CHAIN": model.KindNode, "TASK": model.KindNode,
	"RETRIEVER": model.KindRetrieval, "RERANKER": model.KindRetrieval, "MEMORY": model.KindMemory, "GUARDRAIL": model.KindGuardrail,
	// The type of a function that is traced with no more said.
	"UNKNOWN": model.KindNode,
}

func readMLflow(r *Reader) {
	decoded := func(f field) string {
		if text := r.text(f); text != "null" {
			return unquote(text)
		}
		return ""
	}
	word := strings.ToUpper(decoded(mlType))
	r.classify(mlflowKinds[word])
	r.classify(model.KindOther)
	r.readLangChain(strings.Contains(r.text(oiMetadata), `"langgraph_node"`))
	r.usage = parseUsage(parse(r.text(mlUsage)))
	r.offer(fProvider, decoded(mlProvider))
	r.offer(fModel, decoded(mlModel))
	r.offer(fInput, decoded(mlInput))
	r.offer(fOutput, decoded(mlOutput))
	for _, f := range []field{fSession, fUser} {
		if strings.HasPrefix(r.text(f), `"`) && !r.labelled {
			r.replace(f, decoded(f))
		}
	}
	switch {
	case word == "EMBEDDING":
		r.offer(fOperation, "embeddings")
		r.drop(fOutput) // The vectors.
	case word == "WORKFLOW":
		r.offer(fOperation, "invoke_workflow")
	case r.kind == model.KindLLM && !r.has(fModel):
		r.offer(fModel, parse(r.text(mlInput)).Get("model").Str)
	case r.kind == model.KindTool:
		r.offer(fTool, r.span.Name())
	case r.kind == model.KindRetrieval:
		r.countHits(r.text(mlOutput))
	}
}

// unquote gives the characters of a JSON string, and any other text as it is.
func unquote(text string) string {
	if strings.HasPrefix(text, `"`) {
		if doc := parse(text); doc.Exists() {
			return doc.Str
		}
	}
	return text
}
