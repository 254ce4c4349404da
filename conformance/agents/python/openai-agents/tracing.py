from openinference.instrumentation.openai_agents import OpenAIAgentsInstrumentor

from otel import provider

OpenAIAgentsInstrumentor().instrument(tracer_provider=provider)
