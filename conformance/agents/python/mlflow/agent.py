from functools import partial

import mlflow  # docs
import openai

import story
import tracing
from by_hand import ChatLoop

api = partial(openai.OpenAI().chat.completions.create, model=story.GPT)


def ask_expert(question: str) -> str:
    return ChatLoop(api, story.EXPERT).run(question)


tools = [mlflow.trace(tool, span_type="TOOL") for tool in (story.get_order, story.check_stock, ask_expert)]  # docs
agent = ChatLoop(api, story.SUPPORT, tools)


def ask(turn: story.Turn) -> str:
    run = mlflow.trace(agent.run, name="support", span_type="AGENT", attributes={"session.id": turn.session})  # docs
    return run(turn.prompt, turn.streamed)


story.play(ask)
