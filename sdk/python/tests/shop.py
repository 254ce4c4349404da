"""Tools, and lines for agentmaker's own scripted model, which stands in for a hosted one."""

import dataclasses
import itertools

from agentmaker import LLMResponse, tool
from agentmaker.testing import ScriptedLLM

USAGE = {"prompt_tokens": 900, "completion_tokens": 100, "total_tokens": 1000}
MODEL = "gpt-4o"
refunded = []
_ids = itertools.count()


@tool
def look_up(order: str) -> str:
    """Look up an order."""
    return f"{order} has shipped. " + "It is on its way. " * 20


@tool(requires_confirmation=True)
def refund(order: str) -> str:
    """Refund an order."""
    refunded.append(order)
    return "refunded"


def calls(name, *arguments):
    asked = [ScriptedLLM.tool_call(name, given, call_id=f"call_{next(_ids)}").tool_calls[0] for given in arguments]
    return LLMResponse(tool_calls=asked)


def model(*lines):
    replies = [LLMResponse(content=line) if isinstance(line, str) else line for line in lines]
    return ScriptedLLM(
        [dataclasses.replace(reply, model=MODEL, usage=USAGE) for reply in replies], model=MODEL, provider="openai"
    )
