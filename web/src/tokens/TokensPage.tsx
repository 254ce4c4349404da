import { get, withQuery } from "../lib/api";
import { count, plural } from "../lib/format";
import { useLoad } from "../lib/live";
import { query, setQuery, useTitle } from "../lib/router";
import type { TokenUse } from "../lib/types";
import { Filters, filterParams } from "../lists/Filters";
import { Card, Empty, Notice, Segments } from "../parts/basics";
import { Growth, inputCost, Notes, Savings, Shares } from "./parts";

const bars = 80;

export function TokensPage() {
  useTitle("Tokens");
  const { sort } = query();
  const url = withQuery("/api/token-use", { ...filterParams(), sort, points: bars });
  // It reads the runs' content, which is too much to do again at every change.
  const { data: use, error, stale } = useLoad(url, (signal) => get<TokenUse>(url, signal), false);
  return (
    <div class="page" aria-busy={stale}>
      <header class="page-head">
        <h1>Where the tokens go</h1>
        <Segments
          label="Runs to read first"
          value={sort}
          options={[
            ["", "Newest"],
            ["cost", "Costliest"],
          ]}
          onChange={(value) => setQuery({ sort: value })}
        />
      </header>
      <Filters />
      <Notice tone="bad">{error}</Notice>
      {!use && !error && <p class="muted">Reading the runs…</p>}
      {use && (use.input_tokens > 0 ? <Figures use={use} /> : <Empty title="No run here reported its tokens" />)}
    </div>
  );
}

function Figures({ use }: { use: TokenUse }) {
  const cached = Math.round((100 * use.cache_read_tokens) / use.input_tokens);
  return (
    <>
      <div class="cards">
        <Card label="Runs read" value={count(use.runs)} note={plural(use.calls, "model call")} />
        <Card label="Input tokens" value={count(use.input_tokens)} note={`${count(use.output_tokens)} out`} />
        <Card label="From the cache" value={`${cached}%`} note={plural(use.cache_read_tokens, "token")} />
        <Card label="Cost of the input" value={inputCost(use)} note="Output comes on top" />
      </div>
      <Notes use={use} />
      <div class="token-sheets">
        <section class="sheet stack" aria-label="Shares">
          <h3>Shares of the input, estimated</h3>
          <Shares shares={use.shares ?? []} shown={8} />
          <Growth points={use.growth ?? []} />
        </section>
        <section class="sheet stack" aria-label="What would save most">
          <h3>What would save most</h3>
          <Savings savings={use.savings ?? []} />
          {use.savings?.length ? <small class="muted">These are estimates, and they overlap.</small> : null}
        </section>
      </div>
    </>
  );
}
