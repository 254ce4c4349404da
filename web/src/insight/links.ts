import { type Params, withQuery } from "../lib/api";
import { query, whereParams } from "../lib/router";
import type { Example, Rise } from "../lib/types";

/** The parameters of the URL that select runs, with any further conditions. */
export function selection(...more: string[]): Params {
  const { since, until } = query();
  return { since, until, where: [...new Set([...whereParams(), ...more])] };
}

export const runsUrl = (...where: string[]): string => withQuery("/runs", selection(...where));

export const issueUrl = (id: string): string => `/issues/${encodeURIComponent(id)}`;

export const stepUrl = ({ run_ref, step_id }: Example): string =>
  withQuery(`/runs/${encodeURIComponent(run_ref)}`, { step: step_id });

export const riseUrl = ({ version, previous }: Rise, agent: string): string =>
  withQuery("/versions", { by: version.key, a: previous.value, b: version.value, where: [`agent=${agent}`] });
