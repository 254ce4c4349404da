package dialect

import (
	"strings"

	"go.opentelemetry.io/collector/pdata/pcommon"

	"github.com/agentcol/agentcol/internal/attr"
	"github.com/agentcol/agentcol/internal/model"
)

// Claude Code's spans report the same calls as its log events, which agent_log reads.

var claudeCode = dialect{
	inputs:  []field{own("user_prompt"), own("tool_input")},
	outputs: []field{own("response.model_output")},
	matches: func(r *Reader) bool { return strings.HasPrefix(r.span.Name(), "claude_code.") },
	read:    readClaudeCode,
}

func readClaudeCode(r *Reader) {
	get := func(names ...string) string { return Shown(Get(r.attrs, names...)) }
	turn := attr.TurnMember
	switch strings.TrimPrefix(r.span.Name(), "claude_code.") {
	case "interaction":
		r.classify(model.KindAgent)
		r.offer(fInput, get("user_prompt"))
		turn = attr.TurnEcho
	case "llm_request":
		r.classify(model.KindLLM)
		r.usage = ClaudeCodeUsage(r.attrs)
		r.offer(fModel, get("model"))
		r.overrule(fResponseID, get("request_id"))
		r.offer(fFinish, get("stop_reason"))
		r.offer(fOutput, get("response.model_output"))
		if IsFalse(Get(r.attrs, "success")) {
			r.fail(get("error"))
			r.offer(fCallKey, FailedCallKey)
		}
	case "tool":
		r.classify(model.KindTool)
		r.offer(fTool, get("tool_name"))
		r.offer(fToolCallID, get("tool_use_id"))
		r.offer(fCallKey, get("tool_name"))
		r.nameMCPTool()
		r.offer(fArguments, get("tool_input", "full_command", "file_path", "skill_name", "subagent_type"))
		for _, event := range r.span.Events().All() {
			if event.Name() == "tool.output" {
				r.offer(fResult, Shown(Get(event.Attributes(), "output", "content", "diff")))
			}
		}
	case "tool.execution":
		// Only this span says that a tool failed. By the call's id it becomes one step with its parent.
		r.offer(fToolCallID, get("tool_use_id"))
		if !r.has(fToolCallID) {
			r.plain = true
			return
		}
		r.classify(model.KindTool)
		if IsFalse(Get(r.attrs, "success")) {
			r.fail(get("error"))
		}
	case "tool.blocked_on_user":
		if !ByPerson(get("source")) {
			r.plain = true
			return
		}
		r.classify(model.KindReview)
		r.offer(fName, PermissionName)
		r.offer(fStatus, string(Decision(get("decision"))))
		r.offer(fToolCallID, get("tool_use_id"))
		r.offer(fCallKey, PermissionName)
	default:
		r.plain = true
		return
	}
	r.overrule(fSession, get("session.id"))
	r.joinTurn(turn)
}

// overrule gives f the value that the log events have. Under GenAI's names, newer
// spans have the message's id for the request's, and a sub-agent's for the session's.
func (r *Reader) overrule(f field, value string) {
	if value != "" && r.text(f) != value {
		keepOriginal(r.attrs, f)
		r.replace(f, value)
	}
}

// nameMCPTool names a call of an MCP server's tool as Claude Code does to the
// model. In its telemetry they are all mcp_tool.
func (r *Reader) nameMCPTool() {
	if r.text(fTool) != "mcp_tool" {
		return
	}
	details := parse(Text(Get(r.attrs, "tool_parameters")))
	if tool := details.Get("mcp_tool_name").Str; tool != "" {
		r.replace(fTool, "mcp__"+details.Get("mcp_server_name").Str+"__"+tool)
	}
}

// ClaudeCodeUsage reads the counts of a span or a log event, which are Anthropic's own.
func ClaudeCodeUsage(attrs pcommon.Map) Usage {
	u := Usage{CacheOutside: true}
	u.Set(InputTokens, Get(attrs, "input_tokens"))
	u.Set(OutputTokens, Get(attrs, "output_tokens"))
	u.Set(CacheReadTokens, Get(attrs, "cache_read_tokens"))
	u.Set(CacheWriteTokens, Get(attrs, "cache_creation_tokens"))
	return u
}
