package agentlogconnector

import (
	"strings"

	"github.com/agentcol/agentcol/internal/attr"
	"github.com/agentcol/agentcol/internal/dialect"
	"github.com/agentcol/agentcol/internal/model"
)

var codex = &client{
	content: []string{"prompt", "arguments", "output"},
	events: map[string]func(*event){
		"user_prompt":       openTurn,
		"api_request":       codexRequest,
		"websocket_request": codexRequest,
		"sse_event":         codexStream,
		"tool_decision":     codexDecision,
		"tool_result":       codexResult,
	},
}

// codexRequest reads the first half of a model call, which lasts until the reply's headers.
func codexRequest(e *event) {
	// Codex logs its other requests, such as for the list of models, under the same name.
	if endpoint := e.text("endpoint"); endpoint != "" && !strings.HasSuffix(endpoint, "responses") && !strings.HasSuffix(endpoint, "completions") {
		return
	}
	s := e.modelCall()
	if code, _ := dialect.Count(e.get("http.response.status_code")); code >= 400 || e.text("error.message") != "" {
		s.fail(e.text("http.response.status_code"), e.text("error.message"))
	} else {
		s.put(attr.Role, attr.RoleRequest)
	}
}

// codexStream reads the end of a reply. Codex logs every event of the stream,
// and then its end once more, with the usage or the error.
func codexStream(e *event) {
	failure := e.text("error.message")
	if e.text("event.kind") != "response.completed" || failure == "" && e.text("input_token_count", "output_token_count") == "" {
		return
	}
	s := e.modelCall()
	s.Attributes().PutBool(attr.Streamed, true)
	if failure != "" {
		s.fail("", failure)
	}
	var usage dialect.Usage
	usage.Set(dialect.InputTokens, e.get("input_token_count"))
	usage.Set(dialect.OutputTokens, e.get("output_token_count"))
	usage.Set(dialect.CacheReadTokens, e.get("cached_token_count"))
	usage.Set(dialect.CacheWriteTokens, e.get("cache_write_token_count"))
	usage.Set(dialect.ReasoningTokens, e.get("reasoning_token_count"))
	usage.Write(s.Attributes())
}

func codexDecision(e *event) {
	if dialect.ByPerson(e.text("source")) {
		e.review(e.text("tool_name"), e.text("call_id"))
	}
}

func codexResult(e *event) {
	s, output := e.toolCall(e.text("tool_name"), e.text("call_id")), e.text("output")
	s.put(attr.ToolArguments, e.text("arguments"), attr.ToolResult, output)
	switch {
	case !dialect.IsFalse(e.get("success")):
	case strings.Contains(output, "rejected by user"):
		s.put(attr.Status, string(model.StatusRejected))
	default:
		s.fail("", output)
	}
}
