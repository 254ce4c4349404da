import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import { events, messageOf } from "./api";
import { accessChanged } from "./token";

// The server's stream says only that something may have changed. Views then
// ask again through the ordinary routes.
let changes = 0;
const bus = new EventTarget();

/** Makes every live view load again. */
export function refresh(): void {
  changes++;
  bus.dispatchEvent(new Event("change"));
}

export const sleep = (ms: number): Promise<void> => new Promise((resolve) => setTimeout(resolve, ms));

/** Rests after a load that began at `start`, so that a costly view leaves the server mostly to ingest. */
export const rest = (start: number): Promise<void> => sleep(Math.min(10_000, Math.max(100, 3 * (performance.now() - start))));

/** Follows the server's stream, and reports whether it is connected. */
export function useStream(): boolean {
  const [connected, setConnected] = useState(true);
  const [visible, setVisible] = useState(!document.hidden);
  useEvent(document, "visibilitychange", () => setVisible(!document.hidden));
  useEffect(() => {
    // Browsers allow six connections to a server, so hidden tabs give theirs up.
    if (!visible) return;
    const abort = new AbortController();
    (async () => {
      while (!abort.signal.aborted) {
        try {
          for await (const _ of events("/api/stream", { signal: abort.signal })) {
            setConnected(true);
            refresh();
          }
        } catch {
          if (abort.signal.aborted) return;
          setConnected(false);
        }
        dispatchEvent(new Event(accessChanged));
        await sleep(1500);
      }
    })();
    return () => abort.abort();
  }, [visible]);
  return connected;
}

export interface Loaded<T> {
  data?: T;
  error?: string;
  /** Set while data still belongs to an earlier key. */
  stale: boolean;
}

/** Loads when `key` changes and, if `live`, whenever the database does. */
export function useLoad<T>(key: string, load: (signal: AbortSignal) => Promise<T>, live = true): Loaded<T> {
  const [state, setState] = useState<{ key?: string; data?: T; error?: string }>({});
  const latest = useRef(load);
  latest.current = load;
  useEffect(() => {
    const abort = new AbortController();
    const { signal } = abort;
    (async () => {
      do {
        const seen = changes;
        const start = performance.now();
        try {
          const data = await latest.current(signal);
          if (!signal.aborted) setState({ key, data });
        } catch (error) {
          if (!signal.aborted)
            setState((old) => ({ key, data: old.key === key ? old.data : undefined, error: messageOf(error) }));
        }
        await rest(start);
        if (live && seen === changes)
          await new Promise((resolve) => bus.addEventListener("change", resolve, { once: true, signal }));
      } while (live && !signal.aborted);
    })();
    return () => abort.abort();
  }, [key, live]);
  return { data: state.data, error: state.key === key ? state.error : undefined, stale: state.key !== key };
}

/** Listens for as long as the component lives, always with the newest handler. */
export function useEvent<E extends Event>(target: EventTarget, type: string, handler: (event: E) => void): void {
  const latest = useRef(handler);
  latest.current = handler;
  useLayoutEffect(() => {
    const listener = (event: Event) => latest.current(event as E);
    target.addEventListener(type, listener);
    return () => target.removeEventListener(type, listener);
  }, [target, type]);
}

/** Tells the fields that take letters and arrows from those that do not, such as a checkbox. */
export const isTyping = (event: Event): boolean =>
  event.target instanceof Element && event.target.closest("input:not([type=checkbox]), textarea, select, dialog") !== null;

/** Binds single keys, outside form fields and dialogs. */
export function useKeys(bindings: Record<string, () => void>): void {
  const last = useRef(0);
  useEvent(window, "keydown", (event: KeyboardEvent) => {
    const action = bindings[event.key];
    if (!action || event.ctrlKey || event.metaKey || event.altKey || isTyping(event)) return;
    // In a panel these keys scroll it.
    if (/^(Arrow|Home|End)/.test(event.key) && (event.target as Element).closest?.("aside")) return;
    event.preventDefault();
    // A held key changes the URL each time, which browsers allow only about ten times a second.
    if (event.repeat && event.timeStamp - last.current < 105) return;
    last.current = event.timeStamp;
    action();
  });
}

export interface Action {
  busy: boolean;
  error: string;
  run(work: () => Promise<unknown>): Promise<void>;
}

/** Tracks something that the user asked for. */
export function useAction(): Action {
  const [state, setState] = useState({ busy: false, error: "" });
  async function run(work: () => Promise<unknown>): Promise<void> {
    setState({ busy: true, error: "" });
    try {
      await work();
      setState({ busy: false, error: "" });
    } catch (error) {
      setState({ busy: false, error: messageOf(error) });
    }
  }
  return { ...state, run };
}
