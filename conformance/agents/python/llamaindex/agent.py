from typing import Any

from llama_index.core.agent.workflow import FunctionAgent
from llama_index.core.memory import Memory
from llama_index.core.workflow import Context, HumanResponseEvent, InputRequiredEvent
from llama_index.llms.openai import OpenAI
from openinference.instrumentation import using_session  # docs

import story
import tracing

llm = OpenAI(story.GPT, additional_kwargs={"stream_options": {"include_usage": True}})  # docs: or streams report no usage
expert = FunctionAgent(name="expert", llm=llm, system_prompt=story.EXPERT, streaming=False)
memory = Memory.from_defaults()


class Decision(HumanResponseEvent):
    approved: bool


async def ask_expert(question: str) -> str:
    """Ask about returns."""
    return str(await expert.run(question))


async def refund_order(ctx: Context, order_id: str) -> str:
    """Refund an order."""
    decision = await ctx.wait_for_event(Decision, InputRequiredEvent(), waiter_id=order_id)
    return story.refund_order(order_id) if decision.approved else "refused"


async def ask(turn: story.Turn) -> str:
    tools: list[Any] = [story.get_order, story.check_stock, ask_expert, refund_order]
    agent = FunctionAgent(name="support", llm=llm, system_prompt=story.SUPPORT, tools=tools, streaming=turn.streamed)
    with using_session(turn.session):  # docs
        handler = agent.run(turn.prompt, memory=memory)  # docs
    async for event in handler.stream_events():
        if isinstance(event, InputRequiredEvent):
            handler.ctx.send_event(Decision(approved=story.approve()))
    return str(await handler)


story.play_async(ask)
