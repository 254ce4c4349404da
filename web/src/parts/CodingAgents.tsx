import { Snippet } from "./basics";

/** Offers the history that most new users already have. */
export function CodingAgents() {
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
