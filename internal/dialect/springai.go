package dialect

import (
	"github.com/agentcol/agentcol/internal/attr"
	"github.com/agentcol/agentcol/internal/model"
)

// Spring AI follows the GenAI conventions for model calls, which have only Spring Boot's scope to show whose they are.

var springKind, springOperation = own("spring.ai.kind"), own("db.operation.name")

var springAI = dialect{
	aliases: map[field][]string{
		fSession:    {"spring.ai.chat.client.conversation.id"},
		fTool:       {"spring.ai.tool.definition.name"},
		fToolCallID: {"spring.ai.tool.call.id"},
		fArguments:  {"spring.ai.tool.call.arguments"},
		fResult:     {"spring.ai.tool.call.result"},
	},
	matches: func(r *Reader) bool {
		return r.has(springKind) || r.scope == "org.springframework.boot" && r.text(fOperation) == "chat"
	},
	read: readSpringAI,
}

func readSpringAI(r *Reader) {
	switch r.text(springKind) {
	case "":
		r.cacheOutside, r.dropsDetails = r.text(fProvider) == "anthropic", true
		// Spring AI 1, which runs on Boot 3, loops over tools inside the model, and adds up the usage as it goes.
		if !r.scopeFrom(4, 0) && r.has(fInputTokens) {
			r.offer(fTally, attr.TallyRunning)
		}
	case "chat_client":
		r.classify(model.KindAgent)
	case "tool_call":
		r.classify(model.KindTool)
	case "advisor":
		r.classify(model.KindOther)
		r.noise = true
	case "vector_store":
		if r.text(springOperation) == "query" {
			r.classify(model.KindRetrieval)
		}
		r.classify(model.KindOther)
	}
}
