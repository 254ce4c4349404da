import { get } from "../lib/api";
import { plural } from "../lib/format";
import { useLoad } from "../lib/live";
import { useCan, useMe } from "../lib/me";
import type { Summary } from "../lib/types";
import { Empty, Notice, Snippet } from "../parts/basics";
import { CodingAgentsOffer, DemoOffer, FrameworkOffer, reachable } from "../parts/offers";

const events = `[
  {"run_id":"hello","event_id":"1","type":"run_start","input":"What is the weather in Oslo?"},
  {"run_id":"hello","event_id":"2","type":"tool_call","tool":"weather","latency_ms":240,
   "result":"4°C"},
  {"run_id":"hello","event_id":"3","type":"llm_call","model":"gpt-4o-mini","latency_ms":820,
   "usage":{"input_tokens":120,"output_tokens":18}},
  {"run_id":"hello","event_id":"4","type":"run_end","output":"It is 4°C in Oslo."}]`;

export function Welcome() {
  const me = useMe();
  const operator = useCan("operator");
  if (!useCan("viewer")) return <Empty title="No runs yet" />;
  return (
    <div class="page narrow welcome">
      <h1>Send your first trace</h1>
      <p class="muted">This database has no runs yet. They will appear here as they arrive.</p>
      <UnreadTraces />
      {!me.events_url && !me.otlp_url && (
        <Notice>
          This server only reads the database. Run <code>agentcol</code> on the same file to receive traces.
        </Notice>
      )}
      <FrameworkOffer />
      {operator && <CodingAgentsOffer />}
      {me.events_url && (
        <section class="offer">
          <h2>Post events from any language</h2>
          <Snippet what="command" text={`curl ${reachable(me.events_url)} -d '${events}'`} />
        </section>
      )}
      {operator && (
        <section class="offer">
          <h2>Import a file</h2>
          <p>
            Drop a trace or a session file on this page, or <a href="/import">paste one</a>.
          </p>
        </section>
      )}
      <DemoOffer />
    </div>
  );
}

/** Traces that have arrived, but that no dialect reads, with the setting that would. */
function UnreadTraces() {
  const { data } = useLoad("/api/summary", (signal) => get<Summary>("/api/summary", signal));
  return (
    <>
      {data?.unrecognised_scopes.map(({ scope, traces, mapping }) => (
        <section key={scope} class="offer">
          <Notice tone="warn">
            {plural(traces, "trace")} from {scope || "an unnamed instrumentation"} arrived with attributes like an agent's, in a
            form that agentcol does not know. Add this to the configuration, start agentcol again, and run{" "}
            <code>agentcol rebuild</code>.
          </Notice>
          <Snippet what="mapping" text={`processors:\n  agent_span:\n    attributes: ${mapping}`} />
        </section>
      ))}
    </>
  );
}
