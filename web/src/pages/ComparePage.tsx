import { ArrowLeftRight } from "lucide-preact";
import { useMemo } from "preact/hooks";
import { get, withQuery } from "../lib/api";
import { cost, count, duration, money, plural, runTitle, tokens } from "../lib/format";
import { useLoad } from "../lib/live";
import { query, runUrl, setQuery, useTitle } from "../lib/router";
import type { Comparison, Run, Side } from "../lib/types";
import { Ago, Card, Empty, Notice, Segments, Status } from "../parts/basics";
import { KindIcon } from "../parts/kinds";
import { VirtualList } from "../parts/VirtualList";

const change = (by: number | null, format: (n: number) => string): string =>
  by === null ? "unknown" : by === 0 ? "No change" : (by > 0 ? "+" : "−") + format(Math.abs(by));

export function ComparePage() {
  useTitle("Compare");
  const { a, b } = query();
  if (a && b) return <Compared key={`${a} ${b}`} url={withQuery("/api/compare", { a, b })} />;
  return (
    <Empty title="Choose two runs">
      Tick them in the <a href="/runs">list of runs</a>.
    </Empty>
  );
}

function Compared({ url }: { url: string }) {
  const { data, error } = useLoad(url, (signal) => get<Comparison>(url, signal), false);
  const { only } = query();
  const rows = useMemo(
    () =>
      (data?.rows ?? []).map((row, i) => ({ ...row, key: String(i), height: 32 })).filter((row) => !only || row.state !== "same"),
    [data, only],
  );
  if (!data) return error ? <Empty title="These runs cannot be compared">{error}</Empty> : null;
  const { a, b, changes, first_divergence: divergence } = data;
  const both = (format: (run: Run) => string) => `${format(a)} → ${format(b)}`;
  const head = (
    <div class="pair heads">
      <Head label="A" run={a} />
      <span />
      <Head label="B" run={b} />
    </div>
  );
  const first = divergence ? String(divergence.row) : undefined;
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
        <Card label="Tokens" value={change(changes.total_tokens, count)} note={both(tokens)} />
        <Card label="Cost" value={change(changes.cost_usd, money)} note={both(cost)} />
        <Card label="Steps" value={change(changes.steps, count)} note={both((run) => count(run.steps))} />
      </div>
      <Notice tone={divergence ? "warn" : "good"}>
        {divergence
          ? `First divergence: ${divergence.reason.replace(/\.$/, "")}.`
          : "The runs took the same steps with the same outcomes."}
        {data.prompt_differs && " Their prompts differ."}
        {data.approximate && " They are far apart, so a better alignment may exist."}
        {data.content_skipped > 0 && ` The content of the last ${plural(data.content_skipped, "pair")} was not compared.`}
      </Notice>
      <div class="timeline">
        <VirtualList label="Aligned steps" role="list" head={head} rows={rows} reveal={first}>
          {(row) => (
            <li class="pair" data-state={row.state} aria-current={row.key === first}>
              <Cell run={a} side={row.a} />
              <small class="clip" title={row.differs?.join(", ")}>
                {{ same: "", changed: row.differs?.join(", "), only_a: "only in A", only_b: "only in B" }[row.state]}
              </small>
              <Cell run={b} side={row.b} />
            </li>
          )}
        </VirtualList>
      </div>
    </div>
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
    <a class="line" href={runUrl(run, side.id)} style={{ paddingLeft: `${12 + Math.min(side.depth, 8) * 12}px` }}>
      <KindIcon kind={side.kind} />
      <span class="clip">{side.name}</span>
      {side.status !== "success" && side.status !== "allowed" && <Status status={side.status} />}
      <small class="clip grow" data-tone="warn">
        {side.finding_codes?.join(", ")}
      </small>
      <span class="step-tokens">{side.total_tokens !== null && count(side.total_tokens)}</span>
      <span class="step-duration">{duration(side.duration_ms)}</span>
    </a>
  );
}
