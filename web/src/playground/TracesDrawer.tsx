import { ExternalLink, X } from "lucide-preact";
import { query, runUrl, setQuery } from "../lib/router";
import type { Run } from "../lib/types";
import { Panel } from "../panel/Panel";
import { Empty } from "../parts/basics";
import { StepFilters, useTimelineQuery } from "../timeline/StepFilters";
import { Timeline } from "../timeline/Timeline";
import { useElapsed } from "../timeline/useElapsed";
import { useOutlines } from "../timeline/useOutlines";

interface Props {
  runs: Run[] | undefined;
  /** Says why there is no run. */
  absent: string;
  onClose?(): void;
}

const none: Run[] = [];

/** One message's runs, live, beside the chat. */
export function TracesDrawer({ runs: recorded = none, absent, onClose }: Props) {
  const outlines = useOutlines(recorded);
  const runs = useElapsed(recorded, outlines);
  const [run] = runs;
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
        {onClose && (
          <button type="button" class="icon" aria-label="Close traces" onClick={onClose}>
            <X />
          </button>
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
