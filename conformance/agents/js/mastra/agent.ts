import { createOpenAI } from "@ai-sdk/openai";
import { Agent } from "@mastra/core/agent";
import { Mastra } from "@mastra/core/mastra";
import { InMemoryStore } from "@mastra/core/storage";
import { createTool } from "@mastra/core/tools";
import * as story from "./story.ts";
import { observability } from "./tracing.ts"; // docs

const model = createOpenAI({ baseURL: `${story.MODEL_URL}/v1` })(story.GPT);
const expert = new Agent({ id: "expert", name: "expert", description: "Knows about returns", instructions: story.EXPERT, model });
const tools = Object.fromEntries(
  [story.getOrder, story.checkStock, story.refundOrder].map(({ name, description, parameters, execute }) => [
    name,
    createTool({ id: name, description, inputSchema: parameters, execute, requireApproval: name === "refund_order" }),
  ]),
);
const support = new Agent({
  id: "support",
  name: "support",
  instructions: story.SUPPORT,
  model,
  tools,
  agents: { expert },
  maxRetries: 1,
});
const mastra = new Mastra({ agents: { support }, storage: new InMemoryStore(), observability }); // docs

await story.play(async (turn) => {
  const options = { tracingOptions: { metadata: { sessionId: turn.session } } }; // docs
  if (turn.streamed) return story.join((await support.stream(turn.prompt, options)).textStream);
  const result = await support.generate(turn.prompt, options); // docs
  if (result.finishReason !== "suspended" || !result.runId || !(await story.approve())) return result.text;
  return (await support.approveToolCallGenerate({ runId: result.runId, ...options })).text;
});
await mastra.shutdown(); // docs: before the program ends
