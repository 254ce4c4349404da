import { useCallback, useEffect, useRef, useState } from "preact/hooks";
import { get, messageOf, runApi } from "../lib/api";
import { rest } from "../lib/live";
import type { Outline, Run } from "../lib/types";

export interface Outlines {
  byRun: Map<string, Outline>;
  error: string;
  /** Loads a run's steps, and keeps them current from then on. */
  want(ref: string): void;
}

export const getOutline = (ref: string, signal?: AbortSignal): Promise<Outline> => get(`${runApi(ref)}?view=lean`, signal);

// A status can change by idle time alone, with no new revision.
const versionOf = (run: Run): string => `${run.revision} ${run.status}`;

/** Holds the steps of the runs that have come into view, with one request at a time for each. */
export function useOutlines(runs: Run[]): Outlines {
  const [byRun, setByRun] = useState(new Map<string, Outline>());
  const [error, setError] = useState("");
  const loads = useRef(new Map<string, { version: string; busy: boolean }>()).current;
  const latest = useRef(runs);
  latest.current = runs;

  const update = useCallback(
    async (run: Run) => {
      const load = loads.get(run.ref);
      if (!load || load.busy || load.version === versionOf(run)) return;
      load.busy = true;
      const start = performance.now();
      try {
        const outline = await getOutline(run.ref);
        load.version = versionOf(run);
        setByRun((old) => new Map(old).set(run.ref, outline));
        setError("");
      } catch (failure) {
        setError(messageOf(failure));
      }
      await rest(start);
      load.busy = false;
      const newer = latest.current.find(({ ref }) => ref === run.ref);
      if (newer && newer !== run) update(newer);
    },
    [loads],
  );
  useEffect(() => {
    for (const run of runs) update(run);
  }, [runs, update]);
  const want = useCallback(
    (ref: string) => {
      if (!loads.has(ref)) loads.set(ref, { version: "", busy: false });
      const run = latest.current.find((run) => run.ref === ref);
      if (run) update(run);
    },
    [loads, update],
  );
  return { byRun, error, want };
}
