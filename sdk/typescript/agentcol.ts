/**
 * Reports an agent's runs to agentcol, and lets agentcol stop them.
 * This file needs Node 20 and nothing else, so a project may keep a copy of it.
 *
 *     const tracer = new Tracer({ agent: "support" });
 *     await tracer.run({ prompt: question }, () =>
 *       step("tool_call", { tool: "search", params: { question } }, (signal) => search(question, signal)));
 *     await tracer.close();
 */
import { AsyncLocalStorage } from "node:async_hooks";
import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";

/** Fields of an event. */
export type Fields = Record<string, unknown>;

/** Short values by which runs are selected and grouped, such as "task" or "version". */
export type Attributes = Record<string, string | number | boolean>;

export interface TracerOptions {
  /** The default is $AGENTCOL_EVENTS_URL, else http://127.0.0.1:4319. */
  url?: string;
  agent?: string;
  token?: string;
  /** Given to every run. */
  attributes?: Attributes;
  /** Bounds the events that wait to be sent. The default is 32 MiB. */
  queueBytes?: number;
}

export interface RunOptions {
  prompt?: unknown;
  id?: string;
  sessionId?: string;
  userId?: string;
  traceparent?: string;
  /** Laid over the tracer's. */
  attributes?: Attributes;
}

export interface Run extends RunOptions {
  readonly id: string;
  /** Aborts, with Stopped as its reason, when the run is asked to stop. */
  readonly signal: AbortSignal;
}

/** What a run and its steps reject with once the run is asked to stop. */
export class Stopped extends Error {
  override name = "Stopped";
  override message = "agentcol: the run was asked to stop";
}

interface Scope {
  run: Run;
  tracer: Tracer;
  /** Attributes that go with the next event. */
  unsent: Map<string, Attributes[string]>;
  emit(event: Fields): void;
  nextIndex(): number;
  stepId?: string;
}

interface Answer {
  /** 0 if there was no usable answer. */
  status: number;
  retryAfterMs: number;
  body: { rejected?: unknown[]; stop?: string[] | boolean };
}

const batchBytes = 1 << 20;
const maxValueBytes = 4 << 20;
const scopes = new AsyncLocalStorage<Scope>();

/** The run that this code is inside. */
export function currentRun(): Run | undefined {
  return scopes.getStore()?.run;
}

/** Adds attributes to the current run, if there is one. They are sent with its next event. */
export function setAttributes(attributes: Attributes): void {
  for (const [key, value] of Object.entries(attributes)) scopes.getStore()?.unsent.set(key, value);
}

/** Labels the current run, if there is one. */
export function label(name: string, value: string | number, note?: string): void {
  const scope = scopes.getStore();
  scope?.tracer.label(scope.run.id, name, value, note);
}

/**
 * Times `work` as one step of the current run; its result is the step's output.
 * `work` gets the run's signal, and the event's fields to add to.
 */
export async function step<T>(
  type: string,
  given: Fields,
  work: (signal: AbortSignal, fields: Fields) => T | Promise<T>,
): Promise<T> {
  const scope = scopes.getStore();
  const fields = { ...given };
  if (!scope) return work(new AbortController().signal, fields);
  const { signal } = scope.run;
  signal.throwIfAborted();

  const ids = { type, step_id: randomUUID(), parent_step_id: scope.stepId, step_index: scope.nextIndex() };
  scope.emit({ ...fields, ...ids, phase: "start" });
  const started = performance.now();
  const end = (outcome: Fields) => scope.emit({ ...outcome, ...ids, latency_ms: performance.now() - started });
  try {
    const result = await scopes.run({ ...scope, stepId: ids.step_id }, work, signal, fields);
    end({ status: "success", [type === "tool_call" ? "result" : "output"]: result, ...fields });
    return result;
  } catch (error) {
    const { name, message } = describe(error);
    end(signal.aborted ? { ...fields, status: "stopped" } : { status: "error", ...fields, error_type: name, error: message });
    throw signal.aborted ? signal.reason : error;
  }
}

function describe(error: unknown): { name: string; message: string } {
  return error instanceof Error ? error : { name: "Error", message: encode(error) };
}

function encode(value: unknown): string {
  try {
    const text = JSON.stringify(value, (_, v: unknown) => (typeof v === "bigint" ? String(v) : v)) ?? "null";
    const size = Buffer.byteLength(text);
    return size <= maxValueBytes ? text : `"[${size} bytes, too large to send]"`;
  } catch {
    return `"[${typeof value}, not JSON]"`;
  }
}

/** Sends events from a bounded queue in the background, so the agent never waits for the collector. */
export class Tracer {
  /** Events that did not fit the queue, were refused, or were still unsent at close. */
  dropped = 0;
  readonly #options: TracerOptions;
  readonly #url: string;
  readonly #queue: Buffer[] = [];
  readonly #runs = new Map<AbortController, string>();
  readonly #closing = new AbortController();
  readonly #givenUp = new AbortController();
  #room: number;
  #sending?: Promise<void>;

  constructor(options: TracerOptions = {}) {
    this.#options = options;
    const url = options.url || process.env.AGENTCOL_EVENTS_URL || "http://127.0.0.1:4319";
    this.#url = url.replace(/(\/v1\/events)?\/*$/, "");
    this.#room = options.queueBytes ?? 32 << 20;
    void this.#poll();
  }

  /** Records `work` as one run. If a stop interrupts it, it rejects with Stopped. */
  async run<T>(options: RunOptions, work: (run: Run) => T | Promise<T>): Promise<T> {
    const controller = new AbortController();
    const run: Run = { ...options, id: options.id || randomUUID(), signal: controller.signal };
    const ids = { run_id: run.id, session_id: run.sessionId, user_id: run.userId, traceparent: run.traceparent };
    let steps = 0;
    const unsent = new Map(Object.entries({ ...this.#options.attributes, ...options.attributes }));
    const emit = (event: Fields) => {
      const attributes = unsent.size > 0 ? Object.fromEntries(unsent) : undefined;
      unsent.clear();
      this.#emit({ agent: this.#options.agent, attributes, ...event, ...ids });
    };
    const scope: Scope = { run, tracer: this, unsent, emit, nextIndex: () => ++steps };
    this.#runs.set(controller, run.id);
    scope.emit({ type: "run_start", input: run.prompt });
    try {
      const output = await scopes.run(scope, work, run);
      scope.emit({ type: "run_end", status: run.signal.aborted ? "stopped" : "completed", output });
      return output;
    } catch (error) {
      if (run.signal.aborted) {
        scope.emit({ type: "run_end", status: "stopped" });
        throw run.signal.reason;
      }
      const { name, message } = describe(error);
      scope.emit({ type: "run_error", step_index: scope.nextIndex(), error_type: name, message });
      throw error;
    } finally {
      this.#runs.delete(controller);
    }
  }

  /** Labels any run, which may have ended, or be another program's. The latest label of each name holds. */
  label(runId: string, name: string, value: string | number, note?: string): void {
    this.#emit({ type: "label", run_id: runId, name, value, note });
  }

  /** Sends what is queued, giving up after `timeoutMs`, or at once if the collector is unreachable. */
  async close(timeoutMs = 5000): Promise<void> {
    this.#closing.abort();
    const timer = setTimeout(() => this.#givenUp.abort(), timeoutMs);
    await this.#sending;
    clearTimeout(timer);
    this.#givenUp.abort();
    if (this.dropped > 0) console.warn(`agentcol: ${this.dropped} events dropped`);
  }

  #emit(fields: Fields): void {
    const timestamp = performance.timeOrigin + performance.now();
    const members = Object.entries({ event_id: randomUUID(), timestamp, ...fields })
      .filter(([, value]) => value !== undefined)
      .map(([key, value]) => `${JSON.stringify(key)}:${encode(value)}`);
    const line = Buffer.from(`{${members.join(",")}}\n`);
    if (this.#closing.signal.aborted || line.length > this.#room) {
      this.dropped++;
      return;
    }
    this.#room -= line.length;
    this.#queue.push(line);
    this.#sending ??= this.#deliver();
  }

  async #deliver(): Promise<void> {
    // Events stay queued until their request is settled; each has an event_id, so a resend is harmless.
    for (let pause = 100; this.#queue.length > 0; pause = Math.min(2 * pause, 5000)) {
      const closed = this.#closing.signal.aborted;
      let size = 0;
      const over = this.#queue.findIndex((line, i) => {
        size += line.length;
        return i > 0 && size > batchBytes;
      });
      const batch = this.#queue.slice(0, over < 0 ? undefined : over);
      const { status, retryAfterMs, body } = await this.#call("/v1/events", Buffer.concat(batch));
      if (status === 0 && closed) {
        this.dropped += this.#queue.splice(0).length;
      } else if (status === 0 || status === 429 || status >= 502) {
        await rest(Math.max(pause, retryAfterMs), (status === 0 ? this.#closing : this.#givenUp).signal);
      } else {
        for (const line of this.#queue.splice(0, batch.length)) this.#room += line.length;
        this.dropped += status === 200 ? (body.rejected?.length ?? 0) : batch.length;
        if (Array.isArray(body.stop)) this.#stop(body.stop);
        pause = 50;
      }
    }
    this.#sending = undefined;
  }

  /** A run in a long step sends nothing, so no reply can tell it to stop. */
  async #poll(): Promise<void> {
    while (await rest(1000, this.#closing.signal)) {
      for (const [controller, id] of this.#runs) {
        if (controller.signal.aborted) continue;
        if ((await this.#call(`/v1/runs/${encodeURIComponent(id)}/stop`)).body.stop) this.#stop([id]);
      }
    }
  }

  #stop(ids: string[]): void {
    for (const [controller, id] of this.#runs) if (ids.includes(id)) controller.abort(new Stopped());
  }

  async #call(path: string, body?: Buffer<ArrayBuffer>): Promise<Answer> {
    const { token } = this.#options;
    const request = new AbortController();
    const abort = () => request.abort();
    const timer = setTimeout(abort, 30_000);
    this.#givenUp.signal.addEventListener("abort", abort);
    try {
      this.#givenUp.signal.throwIfAborted();
      const response = await fetch(this.#url + path, {
        method: body ? "POST" : "GET",
        headers: { "Content-Type": "application/x-ndjson", ...(token && { Authorization: `Bearer ${token}` }) },
        body,
        signal: request.signal,
      });
      const text = await response.text();
      const retryAfterMs = 1000 * Math.min(Number(response.headers.get("Retry-After")) || 0, 60);
      return { status: response.status, retryAfterMs, body: response.status === 200 ? { ...JSON.parse(text) } : {} };
    } catch {
      return { status: 0, retryAfterMs: 0, body: {} };
    } finally {
      clearTimeout(timer);
      this.#givenUp.signal.removeEventListener("abort", abort);
    }
  }
}

/** Reports whether all of the time passed before the signal. It never keeps the process alive. */
function rest(ms: number, signal: AbortSignal): Promise<boolean> {
  return sleep(ms, true, { signal, ref: false }).catch(() => false);
}
