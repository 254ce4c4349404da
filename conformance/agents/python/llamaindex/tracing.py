from openinference.instrumentation.llama_index import LlamaIndexInstrumentor

from otel import provider

LlamaIndexInstrumentor().instrument(tracer_provider=provider)
