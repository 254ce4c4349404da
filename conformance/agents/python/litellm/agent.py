from typing import Any

import litellm
from opentelemetry import trace  # docs

import story
import tracing
from by_hand import ChatLoop
from spans import agent_span, traced_tool  # docs


def api(**request: Any) -> Any:
    request.update(model=f"anthropic/{story.CLAUDE}", api_base=story.MODEL_URL, num_retries=1)
    return litellm.completion(**request, metadata={"litellm_parent_otel_span": trace.get_current_span()})  # docs


def ask_expert(question: str) -> str:
    return ChatLoop(api, story.EXPERT).run(question)


tools = [traced_tool(story.get_order), traced_tool(story.check_stock), traced_tool(ask_expert)]  # docs
agent = ChatLoop(api, story.SUPPORT, tools)


def ask(turn: story.Turn) -> str:
    with agent_span("support", turn.session):  # docs
        return agent.run(turn.prompt, turn.streamed)  # docs


story.play(ask)
