package dialect

import (
	"testing"

	"github.com/agentcol/agentcol/internal/attr"
)

func TestSpan_ExceptionsAndWaits(t *testing.T) {
	thrown := func(kind, message string) []spanEvent {
		return []spanEvent{{"exception", kv{"exception.type": kind, "exception.message": message}}}
	}
	tool, waits := kv{attr.ToolName: "t"}, kv{attr.Status: "interrupted", "@error": nil}
	const request = `[{"role":"assistant","parts":[{"type":"tool_approval_request","approval_id":"a1"}]}]`
	const response = `[{"role":"assistant","parts":[]},{"role":"tool","parts":[{"type":"function_approval_response","id":"a1"}]}]`
	check(t,
		spanCase{about: "with no status", attrs: tool, events: thrown("IOError", "503"), want: kv{"@error": "503", attr.ErrorType: "IOError"}},
		spanCase{about: "retried, then answered", attrs: kv{attr.InputTokens: 3, attr.OutputTokens: 1}, events: thrown("RateLimit", "429"), want: kv{"@error": nil}},
		spanCase{about: "a plain span", attrs: kv{}, events: thrown("IOError", "503"), want: kv{"@error": nil}},
		spanCase{about: "wrapped by LangSmith", attrs: tool, failure: "x", events: thrown("Exception", "GraphInterrupt((Interrupt(),))Traceback\n.."), want: waits},
		spanCase{
			about: "LangSmith's call, with an output but no status", events: thrown("Exception", "400"), want: kv{"@error": "400"},
			attrs: kv{"langsmith.span.kind": "llm", "gen_ai.completion": `{"generations":[[{"text":"Half an ans"}]]}`},
		},
		spanCase{
			about: "LangSmith's node, interrupted with no status", events: thrown("Exception", "GraphInterrupt(())"), want: waits,
			attrs: kv{"langsmith.span.kind": "chain", "gen_ai.completion": "{}"},
		},
		spanCase{about: "only deep in a traceback", attrs: tool, failure: "x", events: thrown("Exception", "KeyError\n except GraphInterrupt:"), want: kv{"@error": "x"}},
		spanCase{about: "Pydantic AI before 5", attrs: tool, events: thrown("pydantic_ai.exceptions.CallDeferred", ""), want: waits},
		spanCase{about: "Pydantic AI", scope: "pydantic-ai", attrs: kv{attr.ToolName: "t", "pydantic_ai.tool.deferral.name": "ApprovalRequired"}, want: waits},
		spanCase{about: "LlamaIndex", attrs: tool, failure: "WaitingForEvent: HumanResponseEvent", want: waits},
		spanCase{about: "Langfuse", attrs: kv{"langfuse.observation.type": "chain", "langfuse.observation.status_message": "(Interrupt(value=1),)"}, want: waits},
		spanCase{about: "ADK", scope: "gcp.vertex.agent", attrs: kv{attr.ToolName: "t", attr.ToolResult: `{"error":"This tool call requires confirmation, please approve or reject."}`}, want: waits},
		spanCase{about: "Mastra", attrs: kv{"mastra.span.type": "agent_run", attr.Operation: "invoke_agent", "mastra.agent_run.output": `{"status":"suspended"}`}, want: waits},
		spanCase{about: "asking for approval", attrs: kv{attr.Operation: "invoke_agent", attr.OutputMessages: request}, want: kv{attr.Status: "interrupted", attr.CallKey: "a1"}},
		spanCase{about: "given approval", attrs: kv{attr.Operation: "invoke_agent", attr.InputMessages: response}, want: kv{attr.Turn: attr.TurnResume, attr.CallKey: "a1"}},
		spanCase{about: "ending on a tool call", attrs: kv{attr.Operation: "invoke_agent", attr.FinishReasons: []any{"tool-calls"}}, want: kv{attr.MayWait: true, attr.Status: nil}},
	)
}
