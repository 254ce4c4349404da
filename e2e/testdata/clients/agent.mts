import { label, setAttributes, step, Tracer } from "agentcol";

const tracer = new Tracer({ agent: "support", attributes: { version: 7 } });

const answer: string = await tracer.run({ id: "r1", prompt: "Where is A-1?", attributes: { task: "track" } }, async () => {
  await step("llm_call", { model: "gpt-4o" }, (_, call) => {
    call.usage = { prompt_tokens: 90, completion_tokens: 10 };
  });
  setAttributes({ tier: "gold" });
  label("score", 0.5);
  return "Shipped.";
});
tracer.label("r1", "outcome", "good", `The customer liked: ${answer}`);
await tracer.close();

// @ts-expect-error The package has types, which refuse this. Outside a run it does nothing.
label("score", {});
