//go:build e2e

package e2e

import (
	"errors"
	"testing"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracegrpc"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracehttp"
	"go.opentelemetry.io/otel/sdk/resource"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/trace"

	"github.com/agentcol/agentcol/internal/model"
)

func TestGoSDK(t *testing.T) {
	a := startAgentcol(t)
	for protocol, client := range map[string]otlptrace.Client{
		"grpc": otlptracegrpc.NewClient(otlptracegrpc.WithEndpoint(a.GRPC), otlptracegrpc.WithInsecure(), otlptracegrpc.WithCompressor("gzip")),
		"http": otlptracehttp.NewClient(otlptracehttp.WithEndpoint(a.HTTP), otlptracehttp.WithInsecure()),
	} {
		exporter, err := otlptrace.New(t.Context(), client)
		if err != nil {
			t.Fatal(err)
		}
		provider := sdktrace.NewTracerProvider(sdktrace.WithBatcher(exporter),
			sdktrace.WithResource(resource.NewSchemaless(attribute.String("service.name", protocol))))
		tracer := provider.Tracer("app")
		ctx, root := tracer.Start(t.Context(), "POST /chat", trace.WithAttributes(attribute.String("session.id", "s")))
		_, chat := tracer.Start(ctx, "chat", trace.WithAttributes(
			attribute.String("gen_ai.operation.name", "chat"), attribute.String("gen_ai.request.model", "gpt-4o-mini"),
			attribute.Int("gen_ai.usage.input_tokens", 1000), attribute.Int("gen_ai.usage.output_tokens", 100)))
		chat.End()
		_, tool := tracer.Start(ctx, "lookup", trace.WithAttributes(attribute.String("gen_ai.tool.name", "lookup")))
		tool.RecordError(errors.New("order service returned 503"))
		tool.SetStatus(codes.Error, "")
		tool.End()
		root.End()
		_, health := tracer.Start(t.Context(), "GET /healthz")
		health.End()
		if err := errors.Join(provider.ForceFlush(t.Context()), provider.Shutdown(t.Context())); err != nil {
			t.Fatal(err)
		}

		run := runJSON[model.RunDetail](a, "show", root.SpanContext().TraceID().String())
		assertUsage(t, protocol, run, 1, 1000, 0.00021)
		if run.Agent != protocol || run.SessionRef != "s" || run.Status != model.RunCompleted || run.FailedToolCalls != 1 || len(run.Timeline) != 2 {
			t.Errorf("%s: got %+v", protocol, run.Run)
		}
	}
	if runs := namedRuns(a); len(runs) != 2 {
		t.Errorf("%d runs are listed, want the 2 traces that have an agent step", len(runs))
	}
}
