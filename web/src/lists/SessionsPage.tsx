import { atLeast, cost, count, duration, sessionTitle, tokens } from "../lib/format";
import { query, sessionUrl, useTitle } from "../lib/router";
import { isActive } from "../lib/status";
import type { Run, Session } from "../lib/types";
import { Ago, FindingCounts, Id, Status } from "../parts/basics";
import type { Column } from "../parts/Table";
import { List } from "./List";

const growing = (item: Session | Run): boolean => ("status" in item ? [item.status] : item.statuses).some(isActive);

const agents = (item: Session | Run): string => ("agents" in item ? item.agents.join(", ") : item.agent);

/** The columns that sessions and runs share. */
export const figures: Column<Session | Run>[] = [
  { label: "Active", layout: "number", sort: "duration", cell: (item) => atLeast(growing(item), duration(item.active_ms)) },
  { label: "Tokens", layout: "number wide", sort: "tokens", cell: (item) => tokens(item, growing(item)) },
  { label: "Cost", layout: "number wide", sort: "cost", cell: (item) => cost(item, growing(item)) },
  { label: "Agent", layout: "text", cell: (item) => <span class="clamp">{agents(item) || "–"}</span> },
];

export function TitleCell({
  item,
  title,
  href,
  id,
  what,
}: {
  item: Session | Run;
  title: string;
  href: string;
  id: string | null;
  what: string;
}) {
  return (
    <>
      <div class="line">
        <a class="row-link clamp" href={href}>
          {title}
        </a>
        <FindingCounts of={item} />
      </div>
      <div class="line muted sub">
        {id === null ? `no ${what}` : <Id id={id} what={what} />}
        {item.user_id && <span class="clip">· {item.user_id}</span>}
      </div>
    </>
  );
}

/** The latest run's status, and that of any earlier run which is still under way or is why the filter kept the session. */
function Statuses({ session }: { session: Session }) {
  const earlier = session.statuses.filter(
    (status) => status !== session.last_status && (isActive(status) || status === query().status),
  );
  return (
    <div class="statuses">
      <Status status={session.last_status} />
      {earlier.map((status) => (
        <span key={status} title="An earlier run of the session">
          <Status status={status} />
        </span>
      ))}
    </div>
  );
}

const columns: Column<Session>[] = [
  {
    label: "Session",
    layout: "main",
    cell: (session) => (
      <TitleCell
        item={session}
        title={sessionTitle(session)}
        href={sessionUrl(session.ref)}
        id={session.session_id}
        what="session id"
      />
    ),
  },
  { label: "Runs", layout: "number narrow", sort: "runs", cell: (session) => count(session.runs) },
  ...figures,
  { label: "Last activity", layout: "text", sort: "recent", cell: (session) => <Ago at={session.last_activity} /> },
  { label: "Status", layout: "state", cell: (session) => <Statuses session={session} /> },
];

export function SessionsPage() {
  useTitle("Sessions");
  return <List what="sessions" heading={<h1>Sessions</h1>} columns={columns} href={(session) => sessionUrl(session.ref)} />;
}
