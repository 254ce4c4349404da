import { CornerDownRight, Wrench } from "lucide-preact";
import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { plural } from "../lib/format";
import { asText, isRecord, unwrap } from "../lib/json";
import { Value } from "./Value";

export interface Message {
  role: string;
  parts: unknown[];
}

const listOf = (value: unknown): unknown[] => (Array.isArray(value) ? value : value == null || value === "" ? [] : [value]);

/** Reads GenAI messages, and the chat messages that events carry as their clients wrote them. */
export function messagesOf(payload: unknown): Message[] | undefined {
  const messages: Message[] = [];
  for (const item of listOf(unwrap(payload))) {
    if (!isRecord(item) || typeof item.role !== "string") return undefined;
    const parts = [...listOf(item.parts ?? item.content), ...listOf(item.tool_calls)];
    messages.push({ role: item.role, parts });
  }
  return messages.length > 0 ? messages : undefined;
}

/** A part's text, if that is all it is. */
export function textOf(part: unknown): string | undefined {
  const text = isRecord(part) && part.type === "text" ? (part.content ?? part.text) : part;
  return typeof text === "string" ? text : undefined;
}

function Part({ part }: { part: unknown }) {
  const text = textOf(part);
  if (text !== undefined || !isRecord(part)) return <Value value={text ?? part} />;
  const labelled = (label: ComponentChildren, value: unknown) => (
    <div class="part">
      <div class="line">{label}</div>
      {value != null && <Value value={value} />}
    </div>
  );
  const call = part.type === "tool_call" ? part : part.function;
  if (isRecord(call)) return labelled([<Wrench key="icon" />, asText(call.name ?? "tool")], call.arguments);
  if (part.type === "tool_call_response")
    return labelled([<CornerDownRight key="icon" />, "result"], part.response ?? part.result);
  if (part.type === "reasoning") return labelled("reasoning", part.content);
  return <Value value={part} />;
}

function Bubbles({ messages }: { messages: Message[] }) {
  return (
    <>
      {messages.map((message, i) => (
        <article key={i} class="message" data-role={message.role}>
          <h4>{message.role}</h4>
          {message.parts.map((part, j) => (
            <Part key={j} part={part} />
          ))}
        </article>
      ))}
    </>
  );
}

/** Draws its content only once opened. */
export function Fold({ summary, children }: { summary: string; children: ComponentChildren }) {
  const [open, setOpen] = useState(false);
  return (
    <details onToggle={(event) => setOpen(event.currentTarget.open)}>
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
  const history = foldHistory ? Math.min(lastTurn + 1, messages.length - 1) : 0;
  return (
    <>
      {history > 0 && (
        <Fold summary={plural(history, "earlier message")}>
          <Bubbles messages={messages.slice(0, history)} />
        </Fold>
      )}
      <Bubbles messages={messages.slice(history)} />
    </>
  );
}

export function Instructions({ value }: { value: unknown }) {
  return (
    <Fold summary="System instructions">
      <Bubbles messages={messagesOf(value) ?? [{ role: "system", parts: listOf(unwrap(value)) }]} />
    </Fold>
  );
}
