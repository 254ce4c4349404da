from functools import partial

import openai

import story
import tracing
from by_hand import ChatLoop
from spans import agent_span, traced_tool  # docs

api = partial(openai.OpenAI().chat.completions.create, model=story.GPT)


def ask_expert(question: str) -> str:
    return ChatLoop(api, story.EXPERT).run(question)


tools = [traced_tool(story.get_order), traced_tool(story.check_stock), traced_tool(ask_expert)]  # docs
agent = ChatLoop(api, story.SUPPORT, tools)


def ask(turn: story.Turn) -> str:
    with agent_span("support", turn.session):  # docs
        return agent.run(turn.prompt, turn.streamed)  # docs


story.play(ask)
