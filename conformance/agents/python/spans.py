import functools
import json
from collections.abc import Callable
from contextlib import AbstractContextManager

from otel import provider

tracer = provider.get_tracer("my-agent")


def agent_span(name: str, session: str) -> AbstractContextManager[object]:
    attributes = {"gen_ai.operation.name": "invoke_agent", "gen_ai.agent.name": name, "gen_ai.conversation.id": session}
    return tracer.start_as_current_span(f"invoke_agent {name}", attributes=attributes)


def session_span(session: str) -> AbstractContextManager[object]:
    return tracer.start_as_current_span("turn", attributes={"session.id": session})


def traced_tool(tool: Callable[..., str]) -> Callable[..., str]:
    @functools.wraps(tool)
    def call(**arguments: object) -> str:
        attributes = {"gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": tool.__name__}
        with tracer.start_as_current_span(f"execute_tool {tool.__name__}", attributes=attributes) as span:
            span.set_attribute("gen_ai.tool.call.arguments", json.dumps(arguments))
            result = tool(**arguments)
            span.set_attribute("gen_ai.tool.call.result", result)
            return result

    return call
