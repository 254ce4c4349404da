import anthropic
from traceloop.sdk import Traceloop  # docs
from traceloop.sdk.decorators import tool, workflow  # docs

import story
import tracing
from by_hand import MessagesLoop

api = anthropic.Anthropic().messages


def ask_expert(question: str) -> str:
    return MessagesLoop(api, story.EXPERT).run(question)


tools = [tool()(story.get_order), tool()(story.check_stock), tool()(ask_expert)]  # docs
agent = MessagesLoop(api, story.SUPPORT, tools)


def ask(turn: story.Turn) -> str:
    Traceloop.set_association_properties({"session_id": turn.session})  # docs
    return workflow(name="support")(agent.run)(turn.prompt, turn.streamed)  # docs


story.play(ask)
