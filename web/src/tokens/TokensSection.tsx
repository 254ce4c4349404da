import { get, runApi, withQuery } from "../lib/api";
import { count } from "../lib/format";
import { useLoad } from "../lib/live";
import type { Run, TokenUse } from "../lib/types";
import { Section } from "../panel/parts";
import { Notice } from "../parts/basics";
import { Growth, inputCost, Notes, Savings, Shares } from "./parts";

const bars = 60;

/** Where one run's input went, for its panel. */
export function TokensSection({ run, onStep }: { run: Run; onStep(id: string): void }) {
  const url = withQuery(`${runApi(run.ref)}/tokens`, { points: bars });
  const { data: use, error } = useLoad(`${url} ${run.input_tokens}`, (signal) => get<TokenUse>(url, signal), false);
  return (
    <Section title="Where the tokens go">
      <Notice tone="bad">{error}</Notice>
      {use && (
        <>
          <p class="muted">
            {count(use.input_tokens)} input tokens; their cost is {inputCost(use)}. Shares and savings are estimates.
          </p>
          {use.calls > 1 && <Growth points={use.growth ?? []} onStep={onStep} />}
          {use.calls_without_content < use.calls && (
            <>
              <Shares shares={use.shares ?? []} shown={5} />
              <Savings savings={use.savings?.slice(0, 3) ?? []} onStep={onStep} />
            </>
          )}
          <Notes use={use} />
        </>
      )}
    </Section>
  );
}
