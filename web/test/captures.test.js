import assert from "node:assert/strict";
import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";
import {
  button,
  closeBrowser,
  corpus,
  eventually,
  followHits,
  lists,
  noCorpus,
  panel,
  shows,
  startAgentcol,
  stepNames,
} from "./harness.js";

after(closeBrowser);

/** Opens each session, checks its tokens against the API, and reads the steps of its first run. */
async function walk(agentcol, sessions, list = "/") {
  assert.ok(sessions.length > 0);
  const page = await agentcol.open(list);
  for (const session of sessions) {
    await page.locator(`a.row-link[href="/sessions/${encodeURIComponent(session.ref)}"]`).click();
    if (session.total_tokens > 0)
      await shows(page.locator(".card").nth(1), new RegExp(`\\s${session.total_tokens.toLocaleString("en")}\\s`));
    await button(page.locator(".run").first(), /Details|Diagnose/).click();
    await shows(panel(page), /From rules/);
    const run = new URL(page.url()).searchParams.get("run");
    const { timeline } = await agentcol.api(`/api/runs/${encodeURIComponent(run)}?view=lean`);
    // The keys pass over a run whose steps have not come yet.
    await lists(page.getByText("Loading steps…"), []);
    for (const [index, step] of [...timeline.entries()].filter(([, step]) => !step.noise || step.findings).slice(0, 8)) {
      await page.keyboard.press("j");
      await shows(panel(page), new RegExp(`· step ${index}\\s`));
      assert.equal(await panel(page).locator("h2").textContent(), step.name);
    }
    await page.goBack();
  }
  return page;
}

test("a session of each of the demo's scripts opens, and new ones keep coming", async (t) => {
  const agentcol = await startAgentcol(t, "demo");
  const sessions = await agentcol.api("/api/sessions?limit=1000");
  const latestOfEach = sessions.filter(({ ref }) => ref === "shop-48" || (ref.endsWith("-3") && ref !== "shop-3"));
  // The history ends over five minutes ago. Without the live sessions, these stay on the first page however long the test takes.
  await walk(agentcol, latestOfEach, `/?until=${new Date(Date.now() - 5 * 60_000).toISOString()}`);
  await eventually(async () => assert.ok((await agentcol.api("/api/sessions?limit=1000")).length > sessions.length));
});

test("captures from real clients", { skip: noCorpus }, async (t) => {
  for (const capture of readdirSync(corpus).filter((name) => existsSync(join(corpus, name, "expected.json")))) {
    await t.test(capture, async (t) => {
      const agentcol = await startAgentcol(t);
      await agentcol.replay(capture);
      const page = await walk(agentcol, (await agentcol.api("/api/sessions?limit=1000")).slice(0, 3));
      const [longest] = (await agentcol.api("/api/runs"))
        .flatMap(({ prompt }) => prompt.match(/[A-Za-z]{4,}/g) ?? [])
        .sort((a, b) => b.length - a.length);
      if (longest) assert.ok((await followHits(agentcol, page, longest)).length > 0, `${longest} is not found`);

      const { token } = agentcol.run("token", "create", "vendor", "--role", "support");
      for (const { ref, prompt } of (await agentcol.api("/api/runs")).filter(({ prompt }) => prompt.length > 12)) {
        for (const path of ["", "/export?format=jsonl", "/export?format=otlp", "/export?format=markdown"]) {
          const reply = await fetch(`${agentcol.url}/api/runs/${encodeURIComponent(ref)}${path}`, {
            headers: { Authorization: `Bearer ${token}` },
          });
          assert.ok(
            reply.ok && !(await reply.text()).includes(prompt.slice(0, 20)),
            `support access sees the prompt of ${ref}${path}`,
          );
        }
      }
    });
  }
});

test("framework noise is folded until asked for", { skip: noCorpus }, async (t) => {
  const agentcol = await startAgentcol(t);
  await agentcol.replay("openinference-langgraph");
  const [session] = await agentcol.api("/api/sessions?sort=runs");
  const page = await agentcol.open(`/sessions/${encodeURIComponent(session.ref)}`);
  await stepNames(page).first().waitFor();
  assert.equal(await page.locator(".name.muted").count(), 0);
  await button(page, /framework step/).click();
  await page.locator(".name.muted").first().waitFor();
});

test("a hit in what Gemini CLI's tools and model said opens its step", { skip: noCorpus }, async (t) => {
  const agentcol = await startAgentcol(t);
  await agentcol.replay(readdirSync(corpus).find((name) => name.startsWith("gemini-cli")));
  const page = await agentcol.open("/");
  for (const { ref } of await agentcol.api("/api/runs")) {
    const { timeline } = await agentcol.api(`/api/runs/${encodeURIComponent(ref)}`);
    const phrases = timeline.flatMap(
      ({ input, output }) => JSON.stringify(output ?? input).match(/[A-Za-z]+ [A-Za-z ]{8,30}/)?.[0] ?? [],
    );
    for (const phrase of new Set(phrases)) {
      const links = await followHits(agentcol, page, phrase);
      assert.ok(
        links.some((link) => link.includes("step=")),
        phrase,
      );
    }
  }
});
