package dialect

import (
	"cmp"
	"strings"

	"github.com/agentcol/agentcol/internal/attr"
	"github.com/agentcol/agentcol/internal/model"
)

// Genkit traces each action with its whole input and output. A model's usage is inside that output.

var (
	gkType, gkSubtype, gkName = own("genkit:type"), own("genkit:metadata:subtype"), own("genkit:name")
	gkInput, gkOutput         = own("genkit:input"), own("genkit:output")
)

var genkit = dialect{
	inputs: []field{gkInput}, outputs: []field{gkOutput},
	matches: having(gkType),
	read:    readGenkit,
}

var genkitKinds = map[string]model.Kind{
	"model": model.KindLLM, "embedder": model.KindLLM, "tool": model.KindTool, "tool.v2": model.KindTool,
	"agent": model.KindAgent, "flow": model.KindAgent, "flowStep": model.KindNode, "executable-prompt": model.KindNode, "dotprompt": model.KindNode,
	"retriever": model.KindRetrieval, "reranker": model.KindRetrieval,
}

func readGenkit(r *Reader) {
	word, name := cmp.Or(r.text(gkSubtype), r.text(gkType)), cmp.Or(r.text(gkName), r.span.Name())
	r.classify(genkitKinds[word])
	if name == "generate" && r.span.ParentSpanID().IsEmpty() {
		r.classify(model.KindAgent)
	}
	r.classify(model.KindOther)
	if r.kind == model.KindOther && (word == "util" || word == "promptTemplate") {
		// Each round of a tool loop is a "generate" inside the last, which repeats the history and the final usage.
		r.noise = true
		return
	}
	r.adopt(fInput, gkInput)
	r.adopt(fOutput, gkOutput)
	switch r.kind {
	case model.KindLLM:
		plugin, id, found := strings.Cut(name, "/")
		if !found {
			plugin, id = "", name
		}
		r.offer(fProvider, plugin)
		r.offer(fModel, id)
		if word == "embedder" {
			r.offer(fOperation, "embeddings")
			r.drop(fOutput) // The vectors.
		}
	case model.KindTool:
		r.offer(fTool, name)
	case model.KindRetrieval:
		r.countHits(parse(r.text(gkOutput)).Get("documents").Raw)
	case model.KindAgent:
		r.offer(fAgent, name)
		if word == "flow" {
			r.offer(fOperation, "invoke_workflow")
		}
		if word == "agent" && r.span.ParentSpanID().IsEmpty() {
			// An agent's span has no input to tell by, so the session's next turn is taken to resume an interrupted one.
			r.offer(fTurn, attr.TurnResume)
		}
		if parse(r.text(gkOutput)).Get("finishReason").Str == "interrupted" {
			r.offer(fStatus, string(model.StatusInterrupted))
		}
	}
}
