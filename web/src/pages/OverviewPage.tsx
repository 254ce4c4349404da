import { useState } from "preact/hooks";
import { get, withQuery } from "../lib/api";
import { compact, cost, count, duration, percent, plural, tokens } from "../lib/format";
import { useLoad } from "../lib/live";
import { useMe } from "../lib/me";
import { query, useTitle } from "../lib/router";
import type { Group, Kind, Overview, Point } from "../lib/types";
import { TimeRange } from "../lists/Filters";
import { Card, Empty, Notice } from "../parts/basics";
import { roundStep } from "../timeline/axis";

export function OverviewPage() {
  useTitle("Overview");
  const { since, until } = query();
  const url = withQuery("/api/overview", { since, until, tz: Intl.DateTimeFormat().resolvedOptions().timeZone });
  const { data, error } = useLoad(url, (signal) => get<Overview>(url, signal));
  return (
    <div class="page">
      <header class="page-head">
        <h1>Overview</h1>
        <TimeRange />
      </header>
      <Notice tone="bad">{error}</Notice>
      {data &&
        (data.total.runs > 0 || data.total.llm_calls > 0 ? (
          <Figures overview={data} />
        ) : (
          <Empty title="No runs in this time range" />
        ))}
    </div>
  );
}

function Figures({ overview }: { overview: Overview }) {
  const { total } = overview;
  const { prices } = useMe();
  const { since, until } = query();
  const unknown = total.unpriced_calls + total.usage_missing;
  return (
    <>
      <div class="cards">
        <Card label="Runs" value={count(total.runs)} note={`${count(total.failures)} failed`} />
        <Card label="Tokens" value={tokens(total)} note={`${count(total.input_tokens)} in · ${count(total.output_tokens)} out`} />
        <Card
          label="Cost"
          value={cost(total)}
          note={unknown > 0 ? `${plural(unknown, "call")} without usage or a full price` : plural(total.llm_calls, "model call")}
        />
        <Card label="Mean run time" value={duration(total.mean_ms)} note={plural(total.tool_calls, "tool call")} />
      </div>
      <div class="charts">
        <Chart
          title="Tokens"
          kind="llm"
          overview={overview}
          value={(point) => point.total_tokens}
          text={tokens}
          scale={compact}
        />
        <Chart
          title="Cost"
          kind="tool"
          overview={overview}
          value={(point) => point.cost_usd ?? 0}
          text={cost}
          scale={(usd) => `$${+usd.toPrecision(3)}`}
        />
        <Chart
          title="Mean run time"
          kind="agent"
          overview={overview}
          value={(point) => point.mean_ms}
          text={(point) => duration(point.mean_ms)}
          scale={duration}
        />
        <Chart
          title="Failed runs"
          kind="error"
          overview={overview}
          value={(point) => point.failures}
          text={(point) => `${count(point.failures)} of ${count(point.runs)}`}
          scale={compact}
        />
      </div>
      <Groups title="Model" unit="Calls" groups={overview.models} size={(group) => group.llm_calls} />
      <Groups title="Tool" unit="Calls" groups={overview.tools} size={(group) => group.tool_calls} />
      <Groups
        title="Agent"
        unit="Runs"
        groups={overview.agents}
        size={(group) => group.runs}
        href={(agent) => withQuery("/runs", { agent, since, until })}
      />
      <p class="muted">Prices: {prices}</p>
    </>
  );
}

interface ChartProps {
  title: string;
  /** Lends its colour. */
  kind: Kind;
  overview: Overview;
  value(point: Point): number;
  text(point: Point): string;
  scale(value: number): string;
}

function Chart({ title, kind, overview, value, text, scale }: ChartProps) {
  const series = overview.series ?? [];
  const [pointed, setPointed] = useState(-1);
  const peak = Math.max(0, ...series.map(value)) || 1;
  const step = roundStep(peak / 5);
  const max = Math.ceil(peak / step) * step;
  const daily = overview.bucket_seconds >= 86_400;
  const when = (point?: Point) =>
    point &&
    new Date(point.at).toLocaleString(undefined, daily ? { dateStyle: "medium" } : { dateStyle: "medium", timeStyle: "short" });
  const period = daily
    ? plural(overview.bucket_seconds / 86_400, "day")
    : duration(overview.bucket_seconds * 1000).replace(/ 0.$/, "");
  const shown = series[pointed];
  const runsIn = ({ at, until }: Point) => withQuery("/runs", { since: at, until });
  return (
    <figure class="chart" data-kind={kind} aria-label={`${title} over time`} onMouseLeave={() => setPointed(-1)}>
      <figcaption class="line">
        <h3 class="grow">{title}</h3>
        <span class="muted">{shown ? `${when(shown)}: ${text(shown)}` : `per ${period}`}</span>
      </figcaption>
      <div class="scale">
        <span>{scale(max)}</span>
        <span>0</span>
      </div>
      <div class="plot" style={{ "--line": percent(step, max) }}>
        {series.map((point, i) => (
          <a
            key={point.at}
            href={runsIn(point)}
            tabIndex={-1}
            aria-label={`${when(point)}: ${text(point)}`}
            onMouseEnter={() => setPointed(i)}
          >
            {value(point) > 0 && <i style={{ height: percent(value(point), max) }} />}
          </a>
        ))}
      </div>
      <div class="dates">
        <span>{when(series[0])}</span>
        <span>{series.length > 1 && when(series.at(-1))}</span>
      </div>
    </figure>
  );
}

interface GroupsProps {
  title: string;
  unit: string;
  groups: Group[] | null;
  size(group: Group): number;
  href?(name: string): string;
}

const topGroups = 10;

function Groups({ title, unit, groups, size, href }: GroupsProps) {
  const [all, setAll] = useState(false);
  if (!groups?.length) return null;
  const max = groups.reduce((most, group) => Math.max(most, size(group)), 0);
  const used = (group: Group) => group.llm_calls > 0 || group.total_tokens > 0;
  return (
    <div class="sheet">
      <table class="list dense" aria-label={`By ${title.toLowerCase()}`}>
        <thead>
          <tr>
            <th class="main">{title}</th>
            <th class="share" />
            {[unit, "Failures", "Mean time", "Tokens", "Cost"].map((label) => (
              <th key={label} class="number wide">
                {label}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {groups.slice(0, all ? undefined : topGroups).map((group) => (
            <tr key={group.name}>
              <td class="main">{href && group.name ? <a href={href(group.name)}>{group.name}</a> : group.name || "(unnamed)"}</td>
              <td class="share">
                <i style={{ width: percent(size(group), max) }} />
              </td>
              <td class="number">{count(size(group))}</td>
              <td class="number" data-tone={group.failures > 0 ? "bad" : undefined}>
                {count(group.failures)}
              </td>
              <td class="number">{duration(group.mean_ms)}</td>
              <td class="number">{used(group) ? tokens(group) : "–"}</td>
              <td class="number">{cost(group)}</td>
            </tr>
          ))}
        </tbody>
      </table>
      {!all && groups.length > topGroups && (
        <button type="button" class="link more" onClick={() => setAll(true)}>
          Show all {count(groups.length)}
        </button>
      )}
    </div>
  );
}
