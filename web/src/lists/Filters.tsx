import { X } from "lucide-preact";
import { get, type Params } from "../lib/api";
import { words } from "../lib/format";
import { useLoad } from "../lib/live";
import { query, setQuery } from "../lib/router";
import { runStatuses } from "../lib/types";
import { type Options, Select } from "../parts/basics";

const names = ["id", "agent", "status", "user", "finding", "since", "until"];

export function filterParams(): Params {
  const params = query();
  return Object.fromEntries(names.map((name) => [name, params[name]?.trim()]));
}

export const isFiltered = (): boolean => names.some((name) => query()[name]);

const ranges: Options = [
  ["", "All time"],
  ["15m", "Last 15 minutes"],
  ["1h", "Last hour"],
  ["24h", "Last 24 hours"],
  ["7d", "Last 7 days"],
  ["30d", "Last 30 days"],
  ["custom", "Custom range"],
];

/** An instant as a datetime-local field holds it. */
function localTime(at: string | undefined): string {
  const date = new Date(at ?? "");
  return Number.isNaN(date.getTime())
    ? ""
    : new Date(date.getTime() - date.getTimezoneOffset() * 60_000).toISOString().slice(0, 16);
}

/** Edits `since` and `until` in the URL. */
export function TimeRange() {
  const { since, until } = query();
  const custom = Boolean(until || since?.includes("T"));
  const choose = (range: string) =>
    setQuery({ since: range === "custom" ? new Date(Date.now() - 86_400_000).toISOString() : range, until: "", page: "" });
  const field = (name: string, label: string, value: string | undefined) => (
    <input
      type="datetime-local"
      aria-label={label}
      max="9999-12-31T23:59"
      defaultValue={localTime(value)}
      onChange={({ currentTarget }) =>
        setQuery({ [name]: currentTarget.value && new Date(currentTarget.value).toISOString(), page: "" })
      }
    />
  );
  return (
    <>
      <Select label="Time" value={custom ? "custom" : since} options={ranges} onChange={choose} />
      {custom && field("since", "From", since)}
      {custom && field("until", "To", until)}
    </>
  );
}

export function Filters() {
  const params = query();
  const { data } = useLoad("facets", (signal) => get<Record<"agents" | "users" | "findings", string[]>>("/api/facets", signal));
  const select = (name: string, label: string, options: Options) => (
    <Select label={label} value={params[name]} options={options} onChange={(value) => setQuery({ [name]: value, page: "" })} />
  );
  const listed = (values: string[] = []): Options => values.map((value) => [value, value]);
  return (
    <div class="toolbar">
      <input
        aria-label="Id"
        placeholder="Session or run id"
        value={params.id ?? ""}
        onInput={(event) => setQuery({ id: event.currentTarget.value, page: "" })}
      />
      {select("agent", "Agent", [["", "All agents"], ...listed(data?.agents)])}
      {select("status", "Status", [["", "Any status"], ...runStatuses.map((status) => [status, words(status)] as const)])}
      {select("user", "User", [["", "All users"], ...listed(data?.users)])}
      {select("finding", "Findings", [
        ["", "Any findings"],
        ["error", "With errors"],
        ["warn", "With warnings"],
        ...listed(data?.findings),
      ])}
      <TimeRange />
      {isFiltered() && (
        <button
          type="button"
          class="quiet"
          onClick={() => setQuery(Object.fromEntries([...names, "page"].map((name) => [name, ""])))}
        >
          <X />
          Clear
        </button>
      )}
    </div>
  );
}
