package dialect

import (
	"github.com/agentcol/agentcol/internal/attr"
	"github.com/agentcol/agentcol/internal/model"
)

// VoltAgent has one model span for a whole tool loop, with the usage of its last
// round. The agent's span has the usage of all rounds.

var (
	vaType, vaEntity, vaState   = own("span.type"), own("entity.type"), own("agent.state")
	vaName, vaSubagent          = own("entity.name"), own("subagent.name")
	vaInput, vaOutput           = own("input"), own("output")
	vaModel, vaAgentModel       = own("llm.model"), own("ai.model.name")
	vaMessages, vaStream        = own("llm.messages"), own("llm.stream")
	vaHistory, vaUIHistory      = own("agent.messages"), own("agent.messages.ui")
	vaTool, vaToolID            = own("tool.name"), own("tool.call.id")
	vaMemory, vaPassed, vaCost  = own("memory.operation"), own("guardrail.pass"), own("usage.cost")
	vaFinish                    = own("ai.response.finish_reason")
	vaInputTokens, vaCached     = own("usage.prompt_tokens"), own("usage.cached_tokens")
	vaOutputTokens, vaReasoning = own("usage.completion_tokens"), own("usage.reasoning_tokens")
)

var voltAgent = dialect{
	inputs: []field{vaInput, vaMessages, vaHistory, vaUIHistory}, outputs: []field{vaOutput},
	matches: inScope("@voltagent/core"),
	read:    readVoltAgent,
}

var voltAgentKinds = map[string]model.Kind{
	"llm": model.KindLLM, "tool": model.KindTool, "memory": model.KindMemory, "retriever": model.KindRetrieval,
	"guardrail": model.KindGuardrail, "summary": model.KindContext, "workflow-step": model.KindNode, "agent": model.KindAgent,
}

func readVoltAgent(r *Reader) {
	// Every span names the entity that it belongs to. The entity's own has no type.
	if !r.has(vaType) && r.has(vaEntity) {
		r.classify(model.KindAgent)
	}
	if r.text(vaMemory) == "write_steps" {
		r.classify(model.KindOther)
		r.noise = true
	}
	r.classify(voltAgentKinds[r.text(vaType)])
	r.classify(model.KindOther)
	r.adopt(fInput, vaMessages, vaInput)
	r.adopt(fOutput, vaOutput)
	switch r.kind {
	case model.KindAgent:
		readVoltAgentRun(r)
	case model.KindLLM:
		r.adopt(fModel, vaModel)
		r.adopt(fCost, vaCost)
		r.streamed = IsTrue(r.value(vaStream))
	case model.KindTool:
		r.adopt(fTool, vaTool)
		r.adopt(fToolCallID, vaToolID)
	case model.KindMemory:
		if r.text(vaMemory) == "write" {
			r.offer(fOperation, "upsert_memory")
		}
	case model.KindGuardrail:
		if IsFalse(r.value(vaPassed)) {
			r.offer(fStatus, string(model.StatusBlocked))
		}
	}
}

func readVoltAgentRun(r *Reader) {
	r.adopt(fAgent, vaSubagent, vaName)
	r.adopt(fFinish, vaFinish)
	if r.text(vaEntity) == "workflow" {
		r.offer(fOperation, "invoke_workflow")
	}
	if r.text(vaState) == "cancelled" {
		r.offer(fStatus, string(model.StatusStopped))
	}
	if r.has(vaInputTokens) {
		r.adopt(fModel, vaAgentModel)
		r.adopt(fInputTokens, vaInputTokens)
		r.adopt(fOutputTokens, vaOutputTokens)
		r.adopt(fCacheRead, vaCached)
		r.adopt(fReasoning, vaReasoning)
		r.offer(fTally, attr.TallyTotal)
	}
}
