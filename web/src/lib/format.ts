import { serverNow } from "./api";
import type { Run, Session, Totals } from "./types";

/** Writes a duration as the command line does: 640ms, 2.4s, 2m 3s, 1h 30m. */
export function duration(ms: number): string {
  if (ms > 0 && ms < 1) return "<1ms";
  if (ms < 999.5) return `${Math.round(ms)}ms`;
  if (ms < 59_950) return `${(ms / 1000).toFixed(1)}s`;
  const seconds = Math.round(ms / 1000);
  if (seconds < 3600) return `${Math.floor(seconds / 60)}m ${seconds % 60}s`;
  const minutes = Math.round(seconds / 60);
  return `${Math.floor(minutes / 60)}h ${minutes % 60}m`;
}

const whole = new Intl.NumberFormat("en");
const short = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });

export const count = (n: number): string => whole.format(n);
export const compact = (n: number): string => short.format(n);
export const plural = (n: number, one: string, many = `${one}s`): string => `${count(n)} ${n === 1 ? one : many}`;

/** A mean or a score: to three digits, or whole if it has more. */
export const figure = (n: number): string => (Math.abs(n) >= 100 ? count(Math.round(n)) : String(+n.toPrecision(3)));

/** A part of 1. Only 0 and 1 read as 0% and 100%. */
export function share(part: number): string {
  if (part > 0 && part < 0.001) return "<0.1%";
  return part > 0.999 && part < 1 ? ">99.9%" : `${+(100 * part).toFixed(1)}%`;
}

export function money(usd: number | null): string {
  if (usd === null) return "unknown";
  return `$${usd.toFixed(usd === 0 || usd >= 1 ? 2 : usd >= 0.01 ? 4 : 6)}`;
}

export const atLeast = (bound: boolean, text: string): string => (bound ? `≥ ${text}` : text);

/** Missing usage is never shown as 0. */
export function tokens(totals: Totals, active = false): string {
  if (totals.usage_missing > 0 && totals.total_tokens === 0) return "unknown";
  return atLeast(active || totals.usage_missing > 0, count(totals.total_tokens));
}

export function cost(totals: Totals, active = false): string {
  if (totals.cost_usd === null) return totals.llm_calls || totals.total_tokens ? "unknown" : "–";
  return atLeast(active || totals.usage_missing > 0 || totals.unpriced_calls > 0, money(totals.cost_usd));
}

export const dateTime = (at: string): string =>
  new Date(at).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "medium" });

export function ago(at: string): string {
  const seconds = (serverNow() - Date.parse(at)) / 1000;
  if (seconds < -60 || seconds > 30 * 86_400) return new Date(at).toLocaleDateString(undefined, { dateStyle: "medium" });
  if (seconds < 10) return "just now";
  if (seconds < 60) return `${Math.floor(seconds)}s ago`;
  if (seconds < 3600) return `${Math.floor(seconds / 60)}m ago`;
  return seconds < 86_400 ? `${Math.floor(seconds / 3600)}h ago` : `${Math.floor(seconds / 86_400)}d ago`;
}

/** Turns a code such as tool_error into "Tool error". */
export const words = (code: string): string => code.charAt(0).toUpperCase() + code.slice(1).replaceAll("_", " ");

export const runTitle = (run: Run): string => run.prompt || (run.run_id === null ? "Events without a run id" : `Run ${run.ref}`);

export function sessionTitle(session: Session): string {
  if (session.title) return session.title;
  if (session.session_id !== null) return `Session ${session.session_id}`;
  return session.ref === "run:none" ? "Events without a run id" : `Run ${session.ref.replace(/^run:/, "")}`;
}

export const percent = (part: number, total: number): string => `${total > 0 ? (100 * part) / total : 0}%`;
