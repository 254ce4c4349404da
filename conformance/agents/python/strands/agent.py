from typing import Any

from strands import Agent, ModelRetryStrategy, ToolContext, tool
from strands.models.anthropic import AnthropicModel
from strands.types.interrupt import InterruptResponse, InterruptResponseContent

import story
import tracing

model = AnthropicModel(model_id=story.CLAUDE, max_tokens=2048, client_args={"max_retries": 0})


@tool
async def ask_expert(question: str) -> str:
    """Ask about returns."""
    return str(await Agent(model, name="expert", system_prompt=story.EXPERT).invoke_async(question))


@tool(context=True)
def refund_order(order_id: str, tool_context: ToolContext) -> str:
    """Refund an order."""
    return story.refund_order(order_id) if tool_context.interrupt("refund", reason=order_id) else "refused"


options: dict[str, Any] = {
    "system_prompt": story.SUPPORT,
    "tools": [tool(story.get_order), tool(story.check_stock), ask_expert, refund_order],
    "retry_strategy": ModelRetryStrategy(initial_delay=0),
    "messages": [],
}


async def ask(turn: story.Turn) -> str:
    agent = Agent(model, name="support", trace_attributes={"session.id": turn.session}, **options)  # docs
    result = await agent.invoke_async(turn.prompt)  # Strands streams every call.
    if result.interrupts:
        decision: InterruptResponse = {"interruptId": result.interrupts[0].id, "response": story.approve()}
        result = await agent.invoke_async([InterruptResponseContent(interruptResponse=decision)])
    return str(result).strip()


story.play_async(ask)
