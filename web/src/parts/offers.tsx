// The ways to get traces that the welcome and import pages both offer.
import { useMe } from "../lib/me";
import { Snippet } from "./basics";

/** A receiver on every interface is reached by the name that this page was. */
export const reachable = (url: string): string => url.replace(/\/\/(0\.0\.0\.0|\[::\])?:/, `//${location.hostname}:`);

export function FrameworkOffer() {
  const { otlp_url: url } = useMe();
  if (!url) return null;
  return (
    <section class="offer">
      <h2>Trace your framework</h2>
      <p>
        Turn on the OpenTelemetry tracing of LangGraph, OpenAI Agents, the Vercel AI SDK or another, and point it here.{" "}
        <code>docs/frameworks.md</code> has the few lines for each.
      </p>
      <Snippet
        what="settings"
        text={`export OTEL_EXPORTER_OTLP_ENDPOINT=${reachable(url)}\nexport OTEL_EXPORTER_OTLP_PROTOCOL=http/protobuf`}
      />
    </section>
  );
}

export function CodingAgentsOffer() {
  return (
    <section class="offer">
      <h2>Bring your coding agent's history</h2>
      <p>
        This reads your Claude Code, Codex and Gemini CLI sessions, and masks their secrets. Run it in the folder where you
        started agentcol, or with the same <code>--db</code>.
      </p>
      <Snippet what="import command" text="agentcol import --coding-agents" />
    </section>
  );
}

export function DemoOffer() {
  return (
    <section class="offer">
      <h2>Or stop this server, and watch a scripted agent</h2>
      <Snippet what="demo command" text="agentcol demo" />
    </section>
  );
}
