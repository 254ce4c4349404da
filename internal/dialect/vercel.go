package dialect

import (
	"strings"

	"github.com/agentcol/agentcol/internal/model"
)

// The Vercel AI SDK's ai.* spans. Its newer integration follows the GenAI
// conventions, and needs only the aliases.

var (
	aiOperation, aiFunction = own("ai.operationId"), own("ai.telemetry.functionId")
	aiPrompt, aiMessages    = own("ai.prompt"), own("ai.prompt.messages")
	aiText, aiObject        = own("ai.response.text"), own("ai.response.object")
	aiReasoning, aiCalls    = own("ai.response.reasoning"), own("ai.response.toolCalls")
	aiMetadata              = own("ai.response.providerMetadata")
	aiNoCache               = own("ai.usage.inputTokenDetails.noCacheTokens")
	aiValue, aiValues       = own("ai.value"), own("ai.values")
)

var vercel = dialect{
	aliases: map[field][]string{
		fUser:          {"ai.telemetry.metadata.userId", "ai.settings.context.userId"},
		fProvider:      {"ai.model.provider"},
		fModel:         {"ai.model.id"},
		fResponseModel: {"ai.response.model"},
		fResponseID:    {"ai.response.id"},
		fFinish:        {"ai.response.finishReason"},
		fInputTokens:   {"ai.usage.inputTokens", "ai.usage.promptTokens", "ai.usage.tokens"},
		fOutputTokens:  {"ai.usage.outputTokens", "ai.usage.completionTokens"},
		fTotalTokens:   {"ai.usage.totalTokens"},
		fCacheRead:     {"ai.usage.inputTokenDetails.cacheReadTokens", "ai.usage.cachedInputTokens"},
		fCacheWrite:    {"ai.usage.inputTokenDetails.cacheWriteTokens"},
		fReasoning:     {"ai.usage.outputTokenDetails.reasoningTokens", "ai.usage.reasoningTokens"},
		fTool:          {"ai.toolCall.name"},
		fToolCallID:    {"ai.toolCall.id"},
		fArguments:     {"ai.toolCall.args", "ai.toolCall.input"},
		fResult:        {"ai.toolCall.result", "ai.toolCall.output"},
	},
	inputs: []field{aiPrompt, aiMessages, aiValue, aiValues}, outputs: []field{aiText, aiObject, aiReasoning, aiCalls},
	matches: having(aiOperation),
	read:    readVercel,
}

func readVercel(r *Reader) {
	operation := r.text(aiOperation)
	call := strings.Contains(operation, ".do")
	switch {
	case operation == "ai.toolCall":
		r.classify(model.KindTool)
	case strings.HasPrefix(operation, "ai.rerank"):
		r.classify(model.KindRetrieval)
	case strings.HasPrefix(operation, "ai.embed"):
		if call {
			r.classify(model.KindLLM)
			r.offer(fOperation, "embeddings")
		}
		r.classify(model.KindOther)
		r.adopt(fInput, aiValue, aiValues)
	case call:
		r.classify(model.KindLLM)
		r.streamed = strings.HasSuffix(operation, ".doStream")
		r.adopt(fInput, aiMessages)
		readVercelReply(r)
		readVercelCache(r)
	default:
		// generateText and its kin only add up the calls within them.
		r.classify(model.KindAgent)
		r.adopt(fAgent, aiFunction)
		r.adopt(fName, aiFunction)
		r.offer(fName, operation)
		request := parse(r.text(aiPrompt))
		r.offer(fInput, content(pick(request, "messages", "prompt")))
		r.adopt(fInput, aiPrompt)
		r.adopt(fOutput, aiText, aiObject)
	}
}

func readVercelReply(r *Reader) {
	m := message{role: "assistant"}
	m.text("reasoning", r.text(aiReasoning))
	m.text("text", r.text(aiText))
	m.text("text", r.text(aiObject))
	m.calls(parse(r.text(aiCalls)))
	if len(m.parts) > 0 {
		r.offer(fOutMessages, encode(m))
	}
}

// readVercelCache serves versions before 6, which pass on each provider's own
// input count and leave cache counts in the provider's metadata.
func readVercelCache(r *Reader) {
	if r.has(aiNoCache) {
		return
	}
	metadata := parse(r.text(aiMetadata))
	if !r.has(fCacheRead) {
		r.offer(fCacheRead, pick(metadata, "anthropic.cacheReadInputTokens", "bedrock.usage.cacheReadInputTokens", "openai.cachedPromptTokens").Raw)
	}
	if !r.has(fCacheWrite) {
		r.offer(fCacheWrite, pick(metadata, "anthropic.cacheCreationInputTokens", "bedrock.usage.cacheWriteInputTokens").Raw)
	}
	provider := r.text(fProvider)
	r.cacheOutside = strings.Contains(provider, "anthropic") || strings.Contains(provider, "bedrock")
}
