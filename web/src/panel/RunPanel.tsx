import { Download, GitCompareArrows } from "lucide-preact";
import { Labels, RunAttributes } from "../insight/Labels";
import { download, request, runApi, withQuery } from "../lib/api";
import { cost, dateTime, plural, runTitle, tokens } from "../lib/format";
import { parseExact } from "../lib/json";
import { useAction, useLoad } from "../lib/live";
import { useCan } from "../lib/me";
import { isActive } from "../lib/status";
import type { Outline, Run } from "../lib/types";
import { FindingBadge, Id, Notice, Status } from "../parts/basics";
import { DeleteButton } from "../parts/Dialog";
import { cannotStop } from "../parts/StopButton";
import { runTimes } from "../timeline/RunHeader";
import type { Selection } from "../timeline/rows";
import { TokensSection } from "../tokens/TokensSection";
import { Payload } from "./Conversation";
import { DiagnosisSection } from "./Diagnosis";
import { Facts, Frame, Section, usageFacts } from "./parts";
import { Value } from "./Value";

const formats = { jsonl: "JSONL", otlp: "OTLP JSON", atif: "ATIF", markdown: "Markdown" };
const maxListed = 30;

/** A run's whole prompt and answer. */
async function getExchange(ref: string, signal: AbortSignal): Promise<Pick<Outline, "input" | "output">> {
  return parseExact(await (await request(`${runApi(ref)}?view=lean&limit=1`, { signal })).text());
}

interface Props {
  run: Run;
  outline: Outline | undefined;
  onSelect(selection?: Selection): void;
  onDeleted(): void;
}

export function RunPanel({ run, outline, onSelect, onDeleted }: Props) {
  const saving = useAction();
  const viewer = useCan("viewer");
  const active = isActive(run.status);
  const { data: exchange } = useLoad(run.status, (signal) => getExchange(run.ref, signal), false);
  const steps = outline?.timeline ?? [];
  const flagged = steps.filter((step) => step.findings);
  const tally = (counted: string, what: string) => {
    const n = steps.filter((step) => step.counted === counted).length;
    return n > 0 && `${plural(n, "step")} ${what}`;
  };
  const counting = [
    tally("counted", "counted"),
    tally("below", "left out as repeats"),
    tally("missing", "without usage"),
    run.unpriced_calls > 0 && `${plural(run.unpriced_calls, "step")} without a full price`,
  ];
  const heading = (
    <>
      <h2 class="clamp">{runTitle(run)}</h2>
      <Status status={run.status} />
    </>
  );
  return (
    <Frame label="Run details" heading={heading} onClose={() => onSelect()}>
      <div class="actions">
        {Object.entries(formats).map(([format, label]) => (
          <button
            key={format}
            type="button"
            title={`Download as ${label}`}
            onClick={() => saving.run(() => download(`${runApi(run.ref)}/export?format=${format}`))}
          >
            <Download />
            {label}
          </button>
        ))}
        <a
          class="button icon"
          href={withQuery("/runs", { compare: run.ref })}
          title="Compare with another run"
          aria-label="Compare with another run"
        >
          <GitCompareArrows />
        </a>
        <DeleteButton
          label="Delete run"
          url={runApi(run.ref)}
          warning={`This removes the run and its ${plural(run.steps, "step")} from this database for good.`}
          onDone={onDeleted}
        />
      </div>
      <Notice tone="bad">{saving.error}</Notice>
      <Notice>{active && !run.stoppable && cannotStop}</Notice>
      {outline?.error && (
        <Section title={`Why it ${run.status === "failed" ? "failed" : `was ${run.status}`}`}>
          <Value value={outline.error} />
        </Section>
      )}
      {viewer && <DiagnosisSection run={run} onStep={(step) => onSelect({ run: run.ref, step })} />}
      <Labels key={run.ref} run={run} />
      {flagged.length > 0 && (
        <Section title="Findings">
          {flagged.slice(0, maxListed).map((step) => (
            <button
              key={step.id}
              type="button"
              class="quiet finding-link"
              onClick={() => onSelect({ run: run.ref, step: step.id })}
            >
              <span class="clip grow">{step.name}</span>
              {step.findings?.map((finding, i) => (
                <FindingBadge key={i} finding={finding} />
              ))}
            </button>
          ))}
          {flagged.length > maxListed && <p class="muted">The Findings filter shows all {plural(flagged.length, "step")}.</p>}
        </Section>
      )}
      {outline?.advice?.length ? (
        <Section title="Set-up advice">
          {outline.advice.map(({ code, text }) => (
            <Notice key={code} tone="warn">
              {text}
            </Notice>
          ))}
        </Section>
      ) : null}
      <Facts
        of={{
          "Run id": run.run_id !== null && <Id id={run.run_id} what="run id" />,
          Started: dateTime(run.started_at),
          Duration: runTimes(run),
          "Invoked by": run.user_id || "not reported",
          Agent: run.agent,
          ...(run.total_tokens > 0 && usageFacts(run)),
          "Total tokens": tokens(run, active),
          Cost: cost(run, active),
          Usage: counting.filter(Boolean).join(", "),
        }}
      />
      <RunAttributes run={run} />
      {exchange?.input != null && (
        <Section title="Prompt">
          <Payload value={exchange.input} foldHistory />
        </Section>
      )}
      {exchange?.output != null && (
        <Section title="Answer">
          <Payload value={exchange.output} foldHistory />
        </Section>
      )}
      {run.input_tokens > 0 && <TokensSection run={run} onStep={(step) => onSelect({ run: run.ref, step })} />}
    </Frame>
  );
}
