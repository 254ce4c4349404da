package enginetest

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/agentcol/agentcol/internal/attr"
	"github.com/agentcol/agentcol/internal/model"
	"github.com/agentcol/agentcol/internal/spantest"
)

// Said is a message's text, with what JSON and SQL could get wrong.
func Said(topic string, n int) string {
	return fmt.Sprintf("%s%dend \"é\"\\ <b>\n\t\x02 北京 %s", topic, n, strings.Repeat("and so on ", 30))
}

// Conversation gives calls from one number up to another, each of which repeats all that was said before it.
func Conversation(run, topic string, from, to int) (calls []spantest.Span) {
	messages := []map[string]any{{"role": "system", "parts": []any{map[string]any{"type": "text", "content": strings.Repeat("Be brief. ", 300)}}}}
	for n := range to {
		messages = append(messages, map[string]any{"role": "user", "parts": []any{map[string]any{"type": "text", "content": Said(topic, n)}}})
		if n < from {
			continue
		}
		call := event(run, uint64(n+1), "llm_call", llm, int64(n), int64(n+1)).Tokens(1, 1).With(attr.InputMessages, string(must(json.Marshal(messages))))
		for i := range min(n, 20) {
			call = call.With(fmt.Sprintf("llm.input_messages.%d.message.content", i), Said(topic, i))
		}
		calls = append(calls, call)
	}
	return calls
}

// Started gives the event with which a run starts.
func Started(run string) spantest.Span {
	return event(run, 1, "run_start", "", 0, 0).With(attr.Role, attr.RoleStart)
}

// Ended gives the event with which a run ends.
func Ended(run string) spantest.Span {
	return event(run, 8, "run_end", "", 90, 90).With(attr.Role, attr.RoleEnd)
}

// Refs joins those of some runs.
func Refs(runs []model.Run) string {
	var out []string
	for _, run := range runs {
		out = append(out, run.Ref)
	}
	return strings.Join(out, " ")
}

// ThreeRuns gives two overlapping runs of one session, and a later run of another agent.
func ThreeRuns() []spantest.Span {
	return []spantest.Span{
		event("ab1", 1, "llm_call", llm, 0, 1000).Tokens(50, 0).With(attr.SessionID, "chat", attr.UserID, "u1", attr.Input, "first question"),
		event("ab2", 1, "llm_call", llm, 500, 1200).Tokens(10, 0).With(attr.SessionID, "chat", attr.Input, "second question"),
		event("ab2", 2, "run_error", model.KindError, 1200, 1200).Failing("the 北京 office is CLOSED"),
		event("c", 1, "tool_call", tool, 86_400_000, 86_403_000).With(attr.Deployment, "bot", attr.ToolName, "ls", attr.ToolArguments, `{"n": 1234567890123456789012345}`),
	}
}
