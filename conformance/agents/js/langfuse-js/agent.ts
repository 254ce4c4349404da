import "./tracing.ts";
import { observeOpenAI } from "@langfuse/openai"; // docs
import { observe, propagateAttributes } from "@langfuse/tracing"; // docs
import OpenAI from "openai";
import { agent } from "./by-hand.ts";
import * as story from "./story.ts";

const client = observeOpenAI(new OpenAI()); // docs
const tools = [story.getOrder, story.checkStock, story.askExpert(agent(client, story.EXPERT))];
for (const tool of tools) tool.execute = observe(tool.execute, { name: tool.name, asType: "tool" }); // docs
const support = agent(client, story.SUPPORT, tools);

await story.play((turn) => {
  const answer = (prompt: string) => support(prompt, turn.streamed);
  const run = observe(answer, { name: "support", asType: "agent" }); // docs
  return propagateAttributes({ sessionId: turn.session }, () => run(turn.prompt)); // docs
});
