package dialect

import (
	"strings"

	"go.opentelemetry.io/collector/pdata/pcommon"

	"github.com/agentcol/agentcol/internal/attr"
	"github.com/agentcol/agentcol/internal/model"
)

// LangSmith's OpenTelemetry export has its content in gen_ai.prompt and gen_ai.completion.

var (
	lsKind              = own("langsmith.span.kind")
	lsNode              = own("langsmith.metadata.langgraph_node")
	lsName, lsTraceable = own("langsmith.trace.name"), own("langsmith.traceable")
)

var langSmith = dialect{
	aliases: map[field][]string{
		fSession: {"langsmith.metadata.session_id", "langsmith.metadata.thread_id", "langsmith.metadata.conversation_id"},
		fUser:    {"langsmith.metadata.user_id"},
		fUsage:   {"langsmith.usage_metadata", "langsmith.metadata.usage_metadata"},
	},
	// LangSmith calls a project a session.
	ignored: []string{"langsmith.trace.session_id"},
	matches: having(lsKind),
	read:    readLangSmith,
}

var langSmithKinds = map[string]model.Kind{
	"llm": model.KindLLM, "embedding": model.KindLLM, "tool": model.KindTool, "retriever": model.KindRetrieval,
	"chain": model.KindNode, "prompt": model.KindContext,
}

func readLangSmith(r *Reader) {
	kind := langSmithKinds[strings.ToLower(r.text(lsKind))]
	// Its JavaScript SDK may write a streamed call over the span that is current
	// when the stream ends, which then keeps only its own name.
	if kind == model.KindLLM && r.has(lsTraceable) && r.has(lsName) && r.text(lsName) != r.span.Name() {
		kind = model.KindNode
		r.offer(fTally, attr.TallyCall)
	}
	r.classify(kind)
	r.classify(model.KindOther)
	// It records only the exception that ends a step. But a step that outlasts one of its batches
	// has been given the status OK by then, which OpenTelemetry lets nobody change.
	if _, _, thrown := r.exception(); thrown {
		r.fail("")
	}
	r.readLangChain(r.has(lsNode))
	for _, f := range []field{fInput, fOutput} {
		// Its Python SDK sends the JSON as bytes.
		if v := r.value(f); v.Type() == pcommon.ValueTypeBytes {
			r.replace(f, string(v.Bytes().AsRaw()))
		}
	}
	// A result that is no object is put into one.
	if output := r.text(fOutput); strings.HasPrefix(output, `{"outputs"`) && !r.ours(fOutput) {
		_, only := sole(parse(output))
		r.replace(fOutput, content(only))
	}
	if r.kind == model.KindTool {
		r.offer(fTool, r.span.Name())
	}
}
