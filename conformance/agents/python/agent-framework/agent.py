from agent_framework import Agent, Message, tool
from agent_framework_anthropic import AnthropicClient

import story
import tracing
from spans import session_span  # docs

client = AnthropicClient(model=story.CLAUDE)
expert = Agent(client, story.EXPERT, name="expert")
tools = [
    tool(story.get_order),
    tool(story.check_stock),
    tool(story.refund_order, approval_mode="always_require"),
    expert.as_tool(name="ask_expert", arg_name="question"),
]
agent = Agent(client, story.SUPPORT, name="support", tools=tools)
history = agent.create_session()


async def send(turn: story.Turn, message: Message) -> str:
    with session_span(turn.session):  # docs
        if turn.streamed:
            return "".join([update.text async for update in agent.run(message, session=history, stream=True)])
        response = await agent.run(message, session=history)  # docs
    decisions = [request.to_function_approval_response(story.approve()) for request in response.user_input_requests]
    return await send(turn, Message("user", decisions)) if decisions else response.text


story.play_async(lambda turn: send(turn, Message("user", [turn.prompt])))
