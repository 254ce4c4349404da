import { useEffect, useRef, useState } from "preact/hooks";
import { events, messageOf, withQuery } from "../lib/api";
import { plural } from "../lib/format";
import { query, runUrl, useTitle } from "../lib/router";
import type { Hit } from "../lib/types";
import { Ago, Empty, Notice } from "../parts/basics";
import { KindIcon } from "../parts/kinds";
import { useRowKeys } from "./List";

const batch = 100;

/** Each model call repeats the history before it. Equal matches in a run are listed once, as the oldest of them. */
function foldRepeats(hits: Hit[]): [key: string, hit: Hit, times: number][] {
  const groups = Map.groupBy(hits, (hit) => JSON.stringify([hit.run_ref, hit.before, hit.match, hit.after]));
  return [...groups].map(([key, equal]) => [key, equal.reduce((_, older) => older), equal.length]);
}

export function SearchPage() {
  const text = query().q ?? "";
  useTitle(`Search: ${text}`);
  useRowKeys();
  return text ? <Results key={text} text={text} /> : <Empty title="Type in the search box above" />;
}

function Results({ text }: { text: string }) {
  const [hits, setHits] = useState<Hit[]>([]);
  const [offset, setOffset] = useState(0);
  const [state, setState] = useState<"searching" | "done" | "cancelled">("searching");
  const [error, setError] = useState("");
  const abort = useRef(new AbortController());
  useEffect(() => {
    abort.current = new AbortController();
    const { signal } = abort.current;
    setState("searching");
    (async () => {
      try {
        for await (const hit of events<Hit>(withQuery("/api/search", { q: text, limit: batch, offset }), { signal })) {
          setHits((old) => [...old, hit]);
        }
      } catch (failure) {
        if (!signal.aborted) setError(messageOf(failure));
      }
      setState(signal.aborted ? "cancelled" : "done");
    })();
    return () => abort.current.abort();
  }, [text, offset]);

  const more = state === "done" && hits.length === offset + batch;
  const found = plural(hits.length, "match", "matches");
  return (
    <div class="page narrow">
      <header class="page-head">
        <h1 class="clip">Results for “{text}”</h1>
        <span class="muted nowrap" role="status">
          {
            {
              searching: `Searching… ${found}`,
              cancelled: `Cancelled after ${found}`,
              done: `${more ? "First " : ""}${found}, newest first`,
            }[state]
          }
        </span>
        {state === "searching" && (
          <button type="button" onClick={() => abort.current.abort()}>
            Cancel
          </button>
        )}
      </header>
      <Notice tone="bad">{error}</Notice>
      <div class="sheet">
        {foldRepeats(hits).map(([key, hit, times]) => (
          <a key={key} class="hit row-link" href={runUrl({ ref: hit.run_ref, session_ref: hit.session_ref }, hit.step_id)}>
            <div class="line">
              <KindIcon kind={hit.kind || "agent"} />
              <strong class="clip">{hit.name || "Run"}</strong>
              <span class="badge">{hit.field}</span>
              {times > 1 && <span class="badge">{times} times</span>}
              <code class="clip muted grow">{hit.run_ref}</code>
              <span class="muted nowrap">
                <Ago at={hit.at} />
              </span>
            </div>
            <p>
              {hit.before}
              <mark>{hit.match}</mark>
              {hit.after}
            </p>
          </a>
        ))}
        {state === "done" && hits.length === 0 && !error && (
          <Empty title="Nothing found">Search looks for this exact text, in any case.</Empty>
        )}
      </div>
      {more && (
        <footer class="pager">
          <button type="button" onClick={() => setOffset(hits.length)}>
            Show older matches
          </button>
        </footer>
      )}
    </div>
  );
}
