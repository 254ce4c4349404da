import anthropic

import story
import tracing
from by_hand import MessagesLoop
from spans import agent_span, traced_tool  # docs

api = anthropic.Anthropic().messages


def ask_expert(question: str) -> str:
    return MessagesLoop(api, story.EXPERT).run(question)


tools = [traced_tool(story.get_order), traced_tool(story.check_stock), traced_tool(ask_expert)]  # docs
agent = MessagesLoop(api, story.SUPPORT, tools)


def ask(turn: story.Turn) -> str:
    with agent_span("support", turn.session):  # docs
        return agent.run(turn.prompt, turn.streamed)  # docs


story.play(ask)
