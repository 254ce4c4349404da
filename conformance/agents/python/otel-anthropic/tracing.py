from opentelemetry.instrumentation.genai.anthropic import AnthropicInstrumentor

from otel import provider

AnthropicInstrumentor().instrument(tracer_provider=provider)
