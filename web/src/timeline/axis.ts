import { compact } from "../lib/format";
import type { Wait } from "../lib/types";

/** Maps a time within a run to the active time before it, so that a long review takes no room. */
export function activeTime(ms: number, waits: Wait[]): number {
  let waited = 0;
  for (const wait of waits) {
    if (wait.start_ms >= ms) break;
    waited += Math.min(wait.duration_ms, ms - wait.start_ms);
  }
  return ms - waited;
}

export interface Axis {
  max: number;
  ticks: { value: number; label: string }[];
}

const clockSteps = [15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 21_600, 43_200].map((seconds) => seconds * 1000);

/** The smallest of 1, 2 and 5 times a power of ten that is at least `least`. */
export function roundStep(least: number): number {
  const power = 10 ** Math.floor(Math.log10(least));
  return ([1, 2, 5].find((factor) => factor * power >= least) ?? 10) * power;
}

function timeLabel(ms: number, step: number): string {
  if (step >= 3_600_000) return `${+(ms / 3_600_000).toFixed(1)}h`;
  if (step >= 60_000) return `${ms / 60_000}m`;
  return step >= 500 || ms >= 1000 ? `${ms / 1000}s` : `${ms}ms`;
}

export function makeAxis(unit: "time" | "tokens", largest: number): Axis {
  const max = Math.max(largest, 1);
  const least = Math.max(max / 6, 1);
  const step = (unit === "time" && least > 10_000 && clockSteps.find((clock) => clock >= least)) || roundStep(least);
  const ticks: Axis["ticks"] = [];
  for (let value = 0; value <= max; value += step) {
    ticks.push({ value, label: value === 0 ? "0" : unit === "time" ? timeLabel(value, step) : compact(value) });
  }
  return { max, ticks };
}
