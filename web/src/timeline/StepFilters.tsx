import { Eye, EyeOff, TriangleAlert } from "lucide-preact";
import { useMemo } from "preact/hooks";
import { count, plural } from "../lib/format";
import { query, setQuery } from "../lib/router";
import type { Kind, Run } from "../lib/types";
import { allKinds, kinds } from "../parts/kinds";
import type { Selection, StepFilter } from "./rows";
import type { Outlines } from "./useOutlines";

/** The step filter and the selection, which live in the URL. */
export function useTimelineQuery(): {
  filter: StepFilter;
  selection: Selection | undefined;
  select(selection?: Selection): void;
} {
  const { kind = "", findings, noise, run, step } = query();
  const filter = useMemo(
    () => ({
      kinds: allKinds.filter((name) => kind.split(",").includes(name)),
      findingsOnly: Boolean(findings),
      showNoise: Boolean(noise),
    }),
    [kind, findings, noise],
  );
  function select(next?: Selection) {
    // What a search found was in the step that it opened.
    setQuery({ run: next?.run, step: next?.step, find: "" });
  }
  return { filter, selection: run ? { run, step } : undefined, select };
}

export function StepFilters({ runs, outlines, filter }: { runs: Run[]; outlines: Outlines; filter: StepFilter }) {
  const sum = (of: (run: Run) => number) => runs.reduce((total, run) => total + of(run), 0);
  const findings = sum((run) => run.errors + run.warnings);
  const noise = useMemo(
    () =>
      runs.reduce(
        (total, run) =>
          total + (outlines.byRun.get(run.ref)?.timeline.filter((step) => step.noise && !step.findings).length ?? 0),
        0,
      ),
    [runs, outlines.byRun],
  );
  const toggle = (kind: Kind) =>
    setQuery({ kind: allKinds.filter((other) => filter.kinds.includes(other) !== (other === kind)).join(",") });
  return (
    <fieldset class="chips" aria-label="Filter steps">
      {allKinds.map((kind) => {
        const { Icon, label } = kinds[kind];
        const n = sum((run) => run.kinds?.[kind] ?? 0);
        const on = filter.kinds.includes(kind);
        return (
          (n > 0 || on) && (
            <button key={kind} type="button" data-kind={kind} aria-pressed={on} onClick={() => toggle(kind)}>
              <Icon />
              {label} <small>{count(n)}</small>
            </button>
          )
        );
      })}
      {(findings > 0 || filter.findingsOnly) && (
        <button
          type="button"
          data-kind="review"
          aria-pressed={filter.findingsOnly}
          onClick={() => setQuery({ findings: filter.findingsOnly ? "" : 1 })}
        >
          <TriangleAlert />
          Findings <small>{count(findings)}</small>
        </button>
      )}
      {noise > 0 && (
        <button
          type="button"
          data-kind="other"
          aria-pressed={filter.showNoise}
          onClick={() => setQuery({ noise: filter.showNoise ? "" : 1 })}
        >
          {filter.showNoise ? <Eye /> : <EyeOff />}
          {plural(noise, "framework step")}
        </button>
      )}
    </fieldset>
  );
}
