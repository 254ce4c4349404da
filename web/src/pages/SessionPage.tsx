import { useMemo } from "preact/hooks";
import { get, getAll, sessionApi, withQuery } from "../lib/api";
import { atLeast, cost, count, duration, plural, sessionTitle, tokens } from "../lib/format";
import { useLoad } from "../lib/live";
import { navigate, query, setQuery, useTitle } from "../lib/router";
import { isActive } from "../lib/status";
import type { Run, Session } from "../lib/types";
import { Panel } from "../panel/Panel";
import { Ago, Card, Empty, Id, Notice, Segments, Select } from "../parts/basics";
import { DeleteButton } from "../parts/Dialog";
import { StepFilters, useTimelineQuery } from "../timeline/StepFilters";
import { Timeline } from "../timeline/Timeline";
import { useElapsed } from "../timeline/useElapsed";
import { useOutlines } from "../timeline/useOutlines";

const orders: [value: string, label: string, rank: (run: Run) => number][] = [
  ["", "Oldest first", (run) => Date.parse(run.started_at)],
  ["newest", "Newest first", (run) => -Date.parse(run.started_at)],
  ["duration", "Longest first", (run) => -run.active_ms],
  ["tokens", "Most tokens", (run) => -run.total_tokens],
  ["cost", "Highest cost", (run) => -(run.cost_usd ?? 0)],
];

const getSessionRuns = (ref: string, signal: AbortSignal): Promise<Run[]> =>
  getAll<Run>(withQuery("/api/runs", { session: ref, order: "asc", limit: 1000 }), signal);

export function SessionPage({ sessionRef }: { sessionRef: string }) {
  const { data, error } = useLoad(sessionRef, async (signal) => {
    const runs = await getSessionRuns(sessionRef, signal);
    return { runs, session: runs.length > 0 ? await get<Session>(sessionApi(sessionRef), signal) : undefined };
  });
  useTitle(data?.session ? sessionTitle(data.session) : "Session");
  if (!data)
    return (
      <div class="page">
        <Notice tone="bad">{error}</Notice>
      </div>
    );
  if (data.session) return <SessionView session={data.session} unsorted={data.runs} error={error} />;
  return <Empty title="There is no such session">It may have been deleted.</Empty>;
}

function SessionView({ session, unsorted, error }: { session: Session; unsorted: Run[]; error: string | undefined }) {
  const { sort = "", bars } = query();
  const sorted = useMemo(() => {
    const rank = orders.find(([value]) => value === sort)?.[2] ?? (() => 0);
    return unsorted.toSorted((a, b) => rank(a) - rank(b));
  }, [unsorted, sort]);
  const outlines = useOutlines(sorted);
  const runs = useElapsed(sorted, outlines);
  // Runs at work side by side share their time.
  const elapsed = runs.reduce((most, run, i) => Math.max(most, run.active_ms - (sorted[i]?.active_ms ?? 0)), 0);
  const { filter, selection, select } = useTimelineQuery();
  const leave = () => navigate("/", true);
  return (
    <div class="split">
      <div class="session">
        <header class="page-head">
          <div class="grow">
            <h1 class="clamp">{sessionTitle(session)}</h1>
            <div class="meta line wrap">
              {session.session_id !== null && <Id id={session.session_id} what="session id" />}
              <span class="nowrap">{plural(session.runs, "run")}</span>
              {session.agents.length > 0 && <span>{session.agents.join(", ")}</span>}
              {session.user_id && <span>{session.user_id}</span>}
              <Ago at={session.last_activity} />
            </div>
          </div>
          <DeleteButton
            label="Delete session"
            url={sessionApi(session.ref)}
            warning={`This removes the session and its ${plural(session.runs, "run")} from this database for good.`}
            onDone={leave}
          />
        </header>
        <Notice tone="bad">{error}</Notice>
        <Notice tone="warn">
          {selection &&
            !runs.some(({ ref }) => ref === selection.run) &&
            `The run ${selection.run} is not in this session. It may have been deleted.`}
        </Notice>
        <Cards
          session={{ ...session, active_ms: session.active_ms + elapsed }}
          active={runs.some((run) => isActive(run.status))}
        />
        <div class="toolbar top-aligned">
          <StepFilters runs={runs} outlines={outlines} filter={filter} />
          <div class="line">
            <Select
              label="Sort runs"
              value={sort}
              options={orders.map(([value, label]) => [value, label])}
              onChange={(value) => setQuery({ sort: value })}
            />
            <Segments
              label="Bars"
              value={bars}
              options={[
                ["", "Elapsed time"],
                ["tokens", "Tokens"],
              ]}
              onChange={(value) => setQuery({ bars: value })}
            />
          </div>
        </div>
        <Timeline
          runs={runs}
          outlines={outlines}
          filter={filter}
          bars={bars === "tokens" ? "tokens" : "time"}
          selection={selection}
          onSelect={select}
        />
      </div>
      <Panel
        runs={runs}
        outlines={outlines}
        selection={selection}
        onSelect={select}
        onDeleted={runs.length > 1 ? () => select() : leave}
      />
    </div>
  );
}

function Cards({ session, active }: { session: Session; active: boolean }) {
  const soFar = active && "So far: a run is active";
  const missing = session.usage_missing > 0 && `${plural(session.usage_missing, "call")} without full usage`;
  const unpriced = session.unpriced_calls > 0 && `${plural(session.unpriced_calls, "call")} without a full price`;
  const { memory_recalls: recalls, memory_saves: saves } = session;
  return (
    <div class="cards">
      <Card label="Duration" value={atLeast(active, duration(session.active_ms))} note={soFar || "Active time only"} />
      <Card
        label="Tokens"
        value={tokens(session, active)}
        note={missing || `${count(session.input_tokens)} in · ${count(session.output_tokens)} out`}
      />
      <Card label="Cost" value={cost(session, active)} note={unpriced || missing || plural(session.llm_calls, "model call")} />
      <Card
        label="Memory"
        value={atLeast(active && recalls + saves > 0, count(recalls + saves))}
        note={`${plural(recalls, "recall")} · ${plural(saves, "save")}`}
      />
    </div>
  );
}
