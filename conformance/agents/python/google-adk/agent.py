from google.adk.agents import Agent, RunConfig
from google.adk.agents.run_config import StreamingMode  # type: ignore[attr-defined]
from google.adk.models import Gemini
from google.adk.runners import Runner
from google.adk.sessions import InMemorySessionService
from google.adk.tools.function_tool import FunctionTool
from google.genai.types import Content, FunctionResponse, HttpRetryOptions, Part

import story
import tracing

model = Gemini(model=story.GEMINI, base_url=story.MODEL_URL, retry_options=HttpRetryOptions(attempts=2, initial_delay=0.01))
# It cannot transfer back, so each new turn starts with the support agent.
expert = Agent(name="expert", model=model, instruction=story.EXPERT, disallow_transfer_to_parent=True)
agent = Agent(
    name="support",
    model=model,
    instruction=story.SUPPORT,
    tools=[story.get_order, story.check_stock, FunctionTool(story.refund_order, require_confirmation=True)],
    sub_agents=[expert],
    on_tool_error_callback=lambda tool, args, tool_context, error: {"error": str(error)},
)
runner = Runner(app_name="shop", agent=agent, session_service=InMemorySessionService(), auto_create_session=True)


async def send(turn: story.Turn, part: Part) -> str:
    message = Content(role="user", parts=[part])
    config = RunConfig(streaming_mode=StreamingMode.SSE if turn.streamed else StreamingMode.NONE)
    stream = runner.run_async(user_id="customer", session_id=turn.session, new_message=message, run_config=config)  # docs
    events = [event async for event in stream]
    for call in (call for event in events for call in event.get_function_calls()):
        if call.name == "adk_request_confirmation":
            decision = FunctionResponse(id=call.id, name=call.name, response={"confirmed": story.approve()})
            return await send(turn, Part(function_response=decision))
    last = events[-1].content
    return "".join(part.text or "" for part in last.parts or []) if last else ""


story.play_async(lambda turn: send(turn, Part(text=turn.prompt)))
