import otel  # noqa: F401
