"""The conformance suite's story with the hook, for the provider in the first argument. The Go tests hold its bill."""

import sys

import story
from agentmaker import Agent, AgentTool, LLMClient, Scope, SqliteCheckpointStore, tool

import agentcol.agentmaker

agentcol.agentmaker.instrument()

name, path = {"openai": (story.GPT, "/v1"), "anthropic": (story.CLAUDE, ""), "gemini": (story.GEMINI, "")}[sys.argv[1]]
llm = LLMClient(sys.argv[1], name, api_key="unused", base_url=story.MODEL_URL + path)
tools = [
    tool(story.get_order, supports_parallel=True),
    tool(story.check_stock, supports_parallel=True),
    tool(story.refund_order, requires_confirmation=True),
    AgentTool(Agent("expert", llm, story.EXPERT), name="ask_expert"),
]
agent = Agent("support", llm, story.SUPPORT, tools=tools, checkpoint_store=SqliteCheckpointStore(":memory:"))


def ask(turn):
    scope = Scope(session=turn.session)
    if turn.streamed:
        return "".join(agent.stream_run(turn.prompt, scope=scope))
    result = agent.run(turn.prompt, scope=scope)
    if result.interrupt:
        result = agent.resume(story.approve(), scope=scope)
    return result.final_output


story.play(ask)
