title: OpenTelemetry's OpenAI instrumentation
package: opentelemetry-instrumentation-genai-openai
env:
  - OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT=span_only
skips:
  approval: It only calls a model, and has no notion of approval.
