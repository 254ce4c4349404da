import otel  # noqa: F401
from agent_framework.observability import enable_instrumentation

enable_instrumentation(enable_sensitive_data=True)
