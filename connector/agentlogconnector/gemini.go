package agentlogconnector

import (
	"go.opentelemetry.io/collector/pdata/pcommon"

	"github.com/agentcol/agentcol/internal/attr"
	"github.com/agentcol/agentcol/internal/dialect"
	"github.com/agentcol/agentcol/internal/model"
)

// gemini has no turn attribute, since its prompt_id repeats after a session is resumed.
var gemini = &client{
	content: []string{"prompt", "request_text", "response_text", "function_args"},
	events: map[string]func(*event){
		"user_prompt":      openTurn,
		"api_response":     geminiResponse,
		"api_error":        geminiError,
		"tool_call":        geminiTool,
		"chat_compression": compaction("tokens_before", "tokens_after"),
	},
}

func geminiResponse(e *event) {
	s := e.modelCall()
	messages, id := dialect.GeminiReply(e.text("response_text"))
	s.put(attr.Provider, "gcp.gen_ai", attr.OutputMessages, messages, attr.ResponseID, id)
	s.prefer(dialect.GeminiCallKey(e.get("input_token_count")))
	if reasons := e.get("finish_reasons"); reasons.Type() == pcommon.ValueTypeSlice {
		reasons.CopyTo(s.Attributes().PutEmpty(attr.FinishReasons))
	}
	usage := dialect.Usage{ReasoningOutside: true}
	usage.Set(dialect.InputTokens, e.get("input_token_count"))
	usage.Add(dialect.InputTokens, e.get("tool_token_count"))
	usage.Set(dialect.OutputTokens, e.get("output_token_count"))
	usage.Set(dialect.CacheReadTokens, e.get("cached_content_token_count"))
	usage.Set(dialect.ReasoningTokens, e.get("thoughts_token_count"))
	usage.Write(s.Attributes())
}

func geminiError(e *event) {
	s := e.modelCall()
	s.prefer(dialect.GeminiCallKey(e.get("input_token_count")))
	s.fail(e.text("error.type", "error_type", "status_code"), e.text("error.message", "error"))
}

func geminiTool(e *event) {
	tool := e.text("function_name")
	s := e.toolCall(tool, "")
	s.put(attr.ToolArguments, e.text("function_args"))
	s.prefer(tool)
	// The event of a parallel call may be logged well after its end.
	start, _ := dialect.Count(e.get("start_time"))
	if end, _ := dialect.Count(e.get("end_time")); 0 < start && start <= end && end <= int64(e.end/1e6) {
		s.SetStartTimestamp(pcommon.Timestamp(start * 1e6))
		s.SetEndTimestamp(pcommon.Timestamp(end * 1e6))
	}
	switch {
	case e.text("decision") == "reject":
		// The call never ran, so all its time was the user's. "accept" is no
		// sign of a person: it is also logged for calls that a policy allows.
		s.put(attr.Status, string(model.StatusRejected))
		e.review(tool, "")
	case dialect.IsFalse(e.get("success")):
		s.fail(e.text("error.type", "error_type"), e.text("error.message", "error"))
	}
}
