import { Square } from "lucide-preact";
import { post, runApi } from "../lib/api";
import { refresh, useAction } from "../lib/live";
import { useCan } from "../lib/me";
import { isActive, type Run } from "../lib/types";

export const cannotStop =
  "This run's client cannot hear a request to stop: it sends plain OTLP or files. Clients that post events read the stop list in each reply.";

export function StopButton({ run }: { run: Run }) {
  const action = useAction();
  if (!useCan("operator") || !isActive(run.status)) return null;
  if (!run.stoppable) {
    return (
      <span class="muted nowrap" title={cannotStop}>
        Client cannot be stopped
      </span>
    );
  }
  const stopping = run.status === "stopping";
  return (
    <button
      type="button"
      class="stop"
      disabled={stopping || action.busy}
      title={action.error || "Ask the agent to stop"}
      onClick={() => action.run(() => post(`${runApi(run.ref)}/stop`).then(refresh))}
    >
      <Square />
      {stopping ? "Stopping…" : action.error ? "Stop failed: retry" : "Stop"}
    </button>
  );
}
