package dialect

import (
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/agentcol/agentcol/internal/model"
)

var (
	lfType                      = own("langfuse.observation.type")
	lfInput, lfOutput           = own("langfuse.observation.input"), own("langfuse.observation.output")
	lfTraceInput, lfTraceOutput = own("langfuse.trace.input"), own("langfuse.trace.output")
	lfUsage, lfCost             = own("langfuse.observation.usage_details"), own("langfuse.observation.cost_details")
	lfLevel, lfMessage          = own("langfuse.observation.level"), own("langfuse.observation.status_message")
	lfNode                      = own("langfuse.observation.metadata.langgraph_node")
)

func init() {
	fSession.alias("langfuse.session.id", "langfuse.observation.metadata.thread_id")
	fUser.alias("langfuse.user.id")
	fModel.alias("langfuse.observation.model.name")
	register(func(r *Reader) bool {
		return r.has(lfType) || r.has(lfUsage) || r.has(lfInput) || r.has(lfOutput) || r.has(lfTraceInput)
	}, readLangfuse)
}

var langfuseKinds = map[string]model.Kind{
	"generation": model.KindLLM, "embedding": model.KindLLM, "tool": model.KindTool, "agent": model.KindAgent,
	"retriever": model.KindRetrieval, "guardrail": model.KindGuardrail, "chain": model.KindNode,
	"event": model.KindOther, "evaluator": model.KindOther,
}

func readLangfuse(r *Reader) {
	word := strings.ToLower(r.text(lfType))
	r.usage = langfuseUsage(parse(r.text(lfUsage)))
	r.classify(langfuseKinds[word])
	// The default type, "span", says less than any other sign.
	r.classify(operationKinds[r.text(fOperation)])
	r.classify(r.guessKind())
	r.classify(model.KindNode)
	r.readLangChain(r.has(lfNode))
	r.adopt(fInput, lfInput, lfTraceInput)
	r.adopt(fOutput, lfOutput, lfTraceOutput)
	switch {
	case word == "embedding":
		r.offer(fOperation, "embeddings")
	case r.kind == model.KindTool:
		r.offer(fTool, r.span.Name())
	case r.kind == model.KindRetrieval:
		r.countHits(r.text(lfOutput))
	}
	if strings.EqualFold(r.text(lfLevel), "ERROR") {
		r.fail(r.text(lfMessage))
	}

	if costs := parse(r.text(lfCost)); costs.Get("total").Exists() {
		r.offer(fCost, content(costs.Get("total")))
	} else if buckets := costs.Get("@values").Array(); len(buckets) > 0 {
		sum := 0.0
		for _, bucket := range buckets {
			sum += bucket.Float()
		}
		r.offer(fCost, strconv.FormatFloat(sum, 'g', 12, 64))
	}
}

// langfuseUsage adds up Langfuse's buckets, which do not overlap. Its SDKs
// also pass on a provider's usage object as it is.
func langfuseUsage(doc gjson.Result) Usage {
	if !doc.Get("input").Exists() && !doc.Get("output").Exists() {
		return parseUsage(doc)
	}
	var u Usage
	doc.ForEach(func(k, v gjson.Result) bool {
		key, n := k.Str, jsonValue(v)
		switch {
		case key == "total":
			u.Set(TotalTokens, n)
		case strings.Contains(key, "cache_creation") || strings.Contains(key, "cache_write"):
			u.Add(CacheWriteTokens, n)
		case strings.Contains(key, "cache"):
			u.Add(CacheReadTokens, n)
		case strings.Contains(key, "reasoning"):
			u.Add(ReasoningTokens, n)
		case strings.HasPrefix(key, "input"):
			u.Add(InputTokens, n)
		case strings.HasPrefix(key, "output"):
			u.Add(OutputTokens, n)
		}
		return true
	})
	// Earlier SDKs left the details inside input and output, which the total then shows.
	disjoint := u.n[TotalTokens] != u.n[InputTokens]+u.n[OutputTokens]
	u.CacheOutside, u.ReasoningOutside = disjoint || doc.Get("cache_read_input_tokens").Exists(), disjoint
	return u
}
