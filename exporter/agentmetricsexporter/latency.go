package agentmetricsexporter

import (
	"cmp"
	"context"
	"errors"

	"go.opentelemetry.io/collector/pdata/ptrace"
	"go.opentelemetry.io/otel/metric"

	"github.com/agentcol/agentcol/internal/attr"
	"github.com/agentcol/agentcol/internal/model"
)

// bounds, in seconds, reach from a cached look-up to a long reasoning call.
var bounds = []float64{0.01, 0.05, 0.1, 0.25, 0.5, 1, 2, 4, 8, 15, 30, 60, 120, 300}

// latencies records the width of each span that is a model or tool call.
type latencies struct {
	table       *table
	model, tool metric.Float64Histogram
}

func newLatencies(meter metric.Meter, table *table) (*latencies, error) {
	models, err1 := meter.Float64Histogram("agentcol_model_duration_seconds",
		metric.WithDescription("Duration of model call spans."), metric.WithExplicitBucketBoundaries(bounds...))
	tools, err2 := meter.Float64Histogram("agentcol_tool_duration_seconds",
		metric.WithDescription("Duration of tool call spans."), metric.WithExplicitBucketBoundaries(bounds...))
	return &latencies{table, models, tools}, errors.Join(err1, err2)
}

func (l *latencies) ConsumeTraces(ctx context.Context, td ptrace.Traces) error {
	for _, rs := range td.ResourceSpans().All() {
		var service string
		if name, ok := rs.Resource().Attributes().Get(attr.ServiceName); ok && name.Str() != attr.UnknownService {
			service = name.Str()
		}
		for _, ss := range rs.ScopeSpans().All() {
			for _, span := range ss.Spans().All() {
				l.record(ctx, service, span)
			}
		}
	}
	return nil
}

func (l *latencies) record(ctx context.Context, service string, span ptrace.Span) {
	start, end := span.StartTimestamp(), span.EndTimestamp()
	if start == 0 || end <= start { // The client gave no latency.
		return
	}
	var kind, role, agent, name, tool, asked, answered string
	for key, value := range span.Attributes().All() {
		switch key {
		case attr.Kind:
			kind = value.Str()
		case attr.Role:
			role = value.Str()
		case attr.Deployment:
			agent = value.Str()
		case attr.Name:
			name = value.Str()
		case attr.ToolName:
			tool = value.Str()
		case attr.RequestModel:
			asked = value.Str()
		case attr.ResponseModel:
			answered = value.Str()
		}
	}
	histogram, key := l.model, seriesKey{groupModel, cmp.Or(agent, service), cmp.Or(answered, asked)}
	switch {
	case role != "":
		return
	case model.Kind(kind) == model.KindTool:
		histogram, key.group, key.name = l.tool, groupTool, cmp.Or(name, tool, span.Name())
	case model.Kind(kind) != model.KindLLM:
		return
	}
	l.table.Lock()
	series := l.table.find(key)
	l.table.Unlock()
	histogram.Record(ctx, float64(end-start)/1e9, series.recording...)
}
