import type { Kind, LeanStep, Outline, Run } from "../lib/types";

/** The heights of rows. On a phone a run takes more lines, and a step has its bar beneath it. */
export const heights = { desk: { step: 28, run: 84 }, phone: { step: 38, run: 124 } };
type Heights = typeof heights.desk;

/** A run alone, or one of its steps. */
export interface Selection {
  run: string;
  step?: string;
}

export interface StepFilter {
  /** Empty for every kind. */
  kinds: Kind[];
  findingsOnly: boolean;
  showNoise: boolean;
}

interface Placed {
  key: string;
  height: number;
  run: Run;
}

export interface StepRowData extends Placed {
  type: "step";
  step: LeanStep;
  /** The depth among the steps that pass the filter. */
  depth: number;
  /** How many steps that pass the filter are below this one. */
  below: number;
}

export type Row =
  | StepRowData
  | (Placed & { type: "run" })
  | (Placed & { type: "loading" })
  | (Placed & { type: "reason" | "advice" | "note"; text: string });

// The run's length comes first, so that no pair of ids gives another pair's key.
export const keyOf = ({ run, step = "" }: Selection): string => `${run.length}:${run}${step}`;

function passes(step: LeanStep, filter: StepFilter): boolean {
  if (filter.kinds.length > 0 && !filter.kinds.includes(step.kind)) return false;
  if (step.findings) return true;
  return !filter.findingsOnly && (filter.showNoise || !step.noise);
}

/** The steps that pass. Children of a step that does not take its place. Linear, whatever the depth. */
function stepRows(run: Run, steps: LeanStep[], filter: StepFilter, keep: string | undefined, height: number): StepRowData[] {
  const rows: StepRowData[] = [];
  const open: { row: StepRowData; at: number }[] = [];
  function closeFrom(depth: number) {
    for (let top = open.at(-1); top && top.row.step.depth >= depth; top = open.at(-1)) {
      top.row.below = rows.length - top.at - 1;
      open.pop();
    }
  }
  const prefix = keyOf({ run: run.ref });
  for (const step of steps) {
    closeFrom(step.depth);
    if (step.id !== keep && !passes(step, filter)) continue;
    const row: StepRowData = { type: "step", key: prefix + step.id, height, run, step, depth: open.length, below: 0 };
    open.push({ row, at: rows.length });
    rows.push(row);
  }
  closeFrom(0);
  return rows;
}

/** Flattens runs and their steps into what the list shows. The step in `keep` shows whatever the filter. */
export function buildRows(
  runs: Run[],
  outlines: Map<string, Outline>,
  filter: StepFilter,
  collapsed: Set<string>,
  { step: stepHeight, run: runHeight }: Heights,
  keep?: Selection,
): Row[] {
  const rows: Row[] = [];
  for (const run of runs) {
    const key = keyOf({ run: run.ref });
    rows.push({ type: "run", key, height: runHeight, run });
    if (collapsed.has(key)) continue;
    const outline = outlines.get(run.ref);
    if (!outline) {
      rows.push({ type: "loading", key: `loading ${key}`, height: stepHeight * Math.min(Math.max(run.steps, 1), 40), run });
      continue;
    }
    if (outline.error)
      rows.push({ type: "reason", key: `reason ${key}`, height: stepHeight, run, text: outline.error.slice(0, 500) });
    for (const { code, text } of outline.advice ?? []) {
      rows.push({ type: "advice", key: `advice ${code} ${key}`, height: stepHeight, run, text });
    }
    const steps = stepRows(run, outline.timeline, filter, keep?.run === run.ref ? keep.step : undefined, stepHeight);
    for (let i = 0, row = steps[0]; row; row = steps[++i]) {
      rows.push(row);
      if (row.below > 0 && collapsed.has(row.key)) i += row.below;
    }
    if (steps.length === 0) {
      const text = outline.timeline.length > 0 ? "No step of this run passes the filter." : "No steps.";
      rows.push({ type: "note", key: `note ${key}`, height: stepHeight, run, text });
    }
  }
  return rows;
}

/** The keys of the run and of every step that contains the selected one. */
export function ancestorKeys(outline: Outline, stepId: string): string[] {
  const keys = [keyOf({ run: outline.ref })];
  let at = outline.timeline.findIndex((step) => step.id === stepId);
  for (let depth = outline.timeline[at]?.depth ?? 0; depth > 0 && at >= 0; at--) {
    const step = outline.timeline[at];
    if (step && step.depth < depth) {
      depth = step.depth;
      keys.push(keyOf({ run: outline.ref, step: step.id }));
    }
  }
  return keys;
}
