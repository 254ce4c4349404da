from functools import partial

import mlflow
import openai
import story
import tracing  # noqa: F401
from by_hand import ChatLoop

api = partial(openai.OpenAI().chat.completions.create, model=story.GPT)


def ask_expert(question: str) -> str:
    return ChatLoop(api, story.EXPERT).run(question)


tools = [mlflow.trace(tool, span_type="TOOL") for tool in (story.get_order, story.check_stock, ask_expert)]  # docs
agent = ChatLoop(api, story.SUPPORT, tools)


@mlflow.trace(span_type="AGENT")  # docs
def support(prompt: str, session: str, streamed: bool) -> str:  # docs
    mlflow.update_current_trace(session_id=session)  # docs
    return agent.run(prompt, streamed)  # docs


story.play(lambda turn: support(turn.prompt, turn.session, turn.streamed))
