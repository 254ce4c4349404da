import { GitCompareArrows } from "lucide-preact";
import { withQuery } from "../lib/api";
import { count, runTitle } from "../lib/format";
import { navigate, query, runUrl, setQuery, useTitle } from "../lib/router";
import type { Run } from "../lib/types";
import { Ago, Status } from "../parts/basics";
import type { Column } from "../parts/Table";
import { List } from "./List";
import { figures, TitleCell } from "./SessionsPage";

export function RunsPage() {
  useTitle("Runs");
  const picked = [query().compare, query().with].filter((ref) => ref !== undefined);
  function pick(ref: string) {
    const [first, second] = picked.includes(ref) ? picked.filter((other) => other !== ref) : [...picked.slice(-1), ref];
    setQuery({ compare: first, with: second });
  }
  const columns: Column<Run>[] = [
    {
      label: "",
      layout: "pick",
      cell: (run) => (
        <label>
          <input
            type="checkbox"
            aria-label={`Compare ${run.ref}`}
            checked={picked.includes(run.ref)}
            onChange={() => pick(run.ref)}
          />
        </label>
      ),
    },
    {
      label: "Run",
      layout: "main",
      cell: (run) => <TitleCell item={run} title={runTitle(run)} href={runUrl(run)} id={run.run_id} what="run id" />,
    },
    { label: "Steps", layout: "number narrow", cell: (run) => count(run.steps) },
    ...figures,
    { label: "Last activity", layout: "text", sort: "recent", cell: (run) => <Ago at={run.ended_at} /> },
    { label: "Status", layout: "state", cell: (run) => <Status status={run.status} /> },
  ];
  const heading = (
    <>
      <h1>Runs</h1>
      <span class="muted">{["Tick two runs", "Tick one more run"][picked.length]}</span>
      <button
        type="button"
        class="primary"
        disabled={picked.length < 2}
        onClick={() => navigate(withQuery("/compare", { a: picked[0], b: picked[1] }))}
      >
        <GitCompareArrows />
        Compare
      </button>
    </>
  );
  return <List what="runs" heading={heading} columns={columns} href={(run) => runUrl(run)} />;
}
