import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import { events, get, messageOf, withQuery } from "../lib/api";
import { asText } from "../lib/json";
import { useLoad } from "../lib/live";
import { navigate } from "../lib/router";
import type { Run } from "../lib/types";
import { getSessionRuns } from "../pages/SessionPage";
import { messagesOf } from "../panel/Conversation";
import { getExchange } from "../panel/RunPanel";

/** One message and its reply. */
export interface Turn {
  prompt: string;
  reply: string;
  pending?: boolean;
  error?: string;
  /** The trace id that the message carried, or the run's ref for a turn read back from the store. */
  id?: string;
  /** The session's runs when the message was sent, none of which can be its own. */
  earlier?: string[];
}

interface ChatEvent {
  session_id?: string;
  trace_id?: string;
  text?: string;
}

export interface Chat {
  turns: (Turn & { run?: Run })[];
  /** Whether a message can be sent: the history is in, and no reply is awaited. */
  ready: boolean;
  error: string | undefined;
  send(prompt: string): void;
  /** Stops waiting for the reply. */
  hangUp(): void;
}

function lastText(payload: unknown): string {
  const parts = messagesOf(payload)?.at(-1)?.parts;
  return parts
    ? parts.map((part) => (typeof part === "string" ? part : ((part as { content?: string }).content ?? ""))).join("")
    : asText(payload ?? "");
}

async function readHistory(sessionId: string, signal: AbortSignal): Promise<Turn[]> {
  const runs = await getSessionRuns(sessionId, signal);
  return Promise.all(
    runs.map(async (run) => {
      const { input, output } = await getExchange(run.ref, signal);
      return { id: run.ref, prompt: lastText(input) || run.prompt, reply: lastText(output) };
    }),
  );
}

/** An agent may name its run after the trace id, or report the session, or both. */
function runOf(turn: Turn, next: Turn | undefined, turns: Turn[], runs: Run[]): Run | undefined {
  const named = runs.find(({ ref }) => ref === turn.id);
  if (named || !turn.earlier || !turn.id) return named;
  const fresh = runs.filter(({ ref }) => !turn.earlier?.includes(ref) && !turns.some(({ id }) => id === ref));
  // A message that failed must not take the next one's run.
  return fresh.find(({ ref }) => !turn.error || !next || next.earlier?.includes(ref));
}

/** The conversation of the session in the URL, which a first message creates. */
export function useChat(sessionId: string): Chat {
  const [turns, setTurns] = useState<Turn[]>([]);
  const [history, setHistory] = useState<{ loading?: boolean; error?: string }>({});
  const shown = useRef<string | undefined>(undefined);
  const abort = useRef(new AbortController());
  useEffect(() => () => abort.current.abort(), []);
  useLayoutEffect(() => {
    if (shown.current === sessionId) return;
    shown.current = sessionId;
    abort.current.abort();
    abort.current = new AbortController();
    const { signal } = abort.current;
    setTurns([]);
    setHistory({ loading: sessionId !== "" });
    if (!sessionId) return;
    readHistory(sessionId, signal).then(
      (stored) => {
        if (signal.aborted) return;
        setTurns(stored);
        setHistory({});
      },
      (error) => signal.aborted || setHistory({ error: messageOf(error) }),
    );
  }, [sessionId]);

  const ids = turns.flatMap(({ id }) => id ?? []);
  const { data: runs = [], error } = useLoad([sessionId, ...ids].join(), async (signal) => {
    const found = sessionId ? await getSessionRuns(sessionId, signal) : [];
    const unplaced = ids.filter((id) => !found.some(({ ref }) => ref === id));
    return found.concat(...(await Promise.all(unplaced.map((id) => get<Run[]>(withQuery("/api/runs", { id }), signal)))));
  });

  async function send(prompt: string) {
    let turn: Turn = { prompt, reply: "", pending: true, earlier: runs.map(({ ref }) => ref) };
    const first = turn;
    setTurns((old) => [...old, first]);
    function update(change: Partial<Turn>) {
      const [from, to] = [turn, { ...turn, ...change }];
      turn = to;
      setTurns((old) => old.map((other) => (other === from ? to : other)));
    }
    const messages = turns
      .filter(({ reply }) => reply)
      .flatMap(({ prompt, reply }) => [
        { role: "user", content: prompt },
        { role: "assistant", content: reply },
      ])
      .concat({ role: "user", content: prompt });
    abort.current = new AbortController();
    const init = { method: "POST", body: JSON.stringify({ session_id: sessionId, messages }), signal: abort.current.signal };
    try {
      for await (const event of events<ChatEvent>("/api/playground/chat", init)) {
        update({ id: event.trace_id ?? turn.id, reply: turn.reply + (event.text ?? "") });
        if (event.session_id && event.session_id !== sessionId) {
          shown.current = event.session_id;
          navigate(`/playground/${encodeURIComponent(event.session_id)}${location.search}`, true);
        }
      }
    } catch (failure) {
      update({ error: init.signal.aborted ? "Cancelled. The agent may still be working." : messageOf(failure) });
    }
    update({ pending: false });
  }
  return {
    turns: turns.map((turn, i) => ({ ...turn, run: runOf(turn, turns[i + 1], turns, runs) })),
    ready: !history.loading && !turns.at(-1)?.pending,
    error: history.error ?? error,
    send,
    hangUp: () => abort.current.abort(),
  };
}
