package dialect

import (
	"strings"

	"github.com/agentcol/agentcol/internal/model"
)

// plumbing starts the names of the runnables that LangChain and LangGraph put
// between the steps that a developer wrote.
var plumbing = []string{"Runnable", "ChannelWrite", "ChannelRead", "Branch<", "__start__", "__end__", "_write", "_route", "_control_branch"}

// readLangChain serves every dialect that traces LangChain. inGraph says that
// the span is a node of a graph, or lies within one.
func (r *Reader) readLangChain(inGraph bool) {
	r.inner = inGraph && r.kind != model.KindLLM
	if r.kind != model.KindNode || r.span.ParentSpanID().IsEmpty() {
		return
	}
	name := strings.TrimPrefix(r.span.Name(), "execute_task ")
	// A sequence outside a graph may be the application's whole chain.
	r.noise = inGraph && strings.EqualFold(name, "prompt")
	for _, prefix := range plumbing {
		r.noise = r.noise || strings.HasPrefix(name, prefix) && (inGraph || !strings.HasPrefix(name, "RunnableSequence"))
	}
}
