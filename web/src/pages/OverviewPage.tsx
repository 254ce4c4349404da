import { useState } from "preact/hooks";
import { GroupBy, Grouped } from "../insight/Grouped";
import { runsUrl, selection } from "../insight/links";
import { Where } from "../insight/Where";
import { get, withQuery } from "../lib/api";
import { compact, cost, count, duration, percent, plural, tokens } from "../lib/format";
import { useMe } from "../lib/me";
import { query, useTitle, whereParams } from "../lib/router";
import type { Group, Overview } from "../lib/types";
import { TimeRange, useRangeLoad } from "../lists/TimeRange";
import { Card, Empty, Notice } from "../parts/basics";
import { Chart } from "../parts/Chart";
import { type Column, Table } from "../parts/Table";

export function OverviewPage() {
  useTitle("Overview");
  const { by, sort } = query();
  const url = withQuery("/api/overview", { ...selection(), by, sort, tz: Intl.DateTimeFormat().resolvedOptions().timeZone });
  const { data, error, fault } = useRangeLoad(url, get<Overview>);
  return (
    <div class="page">
      <header class="page-head">
        <h1>Overview</h1>
      </header>
      <div class="toolbar filters">
        <TimeRange />
        <GroupBy />
        <Where />
      </div>
      <Notice tone="bad">{fault ?? error}</Notice>
      {data &&
        (data.total.runs + data.total.llm_calls + data.total.tool_calls + data.total.total_tokens > 0 ? (
          <Figures overview={data} />
        ) : (
          <Empty title={whereParams().length > 0 ? "No runs match" : "No runs in this time range"} />
        ))}
    </div>
  );
}

const meanRun = ({ runs, mean_ms }: { runs: number; mean_ms: number }): string => (runs > 0 ? duration(mean_ms) : "–");

function Figures({ overview }: { overview: Overview }) {
  const { total } = overview;
  const { prices } = useMe();
  const unknown = total.unpriced_calls + total.usage_missing;
  return (
    <>
      <div class="cards">
        <Card label="Runs" value={count(total.runs)} note={`${count(total.failures)} failed`} />
        <Card label="Tokens" value={tokens(total)} note={`${count(total.input_tokens)} in · ${count(total.output_tokens)} out`} />
        <Card
          label="Cost"
          value={cost(total)}
          note={
            unknown > 0 ? `${plural(unknown, "call")} without full usage or a full price` : plural(total.llm_calls, "model call")
          }
        />
        <Card label="Mean run time" value={meanRun(total)} note={plural(total.tool_calls, "tool call")} />
      </div>
      {overview.groups && <Grouped overview={overview} groups={overview.groups} />}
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
          text={meanRun}
          scale={duration}
        />
        <Chart
          title="Failed runs"
          kind="error"
          overview={overview}
          value={(point) => point.failures}
          text={(point) => `${count(point.failures)} of ${count(point.runs)}`}
          scale={compact}
          whole
        />
      </div>
      <Groups title="Model" unit="Calls" groups={overview.models} size={(group) => group.llm_calls} />
      <Groups title="Tool" unit="Calls" groups={overview.tools} size={(group) => group.tool_calls} />
      <Groups title="Agent" unit="Runs" groups={overview.agents} size={(group) => group.runs} />
      <p class="muted">Prices: {prices}</p>
    </>
  );
}

interface GroupsProps {
  title: string;
  unit: string;
  groups: Group[] | null;
  size(group: Group): number;
}

const topGroups = 10;

function Groups({ title, unit, groups, size }: GroupsProps) {
  const [all, setAll] = useState(false);
  if (!groups?.length) return null;
  const max = groups.reduce((most, group) => Math.max(most, size(group)), 0);
  const used = (group: Group) => group.llm_calls > 0 || group.total_tokens > 0;
  const href = (name: string) => runsUrl(`${title.toLowerCase()}=${name}`);
  const figure = (label: string, cell: Column<Group>["cell"]) => ({ label, layout: "number wide", cell });
  const columns: Column<Group>[] = [
    {
      label: title,
      layout: "main",
      cell: ({ name }) => (name && name !== "(other)" ? <a href={href(name)}>{name}</a> : name || "(unnamed)"),
    },
    { label: "", layout: "share", cell: (group) => <i style={{ width: percent(size(group), max) }} /> },
    figure(unit, (group) => count(size(group))),
    figure("Failures", ({ failures }) => <span data-tone={failures > 0 ? "bad" : undefined}>{count(failures)}</span>),
    figure("Mean time", (group) => (size(group) > 0 ? duration(group.mean_ms) : "–")),
    figure("Tokens", (group) => (used(group) ? tokens(group) : "–")),
    figure("Cost", (group) => cost(group)),
  ];
  return (
    <div class="sheet">
      <h2 class="caption">By {title.toLowerCase()}</h2>
      <Table
        label={`By ${title.toLowerCase()}`}
        columns={columns}
        items={groups.slice(0, all ? undefined : topGroups)}
        keyOf={({ name }) => name}
        dense
      />
      {!all && groups.length > topGroups && (
        <button type="button" class="link more" onClick={() => setAll(true)}>
          Show all {count(groups.length)}
        </button>
      )}
    </div>
  );
}
