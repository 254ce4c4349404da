// What a timeline says of runs that are under way, cut short or oddly reported.
import assert from "node:assert/strict";
import { after, test } from "node:test";
import { llm, run, tool } from "./fixtures.js";
import { button, closeBrowser, downtime, eventually, lists, panel, shows, startAgentcol, stepNames, stepRow } from "./harness.js";

after(closeBrowser);

async function openRun(t, events, settings) {
  const agentcol = await startAgentcol(t);
  await agentcol.send(events.map((event) => ({ run_id: "r", ...event })));
  return { agentcol, page: await agentcol.open("/runs/r", settings) };
}

const status = (page) => page.locator(".run .status");

test("only messages are drawn as a conversation", async (t) => {
  const people = [{ name: "ann", role: "admin" }];
  const { page } = await openRun(t, [
    tool("people", { result: people }),
    tool("posts", { result: [{ role: "user", content: "ann" }] }),
    { type: "graph_node", name: "members", output: [{ name: "ann", role: "user" }] },
    { type: "rag_retrieve", name: "notes", hits: [{ role: "user", content: "ann", score: 1 }] },
    llm("structured", 1, 1, { output: people }),
    { type: "agent_call", name: "chat", output: [{ role: "assistant", content: "ann" }] },
  ]);
  for (const name of ["people", "posts", "members", "notes", "structured"]) {
    await stepRow(page, name).click();
    await lists(panel(page).locator("h2"), [name]);
    await shows(page.getByLabel("Output"), /"role": "\w+"/);
    await shows(page.getByLabel("Output"), /"ann"/);
  }
  await stepRow(page, "chat").click();
  await shows(page.locator(".message"), /Assistant\s+ann/);
});

test("a step keeps what only its start said, and an untimed child lies within its parent", async (t) => {
  const { page } = await openRun(t, [
    { type: "agent_call", name: "parent", step_id: "p", latency_ms: 1000 },
    { type: "llm_call", step_id: "c", parent_step_id: "p", phase: "start", model: "gpt-4o" },
    { type: "llm_call", step_id: "c", parent_step_id: "p", latency_ms: 900, usage: { input_tokens: 1000, output_tokens: 100 } },
    { type: "run_end" },
  ]);
  await lists(stepNames(page), ["parent", "gpt-4o"]);
  await shows(page.locator(".cards"), /Duration\s+1\.0s.*Cost\s+\$0\.003500/s);
});

test("a run says why it failed, but not to support", async (t) => {
  const { agentcol, page } = await openRun(t, [
    { type: "run_start" },
    { type: "run_end", status: "failed", error: "out of credit" },
  ]);
  await shows(page.getByLabel("Why it failed"), /out of credit/);
  await shows(page.getByRole("tree"), /out of credit/);
  assert.match(agentcol.print("show", "r"), /Reason\s+out of credit/);
  const { token } = agentcol.run("token", "create", "vendor", "--role", "support");
  const support = await agentcol.open(`/runs/r#token=${token}`);
  await shows(support.getByRole("tree"), /Failed.*No steps/s);
  assert.doesNotMatch(await support.content(), /credit/);
});

test("an open step's time goes on with no event, and so does its run's, by the server's clock", async (t) => {
  const { agentcol, page } = await openRun(t, [
    { type: "run_start" },
    { type: "tool_call", tool: "slow", step_id: "s", phase: "start" },
  ]);
  await page.clock.setFixedTime(Date.now() - 86_400_000);
  await stepRow(page, "slow").click();
  const seconds = async (locator) => Number((await locator.innerText()).match(/([\d.]+)s/)?.[1]);
  const times = [
    stepRow(page, "slow").locator(".step-duration"),
    page.locator(".run-figures span").first(),
    page.locator(".card strong").first(),
    panel(page).locator("dd").nth(1),
  ];
  await eventually(async () => {
    for (const time of times) assert.ok((await seconds(time)) >= 2);
  });
  await agentcol.send([{ run_id: "r", step_id: "s", latency_ms: 1500, ...tool("slow") }]);
  await shows(times[0], /^1\.5s$/);
  await shows(page.locator(".run"), /slowest finished: slow \(1\.5s\)/);
});

test("a restart ends no run", async (t) => {
  const { agentcol, page } = await openRun(t, [{ type: "run_start", session_id: "s" }], {
    expected: downtime,
  });
  await agentcol.send(run("asked", { session_id: "s", open: true }, []));
  agentcol.run("stop", "asked");
  await agentcol.stop();
  await agentcol.start();
  await page.reload();
  await lists(status(page), ["Stopping…", "Running"]);
});

test("a stopped run ends as its agent says, and one that waits for a review at once", async (t) => {
  const { agentcol, page } = await openRun(t, [{ type: "run_start" }]);
  await button(page, "Stop").click();
  await lists(status(page), ["Stopping…"]);
  await agentcol.send([{ run_id: "r", type: "run_end", output: "Done anyway" }]);
  await lists(status(page), ["Completed"]);

  await agentcol.send([{ run_id: "w", type: "human_review", name: "approve", step_id: "a", phase: "start" }]);
  await page.goto(`${agentcol.url}/runs/w`);
  await lists(status(page), ["Waiting"]);
  await button(page, "Stop").click();
  await lists(status(page), ["Stopped"]);
});
