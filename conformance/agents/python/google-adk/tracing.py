import otel
