package dialect

import (
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/agentcol/agentcol/internal/attr"
	"github.com/agentcol/agentcol/internal/model"
)

// replyFacts is what a model's raw reply says besides its messages.
type replyFacts struct {
	id, model, finish string
	usage             gjson.Result
	// certain is set by a member that only a reply has. A model's own JSON answer may have an "id" too.
	certain bool
}

// gather reads the reply of a provider, or its wrapping by LangChain, LlamaIndex
// or Genkit. What lies deeper is nearer to the provider, and wins.
func (f *replyFacts) gather(doc gjson.Result, depth int) {
	const maxDepth = 4
	if !doc.IsObject() || depth > maxDepth {
		return
	}
	var inner []gjson.Result
	text := func(to *string, v gjson.Result) {
		if v.Str != "" {
			*to = v.Str
		}
	}
	doc.ForEach(func(key, v gjson.Result) bool {
		switch key.Str {
		case "id", "responseId", "response_id":
			text(&f.id, v)
		case "model", "modelVersion", "model_version", "model_name":
			text(&f.model, v)
		case "stop_reason", "stopReason", "finish_reason", "finishReason":
			text(&f.finish, v)
		case "incomplete_details":
			text(&f.finish, v.Get("reason"))
		case "usage", "usage_metadata", "usageMetadata":
			if v.IsObject() && (depth == 0 || !f.usage.Get("total_cost").Exists()) {
				f.usage = v
			}
		case "choices", "candidates":
			f.certain = true
			text(&f.finish, pick(v, "0.finish_reason", "0.finishReason"))
		case "generations":
			f.certain = true
			first := v.Get("0.0")
			inner = append(inner, pick(first, "generation_info", "generationInfo"), pick(first, "message.kwargs", "message"))
		case "response_metadata", "custom", "raw":
			inner = append(inner, v)
			// smolagents has the provider's reply as Python prints it.
			if usage := printedArgument(v.Str, "usage"); usage.Exists() {
				f.usage = usage
			}
		}
		return true
	})
	for _, doc := range inner {
		f.gather(doc, depth+1)
	}
}

// responsePrefixes start the ids of OpenAI's, Anthropic's and OpenRouter's replies.
var responsePrefixes = []string{"chatcmpl-", "resp_", "msg_", "gen-"}

// readReply takes from a model call's raw reply what its client left out or summed up wrongly.
func (r *Reader) readReply(text string) {
	// A labelled record's reply may have been masked since it was read.
	if r.kind != model.KindLLM || r.labelled || r.reply.Exists() || !strings.HasPrefix(text, "{") {
		return
	}
	doc := parse(text)
	var f replyFacts
	f.gather(doc, 0)
	usage := parseUsage(f.usage)
	if !f.certain && !usage.reported() && !slices.ContainsFunc(responsePrefixes, func(p string) bool { return strings.HasPrefix(f.id, p) }) {
		return
	}
	r.reply = doc
	if usage.counted() || !r.usage.reported() {
		r.usage = usage
	}
	// LangChain makes up an id, which starts with "run-" or "lc_", where the provider gave none.
	if !r.has(fResponseID) && !strings.HasPrefix(f.id, "run-") && !strings.HasPrefix(f.id, "lc_") {
		r.offer(fResponseID, f.id)
	}
	if !r.has(fModel) && !r.has(fResponseModel) {
		r.offer(fResponseModel, f.model)
	}
	if !r.has(fFinish) {
		r.offer(fFinish, f.finish)
	}
	// That is how LangChain marks a reply from its own cache.
	if cost := f.usage.Get("total_cost"); cost.Type == gjson.Number && cost.Num == 0 && doc.Get("generations").Exists() {
		r.offer(fTally, attr.TallyReplayed)
	}
}
