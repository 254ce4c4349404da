import { BellOff, Check, GitCompareArrows, List, Undo2 } from "lucide-preact";
import { get, post, withQuery } from "../lib/api";
import { ago, compact, count, dateTime, percent, plural, share } from "../lib/format";
import { useAction } from "../lib/live";
import { useCan } from "../lib/me";
import { runUrl, useTitle } from "../lib/router";
import type { Case, IssueDetail, Version } from "../lib/types";
import { TimeRange, useRangeLoad } from "../lists/TimeRange";
import { Section } from "../panel/parts";
import { Ago, Card, Id, Notice, Status } from "../parts/basics";
import { Chart } from "../parts/Chart";
import { type Column, Table } from "../parts/Table";
import { IssueFinding, StateBadge } from "./IssuesPage";
import { issueUrl, riseUrl, runsUrl, selection } from "./links";
import { Where } from "./Where";

export function IssuePage({ id }: { id: string }) {
  const url = withQuery(`/api${issueUrl(id)}`, selection());
  const { data: issue, error, fault } = useRangeLoad(url, get<IssueDetail>);
  useTitle(issue?.title ?? "Issue");
  return (
    <div class="page">
      <header class="page-head">
        <h1 class="issue-title">{issue?.title ?? "Issue"}</h1>
        {issue && <Decisions issue={issue} />}
      </header>
      {issue && (
        <div class="toolbar muted about">
          <StateBadge state={issue.state} />
          <IssueFinding issue={issue} />
          {issue.agent}
          <Id id={issue.id} what="issue id" />
        </div>
      )}
      <div class="toolbar filters">
        <TimeRange />
        <Where />
      </div>
      <Notice tone="bad">{fault ?? error}</Notice>
      {issue && <Account issue={issue} />}
    </div>
  );
}

function Decisions({ issue }: { issue: IssueDetail }) {
  const deciding = useAction();
  if (!useCan("operator")) return null;
  const settled = issue.state === "resolved" || issue.state === "ignored";
  const decide = (verb: string) => () => deciding.run(() => post(`/api${issueUrl(issue.id)}/${verb}`));
  // One button resolves and reopens, so that it keeps the focus.
  return (
    <div class="toolbar">
      <button type="button" onClick={decide(settled ? "reopen" : "resolve")}>
        {settled ? <Undo2 /> : <Check />}
        {settled ? "Reopen" : "Resolve"}
      </button>
      {!settled && (
        <button type="button" onClick={decide("ignore")}>
          <BellOff />
          Ignore
        </button>
      )}
      <Notice tone="bad">{deciding.error}</Notice>
    </div>
  );
}

const caseUrl = (example: Case): string => runUrl({ ref: example.run_ref, session_ref: example.session_ref }, example.step_id);

const caseColumns: Column<Case>[] = [
  {
    label: "Example step",
    layout: "main",
    cell: (example) => (
      <>
        <a class="row-link" href={caseUrl(example)}>
          {example.detail || `Step ${example.step_index} of run ${example.run_ref}`}
        </a>
        <div class="muted clamp">{example.prompt}</div>
      </>
    ),
  },
  { label: "When", layout: "text", cell: (example) => <Ago at={example.at} /> },
  { label: "Run", layout: "state", cell: (example) => <Status status={example.status} /> },
];

function Account({ issue }: { issue: IssueDetail }) {
  const { brought_by: rise, trend } = issue;
  const where = `issue=${issue.id}`;
  const [from, to] = [Date.parse(trend.from), Date.parse(trend.to)];
  const edge = (part: number) => new Date(from + ((to - from) * part) / trend.runs.length).toISOString();
  const series = trend.runs.map((runs, i) => ({ at: edge(i), until: edge(i + 1), runs }));
  const outOf = (version: Version) => `${count(version.runs)} of ${plural(version.of_runs, "run")}`;
  const versionColumns: Column<Version>[] = [
    {
      label: "Version",
      layout: "main",
      cell: (version) => <a href={runsUrl(where, `${version.key}=${version.value}`)}>{version.value}</a>,
    },
    { label: "", layout: "share", cell: ({ runs, of_runs }) => runs > 0 && <i style={{ width: percent(runs, of_runs) }} /> },
    { label: "Share", layout: "number", cell: ({ runs, of_runs }) => share(runs / of_runs) },
    { label: "With this issue", layout: "text", cell: outOf },
    { label: "First run", layout: "text", cell: (version) => <Ago at={version.first_run} /> },
  ];
  return (
    <>
      {issue.state === "regressed" && issue.decided_at && (
        <Notice tone="warn">It has been seen again since it was resolved on {dateTime(issue.decided_at)}.</Notice>
      )}
      {rise && (
        <div class="callout toolbar rise" data-tone="bad">
          <p class="grow">
            <strong>
              {rise.previous.runs > 0 ? "It became commoner" : "It came"} with {rise.version.key} {rise.version.value}.
            </strong>{" "}
            It is in {outOf(rise.version)} there, and in {outOf(rise.previous)} of {rise.previous.value}.
          </p>
          <a class="button" href={riseUrl(rise, issue.agent)}>
            <GitCompareArrows />
            See what changed
          </a>
        </div>
      )}
      <div class="cards">
        <Card
          label="Runs"
          value={count(issue.runs)}
          note={`${count(issue.failed_runs)} failed · ${plural(issue.steps, "step")}`}
        />
        <Card label="Users" value={count(issue.users)} note={issue.users > 0 ? "have met it" : "none reported"} />
        <Card label="First seen" value={ago(issue.first_seen)} note={dateTime(issue.first_seen)} />
        <Card label="Last seen" value={ago(issue.last_seen)} note={dateTime(issue.last_seen)} />
      </div>
      <div class="charts">
        <Chart
          title="Runs with this issue"
          kind={issue.severity === "error" ? "error" : "review"}
          overview={{ series, bucket_seconds: (to - from) / 1000 / series.length }}
          where={[where]}
          value={(point) => point.runs}
          text={(point) => plural(point.runs, "run")}
          scale={compact}
          whole
        />
        <div class="sheet padded stack">
          <Section title="Likely cause">
            <p>{issue.likely_cause}</p>
          </Section>
          <Section title="Suggested fix">
            <p>{issue.suggested_fix}</p>
          </Section>
          {issue.top_users.length > 0 && (
            <Section title="Users who meet it most">
              <div class="toolbar about">
                {issue.top_users.map((user) => (
                  <a key={user.user_id} href={runsUrl(where, `user=${user.user_id}`)}>
                    {user.user_id} ({count(user.runs)})
                  </a>
                ))}
              </div>
            </Section>
          )}
        </div>
      </div>
      <div class="sheet">
        <h2 class="caption">Example steps</h2>
        <Table label="Example steps" columns={caseColumns} items={issue.cases} keyOf={({ run_ref }) => run_ref} href={caseUrl} />
        <a class="button more" href={runsUrl(where)}>
          <List />
          {issue.runs > 1 ? `All ${count(issue.runs)} runs` : "Its run"}
        </a>
      </div>
      {issue.versions.length > 0 && (
        <div class="sheet">
          <h2 class="caption">Versions</h2>
          <Table
            label="Versions"
            columns={versionColumns}
            items={issue.versions.toReversed()}
            keyOf={({ value }) => value}
            dense
          />
        </div>
      )}
    </>
  );
}
