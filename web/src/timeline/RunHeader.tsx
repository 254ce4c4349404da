import { Stethoscope } from "lucide-preact";
import { atLeast, cost, duration, percent, plural, runTitle, tokens } from "../lib/format";
import { useCan } from "../lib/me";
import { isActive } from "../lib/status";
import type { Run } from "../lib/types";
import { Ago, FindingCounts, Status } from "../parts/basics";
import { allKinds, kinds } from "../parts/kinds";
import { StopButton } from "../parts/StopButton";
import { type RowProps, Toggle } from "./StepRow";

export function runTimes(run: Run): string {
  if (run.review_ms > 0) return `${duration(run.active_ms)} active · ${duration(run.review_ms)} review`;
  const total = atLeast(isActive(run.status), (run.estimated ? "~" : "") + duration(run.duration_ms));
  return run.steps > 0 ? `${total} · first event ${duration(run.first_event_ms)}` : total;
}

export function RunHeader({ run, onSlowest, ...props }: RowProps & { run: Run; onSlowest(): void }) {
  const active = isActive(run.status);
  const diagnose = useCan("viewer") && run.errors > 0;
  const counts = allKinds.flatMap((kind) => {
    const n = run.kinds?.[kind];
    return n ? [plural(n, kinds[kind].one, kinds[kind].many)] : [];
  });
  function onClick(event: Event) {
    if (!(event.target as Element).closest("button")) props.onSelect();
  }
  return (
    // biome-ignore lint/a11y/useKeyWithClickEvents: the timeline binds the keys for all its rows.
    <div
      class="run"
      role="treeitem"
      tabIndex={-1}
      aria-level={1}
      aria-selected={props.selected}
      aria-expanded={!props.collapsed}
      onClick={onClick}
    >
      <div class="line run-title">
        <Toggle {...props} />
        <strong class="clip">{runTitle(run)}</strong>
        <Status status={run.status} />
        <FindingCounts of={run} />
        <span class="grow" />
        <StopButton run={run} />
        <button type="button" class="quiet" onClick={props.onSelect}>
          {diagnose && <Stethoscope />}
          {diagnose ? "Diagnose" : "Details"}
        </button>
      </div>
      <div class="meta run-figures clip">
        <Ago at={run.started_at} />
        <span>{runTimes(run)}</span>
        <span>{tokens(run, active)} tokens</span>
        {run.cost_usd !== null && <span>{cost(run, active)}</span>}
      </div>
      <div class="meta line">
        <span class="clip">{counts.join(" · ")}</span>
        {run.slowest && (
          <button type="button" class="link clip" onClick={onSlowest}>
            {isActive(run.status) ? "slowest finished" : "slowest"}: {run.slowest.name} ({duration(run.slowest.duration_ms)})
          </button>
        )}
      </div>
      {props.bars === "time" && (
        <div class="track">
          <i class="bar" style={{ left: "0", width: percent(run.active_ms, props.axis.max) }} />
        </div>
      )}
    </div>
  );
}
