// What the JavaScript agents share: the shop's tools, and the loop that takes each turn from the scripted model.
import { z } from "zod";

export const MODEL_URL = process.env.MODEL_URL;
export const GPT = "gpt-5-mini";
export const CLAUDE = "claude-haiku-4-5";
export const GEMINI = "gemini-2.5-flash";
export const SUPPORT = "You help the customers of a kitchen shop.";
export const EXPERT = "You are the returns expert of a kitchen shop.";

export type Tool = {
  name: string;
  description: string;
  parameters: z.ZodObject<Record<string, z.ZodString>>;
  execute: (input: Record<string, string>) => Promise<string>;
};

// Each tool takes one text.
function tool(name: string, description: string, argument: string, run: (text: string) => string | Promise<string>): Tool {
  return { name, description, parameters: z.object({ [argument]: z.string() }), execute: async (input) => run(input[argument]) };
}

export const getOrder = tool(
  "get_order",
  "Look up an order",
  "order_id",
  (id) => `${id}: ${id === "A-1001" ? "shipped" : "packing"}`,
);
export const refundOrder = tool("refund_order", "Refund an order", "order_id", (id) => `${id}: refunded`);
export const checkStock = tool("check_stock", "Say whether an item is in stock", "item", () => {
  throw new Error("the warehouse is offline");
});
export const askExpert = (ask: (question: string) => Promise<string>) => tool("ask_expert", "Ask about returns", "question", ask);

export type Turn = { name: string; prompt: string; session: string; streamed: boolean };

async function post<T>(step: string, body = ""): Promise<T> {
  const response = await fetch(`${MODEL_URL}/story/${step}`, { method: "POST", body });
  return (await response.json()) as T;
}

/** Waits for a person's approval. */
export const approve = () => post<boolean>("approve");

/** Has ask answer each turn of the story. */
export async function play(ask: (turn: Turn) => Promise<string>): Promise<void> {
  let turn = await post<Turn | null>("next");
  while (turn) {
    let answer = "";
    try {
      answer = await ask({ ...turn, streamed: turn.name === "stream" });
    } catch (error) {
      if (turn.name !== "failure") throw error;
    }
    turn = await post<Turn | null>("next", answer);
  }
}

/** Reads a stream of text to its end. */
export async function join(pieces: AsyncIterable<string>): Promise<string> {
  let text = "";
  for await (const piece of pieces) text += piece;
  return text;
}
