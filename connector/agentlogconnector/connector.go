package agentlogconnector

import (
	"context"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/consumer"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/agentcol/agentcol/internal/attr"
	"github.com/agentcol/agentcol/internal/dialect"
)

// A client is one coding agent's vocabulary.
type client struct {
	// turn lists the attributes that name the turn, if the agent does so reliably.
	turn []string
	// content lists the attributes that a step restates, and so need not copy.
	content []string
	events  map[string]func(*event)
}

var clients = map[string]*client{dialect.ClaudeCode: claudeCode, dialect.Codex: codex, dialect.GeminiCLI: gemini}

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
				agent, name := dialect.CodingAgentEvent(rl.Resource(), sl.Scope().Name(), record)
				if from := clients[agent]; from != nil && from.events[name] != nil {
					from.events[name](c.newEvent(agent, name, rl.Resource(), record, spans))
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
