import { createOpenAI } from "@ai-sdk/openai";
import { Agent, createTool } from "@voltagent/core";
import type { ModelMessage } from "ai";
import * as story from "./story.ts";
import { observability } from "./tracing.ts"; // docs

const model = createOpenAI({ baseURL: `${story.MODEL_URL}/v1` }).chat(story.GPT);
const common = { model, memory: false } as const;
const expert = new Agent({ ...common, name: "expert", instructions: story.EXPERT, observability }); // docs
const tools = [story.getOrder, story.checkStock, story.refundOrder].map((tool) =>
  createTool({ ...tool, needsApproval: tool === story.refundOrder }),
);
const subAgents = [expert];
const agent = new Agent({ ...common, name: "support", instructions: story.SUPPORT, tools, subAgents, observability }); // docs

await story.play(async (turn) => {
  const options = { memory: { userId: "customer", conversationId: turn.session } }; // docs
  if (turn.streamed) return story.join((await agent.streamText(turn.prompt, options)).textStream);
  const result = await agent.generateText(turn.prompt, options); // docs
  const pause = result.content.find((part) => part.type === "tool-approval-request");
  if (!pause) return result.text;
  const decision = { type: "tool-approval-response", approvalId: pause.approvalId, approved: await story.approve() } as const;
  const messages: ModelMessage[] = [
    { role: "user", content: turn.prompt },
    ...result.response.messages,
    { role: "tool", content: [decision] },
  ];
  return (await agent.generateText(messages, options)).text;
});
await observability.shutdown(); // docs: before the program ends
process.exit(); // VoltAgent leaves timers running.
