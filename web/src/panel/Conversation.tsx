import { CornerDownRight, Wrench } from "lucide-preact";
import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { plural } from "../lib/format";
import { asText, isRecord, unwrap } from "../lib/json";
import { holds, marked, usePhrase } from "./phrase";
import { Value } from "./Value";

interface Message {
  role: string;
  parts: unknown[];
  /** The message as it was sent. */
  whole: unknown;
}

const chatRoles = ["system", "developer", "user", "human", "assistant", "ai", "model", "tool", "function"];
const messageFields = ["role", "parts", "content", "tool_calls", "tool_call_id", "name", "id", "index", "finish_reason"];

const listOf = (value: unknown): unknown[] => (Array.isArray(value) ? value : value == null || value === "" ? [] : [value]);

/** People and other data have roles too. A message also has a body, and nothing that a bubble would hide. */
function isMessage(item: unknown): item is Record<string, unknown> & { role: string } {
  if (!isRecord(item) || typeof item.role !== "string") return false;
  const hasBody = Array.isArray(item.parts) || (chatRoles.includes(item.role) && ("content" in item || "tool_calls" in item));
  return hasBody && Object.entries(item).every(([field, value]) => value === null || messageFields.includes(field));
}

/** Reads GenAI messages, and the chat messages that events carry as their clients wrote them. */
function messagesOf(payload: unknown): Message[] | undefined {
  const items = listOf(unwrap(payload));
  if (items.length === 0 || !items.every(isMessage)) return undefined;
  return items.map((whole) => ({
    role: whole.role,
    parts: [...listOf(whole.parts ?? whole.content), ...listOf(whole.tool_calls)],
    whole,
  }));
}

/** What is shown of a part: its value, under a label unless it is plain. */
function readPart(part: unknown): { icon?: ComponentChildren; label?: string; value: unknown } {
  if (!isRecord(part)) return { value: part };
  const text = part.content ?? part.text;
  if (part.type === "text" && typeof text === "string") return { value: text };
  const call = part.type === "tool_call" ? part : part.function;
  if (isRecord(call)) return { icon: <Wrench />, label: asText(call.name ?? "tool"), value: call.arguments };
  if (part.type === "tool_call_response")
    return { icon: <CornerDownRight />, label: "result", value: part.response ?? part.result };
  return part.type === "reasoning" ? { label: "reasoning", value: part.content } : { value: part };
}

function Bubble({ message }: { message: Message }) {
  const phrase = usePhrase();
  const parts = message.parts.map(readPart);
  // What a search found may be in a field that a bubble leaves out, such as a call's id.
  const hidden =
    phrase &&
    holds(
      phrase,
      JSON.stringify(message.whole, (field, value) => (field === "role" || field === "type" ? undefined : value)),
    ) &&
    !parts.some(({ label, value }) => holds(phrase, label) || holds(phrase, value));
  return (
    <article class="message" data-role={message.role}>
      <h4>{message.role}</h4>
      {hidden ? (
        <Value value={message.whole} />
      ) : (
        parts.map(({ icon, label, value }, i) => (
          <div key={i} class="part">
            {label && (
              <div class="line">
                {icon}
                <span>{marked([[label]], phrase)}</span>
              </div>
            )}
            {value != null && <Value value={value} />}
          </div>
        ))
      )}
    </article>
  );
}

const bubbles = (messages: Message[]) => messages.map((message, i) => <Bubble key={i} message={message} />);

/** Draws its content only once opened. It starts open if `content` holds what a search found. */
export function Fold({ summary, content, children }: { summary: string; content?: unknown; children: ComponentChildren }) {
  const phrase = usePhrase();
  const [open, setOpen] = useState(() => holds(phrase, content));
  return (
    <details open={open} onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary>{summary}</summary>
      {open && <div class="stack">{children}</div>}
    </details>
  );
}

/** A payload as a conversation where it is one. All up to the model's last turn is history that an earlier call has shown. */
export function Payload({ value, foldHistory }: { value: unknown; foldHistory?: boolean }) {
  const messages = messagesOf(value);
  if (!messages) return <Value value={value} />;
  const lastTurn = messages.findLastIndex(({ role }) => role === "assistant" || role === "model");
  const history = messages.slice(0, foldHistory ? Math.min(lastTurn + 1, messages.length - 1) : 0);
  return (
    <>
      {history.length > 0 && (
        <Fold summary={plural(history.length, "earlier message")} content={history.map(({ whole }) => whole)}>
          {bubbles(history)}
        </Fold>
      )}
      {bubbles(messages.slice(history.length))}
    </>
  );
}

export function Instructions({ value }: { value: unknown }) {
  return (
    <Fold summary="System instructions" content={value}>
      {bubbles(messagesOf(value) ?? [{ role: "system", parts: listOf(unwrap(value)), whole: value }])}
    </Fold>
  );
}
