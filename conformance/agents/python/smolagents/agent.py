from openinference.instrumentation import using_session  # docs
from smolagents import OpenAIModel, ToolCallingAgent, tool

import story
import tracing

model = OpenAIModel(story.GPT)
expert = ToolCallingAgent([], model, instructions=story.EXPERT, name="ask_expert", description="Knows about returns.")
tools = [tool(story.get_order), tool(story.check_stock)]
agent = ToolCallingAgent(tools, model, instructions=story.SUPPORT, name="support", managed_agents=[expert])


def ask(turn: story.Turn) -> str:
    agent.stream_outputs = turn.streamed
    with using_session(turn.session):  # docs
        return str(agent.run(turn.prompt, reset=False))  # docs


story.play(ask)
