title: OpenTelemetry's Anthropic instrumentation
package: opentelemetry-instrumentation-genai-anthropic
env:
  - OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT=span_only
skips:
  approval: It only calls a model, and has no notion of approval.
