import { X } from "lucide-preact";
import { useState } from "preact/hooks";
import { Where } from "../insight/Where";
import { get, type Params } from "../lib/api";
import { words } from "../lib/format";
import { useLoad } from "../lib/live";
import { query, setQuery, whereParams } from "../lib/router";
import { runStatuses } from "../lib/types";
import { type Options, Select } from "../parts/basics";
import { TimeRange } from "./TimeRange";

const names = ["id", "agent", "status", "user", "finding", "since", "until", "where"];

export function filterParams(): Params {
  const params = query();
  return { ...Object.fromEntries(names.map((name) => [name, params[name]?.trim()])), where: whereParams() };
}

export const isFiltered = (): boolean => names.some((name) => query()[name]);

export function Filters() {
  const params = query();
  const [cleared, setCleared] = useState(0);
  function clear() {
    setCleared(cleared + 1);
    setQuery(Object.fromEntries([...names, "page"].map((name) => [name, ""])));
  }
  const { data } = useLoad("facets", (signal) => get<Record<"agents" | "users" | "findings", string[]>>("/api/facets", signal));
  const select = (name: string, label: string, options: Options) => (
    <Select label={label} value={params[name]} options={options} onChange={(value) => setQuery({ [name]: value, page: "" })} />
  );
  const listed = (values: string[] = []): Options => values.map((value) => [value, value]);
  return (
    <div class="toolbar filters">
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
      <TimeRange key={cleared} />
      <Where />
      {isFiltered() && (
        <button type="button" class="quiet" onClick={clear}>
          <X />
          Clear
        </button>
      )}
    </div>
  );
}
