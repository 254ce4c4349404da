from pydantic_ai import Agent, DeferredToolRequests, DeferredToolResults, ModelMessage, ModelRetry, Tool

import story
import tracing

MODEL = f"anthropic:{story.CLAUDE}"
expert = Agent(MODEL, name="expert", instructions=story.EXPERT)
history: list[ModelMessage] = []


def check_stock(item: str) -> str:
    """Say whether an item is in stock."""
    try:
        return story.check_stock(item)
    except RuntimeError as error:
        # Any other exception would end the run.
        raise ModelRetry(str(error)) from error


async def ask_expert(question: str) -> str:
    """Ask about returns."""
    return (await expert.run(question)).output


agent = Agent[None, str | DeferredToolRequests](
    MODEL,
    name="support",
    instructions=story.SUPPORT,
    tools=[story.get_order, check_stock, ask_expert, Tool(story.refund_order, requires_approval=True)],
    output_type=[str, DeferredToolRequests],
)


async def ask(turn: story.Turn) -> str:
    if turn.streamed:
        async with agent.run_stream(turn.prompt, message_history=history) as stream:
            answer = await stream.get_output()
        history.extend(stream.new_messages())
        return str(answer)
    result = await agent.run(turn.prompt, message_history=history, conversation_id=turn.session)  # docs
    if isinstance(result.output, DeferredToolRequests):
        decisions = DeferredToolResults(approvals={call.tool_call_id: story.approve() for call in result.output.approvals})
        result = await agent.run(message_history=result.all_messages(), deferred_tool_results=decisions)
    history[:] = result.all_messages()
    return str(result.output)


story.play_async(ask)
