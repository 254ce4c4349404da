import { compact, cost, count, duration, figure, money, share, tokens } from "../lib/format";
import { query, setQuery } from "../lib/router";
import type { Kind, Overview, Stat, StatPoint } from "../lib/types";
import { type Options, Segments, Select } from "../parts/basics";
import { Chart } from "../parts/Chart";
import { type Column, Table } from "../parts/Table";
import { runsUrl } from "./links";
import { asOptions, useKeys } from "./Where";

export function GroupBy() {
  const options: Options = [["", "No grouping"], ...asOptions(useKeys()).map(([key]) => [key, `By ${key}`] as const)];
  return <Select label="Group by" value={query().by} options={options} onChange={(by) => setQuery({ by, sort: "" })} />;
}

interface Measure {
  label: string;
  kind: Kind;
  value(point: StatPoint): number;
  text(value: number): string;
  scale(value: number): string;
}

const runs: Measure = { label: "Runs", kind: "agent", value: (point) => point.runs, text: count, scale: compact };

/** What groups are ranked and charted by, under the API's names for the order. */
const measures: Record<string, Measure> = {
  runs,
  failed: { label: "Failed", kind: "error", value: (point) => point.failed, text: count, scale: compact },
  tokens: { label: "Tokens", kind: "llm", value: (point) => point.total_tokens, text: count, scale: compact },
  cost: { label: "Cost", kind: "tool", value: (point) => point.cost_usd, text: money, scale: (usd) => `$${+usd.toPrecision(3)}` },
};

const charted = 4;
const shownScores = 2;
const nameOf = (group: Stat): string => group.key || "(none)";

/** An overview's greatest groups, and the first few of them over time, on one scale. */
export function Grouped({ overview, groups }: { overview: Overview; groups: Stat[] }) {
  const { by, sort = "runs" } = query();
  const measure = measures[sort] ?? runs;
  const drawn = groups.filter((group) => group.where).slice(0, charted);
  const peak = Math.max(0, ...drawn.flatMap((group) => group.series ?? []).map(measure.value));
  const number = (label: string, cell: Column<Stat>["cell"], width = "") => ({ label, layout: `number ${width}`, cell });
  const optional = (value: number | null | undefined, text: (value: number) => string) => (value == null ? "–" : text(value));
  const scores = [...new Set(groups.flatMap((group) => Object.keys(group.scores)))].sort().slice(0, shownScores);
  const columns: Column<Stat>[] = [
    {
      label: `By ${by}`,
      layout: "main",
      cell: (group) => (group.where ? <a href={runsUrl(group.where)}>{nameOf(group)}</a> : nameOf(group)),
    },
    number("Runs", (group) => count(group.runs), "narrow"),
    ...(groups[0]?.calls === undefined ? [] : [number("Calls", (group) => optional(group.calls, count), "narrow")]),
    number(
      "Failed",
      (group) => <span data-tone={group.failed > 0 ? "bad" : undefined}>{optional(group.failure_rate, share)}</span>,
      "narrow",
    ),
    number("p50", (group) => optional(group.p50_ms, duration), "narrow"),
    number("p95", (group) => optional(group.p95_ms, duration), "narrow"),
    number("Tokens", (group) => tokens(group)),
    number("Cached", (group) => optional(group.cache_rate, share), "narrow"),
    number("Cost", (group) => cost(group)),
    ...scores.map((name) => number(name, (group) => optional(group.scores[name]?.mean, figure), "wide")),
  ];
  return (
    <section class="stack sections" aria-label="Groups">
      <div class="toolbar">
        <h2 class="grow">By {by}</h2>
        <Segments
          label="Rank and chart by"
          value={sort}
          options={Object.entries(measures).map(([name, { label }]) => [name, label])}
          onChange={(sort) => setQuery({ sort })}
        />
      </div>
      <div class="sheet">
        <Table label={`Grouped by ${by}`} columns={columns} items={groups} keyOf={(group) => group.where ?? group.key} dense />
      </div>
      <div class="charts">
        {drawn.map((group) => (
          <Chart
            key={group.key}
            title={`${measure.label}: ${nameOf(group)}`}
            kind={measure.kind}
            overview={{
              bucket_seconds: overview.bucket_seconds,
              series: (group.series ?? []).map((point, i) => ({
                ...point,
                at: overview.series[i]?.at ?? "",
                until: overview.series[i]?.until ?? "",
              })),
            }}
            where={[group.where ?? ""]}
            peak={peak}
            value={measure.value}
            text={(point) => measure.text(measure.value(point))}
            scale={measure.scale}
            whole={sort !== "cost"}
          />
        ))}
      </div>
    </section>
  );
}
