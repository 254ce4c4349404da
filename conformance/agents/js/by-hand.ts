// An agent's loop, for the clients that only wrap OpenAI's SDK.
import type OpenAI from "openai";
import { z } from "zod";
import { GPT, type Tool } from "./story.ts";

type Call = OpenAI.ChatCompletionMessageFunctionToolCall;

/** Makes an agent that calls the model and the tools that it asks for, until it answers. */
export function agent(client: OpenAI, instructions: string, tools: Tool[] = []) {
  const messages: OpenAI.ChatCompletionMessageParam[] = [{ role: "system", content: instructions }];
  const offered = tools.map(({ name, parameters }) => ({
    type: "function" as const,
    function: { name, parameters: z.toJSONSchema(parameters) },
  }));

  async function reply(streamed: boolean): Promise<{ content: string; calls: Call[] }> {
    const request = { model: GPT, messages: [...messages], tools: offered };
    if (!streamed) {
      const { message } = (await client.chat.completions.create(request)).choices[0];
      return { content: message.content ?? "", calls: (message.tool_calls ?? []) as Call[] };
    }
    let content = "";
    const calls: Call[] = [];
    const chunks = await client.chat.completions.create({ ...request, stream: true, stream_options: { include_usage: true } });
    for await (const { choices } of chunks) {
      content += choices[0]?.delta.content ?? "";
      for (const { index, id = "", function: piece } of choices[0]?.delta.tool_calls ?? []) {
        calls[index] ??= { id, type: "function", function: { name: piece?.name ?? "", arguments: "" } };
        calls[index].function.arguments += piece?.arguments ?? "";
      }
    }
    return { content, calls };
  }

  async function run({ id, function: call }: Call): Promise<OpenAI.ChatCompletionToolMessageParam> {
    const [tool] = tools.filter(({ name }) => name === call.name);
    return { role: "tool", tool_call_id: id, content: await tool.execute(JSON.parse(call.arguments)).catch(String) };
  }

  return async (prompt: string, streamed = false): Promise<string> => {
    messages.push({ role: "user", content: prompt });
    for (;;) {
      const { content, calls } = await reply(streamed);
      messages.push({ role: "assistant", content, tool_calls: calls.length ? calls : undefined });
      if (!calls.length) return content;
      messages.push(...(await Promise.all(calls.map(run))));
    }
  };
}
