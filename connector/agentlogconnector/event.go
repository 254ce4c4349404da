package agentlogconnector

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/agentcol/agentcol/internal/attr"
	"github.com/agentcol/agentcol/internal/dialect"
	"github.com/agentcol/agentcol/internal/model"
)

// An event is a log record that becomes spans. Clients log a thing when it ends.
type event struct {
	client             *client
	attrs              pcommon.Map
	end                pcommon.Timestamp
	session, user, run string
	// identity stands for the record's content, and sender for its resource.
	identity string
	sender   pcommon.Resource
	turns    *turns
	out      ptrace.SpanSlice
}

func (c *logConnector) newEvent(agent, name string, resource pcommon.Resource, record plog.LogRecord, out ptrace.SpanSlice) *event {
	e := &event{client: clients[agent], attrs: record.Attributes(), end: dialect.LogTime(record), sender: resource, turns: c.turns, out: out}
	e.identity = strconv.FormatUint(dialect.LogKey(name, record), 16)
	if e.end == 0 {
		e.end = pcommon.NewTimestampFromTime(time.Now())
	}
	e.session, e.user = dialect.Owner(agent, resource, e.attrs)
	e.run = e.text(e.client.turn...)
	return e
}

func (e *event) get(names ...string) pcommon.Value { return dialect.Get(e.attrs, names...) }
func (e *event) text(names ...string) string       { return dialect.Shown(e.get(names...)) }

// A step is a span under construction.
type step struct{ ptrace.Span }

// put sets attributes from pairs of a name and a value, leaving out empty values.
func (s step) put(pairs ...string) {
	for pair := range slices.Chunk(pairs, 2) {
		if pair[1] != "" {
			s.Attributes().PutStr(pair[0], pair[1])
		}
	}
}

func (s step) fail(errorType, message string) {
	s.Status().SetCode(ptrace.StatusCodeError)
	s.Status().SetMessage(message)
	s.put(attr.ErrorType, errorType)
}

// prefer makes this the report that counts, if the client sends a span of the call too.
func (s step) prefer(callKey string) {
	s.put(attr.CallKey, callKey)
	s.Attributes().PutBool(attr.Preferred, true)
}

// span starts one of the event's spans. Those of one event differ in kind.
func (e *event) span(kind model.Kind, name string) step {
	s := step{e.out.AppendEmpty()}
	s.SetName(strings.TrimSpace(name))
	s.SetKind(ptrace.SpanKindInternal)
	s.SetStartTimestamp(e.end)
	s.SetEndTimestamp(e.end)
	key := dialect.Hash(e.identity, string(kind))
	s.SetSpanID(dialect.SpanID(key))
	e.attrs.CopyTo(s.Attributes())
	s.Attributes().RemoveIf(func(name string, _ pcommon.Value) bool { return slices.Contains(e.client.content, name) })
	s.Attributes().PutInt(attr.Key, int64(key))
	s.put(attr.Kind, string(kind), attr.SessionID, e.session, attr.UserID, e.user)
	return s
}

// step adds a step of the turn, as long as the event's duration_ms.
func (e *event) step(kind model.Kind, name string) step {
	s := e.span(kind, name)
	if ms, ok := dialect.Number(e.get("duration_ms")); ok && ms > 0 && ms*1e6 < float64(e.end) {
		s.SetStartTimestamp(e.end - pcommon.Timestamp(ms*1e6))
	}
	switch {
	case e.run != "":
		s.put(attr.RunID, e.run)
		s.SetTraceID(dialect.TraceID(e.run))
		s.SetParentSpanID(dialect.RootID(e.run))
	case e.session != "":
		s.put(attr.Turn, attr.TurnMember)
		current := e.turns.at(e.session, e.end)
		s.SetTraceID(current.trace)
		s.SetParentSpanID(current.root)
	default:
		// Nothing names a turn or a session: all that one sender does in a day is a run.
		day := e.end.AsTime().Format(time.DateOnly)
		s.SetTraceID(dialect.TraceID(strconv.FormatUint(dialect.Fingerprint(day, e.sender.Attributes()), 16)))
	}
	return s
}

// openTurn starts a run with the user's prompt.
func openTurn(e *event) {
	if e.run == "" && e.session == "" {
		e.step(model.KindOther, "user_prompt").put(attr.Input, e.text("prompt"))
		return
	}
	if e.run == "" {
		e.run = dialect.TraceID(e.session + "@" + e.identity).String()
	}
	s := e.span(model.KindOther, "user_prompt")
	s.SetTraceID(dialect.TraceID(e.run))
	s.SetSpanID(dialect.RootID(e.run))
	s.put(attr.RunID, e.run, attr.Role, attr.RoleStart, attr.Turn, attr.TurnOpen, attr.Input, e.text("prompt"))
	e.turns.open(e.session, turn{e.end, s.TraceID(), s.SpanID()})
}

func (e *event) modelCall() step {
	s := e.step(model.KindLLM, "chat "+e.text("model"))
	s.SetKind(ptrace.SpanKindClient)
	s.put(attr.RequestModel, e.text("model"))
	return s
}

func (e *event) toolCall(tool, callID string) step {
	s := e.step(model.KindTool, "execute_tool "+tool)
	s.put(attr.ToolName, tool, attr.ToolCallID, callID)
	return s
}

// review adds the wait for a person's decision, of which the event marks the end.
func (e *event) review(tool, callID string) {
	s := e.step(model.KindReview, dialect.PermissionName)
	s.put(attr.Status, string(dialect.Decision(e.text("decision"))), attr.ToolCallID, callID, attr.CallKey, dialect.PermissionName, attr.Input, tool)
	if s.StartTimestamp() == s.EndTimestamp() {
		s.Attributes().PutBool(attr.OpenStart, true)
	}
}

// compaction reads an event that has the context's size before and after.
func compaction(before, after string) func(*event) {
	return func(e *event) {
		s := e.step(model.KindContext, "compaction")
		s.put(attr.Input, e.text(before), attr.Output, e.text(after))
		if dialect.IsFalse(e.get("success")) {
			s.fail("", e.text("error"))
		}
	}
}
