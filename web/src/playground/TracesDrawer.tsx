import { ExternalLink } from "lucide-preact";
import { useMemo } from "preact/hooks";
import { query, runUrl, setQuery } from "../lib/router";
import type { Run } from "../lib/types";
import { Panel } from "../panel/Panel";
import { Empty } from "../parts/basics";
import { StepFilters, useTimelineQuery } from "../timeline/StepFilters";
import { Timeline } from "../timeline/Timeline";
import { useOutlines } from "../timeline/useOutlines";

/** One message's run, live, beside the chat. `absent` says why there is none. */
export function TracesDrawer({ run, absent }: { run: Run | undefined; absent: string }) {
  const runs = useMemo(() => (run ? [run] : []), [run]);
  const outlines = useOutlines(runs);
  const { filter, selection, select } = useTimelineQuery();
  const bars = query().bars !== "none";
  return (
    <section class="drawer" aria-label="Traces">
      <header class="line">
        <h2 class="grow">Traces</h2>
        <label class="line">
          <input
            type="checkbox"
            role="switch"
            aria-checked={bars}
            checked={bars}
            onChange={() => setQuery({ bars: bars ? "none" : "" })}
          />
          Timeline
        </label>
        {run && (
          <a class="button icon" href={runUrl(run)} title="Open in its session" aria-label="Open in its session">
            <ExternalLink />
          </a>
        )}
      </header>
      {run ? (
        <>
          <StepFilters runs={runs} outlines={outlines} filter={filter} />
          <Timeline
            runs={runs}
            outlines={outlines}
            filter={filter}
            bars={bars ? "time" : "none"}
            selection={selection}
            onSelect={select}
          />
          <Panel runs={runs} outlines={outlines} selection={selection} onSelect={select} onDeleted={() => select()} />
        </>
      ) : (
        <Empty title="No run to show">{absent}</Empty>
      )}
    </section>
  );
}
