from openinference.instrumentation.langchain import LangChainInstrumentor

from otel import provider

LangChainInstrumentor().instrument(tracer_provider=provider)
