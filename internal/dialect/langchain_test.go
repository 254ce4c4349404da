package dialect

import (
	"testing"

	"github.com/agentcol/agentcol/internal/attr"
)

func TestLangChain(t *testing.T) {
	chain := func(input, output string, inGraph bool) kv {
		attrs := kv{"openinference.span.kind": "CHAIN", "input.value": input, "output.value": output}
		if inGraph {
			attrs["metadata"] = `{"langgraph_node":"agent"}`
		}
		return attrs
	}
	const state = `{"messages":[["user","hi"]],"plan":"x"}`
	check(t,
		spanCase{
			about: "a root", root: true, attrs: chain(state, `{"messages":[{"type":"human","content":"hi"},{"type":"ai","content":"bye"}]}`, false),
			want: kv{attr.Kind: "node", attr.InputMessages: userHi, attr.OutputMessages: assistantBye, attr.Turn: nil},
		},
		spanCase{about: "a chain's prompt", name: "RunnableSequence", attrs: chain(`{"input":"hi"}`, `{"output":"bye"}`, false), want: kv{attr.Input: "hi", attr.Output: "bye", attr.Noise: nil}},
		spanCase{about: "a node's whole state", name: "plan", attrs: chain(state, "", true), want: kv{attr.Input: state, attr.Noise: nil}},
		spanCase{about: "plumbing", name: "ChannelWrite<a>", attrs: chain(state, "", true), want: kv{attr.Noise: true, attr.Input: nil}},
		spanCase{
			about: "an interrupt in Python", failure: "GraphInterrupt((Interrupt(value='ok?'),))Traceback", attrs: chain("", "", true),
			want: kv{attr.Status: "interrupted", "@error": nil},
		},
		spanCase{
			about: "an interrupt as an exception", failure: "ok?", attrs: kv{"traceloop.span.kind": "task", attr.ErrorType: "GraphInterrupt"},
			events: []spanEvent{{"exception", kv{"exception.type": "langgraph.errors.GraphInterrupt"}}}, want: kv{attr.Status: "interrupted", "@error": nil},
		},
		spanCase{about: "an interrupt in the result", root: true, attrs: chain("", `{"__interrupt__":[{"value":"ok?"}]}`, false), want: kv{attr.Status: "interrupted"}},
		spanCase{about: "a handover", failure: "ParentCommand(Command(goto='b'))", attrs: chain("", "", true), want: kv{attr.Status: nil, "@error": nil}},
		spanCase{about: "a failure", failure: "GraphRecursionError: 25", attrs: chain("", "", true), want: kv{attr.Status: nil, "@error": "GraphRecursionError: 25"}},
		spanCase{about: "resuming in Python", root: true, attrs: chain("Command(resume='yes')", "", false), want: kv{attr.Turn: "resume"}},
		spanCase{about: "resuming in JavaScript", root: true, attrs: chain(`{"lg_name":"Command","resume":false,"goto":[]}`, "", false), want: kv{attr.Turn: "resume"}},
		spanCase{about: "a job application", root: true, attrs: chain(`{"resume":"Ten years of Go"}`, "", false), want: kv{attr.Turn: nil}},
	)
}
