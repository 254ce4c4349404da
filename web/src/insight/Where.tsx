import { ListFilter, X } from "lucide-preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { get, withQuery } from "../lib/api";
import { useLoad } from "../lib/live";
import { setQuery, whereParams } from "../lib/router";
import type { Stat } from "../lib/types";
import { type Options, Select } from "../parts/basics";

const plainKeys = ["agent", "user", "session", "status", "model", "tool", "finding", "issue"];

/** The keys to select and group by: the attributes and labels of recent runs, and then those that every run has. */
export function useKeys(): string[] {
  const { data } = useLoad("keys", (signal) => get<string[]>("/api/keys", signal), false);
  return [...(data ?? []), ...plainKeys];
}

export const asOptions = (values: string[]): Options => values.map((value) => [value, value]);

/** The commonest values of a key, but for none and the rest. */
export function useValues(key: string): Stat[] {
  const url = withQuery("/api/stats", { by: key, limit: 100 });
  const { data, stale } = useLoad(url, async (signal) => (key ? get<Stat[]>(url, signal) : []), false);
  return stale ? [] : (data ?? []).filter((stat) => stat.key !== "" && stat.where);
}

/** Edits the `where` conditions in the URL. */
export function Where() {
  const where = whereParams();
  const [adding, setAdding] = useState(false);
  const opener = useRef<HTMLButtonElement>(null);
  const set = (conditions: string[]) => setQuery({ where: [...new Set(conditions)], page: "" });
  function close(condition?: string) {
    if (condition) set([...where, condition]);
    setAdding(false);
    opener.current?.focus();
  }
  return (
    <>
      {where.map((condition) => (
        <button
          key={condition}
          type="button"
          class="condition"
          aria-label={`Remove the filter ${condition}`}
          onClick={() => set(where.filter((other) => other !== condition))}
        >
          <span>{condition}</span>
          <X />
        </button>
      ))}
      <button ref={opener} type="button" aria-expanded={adding} onClick={() => setAdding(!adding)}>
        <ListFilter />
        Filter
      </button>
      {adding && <NewCondition onDone={close} />}
    </>
  );
}

const equalities: Options = [
  ["=", "is"],
  ["!=", "is not"],
];
const orders: Options = [
  ["<", "is below"],
  [">=", "is at least"],
];

function NewCondition({ onDone }: { onDone(condition?: string): void }) {
  const keys = useKeys();
  const [chosen, setChosen] = useState({ key: "", op: "=" });
  const [value, setValue] = useState("");
  const key = chosen.key || (keys[0] ?? "");
  const values = useValues(key);
  const form = useRef<HTMLFormElement>(null);
  useEffect(() => form.current?.querySelector("select")?.focus(), []);
  function submit(event: Event) {
    event.preventDefault();
    onDone(key + chosen.op + value.trim());
  }
  return (
    <form ref={form} class="toolbar filters new-condition" aria-label="New filter" onSubmit={submit}>
      <Select label="Key" value={key} options={asOptions(keys)} onChange={(key) => setChosen({ key, op: "=" })} />
      <Select
        label="Comparison"
        value={chosen.op}
        options={key.startsWith("label.") ? [...equalities, ...orders] : equalities}
        onChange={(op) => setChosen({ key, op })}
      />
      <input
        aria-label="Value"
        placeholder="Value (empty: none)"
        list="known-values"
        value={value}
        onInput={(event) => setValue(event.currentTarget.value)}
      />
      <datalist id="known-values">
        {values.map((stat) => (
          <option key={stat.key} value={stat.key} />
        ))}
      </datalist>
      <button type="submit" class="primary">
        Apply
      </button>
    </form>
  );
}
