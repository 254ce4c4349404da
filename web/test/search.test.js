import assert from "node:assert/strict";
import { after, test } from "node:test";
import { llm, run, tool } from "./fixtures.js";
import { closeBrowser, eventually, followHits, lists, panel, shows, startAgentcol } from "./harness.js";

after(closeBrowser);

const message = (role, content, more) => ({ role, content, ...more });

test("every hit opens with its phrase unfolded, marked and in view", async (t) => {
  const filler = "and so on ".repeat(900);
  const history = [message("user", "an early needle"), ...Array(30).fill(message("assistant", filler)), message("user", "now")];
  const call = { id: "call-needle", type: "function", function: { name: "f", arguments: "{}" } };
  const steps = [
    tool("people", { result: [{ name: "ann", role: "needle-keeper", type: "staff" }] }),
    tool("things", { result: [{ name: "box", type: "needle-case" }] }),
    { type: "rag_retrieve", query: "sewing", hits: [{ text: "a retrieved needle" }] },
    { type: "graph_node", name: "users", output: [{ name: "bob", role: "user", email: "needle@example.com" }] },
    llm("history", 1, 1, { input: history }),
    llm("instructed", 1, 1, { system: "Mind the needle." }),
    llm("calling", 1, 1, { output: [message("assistant", null, { tool_calls: [call] })] }),
    tool("long", { result: `${filler}a late needle` }),
    tool("path", { params: { path: "\\\\host\\share" } }),
    tool("keyed", { params: { needle_size: 3 } }),
    tool("escaped", { result: { body: '{"city":"\\u5317\\u4eac \\"haystack\\""}', lines: "one\ntwo" } }),
    tool("raised", {
      status: "error",
      error: `Traceback\n${"  at a frame\n".repeat(50)}  at needle.py\n${"  at a frame\n".repeat(50)}ValueError`,
    }),
  ];
  const agentcol = await startAgentcol(t);
  await agentcol.send([
    ...run(
      "r",
      { prompt: "A needle, please", open: true },
      steps.map((step, i) => [10 * i, 10, step]),
    ),
    { run_id: "r", type: "run_end", status: "failed", error: "the needle broke" },
  ]);
  const page = await agentcol.open("/");
  for (const [phrase, count] of [
    ["NEEDLE", 12],
    ['北京 "hay', 1],
    ["one\ntwo", 1],
    ["\\\\host\\share", 1],
    ['"needle_size":3', 1],
  ]) {
    assert.equal((await followHits(agentcol, page, phrase)).length, count, phrase);
  }
});

test("hits come newest first, each passage once in its run, and searching again finds what is new", async (t) => {
  const agentcol = await startAgentcol(t);
  const calls = Array.from({ length: 150 }, (_, i) => [i, 1, llm(`call-${i}`, 1, 1, { input: [message("user", "a needle")] })]);
  await agentcol.send(run("new", { at: 60_000 }, calls));
  await agentcol.send(run("old", {}, [[0, 1, tool("earlier", { result: "a needle" })]]));
  const page = await agentcol.open("/search?q=needle");
  const names = page.locator(".hit strong");
  await lists(names, ["call-0", "earlier"]);
  await agentcol.send(run("newest", { at: 120_000 }, [[0, 1, tool("later", { result: "a needle" })]]));
  await page.getByLabel("Search").press("Enter");
  await lists(names, ["later", "call-0", "earlier"]);
});

test("going back to a long list of hits finds the same place", async (t) => {
  const agentcol = await startAgentcol(t);
  await agentcol.send(
    run(
      "r",
      {},
      Array.from({ length: 130 }, (_, i) => [i, 1, tool(`tool-${i}`, { result: `needle ${i}` })]),
    ),
  );
  const page = await agentcol.open("/search?q=needle");
  await page.getByText("Show older matches").click();
  const hit = page.locator(".hit", { hasText: "tool-12" }).last();
  await shows(page.locator(".page-head"), /130 matches/);
  await hit.scrollIntoViewIfNeeded();
  const before = await hit.boundingBox();
  await hit.click();
  await shows(panel(page), /needle 12/);
  await page.goBack();
  await eventually(async () => assert.deepEqual(await hit.boundingBox(), before));
});
