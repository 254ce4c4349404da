import "./tracing.ts";
import { observeOpenAI } from "@langfuse/openai";
import { observe, propagateAttributes } from "@langfuse/tracing";
import OpenAI from "openai";
import { agent } from "./by-hand.ts";
import * as story from "./story.ts";

const client = observeOpenAI(new OpenAI()); // docs
const traced = (tool: story.Tool) => ({ ...tool, execute: observe(tool.execute, { name: tool.name, asType: "tool" }) }); // docs
const support = agent(client, story.SUPPORT, [story.getOrder, story.checkStock, story.askExpert(agent(client, story.EXPERT))].map(traced));

await story.play((turn) => {
  const answer = (prompt: string) => support(prompt, turn.streamed);
  const run = observe(answer, { name: "support", asType: "agent" }); // docs
  return propagateAttributes({ sessionId: turn.session }, () => run(turn.prompt)); // docs
});
