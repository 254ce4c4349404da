from crewai.hooks import register_before_tool_call_hook
from crewai.tools import tool
from openinference.instrumentation import using_session  # docs

import story
import tracing

register_before_tool_call_hook(lambda call: call.tool_name != "refund_order" or story.approve())
from crewai import LLM, Agent, Crew, Task


def ask(turn: story.Turn) -> str:
    llm = LLM(model=f"openai/{story.GPT}", base_url=f"{story.MODEL_URL}/v1", stream=turn.streamed)
    expert = Agent(role="expert", goal="Explain returns", backstory=story.EXPERT, llm=llm)
    tools = [tool(story.get_order), tool(story.check_stock), tool(story.refund_order)]
    support = Agent(role="support", goal="Help", backstory=story.SUPPORT, llm=llm, tools=tools, allow_delegation=True)
    crew = Crew(agents=[support, expert], tasks=[Task(description="{prompt}", expected_output="An answer", agent=support)])
    with using_session(turn.session):  # docs
        return str(crew.kickoff(inputs={"prompt": turn.prompt}))  # docs


story.play(ask)
