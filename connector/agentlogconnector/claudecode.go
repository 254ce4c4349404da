package agentlogconnector

import (
	"github.com/agentcol/agentcol/internal/attr"
	"github.com/agentcol/agentcol/internal/dialect"
	"github.com/agentcol/agentcol/internal/model"
)

var claudeCode = &client{
	turn:    []string{"prompt.id"},
	content: []string{"prompt", "tool_input", "response"},
	events: map[string]func(*event){
		"user_prompt":        openTurn,
		"api_request":        claudeRequest,
		"api_error":          claudeError,
		"assistant_response": claudeResponse,
		"tool_decision":      claudeDecision,
		"tool_result":        claudeResult,
		"compaction":         compaction("pre_tokens", "post_tokens"),
	},
}

func claudeRequest(e *event) {
	s := e.modelCall()
	s.put(attr.Provider, "anthropic", attr.ResponseID, e.text("request_id"))
	s.prefer("")
	usage := dialect.ClaudeCodeUsage(e.attrs)
	usage.Write(s.Attributes())
	if cost, ok := dialect.Number(e.get("cost_usd")); ok && cost >= 0 {
		s.Attributes().PutDouble(attr.Cost, cost)
		s.Attributes().PutBool(attr.CostReported, true)
	}
}

func claudeError(e *event) {
	s := e.modelCall()
	s.put(attr.Provider, "anthropic", attr.ResponseID, e.text("request_id"))
	s.prefer(dialect.FailedCallKey)
	s.fail(e.text("status_code"), e.text("error"))
}

func claudeResponse(e *event) {
	if text := e.text("response"); text != "" {
		e.step(model.KindOther, "assistant_response").put(attr.Output, text)
	}
}

// claudeDecision also reports a refused call, for which only some versions log a result.
func claudeDecision(e *event) {
	tool, callID := e.text("tool_name"), e.text("tool_use_id")
	refusal := model.StatusDenied
	if dialect.ByPerson(e.text("source")) {
		e.review(tool, callID)
		refusal = model.StatusRejected
	}
	if e.text("decision") == "reject" {
		s := e.toolCall(tool, callID)
		s.put(attr.Status, string(refusal), attr.ToolArguments, e.text("tool_input", "tool_parameters"))
		s.prefer(tool)
	}
}

func claudeResult(e *event) {
	if e.text("decision_type", "decision") == "reject" {
		return
	}
	s := e.toolCall(e.text("tool_name"), e.text("tool_use_id"))
	s.put(attr.ToolArguments, e.text("tool_input", "tool_parameters"))
	s.prefer(e.text("tool_name"))
	if dialect.IsFalse(e.get("success")) {
		s.fail(e.text("error_type"), e.text("error", "error_type"))
	}
}
