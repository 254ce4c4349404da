import assert from "node:assert/strict";
import { after, test } from "node:test";
import { button, closeBrowser, eventually, lists, panel, shows, startAgentcol } from "./harness.js";

after(closeBrowser);

const link = (within, name) => within.getByRole("link", { name });
const rows = (page, table) => page.getByRole("table", { name: table, exact: true }).locator("tbody tr");
const titles = (page) => page.locator("a.row-link");

/** A run of the agent "shop" that ended so many minutes ago, and whose tool failed if there is an error. */
function run(id, minutes, attributes, error) {
  const common = { run_id: id, timestamp: Date.now() - minutes * 60_000 };
  return [
    { ...common, type: "run_start", agent: "shop", input: id, attributes },
    { ...common, type: "tool_call", tool: "pay", error },
    { ...common, type: "run_end", status: error ? "failed" : "completed" },
  ];
}

for (const width of [1440, 390]) {
  test(`a newcomer gets from the demo's first page to the cause of its bad release, at ${width} px`, async (t) => {
    const page = await (await startAgentcol(t, "demo")).open("/", { viewport: { width, height: 800 } });
    await link(page, "Issues").click();
    await shows(rows(page, "Issues").first(), /issue_refund failed.*since 1\.4/s);
    await titles(page).first().click();
    await shows(page.locator("main"), /It came with version 1\.4.*Suggested fix/s);
    await link(page, "See what changed").click();
    await lists(page.locator(".text-diff ins"), ["Keep replies short."]);
    await shows(page.locator(".text-diff del").first(), /issue_refund takes whole cents/);
    await shows(rows(page, "Figures").first(), /Failure rate.*Worse/s);
    await link(rows(page, "New issues").first(), "Example step").click();
    await shows(panel(page), /issue_refund.*is not a whole number of cents/s);
  });
}

test("an issue is resolved, comes back, and is ignored", async (t) => {
  const agentcol = await startAgentcol(t);
  const hostile = "<img src=x onerror=alert(1)> broke";
  await agentcol.send([
    ...run("a", 9, {}, "order A-1 not found"),
    ...run("b", 8, {}, "order A-2 not found"),
    ...run("c", 7, {}, hostile),
  ]);
  const page = await agentcol.open("/issues");
  await shows(titles(page).first(), /^pay failed: order <id> not found$/);
  await titles(page).nth(1).click();
  await lists(titles(page), [`pay failed: ${hostile}`]);
  await button(page, "Resolve").click();
  await button(page, "Reopen").waitFor();
  await link(page, "Issues").click();
  await lists(titles(page), ["pay failed: order <id> not found"]);

  await agentcol.send(run("d", -1, {}, hostile));
  await shows(rows(page, "Issues").first(), /broke.*Regressed/s);
  await titles(page).first().click();
  await shows(page.locator("main"), /seen again since it was resolved/);
  await button(page, "Ignore").click();
  await button(page, "Reopen").waitFor();
  await link(page, "All 2 runs").click();
  await lists(titles(page), ["d", "c"]);
  await page.goto(`${agentcol.url}/issues?state=ignored`);
  await shows(rows(page, "Issues"), /broke.*Ignored/s);
});

test("conditions filter a list and the overview, whose groups and bars lead to their runs", async (t) => {
  const agentcol = await startAgentcol(t);
  await agentcol.send([
    ...run("a", 30, { version: 1, tenant: "a&b" }),
    ...run("b", 20, { version: 2, tenant: "a&b" }, "declined"),
    ...run("c", 10, { version: 2, tenant: "a&b" }),
    ...run("d", 10, { version: 2, tenant: "other" }, "declined"),
  ]);
  const page = await agentcol.open("/runs");
  async function filter(key, comparison, value) {
    await button(page, "Filter").click();
    await page.getByLabel("Key", { exact: true }).selectOption(key);
    await page.getByLabel("Comparison").selectOption(comparison);
    await page.getByLabel("Value", { exact: true }).fill(value);
    await button(page, "Apply").click();
  }
  await filter("tenant", "is", "a&b");
  await filter("version", "is not", "1");
  await page.getByLabel("Status").selectOption("failed");
  await page.reload();
  await lists(titles(page), ["b"]);
  await button(page, "Remove the filter tenant=a&b").click();
  await lists(titles(page), ["d", "b"]);
  await button(page, "Clear").click();
  await eventually(async () => assert.equal(await titles(page).count(), 4));

  await link(page, "Overview").click();
  await filter("tenant", "is", "a&b");
  await page.getByLabel("Group by").selectOption("version");
  await shows(page.getByRole("region", { name: "Runs", exact: true }), /3\s+1 failed/);
  await shows(rows(page, "Grouped by version").first(), /^2\s+2\s+50%/);
  await button(page, "Failed").click();
  await page.getByLabel("Failed: 2 over time").locator("a:has(i)").click();
  await lists(titles(page), ["b"]);
  await page.goBack();
  await link(rows(page, "Grouped by version"), "2").click();
  await lists(titles(page), ["c", "b"]);

  await page.goto(`${agentcol.url}/search?q=declined&where=tenant=other`);
  await eventually(async () => assert.equal(await page.locator(".hit").count(), 1));
  await button(page, "Remove the filter tenant=other").click();
  await eventually(async () => assert.equal(await page.locator(".hit").count(), 2));
});

test("runs are compared by any key or around a time, and a small difference is called noise", async (t) => {
  const agentcol = await startAgentcol(t);
  const page = await agentcol.open("/versions", { expected: /status of 40[04]/ });
  await shows(page.locator("main"), /Nothing to compare yet/);
  await agentcol.send([
    ...run("a", 90, { plan: "free" }),
    ...run("b", 80, { plan: "paid" }),
    ...run("c", 5, { plan: "paid" }, "declined"),
  ]);
  await page.reload();
  await page.getByLabel("Compare by").selectOption("plan");
  await shows(page.locator(".cards"), /plan free\s+1 run.*plan paid\s+2 runs/s);
  await shows(rows(page, "New issues"), /declined.*Within noise/s);
  await page.getByLabel("Compare by").selectOption("Before and after a time");
  await shows(page.locator(".cards"), /Before.*2 runs.*After.*1 run/s);
  await page.locator("a.side").last().click();
  await lists(titles(page), ["c"]);
});

test("a run is labelled on its panel, and support access sees only its outcome and scores", async (t) => {
  const agentcol = await startAgentcol(t);
  await agentcol.send(run("a", 5, { tenant: "acme" }));
  const page = await agentcol.open("/runs/a");
  const labels = async () => (await agentcol.api("/api/runs/a?view=summary")).labels;
  await button(panel(page), "Bad").click();
  await panel(page).getByText("Add a label or score").click();
  for (const [name, value] of Object.entries({ score: "0.5", tone: "curt", gone: "x" })) {
    await page.getByLabel("Label name").fill(name);
    await page.getByLabel("Label value").fill(value);
    await page.getByLabel("Label note").fill("a remark");
    await button(page, "Add label").click();
    await link(panel(page), `${name}=${value}`).waitFor();
    await eventually(async () => assert.equal(await page.getByLabel("Label name").inputValue(), ""));
  }
  await button(page, "Remove the label gone").click();
  await eventually(async () => assert.deepEqual(await labels(), { outcome: "bad", score: 0.5, tone: "curt" }));
  await shows(panel(page).getByRole("region", { name: "Diagnosis" }), /bad/);
  await shows(panel(page), /a remark.*tenant=acme/s);

  const grant = { method: "POST", body: JSON.stringify({ name: "vendor", role: "support" }) };
  const { token } = await (await fetch(`${agentcol.url}/api/tokens`, grant)).json();
  const support = await agentcol.open(`/runs/a#token=${token}`);
  await shows(panel(support), /outcome=bad\s+score=0.5/);
  assert.doesNotMatch(await panel(support).innerText(), /curt|remark|acme|Good/);
});

test("a reply is judged in the playground", async (t) => {
  const agentcol = await startAgentcol(t, "demo");
  const page = await agentcol.open("/playground");
  await page.getByLabel("Message").fill("Hello");
  await button(page, "Send").click();
  await button(page.getByRole("log"), "Good").click();
  await page.getByRole("log").getByRole("button", { name: "Good", pressed: true }).waitFor();
  assert.equal((await agentcol.api("/api/runs?where=label.outcome=good"))[0].prompt, "Hello");
});
