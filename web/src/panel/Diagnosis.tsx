import { ArrowRight, Stethoscope } from "lucide-preact";
import { useState } from "preact/hooks";
import { get, post, runApi, withQuery } from "../lib/api";
import { useAction, useLoad } from "../lib/live";
import { useCan, useMe } from "../lib/me";
import type { Diagnosis, Run } from "../lib/types";
import { Notice, Select } from "../parts/basics";
import { Fold } from "./Conversation";
import { Section } from "./parts";

export function DiagnosisSection({ run, onStep }: { run: Run; onStep(id: string): void }) {
  const url = `${runApi(run.ref)}/diagnosis`;
  const version = `${run.status} ${run.steps} ${run.errors} ${run.warnings} ${run.labels.outcome}`;
  const loaded = useLoad(version, (signal) => get<Diagnosis>(url, signal), false);
  const [asked, setAsked] = useState<{ version: string; diagnosis: Diagnosis }>();
  const diagnosis = asked?.version === version ? asked.diagnosis : loaded.data;
  const operator = useCan("operator");
  return (
    <Section title="Diagnosis">
      <Notice tone="bad">{loaded.error}</Notice>
      <Notice tone="warn">
        {diagnosis?.model_error && `The model gave no verdict, so this is the rules'. ${diagnosis.model_error}`}
      </Notice>
      <Notice tone="warn">{diagnosis?.store_error && `This verdict was not saved. ${diagnosis.store_error}`}</Notice>
      {diagnosis && (
        <Verdict diagnosis={diagnosis} brief={diagnosis.healthy && run.errors + run.warnings === 0} onStep={onStep} />
      )}
      {operator && (
        <Fold summary="Ask a model">
          <AskModel url={url} onAnswer={(answer) => setAsked({ version, diagnosis: answer })} />
        </Fold>
      )}
    </Section>
  );
}

function Verdict({ diagnosis, brief, onStep }: { diagnosis: Diagnosis; brief: boolean; onStep(id: string): void }) {
  const sure = diagnosis.confidence !== "low";
  const parts = {
    [diagnosis.healthy ? (sure ? "Healthy" : "No fault shows") : "What went wrong"]:
      diagnosis.what_went_wrong || "Nothing went wrong.",
    "Root cause": !brief && diagnosis.root_cause,
    "Suggested fix": !brief && diagnosis.suggested_fix,
  };
  const { step_id: step } = diagnosis;
  return (
    <div class="callout" data-tone={diagnosis.healthy ? (sure ? "good" : undefined) : "bad"}>
      {Object.entries(parts).map(
        ([label, text]) =>
          text && (
            <div key={label}>
              <h4>{label}</h4>
              <p>{text}</p>
            </div>
          ),
      )}
      <div class="line wrap">
        {step && (
          <button type="button" onClick={() => onStep(step)}>
            First bad step: {diagnosis.first_bad_step}
            <ArrowRight />
          </button>
        )}
        {diagnosis.good_run && (
          <a href={withQuery("/compare", { a: diagnosis.good_run, b: diagnosis.run_ref })}>Compare with a good run</a>
        )}
        <small class="muted">
          From {diagnosis.source}, {diagnosis.confidence} confidence
        </small>
      </div>
    </div>
  );
}

function AskModel({ url, onAnswer }: { url: string; onAnswer(diagnosis: Diagnosis): void }) {
  const providers = useMe().providers ?? [];
  const [provider, setProvider] = useState(providers[0] ?? "");
  const [model, setModel] = useState("");
  const [language, setLanguage] = useState("");
  const action = useAction();
  function submit(event: Event) {
    event.preventDefault();
    action.run(async () => onAnswer(await post<Diagnosis>(url, { provider, model, language })));
  }
  return (
    <form class="stack" onSubmit={submit}>
      <div class="fields">
        <Select label="Provider" value={provider} options={providers.map((name) => [name, name])} onChange={setProvider} />
        <input
          aria-label="Model"
          placeholder="Default model"
          value={model}
          onInput={(event) => setModel(event.currentTarget.value)}
        />
        <input
          aria-label="Language"
          placeholder="Language"
          value={language}
          onInput={(event) => setLanguage(event.currentTarget.value)}
        />
        <button type="submit" class="primary" disabled={action.busy}>
          <Stethoscope />
          {action.busy ? "Asking…" : "Ask"}
        </button>
      </div>
      <small class="muted">Sends this run's redacted steps to the provider, with the key in the server's environment.</small>
      <Notice tone="bad">{action.error}</Notice>
    </form>
  );
}
