import { useEffect } from "preact/hooks";
import { issueUrl } from "../insight/links";
import { request, runApi } from "../lib/api";
import { atLeast, duration, money } from "../lib/format";
import { asText, isRecord, parseExact } from "../lib/json";
import { useLoad } from "../lib/live";
import { useCan } from "../lib/me";
import type { LeanStep, Run, Step } from "../lib/types";
import { FindingBadge, Notice, Status } from "../parts/basics";
import { KindIcon, kindOf } from "../parts/kinds";
import type { Selection } from "../timeline/rows";
import { stepTime } from "../timeline/useElapsed";
import { Fold, Instructions, Payload } from "./Conversation";
import { Facts, Frame, Section, usageFacts } from "./parts";
import { holds, usePhrase } from "./phrase";
import { Value } from "./Value";

const counting = {
  counted: "Counted in the run's total",
  below: "Not counted: repeats the steps below it",
  missing: "Not reported, so totals are lower bounds",
};

const isLong = (value: unknown): boolean =>
  typeof value === "string" ? value.length > 120 : Array.isArray(value) || isRecord(value);

interface Props {
  run: Run;
  stepId: string;
  /** The step's row, if known: when that changes, the step is loaded again. */
  lean?: LeanStep;
  onSelect(selection?: Selection): void;
}

export function StepPanel({ run, stepId, lean, onSelect }: Props) {
  const url = `${runApi(run.ref)}/steps/${encodeURIComponent(stepId)}`;
  const {
    data: step,
    error,
    stale,
  } = useLoad(
    url + JSON.stringify(lean) + run.status,
    async (signal) => {
      const text = await (await request(url, { signal })).text();
      const { input, output, system, attributes } = parseExact<Step>(text);
      return { ...(JSON.parse(text) as Step), input, output, system, attributes };
    },
    false,
  );
  // A link may name a second report of a step that is shown under another id.
  const actualId = step && !stale && step.id !== stepId ? step.id : undefined;
  useEffect(() => {
    if (actualId) onSelect({ run: run.ref, step: actualId });
  }, [actualId, run.ref, onSelect]);
  const heading = step && (
    <>
      <KindIcon kind={step.kind} />
      <h2>{step.name}</h2>
      <Status status={step.status} />
    </>
  );
  return (
    <Frame label="Step details" heading={heading} busy={stale} onClose={() => onSelect()}>
      <Notice tone="bad">{error}</Notice>
      {step && <Details key={step.id} run={run} step={step} />}
    </Frame>
  );
}

function Details({ run, step }: { run: Run; step: Step }) {
  const withheld = !useCan("viewer");
  const phrase = usePhrase();
  const error = step.error_text ?? step.error;
  // Whatever a tool is given or gives back is data, even if it looks like messages.
  const Content: typeof Payload = step.kind === "tool" ? Value : Payload;
  return (
    <>
      {step.findings?.map((finding, i) => (
        <div key={i} class="callout" data-tone={finding.severity === "error" ? "bad" : "warn"}>
          <FindingBadge finding={finding} />
          {finding.detail && <p>{finding.detail}</p>}
          {finding.issue && <a href={issueUrl(finding.issue)}>Its issue, across all runs</a>}
        </div>
      ))}
      <Facts
        of={{
          Kind: `${kindOf(step.kind).label} · step ${step.index}`,
          Duration:
            duration(stepTime(step, run)) + (step.status === "running" ? " so far" : step.estimated ? " (times estimated)" : ""),
          Start: `${duration(step.start_ms)} into the run`,
          "Invoked by": run.user_id || "not reported",
          Agent: step.agent || run.agent,
          Model: step.model,
          "Finish reason": step.finish_reason,
          ...(step.usage && usageFacts(step.usage)),
          Cost: step.usage && step.counted !== "below" && atLeast(step.cost_is_bound ?? false, money(step.cost_usd)),
          Usage: step.counted && counting[step.counted],
          Reports: step.reports && `Reported ${step.reports} times, shown once`,
        }}
      />
      {withheld && <Notice>Input, output and attributes are withheld from support access.</Notice>}
      {error && (holds(phrase, error) || !step.findings?.some(({ detail }) => detail.includes(error))) && (
        <Section title="Error">
          <Value value={error} />
        </Section>
      )}
      {(step.input !== null || step.system !== undefined) && (
        <Section title="Input">
          {step.system !== undefined && <Instructions value={step.system} />}
          {step.input !== null && <Content value={step.input} foldHistory />}
        </Section>
      )}
      {step.output !== null && (
        <Section title="Output">
          <Content value={step.output} />
        </Section>
      )}
      {step.kind === "llm" && step.status !== "running" && step.input === null && step.output === null && !withheld && (
        <p class="muted">The client sent no messages for this call.</p>
      )}
      {step.attributes && (
        <Fold summary={`Raw attributes (${Object.keys(step.attributes).length})`}>
          <dl class="attributes">
            {Object.entries(step.attributes).map(([key, value]) => (
              <div key={key}>
                <dt>{key}</dt>
                <dd>{isLong(value) ? <Value value={value} /> : asText(value)}</dd>
              </div>
            ))}
          </dl>
        </Fold>
      )}
    </>
  );
}
