import otel  # noqa: F401
from pydantic_ai import Agent

Agent.instrument_all()
