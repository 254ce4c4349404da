import { ThumbsDown, ThumbsUp, X } from "lucide-preact";
import { useState } from "preact/hooks";
import { post, runApi, withQuery } from "../lib/api";
import { ago } from "../lib/format";
import { type Action, useAction } from "../lib/live";
import { useCan } from "../lib/me";
import type { Label, Run } from "../lib/types";
import { Section } from "../panel/parts";
import { Notice } from "../parts/basics";

/** An empty value takes the label away. The page learns of the change as of any other. */
const setLabel = (run: Run, name: string, value: string | number, note = ""): Promise<Run> =>
  post(`${runApi(run.ref)}/labels`, { name, value, note });

const useCanLabel = (run: Run): boolean => useCan("operator") && run.run_id !== null;

/** Sets a run's outcome. Pressing the one that is set takes it away. */
export function Outcome({ run }: { run: Run }) {
  const saving = useAction();
  if (!useCanLabel(run)) return null;
  const choice = (outcome: string, label: string, Icon: typeof ThumbsUp) => (
    <button
      type="button"
      data-tone={run.labels.outcome === outcome ? outcome : undefined}
      aria-pressed={run.labels.outcome === outcome}
      onClick={() => saving.run(() => setLabel(run, "outcome", run.labels.outcome === outcome ? "" : outcome))}
    >
      <Icon />
      {label}
    </button>
  );
  return (
    <>
      <fieldset class="toolbar outcome" aria-label="Outcome">
        {choice("good", "Good", ThumbsUp)}
        {choice("bad", "Bad", ThumbsDown)}
      </fieldset>
      <Notice tone="bad">{saving.error}</Notice>
    </>
  );
}

const runsWith = (condition: string): string => withQuery("/runs", { where: [condition] });

/** A run's labels, and the way to set them. */
export function Labels({ run }: { run: Run }) {
  const saving = useAction();
  const canLabel = useCanLabel(run);
  const labels = Object.entries(run.labels);
  if (!canLabel && labels.length === 0) return null;
  const about = (label: Label | undefined) =>
    label && [label.note, `${label.source}, ${ago(label.at)}`].filter(Boolean).join(" · ");
  return (
    <Section title="Labels">
      <Outcome run={run} />
      {labels.map(([name, value]) => (
        <div key={name} class="line label">
          <p class="grow">
            <a href={runsWith(`label.${name}=${value}`)}>
              {name}={String(value)}
            </a>{" "}
            <span class="muted">{about(run.label_details?.find((label) => label.name === name))}</span>
          </p>
          {canLabel && (
            <button
              type="button"
              class="icon small"
              aria-label={`Remove the label ${name}`}
              onClick={() => saving.run(() => setLabel(run, name, ""))}
            >
              <X />
            </button>
          )}
        </div>
      ))}
      {canLabel && <NewLabel run={run} saving={saving} />}
      <Notice tone="bad">{saving.error}</Notice>
    </Section>
  );
}

const noLabel = { name: "", value: "", note: "" };

function NewLabel({ run, saving }: { run: Run; saving: Action }) {
  const [draft, setDraft] = useState(noLabel);
  function submit(event: Event) {
    event.preventDefault();
    const value = draft.value.trim();
    saving.run(async () => {
      await setLabel(run, draft.name.trim(), /^-?(0|[1-9]\d{0,14})(\.\d+)?$/.test(value) ? Number(value) : value, draft.note);
      setDraft(noLabel);
    });
  }
  const field = (name: keyof typeof draft, placeholder: string) => (
    <input
      aria-label={`Label ${name}`}
      placeholder={placeholder}
      required={name !== "note"}
      value={draft[name]}
      onInput={({ currentTarget: { value } }) => setDraft((earlier) => ({ ...earlier, [name]: value }))}
    />
  );
  return (
    <details>
      <summary>Add a label or score</summary>
      <form class="new-label" onSubmit={submit}>
        {field("name", "Name")}
        {field("value", "Text or number")}
        {field("note", "Note, if any")}
        <button type="submit">Add label</button>
      </form>
    </details>
  );
}

/** Keys that mean something else unless they are marked as an attribute's. */
const reserved = /^(agent|user|session|status|model|tool|finding|issue)$|^(label|attribute)\./;

/** A run's attributes, each leading to the runs that share it. */
export function RunAttributes({ run }: { run: Run }) {
  const attributes = Object.entries(run.attributes);
  if (attributes.length === 0) return null;
  return (
    <Section title="Run attributes">
      <div class="toolbar about">
        {attributes.map(([key, value]) => (
          <a key={key} href={runsWith(`${reserved.test(key) ? "attribute." : ""}${key}=${value}`)}>
            {key}={value}
          </a>
        ))}
      </div>
    </Section>
  );
}
