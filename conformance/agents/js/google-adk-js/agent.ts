import "./tracing.ts";
import { FunctionTool, getFunctionCalls, InMemoryRunner, LlmAgent, StreamingMode, stringifyContent } from "@google/adk";
import type { Part } from "@google/genai";
import * as story from "./story.ts";

const model = story.GEMINI;
const generateContentConfig = { httpOptions: { baseUrl: story.MODEL_URL, retryOptions: { attempts: 2 } } };
// It cannot transfer back, so each new turn starts with the support agent.
const expert = new LlmAgent({
  name: "expert",
  model,
  instruction: story.EXPERT,
  generateContentConfig,
  disallowTransferToParent: true,
});
const tools = [story.getOrder, story.checkStock, story.refundOrder].map(
  (tool) => new FunctionTool({ ...tool, requireConfirmation: tool === story.refundOrder }),
);
const agent = new LlmAgent({
  name: "support",
  model,
  instruction: story.SUPPORT,
  generateContentConfig,
  tools,
  subAgents: [expert],
});
const runner = new InMemoryRunner({ appName: "shop", agent });

async function send(turn: story.Turn, part: Part): Promise<string> {
  const newMessage = { role: "user", parts: [part] };
  const runConfig = { streamingMode: turn.streamed ? StreamingMode.SSE : StreamingMode.NONE };
  const session = { userId: "customer", sessionId: turn.session }; // docs
  await runner.sessionService.getOrCreateSession({ appName: "shop", ...session });
  const stream = runner.runAsync({ ...session, newMessage, runConfig }); // docs
  const events = await Array.fromAsync(stream);
  const pause = events.flatMap(getFunctionCalls).find(({ name }) => name === "adk_request_confirmation");
  if (!pause) return events.map(stringifyContent).findLast(Boolean) ?? "";
  return send(turn, { functionResponse: { id: pause.id, name: pause.name, response: { confirmed: await story.approve() } } });
}

await story.play((turn) => send(turn, { text: turn.prompt }));
