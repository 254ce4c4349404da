import { useEffect } from "preact/hooks";
import { get, runApi } from "../lib/api";
import { useLoad } from "../lib/live";
import { navigate, query, runUrl } from "../lib/router";
import type { Run } from "../lib/types";
import { Empty } from "../parts/basics";

/** The start of a random id can be nothing but that. "job-1" may be the whole id of a run that is gone, and not the start of "job-12". */
export const isMeant = (asked: string, { ref }: Run): boolean =>
  ref === asked || (asked.length >= 6 && /^[\da-f-]{16,}$/i.test(ref));

export function NoSuchRun({ asked, found }: { asked: string; found: Run }) {
  return (
    <Empty title={`There is no run ${asked}`}>
      It may have been deleted. The id of another starts the same: <a href={runUrl(found, query().step)}>{found.ref}</a>.
    </Empty>
  );
}

/** /runs/ID leads to the run within its session. */
export function RunRedirect({ runRef }: { runRef: string }) {
  const { data: run, error } = useLoad(runRef, (signal) => get<Run>(`${runApi(runRef)}?view=summary`, signal), false);
  const meant = run && isMeant(runRef, run);
  useEffect(() => {
    if (meant) navigate(runUrl(run, query().step), true);
  }, [meant, run]);
  if (run && !meant) return <NoSuchRun asked={runRef} found={run} />;
  return error ? <Empty title="This run cannot be shown">{error}</Empty> : null;
}
