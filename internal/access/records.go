package access

import (
	"context"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/agentcol/agentcol/internal/attr"
	"github.com/agentcol/agentcol/internal/model"
)

// bareAttributes are the attributes that hold ids, names and figures.
var bareAttributes = []string{
	attr.RunID, attr.RunInferred, attr.StepIndex, attr.SessionID, attr.UserID, attr.AgentName, attr.ServiceName, attr.Deployment,
	attr.OriginTraceID, attr.Kind, attr.Name, attr.Status, attr.EventType, attr.Role, attr.StepSpanID, attr.Noise, attr.Operation,
	attr.Turn, attr.Estimated, attr.Undated, attr.OpenStart, attr.Provider, attr.RequestModel, attr.ResponseModel, attr.ResponseID,
	attr.FinishReasons, attr.Streamed, attr.InputTokens, attr.OutputTokens, attr.CacheReadTokens, attr.CacheWriteTokens,
	attr.ReasoningTokens, attr.Cost, attr.CostReported, attr.CostPrices, attr.CostDetails, attr.CostBound,
	attr.Preferred, attr.ToolName, attr.ToolCallID, attr.Hits,
}

func copyBare(from, to pcommon.Map) {
	for _, key := range bareAttributes {
		switch value, ok := from.Get(key); {
		case ok && key == attr.Status:
			to.PutStr(key, string(bareStatus(model.Status(value.AsString()))))
		case ok:
			value.CopyTo(to.PutEmpty(key))
		}
	}
}

// Records gives a run as OTLP with ids, times, names and figures only: no
// status message, span event, link, log body or attribute of the client's own.
func (w Withheld) Records(ctx context.Context, ref string, visit func(ptrace.Traces, plog.Logs) error) error {
	return w.store.Records(ctx, ref, func(td ptrace.Traces, ld plog.Logs) error { return visit(bareTraces(td), bareLogs(ld)) })
}

func bareTraces(td ptrace.Traces) ptrace.Traces {
	bare := ptrace.NewTraces()
	for _, resource := range td.ResourceSpans().All() {
		bareResource := bare.ResourceSpans().AppendEmpty()
		copyBare(resource.Resource().Attributes(), bareResource.Resource().Attributes())
		for _, scope := range resource.ScopeSpans().All() {
			bareScope := bareResource.ScopeSpans().AppendEmpty()
			bareScope.Scope().SetName(scope.Scope().Name())
			for _, from := range scope.Spans().All() {
				to := bareScope.Spans().AppendEmpty()
				to.SetTraceID(from.TraceID())
				to.SetSpanID(from.SpanID())
				to.SetParentSpanID(from.ParentSpanID())
				to.SetName(from.Name())
				to.SetKind(from.Kind())
				to.SetStartTimestamp(from.StartTimestamp())
				to.SetEndTimestamp(from.EndTimestamp())
				to.Status().SetCode(from.Status().Code())
				copyBare(from.Attributes(), to.Attributes())
			}
		}
	}
	return bare
}

func bareLogs(ld plog.Logs) plog.Logs {
	bare := plog.NewLogs()
	for _, resource := range ld.ResourceLogs().All() {
		bareResource := bare.ResourceLogs().AppendEmpty()
		copyBare(resource.Resource().Attributes(), bareResource.Resource().Attributes())
		for _, scope := range resource.ScopeLogs().All() {
			bareScope := bareResource.ScopeLogs().AppendEmpty()
			bareScope.Scope().SetName(scope.Scope().Name())
			for _, from := range scope.LogRecords().All() {
				to := bareScope.LogRecords().AppendEmpty()
				to.SetTraceID(from.TraceID())
				to.SetSpanID(from.SpanID())
				to.SetTimestamp(from.Timestamp())
				to.SetObservedTimestamp(from.ObservedTimestamp())
				to.SetSeverityNumber(from.SeverityNumber())
				copyBare(from.Attributes(), to.Attributes())
			}
		}
	}
	return bare
}
