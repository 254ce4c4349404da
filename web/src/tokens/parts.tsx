import { useState } from "preact/hooks";
import { withQuery } from "../lib/api";
import { atLeast, compact, count, money, percent, plural, words } from "../lib/format";
import type { Kind, Saving, Share, TokenPoint, TokenUse } from "../lib/types";
import { Notice } from "../parts/basics";
import { moveAlong } from "../parts/Chart";
import { roundStep } from "../timeline/axis";

/** The parts of a prompt, from its start, each with the kind of step that lends it a colour. */
const colours: Record<string, Kind> = {
  not_captured: "other",
  tool_definitions: "review",
  system_prompt: "llm",
  history: "memory",
  tool_results: "tool",
};

export const inputCost = (use: TokenUse): string =>
  atLeast(use.cost_is_bound && use.input_cost_usd !== null, money(use.input_cost_usd));

const nameOf = (share: Share): string => (share.tool ? `Results of ${share.tool}` : words(share.part));

export function Notes({ use }: { use: TokenUse }) {
  return (
    <>
      {use.notes?.map((note) => (
        <Notice key={note}>{note}</Notice>
      ))}
    </>
  );
}

export function Shares({ shares, shown }: { shares: Share[]; shown: number }) {
  const [all, setAll] = useState(false);
  return (
    <div class="token-shares">
      <ul aria-label="Estimated shares of the input">
        {shares.slice(0, all ? undefined : shown).map((share) => (
          <li key={nameOf(share)} data-kind={colours[share.part]} style={{ "--share": percent(share.share, 1) }}>
            <span>{nameOf(share)}</span>
            <span title={`About ${plural(share.tokens, "token")}`}>~{compact(share.tokens)}</span>
            <strong>{share.share < 0.005 ? "<1" : Math.round(100 * share.share)}%</strong>
            <span>{money(share.cost_usd)}</span>
          </li>
        ))}
      </ul>
      {!all && shares.length > shown && (
        <button type="button" class="link" onClick={() => setAll(true)}>
          Show all {count(shares.length)}
        </button>
      )}
    </div>
  );
}

/** A bar for each call. With `onStep`, a bar opens its call. */
export function Growth({ points, onStep }: { points: TokenPoint[]; onStep?(id: string): void }) {
  const [call, setCall] = useState(0);
  const pointed = points.find((point) => point.call === call);
  const peak = Math.max(1, ...points.map((point) => point.input_tokens));
  const step = roundStep(peak / 5);
  const max = Math.ceil(peak / step) * step;
  const present = Object.keys(colours).filter((part) => points.some((point) => point.parts[part]));
  const describe = (point: TokenPoint) =>
    `Call ${count(point.call)}: ${count(point.input_tokens)} tokens, ` +
    (onStep ? `${count(point.cache_read_tokens)} cached` : `mean of ${plural(point.runs, "run")}`);
  return (
    <figure class="token-growth" aria-label="Input by call" onMouseLeave={() => setCall(0)}>
      <figcaption class="muted">{pointed ? describe(pointed) : onStep ? "Input by call" : "Mean input by call"}</figcaption>
      <div class="scale">
        <span>{compact(max)}</span>
        <span>0</span>
      </div>
      <div class="plot" style={{ "--line": percent(step, max) }}>
        {points.map((point) => (
          <button
            key={point.call}
            type="button"
            tabIndex={point === (pointed ?? points.at(-1)) ? 0 : -1}
            onFocus={() => setCall(point.call)}
            onKeyDown={moveAlong}
            aria-label={describe(point)}
            onMouseEnter={() => setCall(point.call)}
            onClick={() => (onStep && point.step_id ? onStep(point.step_id) : setCall(point.call))}
          >
            {present.map((part) => (
              <b key={part} data-kind={colours[part]} style={{ height: percent(point.parts[part] ?? 0, max) }} />
            ))}
          </button>
        ))}
      </div>
      <div class="dates">
        <span>Call 1</span>
        <span>{points.length > 1 && count(points.at(-1)?.call ?? 0)}</span>
      </div>
      <ul class="legend">
        {present.map((part) => (
          <li key={part} data-kind={colours[part]}>
            {words(part)}
          </li>
        ))}
      </ul>
    </figure>
  );
}

/** With `onStep` the savings are one run's, whose steps open in place. */
export function Savings({ savings, onStep }: { savings: Saving[]; onStep?(id: string): void }) {
  if (savings.length === 0) return <p class="muted">No large saving shows.</p>;
  return (
    <ol class="token-savings" aria-label="Savings">
      {savings.map((saving) => (
        <li key={`${saving.kind} ${saving.subject}`}>
          <h4>
            {words(saving.kind)}: up to {saving.cost_usd === null ? plural(saving.tokens, "token") : money(saving.cost_usd)}
            {!onStep && ` in ${plural(saving.runs, "run")}`}
          </h4>
          <p>{saving.what}</p>
          <p class="muted">{saving.fix}</p>
          {onStep ? (
            <button type="button" class="link" onClick={() => onStep(saving.step_id)}>
              Open step {saving.step}
            </button>
          ) : (
            <a href={withQuery(`/runs/${encodeURIComponent(saving.run_ref)}`, { step: saving.step_id })}>Open the largest case</a>
          )}
        </li>
      ))}
    </ol>
  );
}
