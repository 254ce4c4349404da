import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { type Loaded, useLoad } from "../lib/live";
import { query, setQuery } from "../lib/router";
import { type Options, Select } from "../parts/basics";

const ranges: Options = [
  ["", "All time"],
  ["15m", "Last 15 minutes"],
  ["1h", "Last hour"],
  ["24h", "Last 24 hours"],
  ["7d", "Last 7 days"],
  ["30d", "Last 30 days"],
  ["custom", "Custom range"],
];

/** Loads a view of the URL's range. One that ends before it starts has a fault and no data, at once. */
export function useRangeLoad<T>(
  url: string,
  load: (url: string, signal: AbortSignal) => Promise<T>,
): Loaded<T | undefined> & { fault?: string } {
  const { since = "", until = "" } = query();
  const backwards = since.includes("-") && Date.parse(since) > Date.parse(until);
  const loaded = useLoad(url, async (signal) => (backwards ? undefined : load(url, signal)));
  return backwards ? { fault: "From is after To. Change one of them to see a period.", stale: false } : loaded;
}

/** Edits `since` and `until` in the URL. */
export function TimeRange() {
  const { since, until } = query();
  // Emptying both fields must not take them away.
  const [editing, setEditing] = useState(false);
  const custom = Boolean(until || since?.includes("-") || (editing && !since));
  function choose(range: string) {
    const dayAgo = new Date(Math.floor(Date.now() / 60_000) * 60_000 - 86_400_000).toISOString();
    setEditing(false);
    setQuery({ since: range === "custom" ? dayAgo : range, until: "", page: "" });
  }
  function set(name: string, at: string) {
    setEditing(true);
    setQuery({ [name]: at, page: "" });
  }
  return (
    <>
      <Select label="Time" value={custom ? "custom" : since} options={ranges} onChange={choose} />
      {custom && <Instant label="From" at={since} onChange={(at) => set("since", at)} />}
      {custom && <Instant label="To" at={until} onChange={(at) => set("until", at)} />}
    </>
  );
}

/** An instant as a datetime-local field holds it. */
function localTime(at: string | undefined): string {
  const date = new Date(at?.includes("-") ? at : "");
  return Number.isNaN(date.getTime())
    ? ""
    : new Date(date.getTime() - date.getTimezoneOffset() * 60_000).toISOString().slice(0, 16);
}

/** While a date is being typed it is incomplete, or in the year 2 and then 20. Only a whole one is passed on. */
export function Instant({ label, at, onChange }: { label: string; at: string | undefined; onChange(at: string): void }) {
  const field = useRef<HTMLInputElement>(null);
  useLayoutEffect(() => {
    if (field.current && field.current !== document.activeElement) field.current.value = localTime(at);
  }, [at]);
  function onInput({ currentTarget: { value, validity } }: { currentTarget: HTMLInputElement }) {
    if (validity.valid) onChange(value && new Date(value).toISOString());
  }
  return (
    <label class="line instant">
      <span class="muted">{label}</span>
      <input ref={field} type="datetime-local" min="1970-01-01T00:00" max="2199-12-31T23:59" onInput={onInput} />
    </label>
  );
}
