from opentelemetry.instrumentation.genai.openai import OpenAIInstrumentor

from otel import provider

OpenAIInstrumentor().instrument(tracer_provider=provider)
