import "./tracing.ts";
import { traceable } from "langsmith/traceable"; // docs
import { wrapOpenAI } from "langsmith/wrappers/openai"; // docs
import OpenAI from "openai";
import { agent } from "./by-hand.ts";
import * as story from "./story.ts";

const client = wrapOpenAI(new OpenAI()); // docs
const tools = [story.getOrder, story.checkStock, story.askExpert(agent(client, story.EXPERT))];
for (const tool of tools) tool.execute = traceable(tool.execute, { name: tool.name, run_type: "tool" }); // docs
const support = agent(client, story.SUPPORT, tools);

await story.play((turn) => {
  const answer = (prompt: string) => support(prompt, turn.streamed);
  return traceable(answer, { name: "support", metadata: { thread_id: turn.session } })(turn.prompt); // docs
});
