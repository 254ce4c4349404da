package dialect

import (
	"strings"

	"go.opentelemetry.io/collector/pdata/pcommon"

	"github.com/agentcol/agentcol/internal/model"
)

// LangSmith's OpenTelemetry export has its content in gen_ai.prompt and gen_ai.completion.

var (
	lsKind = own("langsmith.span.kind")
	lsNode = own("langsmith.metadata.langgraph_node")
	// LangSmith calls a project a session. Declaring the name keeps it from being taken for one.
	_ = own("langsmith.trace.session_id")
)

func init() {
	fSession.alias("langsmith.metadata.session_id", "langsmith.metadata.thread_id", "langsmith.metadata.conversation_id")
	fUser.alias("langsmith.metadata.user_id")
	register(having(lsKind), readLangSmith)
}

var langSmithKinds = map[string]model.Kind{
	"llm": model.KindLLM, "embedding": model.KindLLM, "tool": model.KindTool, "retriever": model.KindRetrieval,
	"chain": model.KindNode, "prompt": model.KindContext,
}

func readLangSmith(r *Reader) {
	r.classify(langSmithKinds[strings.ToLower(r.text(lsKind))])
	r.classify(model.KindOther)
	r.readLangChain(r.has(lsNode))
	for _, f := range []field{fInput, fOutput} {
		// Its Python SDK sends the JSON as bytes.
		if v := r.value(f); v.Type() == pcommon.ValueTypeBytes {
			r.replace(f, string(v.Bytes().AsRaw()))
		}
	}
	if r.kind == model.KindTool {
		r.offer(fTool, r.span.Name())
	}
}
