import { CircleAlert, Lightbulb } from "lucide-preact";
import { useEffect, useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { percent } from "../lib/format";
import { useKeys } from "../lib/live";
import { usePhone } from "../lib/screen";
import type { Run } from "../lib/types";
import { VirtualList } from "../parts/VirtualList";
import { type Axis, makeAxis } from "./axis";
import { RunHeader } from "./RunHeader";
import { ancestorKeys, buildRows, heights, keyOf, type Row, type Selection, type StepFilter } from "./rows";
import { type Bars, StepRow } from "./StepRow";
import { getOutline, type Outlines } from "./useOutlines";

interface Props {
  runs: Run[];
  outlines: Outlines;
  filter: StepFilter;
  bars: Bars;
  selection: Selection | undefined;
  onSelect(selection?: Selection): void;
}

const selectionOf = (row: Row): Selection => ({ run: row.run.ref, step: row.type === "step" ? row.step.id : undefined });
const selectable = (row: Row): boolean => row.type === "run" || row.type === "step";

/** Runs and their steps. Each run starts at zero, and all share one scale. */
export function Timeline({ runs, outlines, filter, bars, selection, onSelect }: Props) {
  const { byRun, want } = outlines;
  const [collapsed, setCollapsed] = useState(new Set<string>());
  const { run: selectedRun, step: selectedStep } = selection ?? {};
  const selectedKey = selection && keyOf(selection);
  const sizes = usePhone() ? heights.phone : heights.desk;
  const rows = useMemo(
    () => buildRows(runs, byRun, filter, collapsed, sizes, selectedRun ? { run: selectedRun, step: selectedStep } : undefined),
    [runs, byRun, filter, collapsed, sizes, selectedRun, selectedStep],
  );
  const axis = useMemo(() => {
    let largest = 0;
    for (const run of runs) {
      if (bars !== "tokens") largest = Math.max(largest, run.active_ms);
      else
        for (const step of byRun.get(run.ref)?.timeline ?? [])
          if (step.counted !== "below") largest = Math.max(largest, step.tokens ?? 0);
    }
    return makeAxis(bars === "tokens" ? "tokens" : "time", largest);
  }, [runs, byRun, bars]);

  useEffect(() => {
    if (selectedRun) want(selectedRun);
  }, [selectedRun, want]);
  // Only a new selection opens its ancestors; new steps must not undo a collapse.
  useLayoutEffect(() => {
    const outline = byRun.get(selectedRun ?? "");
    if (!outline || !selectedStep || collapsed.size === 0) return;
    const ancestors = new Set(ancestorKeys(outline, selectedStep));
    setCollapsed(new Set([...collapsed].filter((key) => !ancestors.has(key))));
  }, [selectedKey]);

  function fold(key: string, closed: boolean) {
    const next = new Set(collapsed);
    if (closed) next.add(key);
    else next.delete(key);
    setCollapsed(next);
  }
  async function selectSlowest(run: Run) {
    const outline = byRun.get(run.ref) ?? (await getOutline(run.ref));
    onSelect({ run: run.ref, step: outline.timeline[outline.slowest?.index ?? -1]?.id });
  }

  // Closing the panel keeps the place from which the keys go on.
  const lastKey = useRef(selectedKey);
  lastKey.current = selectedKey ?? lastKey.current;
  const position = () => rows.findIndex((row) => row.key === lastKey.current);
  const go = (row: Row | undefined) => row && onSelect(selectionOf(row));
  function enter(event: KeyboardEvent) {
    if ((event.key !== "Enter" && event.key !== " ") || (event.target as Element).closest("button")) return;
    event.preventDefault();
    if (selection) document.querySelector<HTMLElement>("aside .panel-body")?.focus();
    else go(rows[Math.max(0, position())]);
  }
  function move(by: number) {
    if (selection?.step && !byRun.has(selection.run)) return; // The selected row has not come yet.
    let at = position() + by;
    for (let row = rows[at]; row && !selectable(row); row = rows[at]) at += by;
    go(rows[at]);
  }
  function collapseOrLeave() {
    const at = position();
    const row = rows[at];
    if (!row) return;
    if (row.type !== "step" || (row.below > 0 && !collapsed.has(row.key))) return fold(row.key, true);
    go(rows.findLast((other, i) => i < at && (other.type === "run" || (other.type === "step" && other.depth < row.depth))));
  }
  useKeys({
    j: () => move(1),
    k: () => move(-1),
    ArrowDown: () => move(1),
    ArrowUp: () => move(-1),
    ArrowLeft: collapseOrLeave,
    ArrowRight: () => selectedKey && fold(selectedKey, false),
    Home: () => go(rows[0]),
    End: () => go(rows.findLast(selectable)),
    Escape: () => onSelect(),
  });

  function draw(row: Row) {
    const shared = {
      selected: row.key === selectedKey,
      collapsed: collapsed.has(row.key),
      bars,
      axis,
      onSelect: () => go(row),
      onToggle: () => fold(row.key, !collapsed.has(row.key)),
    };
    switch (row.type) {
      case "run":
        return <RunHeader {...shared} run={row.run} onSlowest={() => selectSlowest(row.run)} />;
      case "step":
        return <StepRow {...shared} row={row} waits={byRun.get(row.run.ref)?.waits ?? []} />;
      case "loading":
        return <Loading runRef={row.run.ref} outlines={outlines} />;
      case "reason":
      case "advice":
        return (
          <button type="button" class={`row-note ${row.type}`} tabIndex={-1} onClick={shared.onSelect}>
            {row.type === "advice" ? <Lightbulb /> : <CircleAlert />}
            <span class="clip">{row.text}</span>
          </button>
        );
      case "note":
        return <div class="row-note">{row.text}</div>;
    }
  }
  const [, firstTick] = axis.ticks;
  return (
    <div class="timeline" data-bars={bars} style={{ "--tick": percent(firstTick?.value ?? axis.max, axis.max) }}>
      <VirtualList
        label="Runs and steps"
        role="tree"
        head={<AxisHead axis={axis} bars={bars} />}
        rows={rows}
        reveal={selectedKey}
        onKeyDown={enter}
      >
        {draw}
      </VirtualList>
    </div>
  );
}

function AxisHead({ axis, bars }: { axis: Axis; bars: Bars }) {
  return (
    <div class="step axis">
      <span class="step-name">Step</span>
      <span class="step-tokens">Tokens</span>
      <span class="step-duration">Duration</span>
      {bars !== "none" && (
        <div class="track">
          {axis.ticks.map(({ value, label }) => (
            <span key={value} style={{ left: percent(value, axis.max) }}>
              {label}
            </span>
          ))}
        </div>
      )}
    </div>
  );
}

/** Stands in for a run's steps, and asks for them once it scrolls into view. */
function Loading({ runRef, outlines: { want, error } }: { runRef: string; outlines: Outlines }) {
  useLayoutEffect(() => want(runRef), [runRef, want]);
  return <div class="row-note">{error || "Loading steps…"}</div>;
}
