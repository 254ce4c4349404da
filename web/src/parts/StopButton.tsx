import { Square } from "lucide-preact";
import { useState } from "preact/hooks";
import { post, runApi } from "../lib/api";
import { refresh, useAction } from "../lib/live";
import { useCan } from "../lib/me";
import { isActive } from "../lib/status";
import type { Run } from "../lib/types";

export const cannotStop =
  "This run's client cannot hear a request to stop: it sends plain OTLP or files. Clients that post events read the stop list in each reply.";

export function StopButton({ run }: { run: Run }) {
  const action = useAction();
  const [asked, setAsked] = useState("");
  if (!useCan("operator") || !isActive(run.status)) return null;
  if (!run.stoppable) {
    return (
      <span class="muted nowrap" title={cannotStop}>
        Cannot be stopped
      </span>
    );
  }
  // A quick agent may be over before the page has seen the status in between.
  const stopping = run.status === "stopping" || (asked === run.ref && !action.error);
  function stop() {
    setAsked(run.ref);
    action.run(() => post(`${runApi(run.ref)}/stop`).then(refresh));
  }
  return (
    <button type="button" class="stop" disabled={stopping} title={action.error || "Ask the agent to stop"} onClick={stop}>
      <Square />
      {stopping ? "Stopping…" : action.error ? "Stop failed: retry" : "Stop"}
    </button>
  );
}
