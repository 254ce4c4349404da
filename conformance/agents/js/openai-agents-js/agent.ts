import "./tracing.ts";
import { setSession } from "@arizeai/openinference-core"; // docs
import { Agent, MemorySession, run, tool } from "@openai/agents";
import { context } from "@opentelemetry/api"; // docs
import * as story from "./story.ts";

const expert = new Agent({ name: "expert", model: story.GPT, instructions: story.EXPERT });
const tools = [story.getOrder, story.checkStock, story.refundOrder].map((t) =>
  tool({ ...t, needsApproval: t === story.refundOrder }),
);
const agent = Agent.create({ name: "support", model: story.GPT, instructions: story.SUPPORT, tools, handoffs: [expert] });
const session = new MemorySession();

async function answer(turn: story.Turn): Promise<string> {
  if (turn.streamed) return story.join((await run(agent, turn.prompt, { session, stream: true })).toTextStream());
  let result = await run(agent, turn.prompt, { session });
  if (result.interruptions.length && (await story.approve())) {
    result.state.approve(result.interruptions[0]);
    result = await run(agent, result.state, { session });
  }
  return result.finalOutput ?? "";
}

await story.play((turn) => {
  return context.with(setSession(context.active(), { sessionId: turn.session }), () => answer(turn)); // docs
});
