import { get, withQuery } from "../lib/api";
import { count, percent, plural, words } from "../lib/format";
import { useMe } from "../lib/me";
import { query, setQuery, useTitle } from "../lib/router";
import type { Issue, State } from "../lib/types";
import { useRowKeys } from "../lists/List";
import { TimeRange, useRangeLoad } from "../lists/TimeRange";
import { Ago, Empty, FindingBadge, Notice, type Options, Segments } from "../parts/basics";
import { type Column, Table } from "../parts/Table";
import { issueUrl, selection } from "./links";
import { Where } from "./Where";

const tones: Record<State, string | undefined> = { open: "busy", regressed: "bad", resolved: "good", ignored: undefined };

export function StateBadge({ state }: { state: State }) {
  return (
    <span class="badge" data-tone={tones[state]}>
      {words(state)}
    </span>
  );
}

export const IssueFinding = ({ issue }: { issue: Issue }) => (
  <FindingBadge finding={{ code: issue.finding, severity: issue.severity, detail: "" }} />
);

function Sparkline({ issue: { trend, severity } }: { issue: Issue }) {
  // A run or two is no peak.
  const peak = Math.max(3, ...trend.runs);
  const late = trend.runs.slice(trend.runs.length / 2).reduce((sum, runs) => sum + runs, 0);
  return (
    <div
      class="sparkline"
      role="img"
      aria-label={`${plural(late, "run")} in the later half of the period`}
      data-tone={severity === "error" ? "bad" : "warn"}
    >
      {trend.runs.map((runs, i) => (
        <i key={i} style={{ height: runs > 0 ? `max(3px, ${percent(runs, peak)})` : 0 }} />
      ))}
    </div>
  );
}

const href = (issue: Issue): string => withQuery(issueUrl(issue.id), selection());

const columns: Column<Issue>[] = [
  {
    label: "Issue",
    layout: "main",
    cell: (issue) => (
      <>
        <a class="row-link" href={href(issue)}>
          {issue.title}
        </a>
        <div class="toolbar muted about">
          <IssueFinding issue={issue} />
          {issue.agent}
          {issue.brought_by && (
            <span class="badge" data-tone="bad">
              since {issue.brought_by.version.value}
            </span>
          )}
        </div>
      </>
    ),
  },
  { label: "Trend", layout: "text", cell: (issue) => <Sparkline issue={issue} /> },
  { label: "Runs", layout: "number narrow", cell: (issue) => count(issue.runs) },
  { label: "Failed", layout: "number narrow", cell: (issue) => count(issue.failed_runs) },
  { label: "Users", layout: "number narrow", cell: (issue) => (issue.users > 0 ? count(issue.users) : "–") },
  { label: "Last seen", layout: "text", cell: (issue) => <Ago at={issue.last_seen} /> },
  { label: "State", layout: "state", cell: (issue) => <StateBadge state={issue.state} /> },
];

const unsettled = "open,regressed";
const shown: Options = [
  ["", "To look at"],
  ["resolved", "Resolved"],
  ["ignored", "Ignored"],
];
const limit = 200;

export function IssuesPage() {
  useTitle("Issues");
  const { state } = query();
  const { outdated } = useMe();
  const url = withQuery("/api/issues", { ...selection(), state: state || unsettled, limit });
  const { data, error, stale, fault } = useRangeLoad(url, get<Issue[]>);
  useRowKeys();
  // What has come back is news, however few runs have it so far.
  const issues = data?.toSorted((a, b) => Number(b.state === "regressed") - Number(a.state === "regressed"));
  return (
    <div class="page">
      <header class="page-head">
        <h1>Issues</h1>
        <Segments label="State" value={state} options={shown} onChange={(state) => setQuery({ state })} />
      </header>
      <div class="toolbar filters">
        <TimeRange />
        <Where />
      </div>
      <Notice tone="bad">{fault ?? error}</Notice>
      {outdated && (
        <Notice tone="warn">
          Older rules made some runs, whose issues and attributes may be missing. <code>agentcol rebuild</code> applies today's.
        </Notice>
      )}
      {issues && (
        <div class="sheet" aria-busy={stale}>
          <Table label="Issues" columns={columns} items={issues} keyOf={({ id }) => id} href={href} />
          {issues.length === 0 && (
            <Empty title={state ? `No ${state} issues` : "No issues to look at"}>
              An issue gathers the failures that have one cause, such as one tool's time-outs.
            </Empty>
          )}
        </div>
      )}
      {issues?.length === limit && <p class="muted">These are the {limit} issues with the most runs. A filter shows others.</p>}
    </div>
  );
}
