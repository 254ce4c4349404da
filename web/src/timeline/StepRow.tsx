import { ChevronDown, ChevronRight } from "lucide-preact";
import { count, duration, percent } from "../lib/format";
import type { LeanStep, Wait } from "../lib/types";
import { FindingBadge, Status } from "../parts/basics";
import { KindIcon } from "../parts/kinds";
import { type Axis, activeTime } from "./axis";
import type { StepRowData } from "./rows";
import { stepTime } from "./useElapsed";

/** What the bars measure, or "none" for a plain list. */
export type Bars = "time" | "tokens" | "none";

export interface RowProps {
  selected: boolean;
  collapsed: boolean;
  bars: Bars;
  axis: Axis;
  onSelect(): void;
  onToggle(): void;
}

const maxIndent = 8;
/** These need no badge: all is well, or the row says it another way. */
const quietStatuses = ["success", "allowed", ""];

export function Toggle({ collapsed, onToggle }: Pick<RowProps, "collapsed" | "onToggle">) {
  function onClick(event: Event) {
    event.stopPropagation();
    onToggle();
  }
  return (
    <button type="button" class="icon small" tabIndex={-1} aria-label={collapsed ? "Expand" : "Collapse"} onClick={onClick}>
      {collapsed ? <ChevronRight /> : <ChevronDown />}
    </button>
  );
}

export function StepRow({ row, waits, ...props }: RowProps & { row: StepRowData; waits: Wait[] }) {
  const { depth, below } = row;
  const step = { ...row.step, duration_ms: stepTime(row.step, row.run) };
  const { findings = [] } = step;
  const showStatus = !quietStatuses.includes(step.status) && (findings.length === 0 || step.status === "stopped");
  return (
    // biome-ignore lint/a11y/useKeyWithClickEvents: the timeline binds the keys for all its rows.
    <div
      class="step"
      role="treeitem"
      tabIndex={-1}
      aria-level={depth + 2}
      aria-selected={props.selected}
      aria-expanded={below > 0 ? !props.collapsed : undefined}
      data-kind={step.kind}
      data-failed={findings.some(({ severity }) => severity === "error")}
      onClick={props.onSelect}
    >
      <div class="step-name" style={{ paddingLeft: `${8 + Math.min(depth, maxIndent) * 14}px` }}>
        {below > 0 ? <Toggle {...props} /> : <span class="toggle-gap" />}
        {depth > maxIndent && (
          <small class="muted" title="Depth">
            {count(depth)}
          </small>
        )}
        <KindIcon kind={step.kind} />
        <span class={step.noise ? "name clip muted" : "name clip"}>{step.name}</span>
        {props.collapsed && below > 0 && <span class="badge">+{count(below)}</span>}
        {showStatus && <Status status={step.status} />}
        {findings.map((finding, i) => (
          <FindingBadge key={i} finding={finding} />
        ))}
      </div>
      <Tokens step={step} />
      <span class="step-duration" title={step.estimated ? "Estimated: the client sent no time for this step" : undefined}>
        {step.status === "running" ? (
          <span class="running">{duration(step.duration_ms)}…</span>
        ) : (
          (step.estimated ? "~" : "") + duration(step.duration_ms)
        )}
      </span>
      {props.bars !== "none" && (
        <div class="track">
          <Bar step={step} waits={waits} bars={props.bars} max={props.axis.max} />
        </div>
      )}
    </div>
  );
}

function Tokens({ step }: { step: LeanStep }) {
  if (step.counted === "missing") {
    return (
      <span class="step-tokens missing" title="This model call reported no usage, so the totals are lower bounds">
        no usage
      </span>
    );
  }
  if (step.tokens === undefined) return <span class="step-tokens" />;
  const repeated = step.counted === "below";
  return (
    <span
      class="step-tokens"
      title={repeated ? "Not counted: it repeats the usage of the steps below it" : "Tokens, counted in the run's total"}
    >
      {repeated ? <s>{count(step.tokens)}</s> : count(step.tokens)}
    </span>
  );
}

function Bar({ step, waits, bars, max }: { step: LeanStep; waits: Wait[]; bars: Bars; max: number }) {
  if (bars === "tokens") {
    return step.tokens && step.counted !== "below" ? (
      <i class="bar" style={{ left: "0", width: percent(step.tokens, max) }} />
    ) : null;
  }
  const start = Math.min(max, activeTime(step.start_ms, waits));
  const end = Math.min(max, activeTime(step.start_ms + step.duration_ms, waits));
  const look = step.kind === "review" ? "wait" : step.status === "running" ? "open" : step.estimated ? "estimated" : "";
  return <i class={`bar ${look}`} style={{ left: percent(start, max), width: percent(end - start, max) }} />;
}
