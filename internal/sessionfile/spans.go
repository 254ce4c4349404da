package sessionfile

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/agentcol/agentcol/internal/attr"
	"github.com/agentcol/agentcol/internal/dialect"
	"github.com/agentcol/agentcol/internal/model"
)

// takeChanged gives the spans of the changed steps: all, or those that have settled.
func (r *Reader) takeChanged(all bool) ptrace.Traces {
	const maxHeld = 500
	all = all || len(r.changed) > maxHeld && !slices.ContainsFunc(r.changed[:maxHeld], (*step).settled)
	traces := ptrace.NewTraces()
	byService := map[string]ptrace.SpanSlice{}
	spansOf := func(service string) ptrace.SpanSlice {
		if _, known := byService[service]; !known {
			resource := traces.ResourceSpans().AppendEmpty()
			resource.Resource().Attributes().PutStr(attr.ServiceName, cmp.Or(service, attr.UnknownService))
			scope := resource.ScopeSpans().AppendEmpty()
			scope.Scope().SetName(attr.FileScope)
			byService[service] = scope.Spans()
		}
		return byService[service]
	}
	r.changed = slices.DeleteFunc(r.changed, func(s *step) bool {
		if all || s.settled() {
			s.write(span{spansOf(s.turn.service).AppendEmpty()})
			s.queued = false
		}
		return !s.queued
	})
	return traces
}

type span struct{ ptrace.Span }

// put sets attributes from pairs of a name and a value, leaving out empty values.
func (s span) put(pairs ...string) {
	for pair := range slices.Chunk(pairs, 2) {
		if pair[1] != "" {
			s.Attributes().PutStr(pair[0], pair[1])
		}
	}
}

var spanNames = map[string]string{attr.RoleStart: "user_prompt", attr.RoleEnd: "turn_end"}

func (s *step) write(out span) {
	t := s.turn
	const usualAttributes = 24
	out.Attributes().EnsureCapacity(usualAttributes)
	out.SetTraceID(t.trace)
	out.SetSpanID(dialect.SpanID(s.id))
	out.SetKind(ptrace.SpanKindInternal)
	out.SetName(cmp.Or(spanNames[s.role], s.name))
	out.put(attr.Kind, string(s.kind), attr.Role, s.role, attr.AgentName, t.name)
	s.writeTimes(out)
	s.writeIdentity(out)
	s.writeStatus(out)
	if s == t.head {
		t.writeHead(out)
	} else if t.reportedWithin {
		out.put(attr.SessionID, t.within, attr.Turn, attr.TurnMember)
	}
	if parent := s.parent(); parent != nil {
		out.SetParentSpanID(dialect.SpanID(parent.id))
	}
	if s.index > 0 {
		out.Attributes().PutInt(attr.StepIndex, s.index)
	}
	switch s.kind {
	case model.KindLLM:
		s.writeCall(out)
	case model.KindTool:
		out.SetName("execute_tool " + s.name)
		out.put(attr.ToolName, s.name, attr.ToolCallID, s.callID, attr.CallKey, s.name, attr.Delegate, s.delegate, attr.ToolArguments, s.input, attr.ToolResult, s.output)
	case model.KindAgent:
		out.SetName(strings.TrimSpace("invoke_agent " + t.name))
		out.put(attr.RequestModel, s.name, attr.Input, s.input, attr.Output, s.output)
	default:
		out.put(attr.Input, s.input, attr.Output, s.output)
	}
	s.bill.write(out)
}

func (s *step) parent() *step {
	switch t := s.turn; {
	case s == t.head:
		return t.above
	case s == t.cover || s == t.end || t.cover == nil:
		return t.head
	}
	return s.turn.cover
}

func (s *step) writeTimes(out span) {
	start, end := s.start, s.end
	if start == 0 {
		start, end = s.turn.arrival, s.turn.arrival
		out.Attributes().PutBool(attr.Estimated, true)
		out.Attributes().PutBool(attr.Undated, true)
	}
	out.SetStartTimestamp(pcommon.Timestamp(start))
	out.SetEndTimestamp(pcommon.Timestamp(max(start, end)))
}

// writeIdentity gives each state of a step a key of its own. A copy that says just the same has the same, and is stored once.
func (s *step) writeIdentity(out span) {
	revision := s.revision()
	state := make([]byte, 0, 128)
	for _, n := range [...]int64{int64(s.id), revision, s.start, s.end, s.bill.input, s.bill.output} {
		state = append(strconv.AppendInt(state, n, 36), ' ')
	}
	out.Attributes().PutInt(attr.Key, int64(dialect.Hash(string(state), s.session, s.turn.name, string(s.status))))
	out.Attributes().PutInt(attr.Revision, revision)
}

func (s *step) writeStatus(out span) {
	if s.status != model.StatusError {
		out.put(attr.Status, string(s.status))
	}
	if s.status.Failed() {
		out.Status().SetCode(ptrace.StatusCodeError)
		out.Status().SetMessage(s.failure)
		out.put(attr.ErrorType, s.errorType)
	}
}

func (t *turn) writeHead(out span) {
	out.put(attr.SessionID, t.head.session, attr.Within, t.within)
	if t.head.session != "" && !t.copied && !t.aside {
		out.put(attr.Turn, attr.TurnEcho)
	}
	var members list
	for _, m := range t.attributes {
		if m.text != "" {
			members.open(string(quote(m.key) + ":" + quote(m.text)))
		}
	}
	if members != nil {
		out.put("attributes", "{"+string(members)+"}")
	}
}

func (s *step) writeCall(out span) {
	out.SetName(strings.TrimSpace("chat " + s.name))
	out.SetKind(ptrace.SpanKindClient)
	out.put(attr.RequestModel, s.name, attr.ResponseID, s.callID, attr.FinishReasons, s.finish)
	if s.status.Failed() {
		out.put(attr.CallKey, dialect.FailedCallKey)
	}
	if len(s.sent) > 0 {
		out.put(attr.InputMessages, "["+string(s.sent)+"]")
	}
	if len(s.parts) > 0 {
		out.put(attr.OutputMessages, `[{"role":"assistant","parts":[`+string(s.parts)+"]}]")
	}
	if s.system != "" {
		var parts list
		parts.addText("text", s.system)
		out.put(attr.SystemInstructions, "["+string(parts)+"]")
	}
}

func (b *bill) write(out span) {
	attrs := out.Attributes()
	if b.usd != nil {
		attrs.PutDouble(attr.Cost, *b.usd)
		attrs.PutBool(attr.CostReported, true)
	}
	if !b.counted {
		return
	}
	attrs.PutInt(attr.InputTokens, b.input)
	attrs.PutInt(attr.OutputTokens, b.output)
	for _, part := range [...]struct {
		name string
		n    int64
	}{{attr.CacheReadTokens, b.cacheRead}, {attr.CacheWriteTokens, b.cacheWrite}, {attr.ReasoningTokens, b.reasoning}} {
		if part.n > 0 {
			attrs.PutInt(part.name, part.n)
		}
	}
	// No prompt is empty, but a gateway may report nothing as 0.
	if b.short || b.gapped || b.input == 0 {
		out.put(attr.Tally, attr.TallyShort)
	}
	out.put("gen_ai.usage", b.details, "service_tier", b.tier)
}
