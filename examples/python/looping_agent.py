"""An agent that never gets anywhere. End it with `agentcol stop`, or a budget.

python3 looping_agent.py [SECONDS_PER_TOOL_CALL]
"""

import sys
import time

import agentcol

tool_seconds = float(sys.argv[1]) if len(sys.argv) > 1 else 0.5
tracer = agentcol.Tracer(agent="looper")

with tracer.run("Is the build done yet?", session_id="example") as run:
    print("run", run.id, flush=True)
    while True:
        with agentcol.step("llm_call", model="gpt-4o-mini", input="Is the build done yet?") as call:
            time.sleep(0.02)  # Call your model here, and pass on its usage as it comes.
            call.update(output="Let me look.", usage={"prompt_tokens": 90, "completion_tokens": 10})
        with agentcol.step("tool_call", tool="build_status", params={"build": 7}) as call:
            run.stopped.wait(tool_seconds)
            agentcol.check()
            call["result"] = "queued"

print("stopped")
tracer.close()
