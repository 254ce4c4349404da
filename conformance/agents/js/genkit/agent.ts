import "./tracing.ts";
import { googleAI } from "@genkit-ai/google-genai";
import { generateMiddleware, genkit, type MessageData, z } from "genkit/beta";
import { retry } from "genkit/model/middleware";
import { setCustomMetadataAttribute } from "genkit/tracing"; // docs
import * as story from "./story.ts";

const ai = genkit({ plugins: [googleAI({ baseUrl: story.MODEL_URL })], model: googleAI.model(story.GEMINI) });
const askExpert = story.askExpert(async (prompt) => (await ai.generate({ system: story.EXPERT, prompt })).text);
const [refund, ...others] = [story.refundOrder, story.getOrder, story.checkStock, askExpert].map((tool) =>
  ai.defineTool({ name: tool.name, description: tool.description, inputSchema: z.record(z.string()) }, async (input, context) => {
    if (tool === story.refundOrder && !context.resumed) context.interrupt();
    return tool.execute(input);
  }),
);
// Without this, a tool that throws would end the run.
const tellModel = generateMiddleware({ name: "tellModel" }, () => ({
  tool: (call, context, next) =>
    next(call, context).catch((error) => {
      if (error.name === "ToolInterruptError") throw error;
      return { toolResponse: { name: call.toolRequest.name, ref: call.toolRequest.ref, output: String(error) } };
    }),
}));
const request = { tools: [refund, ...others], use: [tellModel(), retry({ initialDelayMs: 10 })] };
let messages: MessageData[] = [{ role: "system", content: [{ text: story.SUPPORT }] }];

async function answer(turn: story.Turn): Promise<string> {
  setCustomMetadataAttribute("sessionId", turn.session); // docs: inside the flow
  const question = { ...request, messages, prompt: turn.prompt };
  let response = await (turn.streamed ? ai.generateStream(question).response : ai.generate(question));
  if (response.interrupts.length && (await story.approve())) {
    const restart = response.interrupts.map((call) => refund.restart(call));
    response = await ai.generate({ ...request, messages: response.messages, resume: { restart } });
  }
  messages = response.messages;
  return response.text;
}

let current: story.Turn;
const support = ai.defineFlow("support", (_prompt: string) => answer(current));

await story.play((turn) => {
  current = turn;
  return support(turn.prompt);
});
