import { ListTree, PanelRight, Plus, SendHorizontal } from "lucide-preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { get } from "../lib/api";
import { ago, duration, plural, sessionTitle } from "../lib/format";
import { useLoad } from "../lib/live";
import { useCan, useMe } from "../lib/me";
import { query, setQuery, useTitle } from "../lib/router";
import { isActive } from "../lib/status";
import type { Session } from "../lib/types";
import { Empty, Notice, Snippet, Status } from "../parts/basics";
import { StopButton } from "../parts/StopButton";
import { TracesDrawer } from "./TracesDrawer";
import { type Chat, useChat } from "./useChat";

const example = `extensions:
  agent_ui:
    playground:
      endpoint: http://127.0.0.1:8000/v1
      model: my-agent`;

export function PlaygroundPage({ sessionId }: { sessionId: string }) {
  useTitle("Playground");
  const user = useMe().playground_user;
  if (!useCan("operator")) return <Empty title="The playground needs the operator role" />;
  if (user) return <Playground sessionId={sessionId} user={user} />;
  return (
    <div class="page narrow welcome">
      <h1>Chat with your agent and watch it work</h1>
      <p class="muted">
        Name the agent's OpenAI-compatible chat endpoint in the configuration, or run <code>agentcol demo</code> to try a scripted
        one.
      </p>
      <Snippet what="configuration" text={example} />
    </div>
  );
}

function Playground({ sessionId, user }: { sessionId: string; user: string }) {
  const chat = useChat(sessionId);
  const { data: sessions } = useLoad("own", (signal) => get<Session[]>("/api/playground/sessions", signal));
  const { turn: chosen, traces } = query();
  const shown = chat.turns[Number(chosen)] ?? chat.turns.at(-1);
  const absent = !shown
    ? "Send a message, and its steps appear here as they happen."
    : shown.pending
      ? "Waiting for the agent's first step…"
      : "No run has arrived for this message. The agent should report to this collector with the traceparent or X-Session-Id header that it was sent.";

  const log = useRef<HTMLDivElement>(null);
  const following = useRef(true);
  useLayoutEffect(() => {
    if (following.current) log.current?.scrollTo({ top: log.current.scrollHeight });
  });
  function onScroll({ currentTarget: element }: { currentTarget: HTMLElement }) {
    following.current = element.scrollHeight - element.scrollTop - element.clientHeight < 40;
  }
  return (
    <div class="playground">
      <nav class="chats" aria-label="Your sessions">
        <a class="button" href="/playground">
          <Plus />
          New chat
        </a>
        <h3 class="clip">Sessions of {user}</h3>
        {sessions?.map((session) => (
          <a
            key={session.ref}
            href={`/playground/${encodeURIComponent(session.ref)}`}
            aria-current={session.ref === sessionId ? "page" : undefined}
          >
            <div class="clip">{sessionTitle(session)}</div>
            <small class="muted">
              {plural(session.runs, "run")} · {ago(session.last_activity)}
            </small>
          </a>
        ))}
      </nav>
      <section class="chat" aria-label="Chat">
        <header class="line">
          <h2 class="grow">Playground</h2>
          <button type="button" aria-pressed={!traces} onClick={() => setQuery({ traces: traces ? "" : "off" })}>
            <PanelRight />
            Traces
          </button>
        </header>
        <div ref={log} class="chat-log" role="log" onScroll={onScroll}>
          <Notice tone="bad">{chat.error}</Notice>
          {chat.turns.length === 0 && chat.ready && <Empty title="Say something to your agent" />}
          {chat.turns.map((turn, i) => (
            <div key={i} class="turn">
              <p class="bubble user">{turn.prompt}</p>
              {turn.reply ? <p class="bubble">{turn.reply}</p> : turn.pending && <p class="bubble running">Working…</p>}
              <Notice tone="bad">{turn.error}</Notice>
              {turn.run && (
                <button
                  type="button"
                  class="quiet"
                  aria-pressed={turn === shown}
                  onClick={() => setQuery({ turn: i, traces: "" })}
                >
                  <ListTree />
                  {plural(turn.run.steps, "step")} · {duration(turn.run.active_ms)}
                  <Status status={turn.run.status} />
                </button>
              )}
            </div>
          ))}
        </div>
        <InputBar chat={chat} />
      </section>
      {!traces && <TracesDrawer run={shown?.run} absent={absent} />}
    </div>
  );
}

function InputBar({ chat }: { chat: Chat }) {
  const [text, setText] = useState("");
  const { pending, run } = chat.turns.at(-1) ?? {};
  const active = run !== undefined && isActive(run.status);
  function submit(event: Event) {
    event.preventDefault();
    if (!chat.ready || !text.trim()) return;
    setQuery({ turn: "", run: "", step: "" });
    chat.send(text.trim());
    setText("");
  }
  return (
    <form class="input-bar" onSubmit={submit}>
      <textarea
        rows={2}
        aria-label="Message"
        placeholder="Message the agent"
        value={text}
        onInput={(event) => setText(event.currentTarget.value)}
        onKeyDown={(event) => event.key === "Enter" && !event.shiftKey && !event.isComposing && submit(event)}
      />
      <div class="line">
        <small class="muted grow clip">Enter sends; Shift+Enter adds a line</small>
        {run && (pending || run.stoppable) && <StopButton run={run} />}
        {pending && (!active || !run.stoppable || run.status === "stopping") && (
          <button type="button" title="Stop waiting for the reply" onClick={chat.hangUp}>
            Cancel
          </button>
        )}
        {!pending && (
          <button type="submit" class="primary" disabled={!chat.ready || !text.trim()}>
            <SendHorizontal />
            Send
          </button>
        )}
      </div>
    </form>
  );
}
