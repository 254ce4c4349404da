import { Check, CircleAlert, Copy, Info, TriangleAlert } from "lucide-preact";
import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { ago, dateTime, plural, words } from "../lib/format";
import type { Finding } from "../lib/types";

const tones = new Map(
  Object.entries({
    good: ["completed", "success", "allowed", "approved"],
    bad: ["failed", "error", "invalid_args"],
    warn: ["blocked", "denied", "rejected", "partial", "waiting", "interrupted", "stopping"],
    busy: ["running"],
  }).flatMap(([tone, statuses]) => statuses.map((status) => [status, tone])),
);

/** The status of a run or a step. */
export function Status({ status }: { status: string }) {
  return (
    <span class="badge status" data-tone={tones.get(status)}>
      {words(status)}
      {status === "stopping" && "…"}
    </span>
  );
}

export function FindingBadge({ finding }: { finding: Finding }) {
  return (
    <span class="badge finding" data-tone={finding.severity === "error" ? "bad" : "warn"} title={finding.detail || finding.code}>
      {finding.severity === "error" ? <CircleAlert /> : <TriangleAlert />}
      <span class="clip">{finding.code}</span>
    </span>
  );
}

export function FindingCounts({ of }: { of: { errors: number; warnings: number } }) {
  return (
    <>
      {of.errors > 0 && (
        <span class="tally" data-tone="bad" title={plural(of.errors, "error")}>
          <CircleAlert />
          {of.errors}
        </span>
      )}
      {of.warnings > 0 && (
        <span class="tally" data-tone="warn" title={plural(of.warnings, "warning")}>
          <TriangleAlert />
          {of.warnings}
        </span>
      )}
    </>
  );
}

export function Ago({ at }: { at: string }) {
  return (
    <time dateTime={at} title={dateTime(at)}>
      {ago(at)}
    </time>
  );
}

async function copy(text: string): Promise<void> {
  if (navigator.clipboard) return navigator.clipboard.writeText(text);
  // Plain HTTP beyond loopback has no Clipboard API.
  const fill = (event: ClipboardEvent) => {
    event.clipboardData?.setData("text/plain", text);
    event.preventDefault();
  };
  document.addEventListener("copy", fill, { once: true });
  document.execCommand("copy");
}

export function CopyButton({ text, what }: { text: string; what: string }) {
  const [done, setDone] = useState(false);
  async function onClick(event: Event) {
    event.stopPropagation();
    await copy(text);
    setDone(true);
    setTimeout(() => setDone(false), 1200);
  }
  return (
    <button type="button" class="icon small" title={`Copy ${what}`} aria-label={`Copy ${what}`} onClick={onClick}>
      {done ? <Check /> : <Copy />}
    </button>
  );
}

export function Id({ id, what }: { id: string; what: string }) {
  return (
    <span class="id">
      <code class="clip">{id}</code>
      <CopyButton text={id} what={what} />
    </span>
  );
}

export function Snippet({ text, what }: { text: string; what: string }) {
  return (
    <div class="value">
      <pre class="code">{text}</pre>
      <CopyButton text={text} what={what} />
    </div>
  );
}

/** Shows nothing when it has nothing to say. */
export function Notice({ tone, children }: { tone?: "bad" | "warn" | "good"; children: ComponentChildren }) {
  if (!children) return null;
  return (
    <div class="notice" data-tone={tone} role={tone === "bad" ? "alert" : "status"}>
      {tone === "bad" ? <CircleAlert /> : tone === "good" ? <Check /> : <Info />}
      <div>{children}</div>
    </div>
  );
}

export function Empty({ title, children }: { title: string; children?: ComponentChildren }) {
  return (
    <div class="empty">
      <h2>{title}</h2>
      {children && <p>{children}</p>}
    </div>
  );
}

export function Card({ label, value, note }: { label: string; value: string; note: string }) {
  return (
    <section class="card" aria-label={label}>
      <h3>{label}</h3>
      <strong>{value}</strong>
      <small>{note}</small>
    </section>
  );
}

/** Pairs of a value and its label. */
export type Options = readonly (readonly [string, string])[];

interface ChoiceProps {
  label: string;
  value: string | undefined;
  options: Options;
  onChange(value: string): void;
}

export function Select({ label, value = "", options, onChange }: ChoiceProps) {
  // A value from the URL stays visible even when it is not on offer.
  const all = options.some(([option]) => option === value) ? options : [...options, [value, value]];
  return (
    <select aria-label={label} value={value} onChange={(event) => onChange(event.currentTarget.value)}>
      {all.map(([option, text]) => (
        <option key={option} value={option}>
          {text}
        </option>
      ))}
    </select>
  );
}

export function Segments({ label, value = "", options, onChange }: ChoiceProps) {
  return (
    <fieldset class="segments" aria-label={label}>
      {options.map(([option, text]) => (
        <button key={option} type="button" aria-pressed={option === value} onClick={() => onChange(option)}>
          {text}
        </button>
      ))}
    </fieldset>
  );
}
