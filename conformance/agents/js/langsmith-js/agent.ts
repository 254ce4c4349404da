import "./tracing.ts";
import { traceable } from "langsmith/traceable";
import { wrapOpenAI } from "langsmith/wrappers/openai";
import OpenAI from "openai";
import { agent } from "./by-hand.ts";
import * as story from "./story.ts";

const client = wrapOpenAI(new OpenAI()); // docs
const traced = (tool: story.Tool) => ({ ...tool, execute: traceable(tool.execute, { name: tool.name, run_type: "tool" }) }); // docs
const support = agent(client, story.SUPPORT, [story.getOrder, story.checkStock, story.askExpert(agent(client, story.EXPERT))].map(traced));

await story.play((turn) => {
  const answer = (prompt: string) => support(prompt, turn.streamed);
  return traceable(answer, { name: "support", metadata: { thread_id: turn.session } })(turn.prompt); // docs
});
