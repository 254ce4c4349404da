from typing import Any

from agents import Agent, Runner, RunState, SQLiteSession, function_tool, trace  # docs
from openinference.instrumentation import using_session  # docs

import story
import tracing

expert = Agent(name="expert", model=story.GPT, instructions=story.EXPERT)
agent = Agent(
    name="support",
    model=story.GPT,
    instructions=story.SUPPORT,
    tools=[
        function_tool(story.get_order),
        function_tool(story.check_stock),
        function_tool(story.refund_order, needs_approval=True),
    ],
    handoffs=[expert],
)
history = SQLiteSession("history")


async def send(turn: story.Turn, start: str | RunState[Any]) -> str:
    with using_session(turn.session), trace("support"):  # docs
        if turn.streamed:
            stream = Runner.run_streamed(agent, start, session=history)
            async for _ in stream.stream_events():
                pass
            return str(stream.final_output)
        result = await Runner.run(agent, start, session=history)  # docs
    if result.interruptions and story.approve():
        state = result.to_state()
        state.approve(result.interruptions[0])
        return await send(turn, state)
    return str(result.final_output)


story.play_async(lambda turn: send(turn, turn.prompt))
