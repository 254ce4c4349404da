import type { Run } from "../lib/types";
import type { Selection } from "../timeline/rows";
import type { Outlines } from "../timeline/useOutlines";
import { RunPanel } from "./RunPanel";
import { StepPanel } from "./StepPanel";

interface Props {
  runs: Run[];
  outlines: Outlines;
  selection: Selection | undefined;
  onSelect(selection?: Selection): void;
  onDeleted(): void;
}

/** The details of whatever a timeline has selected. */
export function Panel({ runs, outlines, selection, onSelect, onDeleted }: Props) {
  const run = runs.find(({ ref }) => ref === selection?.run);
  if (!run) return null;
  const outline = outlines.byRun.get(run.ref);
  if (!selection?.step) return <RunPanel key={run.ref} run={run} outline={outline} onSelect={onSelect} onDeleted={onDeleted} />;
  return (
    <StepPanel
      run={run}
      stepId={selection.step}
      lean={outline?.timeline.find(({ id }) => id === selection.step)}
      onSelect={onSelect}
    />
  );
}
