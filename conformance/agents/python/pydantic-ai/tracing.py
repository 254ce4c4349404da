from pydantic_ai import Agent

import otel

Agent.instrument_all()
