package dialect

import (
	"strings"

	"github.com/agentcol/agentcol/internal/model"
)

// Mastra follows the GenAI conventions for calls and tools. Its other spans keep their content under their own type.

var (
	maType, maStepOutput          = own("mastra.span.type"), own("mastra.model_step.output")
	maResumed, maAnswering        = own("mastra.metadata.resumed"), own("mastra.completion_start_time")
	maAgentInput, maAgentOutput   = own("mastra.agent_run.input"), own("mastra.agent_run.output")
	maFlowInput, maFlowOutput     = own("mastra.workflow_run.input"), own("mastra.workflow_run.output")
	maActionInput, maActionOutput = own("mastra.workflow_step.input"), own("mastra.workflow_step.output")
)

var mastra = dialect{
	aliases: map[field][]string{
		fSession: {"mastra.metadata.threadId"},
		fUser:    {"mastra.metadata.userId", "mastra.metadata.resourceId"},
	},
	inputs:  []field{maAgentInput, maFlowInput, maActionInput},
	outputs: []field{maAgentOutput, maFlowOutput, maActionOutput, maStepOutput},
	matches: having(maType),
	read:    readMastra,
}

func readMastra(r *Reader) {
	word := r.text(maType)
	// After a pause, the call that led to it is reported again, as one that never began to answer.
	again := word == "model_inference" && r.has(maResumed) && !r.has(maAnswering) && !r.has(fInMessages) && r.has(fInputTokens)
	if again {
		r.classify(model.KindOther)
	}
	r.classify(operationKinds[r.text(fOperation)])
	if strings.HasPrefix(word, "workflow_") || word == "model_generation" && !r.has(fInputTokens) {
		r.classify(model.KindNode)
	}
	r.classify(r.guessKind())
	r.classify(model.KindOther)
	r.noise = again || word == "model_chunk" || word == "processor_run" || word == "generic" || word == "mapping"
	r.adopt(fInput, maAgentInput, maFlowInput, maActionInput)
	switch answer := parse(r.text(maAgentOutput)); {
	case answer.Get("status").Str == "suspended":
		r.offer(fStatus, string(model.StatusInterrupted))
	case answer.Get("text").Str != "" && !answer.Get("object").Exists():
		r.offer(fOutput, answer.Get("text").Str)
	default:
		r.adopt(fOutput, maAgentOutput, maFlowOutput, maActionOutput)
	}

	// A model call's span has no output. The step around it does.
	reply := parse(r.text(maStepOutput))
	m := message{role: "assistant"}
	m.text("text", reply.Get("text").Str)
	m.calls(reply.Get("toolCalls"))
	if len(m.parts) > 0 {
		r.holdsReply = true
		r.offer(fOutMessages, encode(m))
	}
}
