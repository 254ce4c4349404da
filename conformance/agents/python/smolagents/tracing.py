from openinference.instrumentation.smolagents import SmolagentsInstrumentor

from otel import provider

SmolagentsInstrumentor().instrument(tracer_provider=provider)
