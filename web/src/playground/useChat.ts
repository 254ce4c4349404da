import { useEffect, useState } from "preact/hooks";
import { events, get, messageOf, request } from "../lib/api";
import { refresh, useLoad } from "../lib/live";
import { navigate } from "../lib/router";
import type { ChatEvent, Turn } from "../lib/types";

export interface Chat {
  turns: Turn[];
  /** Whether a message can be sent: the history is in, and no reply is awaited. */
  ready: boolean;
  error: string | undefined;
  /** Gives whether the server took the message. */
  send(prompt: string): Promise<boolean>;
  /** Ends the request for the reply. */
  hangUp(): void;
}

const chatApi = (sessionId: string): string => `/api/playground/sessions/${encodeURIComponent(sessionId)}`;
const followEvery = 200;

/** The conversation of the session in the URL, which a first message creates. The server keeps it, so any page can come back to it. */
export function useChat(sessionId: string): Chat {
  // Loading again after each message keeps an answer from before it from showing.
  const [sent, setSent] = useState(0);
  const [sending, setSending] = useState(false);
  const [failure, setFailure] = useState({ sessionId, text: "" });
  const { data, error, stale } = useLoad(`${sent} ${sessionId}`, async (signal) => ({
    sessionId,
    turns: sessionId ? await get<Turn[]>(chatApi(sessionId), signal) : [],
  }));
  const turns = data?.sessionId === sessionId ? data.turns : [];
  const pending = turns.at(-1)?.pending ?? false;
  // A reply changes nothing in the database, and so is not announced.
  useEffect(() => {
    const timer = pending ? setInterval(refresh, followEvery) : undefined;
    return () => clearInterval(timer);
  }, [pending]);

  async function send(prompt: string): Promise<boolean> {
    const messages = turns
      .filter(({ reply }) => reply)
      .flatMap(({ prompt, reply }) => [
        { role: "user", content: prompt },
        { role: "assistant", content: reply },
      ])
      .concat({ role: "user", content: prompt });
    const abort = new AbortController();
    const init = { method: "POST", body: JSON.stringify({ session_id: sessionId, messages }), signal: abort.signal };
    const address = location.pathname;
    setSending(true);
    setFailure({ sessionId, text: "" });
    try {
      const { value: first } = await events<ChatEvent>("/api/playground/chat", init).next();
      if (!sessionId && location.pathname === address)
        navigate(`/playground/${encodeURIComponent(first.session_id)}${location.search}`, true);
      setSent((n) => n + 1);
      return true;
    } catch (refusal) {
      setFailure({ sessionId, text: messageOf(refusal) });
      return false;
    } finally {
      abort.abort();
      setSending(false);
    }
  }
  function hangUp() {
    request(`${chatApi(sessionId)}/cancel`, { method: "POST" }).catch((refusal) =>
      setFailure({ sessionId, text: messageOf(refusal) }),
    );
  }
  return {
    turns,
    ready: data !== undefined && !stale && !sending && !pending,
    error: (failure.sessionId === sessionId && failure.text) || error,
    send,
    hangUp,
  };
}
