import assert from "node:assert/strict";
import { after, test } from "node:test";
import { llm, run, tool } from "./fixtures.js";
import { button, closeBrowser, panel, shows, startAgentcol } from "./harness.js";

after(closeBrowser);

const rules = { role: "system", content: "rule ".repeat(1000) };
const searched = [
  { role: "assistant", tool_calls: [{ id: "c", function: { name: "<b>search</b>", arguments: "{}" } }] },
  { role: "tool", tool_call_id: "c", content: "page ".repeat(3000) },
];
const turn = [
  { role: "assistant", content: "More?" },
  { role: "user", content: "Yes" },
];
const resending = run("long", { agent: "shop" }, [
  [0, 100, llm("gpt-4o", 1000, 10, { input: [rules] })],
  [100, 100, tool("<b>search</b>", { result: "pages" })],
  ...[0, 1, 2, 3].map((n) => [
    200 + 100 * n,
    100,
    llm("gpt-4o", 4000 + 10 * n, 10, { input: [rules, ...searched, ...Array(n).fill(turn).flat()] }),
  ]),
]);
const contentless = run("bare", { agent: "desk" }, [[0, 100, llm("ours", 500, 10)]]);

test("a run's panel splits its input, and leads from a saving or a bar to the step", async (t) => {
  const agentcol = await startAgentcol(t);
  await agentcol.send(resending);
  const page = await agentcol.open("/runs/long");
  const section = page.getByRole("region", { name: "Where the tokens go" });
  await shows(
    section,
    /17,060 input tokens.*estimates.*Results of <b>search<\/b>\s+~1[12]\S*K\s+70%.*System prompt.*was sent 4 times/s,
  );
  await section.getByRole("button", { name: /^Call 5/ }).focus();
  await page.keyboard.press("ArrowLeft");
  await shows(section.locator("figcaption"), /Call 4: 4,020 tokens, 0 cached/);
  await button(section, "Open step 1").click();
  await shows(panel(page), /<b>search<\/b>.*pages/s);
});

test("a run without content says so, and shows no shares", async (t) => {
  const agentcol = await startAgentcol(t);
  await agentcol.send(contentless);
  const section = (await agentcol.open("/runs/bare")).getByRole("region", { name: "Where the tokens go" });
  await shows(section, /cost is unknown.*was not captured/s);
  assert.equal(await section.getByRole("listitem").count(), 0);
});

test("the demo has something to save", async (t) => {
  const page = await (await startAgentcol(t, "demo")).open("/tokens");
  await shows(page.getByLabel("Savings").getByRole("listitem").first(), /Large result: up to \$0\.\d*[1-9].*lookup_order/s);
});

test("the page adds up the runs that its filters select, and opens the largest case", async (t) => {
  const agentcol = await startAgentcol(t);
  await agentcol.send([...resending, ...contentless]);
  const page = await agentcol.open("/");
  await page.getByRole("link", { name: "Tokens" }).click();
  await shows(page.getByRole("region", { name: "Input tokens" }), /17,560/);
  await shows(page.getByRole("region", { name: "Cost of the input" }), /≥ \$0\.04/);
  await page.getByLabel("Agent", { exact: true }).selectOption("shop");
  await shows(page.getByRole("region", { name: "Input tokens" }), /17,060/);
  await page.reload();
  await page.getByRole("listitem").filter({ hasText: "Large result" }).getByRole("link").click();
  await shows(panel(page), /<b>search<\/b>.*pages/s);
  await shows((await agentcol.open("/tokens?agent=nobody")).locator("main"), /No run here reported its tokens/);
});
