import { useEffect, useMemo, useState } from "preact/hooks";
import { serverNow } from "../lib/api";
import { isActive } from "../lib/status";
import type { Run } from "../lib/types";
import type { Outlines } from "./useOutlines";

/** A run as of now. What has passed since its last event is a wait if it is waiting, and otherwise work. */
function elapse(run: Run, now: number): Run {
  const more = Math.max(0, now - Date.parse(run.ended_at));
  const part = run.status === "waiting" ? "review_ms" : "active_ms";
  return { ...run, duration_ms: run.duration_ms + more, [part]: run[part] + more };
}

/** Keeps the times of the runs that have an open step going. One that is merely silent may be over already. */
export function useElapsed(runs: Run[], { byRun }: Outlines): Run[] {
  const open = useMemo(
    () => runs.filter((run) => isActive(run.status) && byRun.get(run.ref)?.timeline.some(({ status }) => status === "running")),
    [runs, byRun],
  );
  const [second, setSecond] = useState(0);
  const ticking = open.length > 0;
  useEffect(() => {
    const timer = ticking ? setInterval(() => setSecond((n) => n + 1), 1000) : undefined;
    return () => clearInterval(timer);
  }, [ticking]);
  return useMemo(
    () => (ticking ? runs.map((run) => (open.includes(run) ? elapse(run, serverNow()) : run)) : runs),
    [runs, open, second],
  );
}

/** How long a step has taken, which for an open one is up to its run's present. */
export const stepTime = (step: { status: string; start_ms: number; duration_ms: number }, run: Run): number =>
  step.status === "running" ? Math.max(step.duration_ms, run.duration_ms - step.start_ms) : step.duration_ms;
