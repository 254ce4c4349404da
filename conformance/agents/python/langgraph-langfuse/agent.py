from langchain_core.runnables import RunnableConfig

import graph
import story
from tracing import handler  # docs

answer = graph.build(f"anthropic:{story.CLAUDE}")


def ask(turn: story.Turn) -> str:
    config: RunnableConfig = {"configurable": {"thread_id": turn.session}, "callbacks": [handler]}  # docs
    config["metadata"] = {"langfuse_session_id": turn.session}  # docs
    return answer(turn, config)


story.play(ask)
