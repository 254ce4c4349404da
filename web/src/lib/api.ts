import { accessChanged, token } from "./token";

export class ApiError extends Error {
  constructor(
    message: string,
    readonly status: number,
  ) {
    super(message);
  }
}

export const messageOf = (error: unknown): string => (error instanceof Error ? error.message : String(error));

export type Params = Record<string, string | string[] | number | null | undefined>;

/** Appends the parameters that have a value, and a list's once for each item. */
export function withQuery(path: string, params: Params): string {
  const pairs = Object.entries(params)
    .flatMap(([key, values]) => [values].flat().map((value) => [key, value] as const))
    .filter(([, value]) => value != null && value !== "");
  const query = new URLSearchParams(pairs.map(([key, value]) => [key, String(value)])).toString();
  return query ? `${path}?${query}` : path;
}

export const runApi = (ref: string): string => `/api/runs/${encodeURIComponent(ref)}`;
export const sessionApi = (ref: string): string => `/api/sessions/${encodeURIComponent(ref)}`;

let clockOffset = 0;

/** The time by the server's clock, which the browser's may be far from. */
export const serverNow = (): number => Date.now() + clockOffset;

function noteClock(response: Response): void {
  const offset = Date.parse(response.headers.get("Date") ?? "") - Date.now();
  // The header has whole seconds, and takes a while to come.
  if (Math.abs(offset - clockOffset) > 5000) clockOffset = Math.abs(offset) > 5000 ? offset : 0;
}

export async function request(url: string, init: RequestInit = {}): Promise<Response> {
  const headers = new Headers(init.headers);
  const secret = token();
  if (secret !== null) headers.set("Authorization", `Bearer ${secret}`);
  const response = await fetch(url, { ...init, headers }).catch((error: unknown) => {
    throw init.signal?.aborted ? error : new ApiError("agentcol cannot be reached. Is it still running?", 0);
  });
  noteClock(response);
  if (response.ok) return response;
  if (response.status === 401) dispatchEvent(new Event(accessChanged));
  const body: { error?: string } = await response.json().catch(() => ({}));
  throw new ApiError(body.error ?? `The server answered ${response.status}.`, response.status);
}

export async function get<T>(url: string, signal?: AbortSignal): Promise<T> {
  return (await request(url, { signal })).json();
}

export async function post<T>(url: string, body: object = {}): Promise<T> {
  return (await request(url, { method: "POST", body: JSON.stringify(body) })).json();
}

export interface Page<T> {
  items: T[];
  next: string | undefined;
}

export async function getPage<T>(url: string, signal: AbortSignal): Promise<Page<T>> {
  const response = await request(url, { signal });
  return { items: await response.json(), next: response.headers.get("Link")?.match(/<([^>]*)>; rel="next"/)?.[1] };
}

export async function getAll<T>(url: string, signal: AbortSignal): Promise<T[]> {
  const all: T[] = [];
  for (let next: string | undefined = url; next; ) {
    const page: Page<T> = await getPage<T>(next, signal);
    all.push(...page.items);
    next = page.next;
  }
  return all;
}

/** Reads one of the API's event streams, whose events are one line of JSON each. */
export async function* events<T>(url: string, init: RequestInit): AsyncGenerator<T> {
  const response = await request(url, { ...init, headers: { Accept: "text/event-stream" } });
  const reader = response.body?.pipeThrough(new TextDecoderStream()).getReader();
  for (let rest = ""; reader; ) {
    const { value, done } = await reader.read();
    if (done) return;
    const lines = (rest + value).split("\n");
    rest = lines.pop() ?? "";
    for (const line of lines.filter((line) => line.startsWith("data: "))) {
      const event = JSON.parse(line.slice(6));
      if (event.error) throw new ApiError(event.error, response.status);
      yield event;
    }
  }
}

/** Saves a reply as a file. A plain link could not carry the token. */
export async function download(url: string): Promise<void> {
  const response = await request(url);
  const link = document.createElement("a");
  link.download = response.headers.get("Content-Disposition")?.match(/filename="(.*)"/)?.[1] ?? "";
  link.href = URL.createObjectURL(await response.blob());
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}
