from langchain_core.runnables import RunnableConfig

import graph
import story
import tracing

answer = graph.build(f"anthropic:{story.CLAUDE}")


def ask(turn: story.Turn) -> str:
    config: RunnableConfig = {"configurable": {"thread_id": turn.session}}  # docs
    return answer(turn, config)


story.play(ask)
