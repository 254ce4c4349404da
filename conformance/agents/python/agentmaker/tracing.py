import otel  # noqa: F401
from agentmaker import OTelExporter, Tracer

tracer = Tracer(exporters=[OTelExporter()])
