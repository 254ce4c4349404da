import graph
import story
from langchain_core.runnables import RunnableConfig
from tracing import handler

answer = graph.build(f"anthropic:{story.CLAUDE}")


def ask(turn: story.Turn) -> str:
    config: RunnableConfig = {"configurable": {"thread_id": turn.session}, "callbacks": [handler]}  # docs
    config["metadata"] = {"langfuse_session_id": turn.session}  # docs
    return answer(turn, config)


story.play(ask)
