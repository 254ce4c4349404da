// An agent that never gets anywhere. End it with `agentcol stop`, or a budget.
// Its argument is the seconds that each tool call takes.
import { setTimeout as sleep } from "node:timers/promises";
import { Stopped, step, Tracer } from "agentcol";

const toolMs = 1000 * Number(process.argv[2] ?? 0.5);
const prompt = "Is the build done yet?";
const tracer = new Tracer({ agent: "looper" });

try {
  await tracer.run({ prompt, sessionId: "example" }, async (run) => {
    console.log("run", run.id);
    for (;;) {
      await step("llm_call", { model: "gpt-4o-mini", input: prompt }, async (signal, call) => {
        await sleep(20, null, { signal }); // Call your model here, and pass on its usage as it comes.
        call.usage = { prompt_tokens: 90, completion_tokens: 10 };
        return "Let me look.";
      });
      await step("tool_call", { tool: "build_status", params: { build: 7 } }, (signal) => sleep(toolMs, "queued", { signal }));
    }
  });
} catch (error) {
  if (!(error instanceof Stopped)) throw error;
  console.log("stopped");
} finally {
  await tracer.close();
}
