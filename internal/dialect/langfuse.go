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

var langfuse = dialect{
	aliases: map[field][]string{
		fSession: {"langfuse.session.id", "langfuse.observation.metadata.thread_id"},
		fUser:    {"langfuse.user.id"},
		fModel:   {"langfuse.observation.model.name"},
	},
	inputs: []field{lfInput, lfTraceInput}, outputs: []field{lfOutput, lfTraceOutput},
	matches: func(r *Reader) bool {
		return r.has(lfType) || r.has(lfUsage) || r.has(lfInput) || r.has(lfOutput) || r.has(lfTraceInput)
	},
	read: readLangfuse,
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
	} else if strings.Contains(r.text(lfMessage), "Interrupt(") {
		// Its LangChain handler gives an interrupt no error level.
		r.offer(fStatus, string(model.StatusInterrupted))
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

// langfuseBuckets sorts the keys of a usage in Langfuse's own form.
type langfuseBuckets struct {
	// input and output are the keys of those names; moreInput and moreOutput the other kinds, such as audio.
	input, output, moreInput, moreOutput int64
	// The cache and reasoning may each come twice: whole, and split by modality or lifetime.
	read, readParts, write, writeParts, reasoning int64
	// thoughts is reasoning that a provider counts apart from its output.
	thoughts int64
	// writeIsRest says that write is only what writeParts leave over.
	writeIsRest bool
}

func (b *langfuseBuckets) add(key string, n int64) {
	detail, isDetail := detailCounter(key + "_tokens")
	switch {
	case key == "input":
		b.input = n
	case key == "output":
		b.output = n
	case strings.Contains(key, "_5m") || strings.Contains(key, "_1h"):
		b.writeParts += n
		b.writeIsRest = b.writeIsRest || strings.HasPrefix(key, "input_cache_creation_")
	case strings.HasPrefix(key, "cached_modality"):
		b.readParts += n
	case isDetail && detail == CacheReadTokens:
		b.read = max(b.read, n)
	case isDetail && detail == CacheWriteTokens:
		b.write = max(b.write, n)
	case isDetail && strings.HasPrefix(key, "output"):
		b.reasoning, b.moreOutput = max(b.reasoning, n), b.moreOutput+n
	case isDetail:
		b.thoughts = max(b.thoughts, n)
	case strings.HasPrefix(key, "input") || key == "tool_use_prompt_token_count":
		b.moreInput += n
	case strings.HasPrefix(key, "output"):
		b.moreOutput += n
	}
}

// langfuseUsage adds up Langfuse's buckets. They are meant not to overlap, but
// what its SDKs take out of input and output varies by provider and version, so
// the total decides. The SDKs also pass on a provider's usage object as it is.
func langfuseUsage(doc gjson.Result) Usage {
	if !doc.Get("input").Exists() && !doc.Get("output").Exists() {
		return parseUsage(doc)
	}
	u := Usage{doc: doc}
	var b langfuseBuckets
	doc.ForEach(func(k, v gjson.Result) bool {
		if n, ok := jsonCount(v); ok && k.Str == "total" {
			u.add(TotalTokens, n)
		} else if ok {
			b.add(k.Str, n)
		}
		return true
	})
	read, write := max(b.read, b.readParts), max(b.write, b.writeParts)
	if b.writeIsRest {
		write = b.write + b.writeParts
	}
	input, output := b.input+b.moreInput+read+write, b.output+b.moreOutput
	switch total := u.n[TotalTokens]; {
	case total == 0:
		output += max(b.thoughts-b.reasoning, 0)
	case total == b.input+b.output:
		input, output = b.input, b.output
	case total == input+b.output:
		output = b.output
	case total >= input+output+b.thoughts:
		output += b.thoughts
	case total > output:
		input = min(input, total-output)
	}
	if doc.Get("input").Exists() {
		u.add(InputTokens, input)
	}
	if doc.Get("output").Exists() {
		u.add(OutputTokens, output)
	}
	for c, n := range [...]int64{CacheReadTokens: read, CacheWriteTokens: write, ReasoningTokens: max(b.reasoning, b.thoughts)} {
		if n > 0 {
			u.add(Counter(c), n)
		}
	}
	return u
}
