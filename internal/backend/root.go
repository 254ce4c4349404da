package backend

import (
	"cmp"
	"slices"
	"strings"

	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/agentcol/agentcol/internal/attr"
	"github.com/agentcol/agentcol/internal/dialect"
	"github.com/agentcol/agentcol/internal/model"
	"github.com/agentcol/agentcol/internal/record"
)

// noteCall keeps the prompt and answer that a model call shows.
func (s *Shaper) noteCall(span ptrace.Span) {
	input, output := text(span, attr.InputMessages), text(span, attr.OutputMessages)
	if text(span, attr.Kind) != string(model.KindLLM) || isRoot(span) || input == "" && output == "" {
		return
	}
	r := s.run(runOf(span))
	if r.closed {
		return
	}
	before := len(r.prompt) + len(r.answer)
	if input != "" && (r.promptAt == 0 || span.StartTimestamp() < r.promptAt) {
		r.prompt, r.promptAt = strings.Clone(record.Prompt(model.Payload(input))), span.StartTimestamp()
	}
	if span.EndTimestamp() >= r.answeredAt {
		r.answer, r.answeredAt = "", span.EndTimestamp()
		if !strings.Contains(output, `"tool_call"`) {
			r.answer = strings.Clone(output)
		}
	}
	s.account(r, len(r.prompt)+len(r.answer)-before)
}

// completeRoot gives a root what its run's start and end say, or else its model calls.
func (s *Shaper) completeRoot(root ptrace.Span, released ptrace.Traces) {
	if !isRoot(root) || text(root, attr.Turn) == attr.TurnOpen {
		return
	}
	r, known := s.runs.Peek(runOf(root))
	if !known {
		return
	}
	// The first start and the last end count.
	slices.SortStableFunc(r.bounds, func(a, b held) int {
		if text(a.Span, attr.Role) == attr.RoleEnd && text(b.Span, attr.Role) == attr.RoleEnd {
			a, b = b, a
		}
		return cmp.Or(cmp.Compare(text(b.Span, attr.Role), text(a.Span, attr.Role)), cmp.Compare(a.EndTimestamp(), b.EndTimestamp()))
	})
	for _, h := range r.bounds {
		fold(root, h)
		if root.Status().Code() == ptrace.StatusCodeError && root.Status().Message() == "" {
			root.Status().SetMessage(h.Status().Message())
		}
		s.folded.Add(spanRef{h.TraceID(), h.SpanID()}, struct{}{})
	}
	if r.prompt != "" && text(root, attr.InputMessages) == "" && text(root, attr.ToolArguments) == "" {
		root.Attributes().PutStr(attr.InputMessages, dialect.TextMessage("user", r.prompt, ""))
	}
	if r.answer != "" && text(root, attr.OutputMessages) == "" && text(root, attr.ToolResult) == "" {
		root.Attributes().PutStr(attr.OutputMessages, r.answer)
	}
	if name := text(root, attr.Deployment); name != "" && text(root, attr.AgentName) == "" {
		root.Attributes().PutStr(attr.AgentName, name)
	}
	s.empty(r, released)
}
