import graph
import story
import tracing  # noqa: F401
from langchain_core.runnables import RunnableConfig

answer = graph.build(f"anthropic:{story.CLAUDE}")


def ask(turn: story.Turn) -> str:
    config: RunnableConfig = {"configurable": {"thread_id": turn.session}}  # docs
    return answer(turn, config)


story.play(ask)
