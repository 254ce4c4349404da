"""The LangGraph agent, which three set-ups trace in their own ways."""

from collections.abc import Callable
from typing import Any

from langchain.agents import create_agent
from langchain.chat_models import init_chat_model
from langchain_core.runnables import RunnableConfig
from langchain_core.tools import tool
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode, tools_condition
from langgraph.types import Command, interrupt

import story


def build(name: str, **options: Any) -> Callable[[story.Turn, RunnableConfig], str]:
    """Make the agent for a model, as a function from a turn to its answer."""
    model = init_chat_model(name, **options)
    expert = create_agent(model, system_prompt=story.EXPERT, name="expert")

    @tool
    def ask_expert(question: str) -> str:
        """Ask about returns."""
        return str(expert.invoke({"messages": [{"role": "user", "content": question}]})["messages"][-1].text)

    @tool
    def refund_order(order_id: str) -> str:
        """Refund an order."""
        return story.refund_order(order_id) if interrupt(f"Refund {order_id}?") else "refused"

    tools = [tool(story.get_order), tool(story.check_stock), ask_expert, refund_order]

    def support(state: MessagesState) -> MessagesState:
        return {"messages": [model.bind_tools(tools).invoke([("system", story.SUPPORT), *state["messages"]])]}

    builder = StateGraph(MessagesState).add_node(support).add_node(ToolNode(tools, handle_tool_errors=(RuntimeError,)))
    builder.add_edge(START, "support").add_conditional_edges("support", tools_condition).add_edge("tools", "support")
    graph: Any = builder.compile(checkpointer=InMemorySaver())

    def ask(turn: story.Turn, config: RunnableConfig) -> str:
        question = {"messages": [{"role": "user", "content": turn.prompt}]}
        if turn.streamed:
            chunks = graph.stream(question, config, stream_mode="messages")
            return "".join(chunk.text for chunk, _ in chunks if chunk.type != "tool")
        state = graph.invoke(question, config)
        if "__interrupt__" in state:
            state = graph.invoke(Command(resume=story.approve()), config)
        return str(state["messages"][-1].text)

    return ask
