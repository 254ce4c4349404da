import { useEffect, useRef, useState } from "preact/hooks";
import { Where } from "../insight/Where";
import { events, messageOf, withQuery } from "../lib/api";
import { plural } from "../lib/format";
import { useCan } from "../lib/me";
import { query, runUrl, setQuery, useTitle, visit, whereParams } from "../lib/router";
import type { Hit } from "../lib/types";
import { Ago, Empty, Notice } from "../parts/basics";
import { KindIcon } from "../parts/kinds";
import { useRowKeys } from "./List";

const batch = 100;
const maxBatch = 1000;

export function SearchPage() {
  const text = query().q ?? "";
  useTitle(`Search: ${text}`);
  useRowKeys();
  if (!useCan("viewer")) return <Empty title="Search needs the viewer role" />;
  return text ? <Results key={visit() + text + whereParams()} text={text} /> : <Empty title="Type in the search box above" />;
}

function Results({ text }: { text: string }) {
  const [hits, setHits] = useState<Hit[]>([]);
  // How many are shown is in the URL, so that coming back finds the same place.
  const wanted = Math.max(batch, Math.floor(Number(query().show)) || 0);
  const [state, setState] = useState<"searching" | "done" | "cancelled">("searching");
  const [error, setError] = useState("");
  const abort = useRef(new AbortController());
  useEffect(() => {
    abort.current = new AbortController();
    const { signal } = abort.current;
    setState("searching");
    (async () => {
      try {
        for (let offset = hits.length, expected = offset; offset === expected && offset < wanted; ) {
          const limit = Math.min(maxBatch, wanted - offset);
          expected += limit;
          for await (const hit of events<Hit>(withQuery("/api/search", { q: text, limit, offset, where: whereParams() }), {
            signal,
          })) {
            setHits((old) => [...old, hit]);
            offset++;
          }
        }
      } catch (failure) {
        if (!signal.aborted) setError(messageOf(failure));
      }
      setState(signal.aborted ? "cancelled" : "done");
    })();
    return () => abort.current.abort();
  }, [text, wanted]);

  const more = state === "done" && hits.length === wanted;
  const found = plural(hits.length, "match", "matches");
  return (
    <div class="page narrow">
      <header class="page-head">
        <h1>Results for “{text}”</h1>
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
      <div class="toolbar">
        <Where />
      </div>
      <Notice tone="bad">{error}</Notice>
      <div class="sheet">
        {hits.map((hit, i) => (
          <a
            key={i}
            class="hit row-link"
            href={runUrl({ ref: hit.run_ref, session_ref: hit.session_ref }, hit.step_id, hit.match)}
          >
            <div class="line">
              <KindIcon kind={hit.step_id ? hit.kind : "agent"} />
              <strong class="clip">{hit.name || "Run"}</strong>
              <span class="badge">{hit.field}</span>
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
      {hits.length > 0 && (
        <p class="muted">A passage that a run repeats, such as an earlier message, is listed where it first appears.</p>
      )}
      {more && (
        <footer class="pager">
          <button type="button" onClick={() => setQuery({ show: wanted + batch })}>
            Show older matches
          </button>
        </footer>
      )}
    </div>
  );
}
