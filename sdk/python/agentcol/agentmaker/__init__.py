"""Records every agentmaker agent in this process, and lets agentcol stop its runs.

    import agentcol.agentmaker

    agentcol.agentmaker.instrument()

agentmaker's Hook is told of no resumption, cancellation or guardrail that passes, and must be given to each
agent and sub-agent. So this wraps methods of its classes, some of them private, and is tied to version 0.2.
"""

import functools
from importlib.metadata import version

from agentcol import Tracer

from . import _calls, _events, _turns

__all__ = ["instrument"]


def instrument(tracer: Tracer | None = None) -> Tracer:
    """Starts recording, through `tracer` or a new one, which it returns. Agents that exist already are recorded too.

    A run that is asked to stop raises agentmaker's RunCancelled. Inside `with tracer.run(...)`, an agent is a step of that run.
    """
    _wrap()
    return _events.tracer(tracer)


@functools.cache
def _wrap() -> None:
    if not version("agentmaker").startswith("0.2."):
        raise RuntimeError(f"agentcol's hook needs agentmaker 0.2, not {version('agentmaker')}; the exporter works with any")
    _events.wrap()
    _calls.wrap()
    _turns.wrap()
