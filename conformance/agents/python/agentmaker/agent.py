from agentmaker import Agent, AgentTool, LLMClient, Scope, SqliteCheckpointStore, tool

import story
from tracing import tracer  # docs

llm = LLMClient("openai", story.GPT, base_url=f"{story.MODEL_URL}/v1")
expert = Agent("expert", llm, story.EXPERT, tracer=tracer)  # docs
tools = [
    tool(story.get_order, supports_parallel=True),
    tool(story.check_stock, supports_parallel=True),
    tool(story.refund_order, requires_confirmation=True),
    AgentTool(expert, name="ask_expert"),
]
checkpoints = SqliteCheckpointStore(":memory:")
agent = Agent("support", llm, story.SUPPORT, tools=tools, checkpoint_store=checkpoints, tracer=tracer)  # docs


def ask(turn: story.Turn) -> str:
    scope = Scope(session=turn.session)  # docs
    if turn.streamed:
        return "".join(agent.stream_run(turn.prompt, scope=scope))
    result = agent.run(turn.prompt, scope=scope)  # docs
    if result.interrupt:
        result = agent.resume(story.approve(), scope=scope)
    return str(result.final_output)


story.play(ask)
