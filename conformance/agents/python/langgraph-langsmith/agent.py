from langchain_core.runnables import RunnableConfig
from langchain_core.tracers.langchain import wait_for_all_tracers  # docs

import graph
import story

answer = graph.build(f"openai:{story.GPT}", stream_usage=True)


def ask(turn: story.Turn) -> str:
    config: RunnableConfig = {"configurable": {"thread_id": turn.session}}  # docs
    return answer(turn, config)


story.play(ask)
wait_for_all_tracers()  # docs: before the program ends
