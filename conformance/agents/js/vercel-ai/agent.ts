import "./tracing.ts";
import { createAnthropic } from "@ai-sdk/anthropic";
import { generateText, type ModelMessage, stepCountIs, streamText, tool } from "ai";
import * as story from "./story.ts";

const model = createAnthropic({ baseURL: `${story.MODEL_URL}/v1` })(story.CLAUDE);
const askExpert = story.askExpert(async (prompt) => (await generateText({ model, instructions: story.EXPERT, prompt })).text);
const tools = Object.fromEntries(
  [story.getOrder, story.checkStock, story.refundOrder, askExpert].map(({ name, description, parameters, execute }) => [
    name,
    tool({ description, inputSchema: parameters, execute, needsApproval: name === "refund_order" }),
  ]),
);
const messages: ModelMessage[] = [];

async function send(turn: story.Turn, message: ModelMessage): Promise<string> {
  messages.push(message);
  const request = { model, instructions: story.SUPPORT, tools, messages: [...messages], stopWhen: stepCountIs(5) };
  const telemetry = { includeRuntimeContext: { sessionId: true } }; // docs
  const options = { ...request, telemetry, runtimeContext: { sessionId: turn.session } }; // docs
  const result = turn.streamed ? streamText(options) : await generateText(options); // docs
  messages.push(...(await result.responseMessages));
  const pause = (await result.content).find((part) => part.type === "tool-approval-request");
  if (!pause) return result.text;
  const decision = { type: "tool-approval-response", approvalId: pause.approvalId, approved: await story.approve() } as const;
  return send(turn, { role: "tool", content: [decision] });
}

await story.play((turn) => send(turn, { role: "user", content: turn.prompt }));
