import otel
from agentmaker import OTelExporter, Tracer

tracer = Tracer(exporters=[OTelExporter()])
