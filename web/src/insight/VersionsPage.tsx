import { get, withQuery } from "../lib/api";
import { count, dateTime, duration, figure, money, plural, share, words } from "../lib/format";
import { query, setQuery, useTitle } from "../lib/router";
import type { Contrast, Figure, IssueChange, SetupChange, Stat } from "../lib/types";
import { Instant, TimeRange, useRangeLoad } from "../lists/TimeRange";
import { Card, Empty, Notice, type Options, Select } from "../parts/basics";
import { type Column, Table } from "../parts/Table";
import { issueUrl, runsUrl, selection, stepUrl } from "./links";
import { asOptions, useKeys, useValues, Where } from "./Where";

/** Stands among the keys for a comparison around a time. No key has this character. */
const aroundTime = "=";

export function VersionsPage() {
  useTitle("Compare");
  const { by, a, b, at } = query();
  // An empty key asks for the runs' version, and withQuery would leave it out.
  const url = `/api/compare?by=${encodeURIComponent(at ? "" : (by ?? ""))}${withQuery("", { ...selection(), a, b, at }).replace("?", "&")}`;
  const { data, error, stale, fault } = useRangeLoad(url, get<Contrast>);
  const key = at ? "" : by || (data?.by ?? "");
  const values = asOptions(useValues(key).map((stat) => stat.key));
  const keys: Options = [["", "Latest versions"], ...asOptions(useKeys()), [aroundTime, "Before and after a time"]];
  const pair = { by: key, a: a ?? data?.a.key, b: b ?? data?.b.key };
  function chooseKey(by: string) {
    const hourAgo = new Date(Math.floor(Date.now() / 60_000) * 60_000 - 3_600_000).toISOString();
    setQuery({ a: "", b: "", ...(by === aroundTime ? { by: "", at: hourAgo } : { by, at: "" }) });
  }
  return (
    <div class="page">
      <header class="page-head">
        <h1>Compare</h1>
      </header>
      <div class="toolbar filters">
        <Select label="Compare by" value={at ? aroundTime : key} options={keys} onChange={chooseKey} />
        {at && <Instant label="At" at={at} onChange={(at) => at && setQuery({ at })} />}
        {key && <Select label="From" value={pair.a} options={values} onChange={(a) => setQuery({ ...pair, a })} />}
        {key && <Select label="To" value={pair.b} options={values} onChange={(b) => setQuery({ ...pair, b })} />}
        <TimeRange />
        <Where />
      </div>
      <Notice tone="bad">{fault}</Notice>
      {error && (
        <div class="sheet">
          <Empty title="Nothing to compare yet">{sentence(error)}</Empty>
        </div>
      )}
      {data && !error && (
        <div class="stack sections" aria-busy={stale}>
          <Account contrast={data} />
        </div>
      )}
    </div>
  );
}

const sentence = (error: string): string =>
  `${error.replace(/^(?:invalid request: |not found: )?(.)/, (_, first: string) => first.toUpperCase())}.`;

const formats: Record<string, (value: number) => string> = { share, ms: duration, usd: money };
const tones: Record<string, string> = { better: "good", worse: "bad" };
const nameOf = (side: Stat): string => side.key || "(none)";

function Noise({ of, label }: { of: { within_noise: boolean; p_value: number; direction?: string }; label: string }) {
  if (of.within_noise) return <span class="muted">Within noise</span>;
  return (
    <span class="badge" data-tone={tones[of.direction ?? ""] ?? "busy"}>
      {words(of.direction || label)}, p {of.p_value < 0.001 ? "< 0.001" : `= ${of.p_value.toPrecision(2)}`}
    </span>
  );
}

function Account({ contrast }: { contrast: Contrast }) {
  const { a, b, at } = contrast;
  const value = (side: "a" | "b") => (d: Figure) => (formats[d.unit] ?? figure)(d[side]);
  const differences: Column<Figure>[] = [
    { label: "Figure", layout: "main", cell: (d) => d.title },
    { label: nameOf(a), layout: "number wide", cell: value("a") },
    { label: `${nameOf(b)} `, layout: "number wide", cell: value("b") },
    { label: "Out of", layout: "text", cell: (d) => <span class="muted">{`${count(d.of_a)} and ${count(d.of_b)}`}</span> },
    { label: "Difference", layout: "text long", cell: (d) => <Noise of={d} label="differs" /> },
  ];
  const side = (stat: Stat, period: Record<string, string | undefined>) => (
    <a class="side" href={stat.where ? runsUrl(stat.where) : withQuery("/runs", { ...selection(), ...period })}>
      <Card
        label={at ? `${words(stat.key)} ${dateTime(at)}` : `${contrast.by} ${nameOf(stat)}`}
        value={plural(stat.runs, "run")}
        note={`${count(stat.failed)} ${stat.calls === undefined ? "failed" : `of ${plural(stat.calls, "call")} failed`}`}
      />
    </a>
  );
  return (
    <>
      <div class="cards">
        {side(a, { until: at })}
        {side(b, { since: at })}
      </div>
      <Issues title="New issues" issues={contrast.new_issues} contrast={contrast} />
      <section class="sheet padded stack" aria-label="What changed">
        <h2>What changed</h2>
        {contrast.prompt_changes.map((change, i) => (
          <Changed key={i} change={change} contrast={contrast} />
        ))}
        {contrast.prompt_changes.length === 0 && <p>No change shows in the system prompt, the tools or the model.</p>}
        {contrast.notes.map((note) => (
          <p key={note} class="muted">
            {note}
          </p>
        ))}
      </section>
      <div class="sheet">
        <h2 class="caption">Figures</h2>
        <Table label="Figures" columns={differences} items={contrast.differences} keyOf={({ metric }) => metric} dense />
      </div>
      <Issues title="Issues at another rate" issues={contrast.changed_issues} contrast={contrast} />
      <Issues title="Gone issues" issues={contrast.gone_issues} contrast={contrast} />
    </>
  );
}

function Issues({ title, issues, contrast: { a, b } }: { title: string; issues: IssueChange[]; contrast: Contrast }) {
  if (issues.length === 0) return null;
  const columns: Column<IssueChange>[] = [
    {
      label: title,
      layout: "main",
      cell: ({ id, title, example_steps: [example] }) => (
        <>
          <a class="row-link" href={issueUrl(id)}>
            {title}
          </a>
          <div>{example && <a href={stepUrl(example)}>Example step</a>}</div>
        </>
      ),
    },
    { label: nameOf(a), layout: "number wide", cell: (issue) => plural(issue.runs_a, "run") },
    { label: `${nameOf(b)} `, layout: "number wide", cell: (issue) => plural(issue.runs_b, "run") },
    {
      label: "Difference",
      layout: "text long",
      cell: (issue) => (
        <Noise of={{ ...issue, direction: issue.runs_b / b.runs > issue.runs_a / a.runs ? "worse" : "better" }} label="" />
      ),
    },
  ];
  return (
    <div class="sheet">
      <h2 class="caption">{title}</h2>
      <Table label={title} columns={columns} items={issues} keyOf={({ id }) => id} />
    </div>
  );
}

function Changed({ change, contrast }: { change: SetupChange; contrast: Contrast }) {
  const callOf = (side: Stat) => `A call ${contrast.at ? "from" : "in"} ${nameOf(side)}`;
  return (
    <div class="stack">
      <div class="toolbar about">
        <strong>{change.summary}</strong>
        {(change.a || change.b) && (
          <div class="toolbar about">
            {change.a && <a href={stepUrl(change.a)}>{callOf(contrast.a)}</a>}
            {change.b && <a href={stepUrl(change.b)}>{callOf(contrast.b)}</a>}
          </div>
        )}
      </div>
      {change.diff && (
        <div class="text-diff">
          {change.diff.map(({ op, text }, i) =>
            op === "-" ? <del key={i}>{text}</del> : op === "+" ? <ins key={i}>{text}</ins> : <span key={i}>{text}</span>,
          )}
        </div>
      )}
    </div>
  );
}
