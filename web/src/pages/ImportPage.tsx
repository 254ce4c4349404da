import { Upload } from "lucide-preact";
import { useEffect, useState } from "preact/hooks";
import { messageOf, request, withQuery } from "../lib/api";
import { count, plural } from "../lib/format";
import { isTyping, refresh, useEvent } from "../lib/live";
import { useCan } from "../lib/me";
import { navigate, useTitle } from "../lib/router";
import type { ImportResult } from "../lib/types";
import { Empty, Notice } from "../parts/basics";
import { CodingAgentsOffer, DemoOffer, FrameworkOffer } from "../parts/offers";

interface Outcome {
  name: string;
  result?: ImportResult;
  error?: string;
}

/** Files dropped on any page wait here until the import page takes them. */
const dropped: File[] = [];
const droppedEvent = "agentcol:dropped";
const pasted = (text: string): File => new File([text], "pasted text");
const maxListed = 20;

/** Makes the whole window take dropped files. */
export function DropTarget() {
  const [over, setOver] = useState(false);
  const hasFiles = (event: DragEvent) => event.dataTransfer?.types.includes("Files");
  useEvent(window, "dragover", (event: DragEvent) => {
    if (!hasFiles(event)) return;
    event.preventDefault();
    setOver(true);
  });
  useEvent(window, "dragleave", (event: DragEvent) => event.relatedTarget || setOver(false));
  useEvent(window, "drop", (event: DragEvent) => {
    if (!hasFiles(event)) return;
    event.preventDefault();
    setOver(false);
    dropped.push(...(event.dataTransfer?.files ?? []));
    if (location.pathname === "/import") dispatchEvent(new Event(droppedEvent));
    else navigate("/import");
  });
  return over ? <div class="drop-overlay">Drop to import</div> : null;
}

export function ImportPage() {
  useTitle("Import");
  const [text, setText] = useState("");
  const [outcomes, setOutcomes] = useState<Outcome[]>([]);

  async function upload(files: File[]) {
    for (const file of files) {
      const pending: Outcome = { name: file.name };
      setOutcomes((old) => [pending, ...old]);
      const outcome = await request(withQuery("/api/import", { name: file.name }), { method: "POST", body: file })
        .then(async (response): Promise<Outcome> => ({ ...pending, result: await response.json() }))
        .catch((error: unknown) => ({ ...pending, error: messageOf(error) }));
      setOutcomes((old) => old.map((other) => (other === pending ? outcome : other)));
      refresh();
    }
  }
  useEvent(window, droppedEvent, () => upload(dropped.splice(0)));
  useEffect(() => void dispatchEvent(new Event(droppedEvent)), []);
  useEvent(window, "paste", (event: ClipboardEvent) => {
    if (event.clipboardData?.files.length) upload([...event.clipboardData.files]);
    else if (!isTyping(event)) setText(event.clipboardData?.getData("text") ?? "");
  });
  function choose({ currentTarget: input }: { currentTarget: HTMLInputElement }) {
    upload([...(input.files ?? [])]);
    input.value = "";
  }

  if (!useCan("operator")) return <Empty title="Importing needs the operator role" />;
  return (
    <div class="page narrow">
      <header class="page-head">
        <h1>Import a trace</h1>
      </header>
      <label class="drop-zone">
        <Upload />
        <strong>Drop files here, or choose them</strong>
        <span class="muted">
          Agent events, OTLP, a session file of Claude Code, Codex or Gemini CLI, an ATIF trajectory, or an agentmaker database.
          Secrets are masked as they are on ingest.
        </span>
        <input type="file" multiple aria-label="Trace files" onChange={choose} />
      </label>
      <textarea
        class="code"
        rows={8}
        aria-label="Trace text"
        placeholder="Or paste a trace"
        spellcheck={false}
        value={text}
        onInput={(event) => setText(event.currentTarget.value)}
      />
      <footer class="pager">
        <button type="button" class="primary" disabled={!text.trim()} onClick={() => upload([pasted(text)])}>
          Import text
        </button>
      </footer>
      {outcomes.map((outcome, i) => (
        <Report key={outcomes.length - i} {...outcome} />
      ))}
      <CodingAgentsOffer />
      <FrameworkOffer />
      <DemoOffer />
    </div>
  );
}

function Report({ name, result, error }: Outcome) {
  if (!result) return <Notice tone={error ? "bad" : undefined}>{`${name}: ${error ?? "importing…"}`}</Notice>;
  const { rejected } = result;
  const refused = rejected.length + (result.more_rejected ?? 0);
  const passedOver = Object.entries(result.passed_over ?? {}).map(([type, n = 0]) => `${type} (${count(n)})`);
  const counts = [
    plural(result.new, "new record"),
    `${count(result.already_stored)} already stored`,
    `${count(refused)} rejected`,
    result.deleted_before && `${count(result.deleted_before)} left out as deleted`,
    result.skipped_metrics && `${plural(result.skipped_metrics, "request")} of metrics skipped`,
  ];
  return (
    <Notice tone={result.accepted === 0 ? "bad" : refused > 0 ? "warn" : "good"}>
      <strong>
        {name}: {counts.filter(Boolean).join(", ")}
      </strong>
      {result.accepted > 0 && result.runs.length === 0 && !result.deleted_before && (
        <p>None of it is an agent's step, so no run is listed.</p>
      )}
      {passedOver.length > 0 && <p>Passed over records that are unknown or unfinished: {passedOver.join(", ")}.</p>}
      {rejected.slice(0, maxListed).map(({ line, error }, i) => (
        <p key={i}>{line > 0 ? `Line ${line}: ${error}` : error}</p>
      ))}
      {refused > maxListed && <p>And {count(refused - maxListed)} more.</p>}
      <div class="line wrap">
        {result.runs.slice(0, maxListed).map((ref) => (
          <a key={ref} class="clip" href={`/runs/${encodeURIComponent(ref)}`}>
            Open run {ref}
          </a>
        ))}
        {result.runs.length > maxListed && <a href="/runs">All runs</a>}
      </div>
    </Notice>
  );
}
