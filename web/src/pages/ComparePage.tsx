import { ArrowLeftRight } from "lucide-preact";
import { useMemo } from "preact/hooks";
import { get, withQuery } from "../lib/api";
import { cost, count, duration, money, plural, runTitle, tokens } from "../lib/format";
import { useLoad } from "../lib/live";
import { query, runUrl, setQuery, useTitle } from "../lib/router";
import { usePhone } from "../lib/screen";
import type { Comparison, Difference, Run, Side } from "../lib/types";
import { Fold } from "../panel/Conversation";
import { Ago, Card, Empty, Notice, Segments, Status } from "../parts/basics";
import { KindIcon } from "../parts/kinds";
import { VirtualList } from "../parts/VirtualList";
import { isMeant, NoSuchRun } from "./RunRedirect";

const change = (by: number | null, format: (n: number) => string): string =>
  by === null ? "unknown" : by === 0 ? "No change" : (by > 0 ? "+" : "−") + format(Math.abs(by));

export function ComparePage() {
  useTitle("Compare");
  const { a, b } = query();
  if (a && b) return <Compared key={`${a} ${b}`} asked={{ a, b }} />;
  return (
    <Empty title="Choose two runs">
      Tick them in the <a href="/runs">list of runs</a>.
    </Empty>
  );
}

// Only runs that are known to be alike are shown as good.
const tones: Record<string, "good" | "warn" | undefined> = { same: "good", different: "warn" };

const rowLabels: Record<string, string> = { same: "", only_a: "only in A", only_b: "only in B", unknown: "not compared" };

function Compared({ asked }: { asked: { a: string; b: string } }) {
  const url = withQuery("/api/compare", asked);
  const { data, error } = useLoad(url, (signal) => get<Comparison>(url, signal), false);
  const { only, row: chosen } = query();
  const phone = usePhone();
  const rows = useMemo(
    () =>
      (data?.rows ?? [])
        .map((row, i) => ({ ...row, key: String(i), height: phone ? (row.state === "same" ? 50 : 68) : 32 }))
        .filter((row) => !only || row.state !== "same"),
    [data, only, phone],
  );
  if (!data) return error ? <Empty title="These runs cannot be compared">{error}</Empty> : null;
  const { a, b, changes, first_divergence: divergence } = data;
  if (!isMeant(asked.a, a)) return <NoSuchRun asked={asked.a} found={a} />;
  if (!isMeant(asked.b, b)) return <NoSuchRun asked={asked.b} found={b} />;
  const both = (format: (run: Run) => string) => `${format(a)} → ${format(b)}`;
  const head = (
    <div class="pair heads">
      <Head label="A" run={a} />
      <span />
      <Head label="B" run={b} />
    </div>
  );
  const first = chosen ?? (divergence ? String(divergence.row) : undefined);
  return (
    <div class="session">
      <header class="page-head">
        <h1>Compare runs</h1>
        <Segments
          label="Rows"
          value={only}
          options={[
            ["", "All steps"],
            ["differences", "Differences"],
          ]}
          onChange={(value) => setQuery({ only: value })}
        />
        <a class="button" href={withQuery("/compare", { a: b.ref, b: a.ref })}>
          <ArrowLeftRight />
          Swap
        </a>
      </header>
      <div class="cards">
        <Card label="Active time" value={change(changes.active_ms, duration)} note={both((run) => duration(run.active_ms))} />
        <Card label="Tokens" value={change(changes.total_tokens, count)} note={both((run) => tokens(run))} />
        <Card
          label="Cost"
          value={cost(a) === "–" && cost(b) === "–" ? "–" : change(changes.cost_usd, money)}
          note={both((run) => cost(run))}
        />
        <Card label="Steps" value={change(changes.steps, count)} note={both((run) => count(run.steps))} />
      </div>
      <Notice tone={tones[data.likeness]}>
        <p>
          {data.summary}
          {data.approximate && " They are far apart, so a better alignment may exist."}
        </p>
        <Differences of={data} />
      </Notice>
      <div class="timeline">
        <VirtualList label="Aligned steps" role="list" head={head} rows={rows} reveal={first}>
          {(row) => (
            <li class="pair" data-state={row.state} data-matters={row.matters} aria-current={row.key === first}>
              <Cell run={a} side={row.a} />
              <small class="clip">{rowLabels[row.state] ?? row.differs?.join(", ")}</small>
              <Cell run={b} side={row.b} />
            </li>
          )}
        </VirtualList>
      </div>
    </div>
  );
}

function Differences({ of: { summary, differences, more_differences: more } }: { of: Comparison }) {
  const list = (some: Difference[]) => (
    <ul class="differences">
      {some.map(({ reason, row }, i) => (
        <li key={i}>
          {reason}{" "}
          {row !== null && (
            <button type="button" class="link" onClick={() => setQuery({ row })}>
              Show
            </button>
          )}
        </li>
      ))}
    </ul>
  );
  const rest = differences.filter(({ reason }) => !summary.includes(reason));
  const shown = rest.filter(({ matters }) => matters).slice(0, 3);
  const folded = rest.filter((difference) => !shown.includes(difference));
  return (
    <>
      {list(shown)}
      {folded.length > 0 && (
        <Fold summary={plural(folded.length + more, "other difference")}>
          {list(folded)}
          {more > 0 && <p class="muted">The steps below show the other {count(more)}.</p>}
        </Fold>
      )}
    </>
  );
}

function Head({ label, run }: { label: string; run: Run }) {
  return (
    <a class="line" href={runUrl(run)} title={run.ref}>
      <span class="badge">{label}</span>
      <strong class="clip">{runTitle(run)}</strong>
      <Status status={run.status} />
      <span class="muted nowrap">
        <Ago at={run.started_at} />
      </span>
    </a>
  );
}

function Cell({ run, side }: { run: Run; side: Side | null }) {
  if (!side) return <span class="absent" />;
  return (
    <a class="line" href={runUrl(run, side.id)} style={{ "--depth": Math.min(side.depth, 8) }}>
      <KindIcon kind={side.kind} />
      <span class="clip name">{side.name}</span>
      {side.status !== "success" && side.status !== "allowed" && <Status status={side.status} />}
      <small class="clip grow" data-tone="warn">
        {side.finding_codes?.join(", ")}
      </small>
      <span class="step-tokens">{side.total_tokens !== null ? count(side.total_tokens) : side.kind === "llm" && "no usage"}</span>
      <span class="step-duration">{duration(side.duration_ms)}</span>
    </a>
  );
}
