import { ListTree, MessagesSquare, PanelRight, Plus, SendHorizontal } from "lucide-preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { Outcome } from "../insight/Labels";
import { get } from "../lib/api";
import { ago, duration, plural, sessionTitle } from "../lib/format";
import { useLoad } from "../lib/live";
import { useCan, useMe } from "../lib/me";
import { query, setQuery, useTitle } from "../lib/router";
import { useOneColumn } from "../lib/screen";
import { isActive } from "../lib/status";
import type { Session, Turn } from "../lib/types";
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
  const { turn: chosen, traces: asked } = query();
  // In one column the drawer covers the chat, so it is shut until asked for, and the list of chats likewise.
  const oneColumn = useOneColumn();
  const traces = asked ? asked === "on" : !oneColumn;
  const [listing, setListing] = useState(false);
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
    <div class="playground" data-listing={listing}>
      <nav class="chats" aria-label="Your sessions">
        <a class="button" href="/playground" onClick={() => setListing(false)}>
          <Plus />
          New chat
        </a>
        <h3 class="clip">Sessions of {user}</h3>
        {sessions?.map((session) => (
          <a
            key={session.ref}
            href={`/playground/${encodeURIComponent(session.ref)}`}
            onClick={() => setListing(false)}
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
          {oneColumn && (
            <button type="button" aria-expanded={listing} onClick={() => setListing(!listing)}>
              <MessagesSquare />
              Chats
            </button>
          )}
          <button type="button" aria-pressed={traces} onClick={() => setQuery({ traces: traces ? "off" : "on" })}>
            <PanelRight />
            Traces
          </button>
        </header>
        <div ref={log} class="chat-log" role="log" aria-label="Conversation" onScroll={onScroll}>
          {chat.turns.length === 0 && chat.ready && <Empty title="Say something to your agent" />}
          {chat.turns[0]?.stored && (
            <p class="muted center">Earlier messages are read from the stored runs, with their secrets masked.</p>
          )}
          {chat.turns.map((turn, i) => (
            <Exchange
              key={i}
              turn={turn}
              shown={traces && turn === shown}
              onShow={() => setQuery({ turn: i, traces: "on", run: "", step: "" })}
            />
          ))}
          <Notice tone="bad">{chat.error}</Notice>
        </div>
        <InputBar chat={chat} />
      </section>
      {traces && (
        <TracesDrawer
          runs={shown?.runs}
          absent={absent}
          onClose={oneColumn ? () => setQuery({ traces: "", run: "", step: "" }) : undefined}
        />
      )}
    </div>
  );
}

function Exchange({ turn, shown, onShow }: { turn: Turn; shown: boolean; onShow(): void }) {
  const [run, ...others] = turn.runs;
  return (
    <div class="turn">
      <p class="bubble user">{turn.prompt || <i class="muted">The run recorded no prompt</i>}</p>
      {turn.reply ? <p class="bubble">{turn.reply}</p> : turn.pending && <p class="bubble running">Working…</p>}
      <Notice tone="warn">{turn.notice}</Notice>
      <Notice tone="bad">{turn.error}</Notice>
      <Notice>{turn.stored && !turn.reply && !turn.error && "The run recorded no reply."}</Notice>
      {run && (
        <button type="button" class="quiet" aria-pressed={shown} onClick={onShow}>
          <ListTree />
          {plural(run.steps, "step")}
          {!isActive(run.status) && ` · ${duration(run.active_ms)}`}
          {others.length > 0 && ` · ${plural(others.length, "more run")}`}
          <Status status={run.status} />
        </button>
      )}
      {run && !turn.pending && <Outcome run={run} />}
    </div>
  );
}

function InputBar({ chat }: { chat: Chat }) {
  const [text, setText] = useState("");
  const { pending, runs: [run] = [] } = chat.turns.at(-1) ?? {};
  const active = run !== undefined && isActive(run.status);
  async function submit(event: Event) {
    event.preventDefault();
    if (!chat.ready || !text.trim()) return;
    setQuery({ turn: "", run: "", step: "" });
    setText("");
    if (!(await chat.send(text.trim()))) setText(text);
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
        <small class="muted grow hint">Enter sends; Shift+Enter adds a line</small>
        {run && (pending || run.stoppable) && <StopButton run={run} />}
        {pending && (!active || !run.stoppable || run.status === "stopping") && (
          <button type="button" title="End the request to the agent" onClick={chat.hangUp}>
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
