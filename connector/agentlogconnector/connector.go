package agentlogconnector

import (
	"cmp"
	"context"
	"strings"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/consumer"
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/agentcol/agentcol/internal/attr"
	"github.com/agentcol/agentcol/internal/dialect"
)

// A client is one coding agent's vocabulary.
type client struct {
	// The attributes that name the session, the user and, if it does so reliably, the turn.
	// The user is never an email address, which would outlive its masking under another name.
	session, user, turn []string
	// content lists the attributes that a step restates, and so need not copy.
	content []string
	events  map[string]func(*event)
}

// clients is keyed by what their events' names have before the first dot.
var clients = map[string]*client{"claude_code": claudeCode, "codex": codex, "gemini_cli": gemini}

type logConnector struct {
	component.StartFunc
	component.ShutdownFunc
	turns *turns
	next  consumer.Traces
}

func (*logConnector) Capabilities() consumer.Capabilities { return consumer.Capabilities{} }

func (c *logConnector) ConsumeLogs(ctx context.Context, ld plog.Logs) error {
	td := ptrace.NewTraces()
	for _, rl := range ld.ResourceLogs().All() {
		spans := ptrace.NewSpanSlice()
		for _, sl := range rl.ScopeLogs().All() {
			for _, record := range sl.LogRecords().All() {
				if from, name := identify(rl.Resource(), sl.Scope(), record); from != nil && from.events[name] != nil {
					from.events[name](c.newEvent(from, name, rl.Resource(), record, spans))
				}
			}
		}
		if spans.Len() > 0 {
			rs := td.ResourceSpans().AppendEmpty()
			rl.Resource().CopyTo(rs.Resource())
			ss := rs.ScopeSpans().AppendEmpty()
			ss.Scope().SetName(attr.LogScope)
			spans.MoveAndAppendTo(ss.Spans())
		}
	}
	if td.ResourceSpans().Len() == 0 {
		return nil
	}
	return c.next.ConsumeTraces(ctx, td)
}

// identify gives a record's client, or nil, and its event's name without the client's prefix.
func identify(resource pcommon.Resource, scope pcommon.InstrumentationScope, record plog.LogRecord) (*client, string) {
	// Codex has a source location in the record's own name, and Claude Code the prefix only in the body.
	short := dialect.Get(record.Attributes(), "event.name").Str()
	for _, full := range [...]string{short, record.EventName(), record.Body().Str()} {
		if prefix, name, _ := strings.Cut(full, "."); clients[prefix] != nil {
			return clients[prefix], name
		}
	}
	if strings.Contains(scope.Name(), "claude_code") || dialect.Get(resource.Attributes(), attr.ServiceName).Str() == "claude-code" {
		return claudeCode, cmp.Or(short, record.EventName())
	}
	return nil, ""
}
