import assert from "node:assert/strict";
import { after, test } from "node:test";
import { deepRun, epoch, llm, longRun, run, tool } from "./fixtures.js";
import { button, closeBrowser, eventually, lists, panel, shows, startAgentcol, stepNames, stepRow } from "./harness.js";

after(closeBrowser);

const history = [
  { role: "user", content: "An old question" },
  { role: "assistant", content: "An old answer" },
  { role: "user", content: "A new question" },
];
const session = [
  ...run("one", { session_id: "s", user_id: "u1", prompt: "Plan it" }, [
    [200, 800, llm("gpt-4o", 900, 100, { input: history, output: "A new answer" })],
    [1000, 3000, { type: "agent_call", name: "helper", step_id: "h" }],
    [1000, 3000, tool("flights", { parent_step_id: "h", params: { to: "LIS" }, result: "two flights" })],
    [2000, 1000, tool("hotels", { parent_step_id: "h", status: "error", result: "no rooms" })],
    [4000, 0, { type: "memory_save", name: "remember" }],
  ]),
  ...run("two", { session_id: "s", prompt: "Book it", at: 60_000 }, [
    [0, 1000, llm("gpt-4o-mini", 1900, 100)],
    [1000, 5_400_000, { type: "human_review", name: "approve", status: "approved" }],
    [5_401_000, 1000, tool("book")],
  ]),
];
const all = ["gpt-4o", "helper", "flights", "hotels", "remember", "gpt-4o-mini", "approve", "book"];

async function openSession(t, events = session, path = "/sessions/s", settings = undefined) {
  const agentcol = await startAgentcol(t);
  await agentcol.send(events);
  return { agentcol, page: await agentcol.open(path, settings) };
}

/** A bar's start and width, in percent of the axis. */
async function bar(page, name) {
  const [track, drawn] = await Promise.all([".track", ".bar"].map((part) => stepRow(page, name).locator(part).boundingBox()));
  return [drawn.x - track.x, drawn.width].map((pixels) => Math.round((100 * pixels) / track.width));
}

test("runs share one axis, on which a review takes no room", async (t) => {
  const { page } = await openSession(t);
  await lists(stepNames(page), all);
  await shows(page.locator(".cards"), /Duration\s+6\.0s.*Tokens\s+3,000.*Cost\s+\$0\.003595.*Memory\s+1\s+0 recalls · 1 save/s);
  await shows(
    page.locator(".run").first(),
    /Plan it\s+Completed.*3h ago\s*4\.0s · first event 200ms\s*1,000 tokens.*2 tools.*slowest: flights \(3\.0s\)/s,
  );
  await shows(page.locator(".run").last(), /2\.0s active · 1h 30m review/);
  assert.deepEqual(await bar(page, "flights"), [25, 75]);
  assert.deepEqual(await bar(page, "hotels"), [50, 25]);
  assert.deepEqual(await bar(page, "book"), [25, 25]);

  await button(page, "Tokens").click();
  await eventually(async () => assert.deepEqual(await bar(page, "gpt-4o"), [0, 50]));
  assert.deepEqual(await bar(page, "gpt-4o-mini"), [0, 100]);
  await page.getByLabel("Sort runs").selectOption("tokens");
  await lists(page.locator(".run strong"), ["Book it", "Plan it"]);
});

test("steps collapse and filter, and the slowest can be selected even when hidden", async (t) => {
  const { page } = await openSession(t);
  await button(stepRow(page, "helper"), "Collapse").click();
  await lists(stepNames(page), all.toSpliced(2, 2));
  await button(page, /slowest: flights/).click();
  await shows(page.locator('[aria-selected="true"]'), /flights/);
  await shows(panel(page), /Invoked by\s+u1.*"to": "LIS".*two flights/s);
  await button(page, "Close panel").click();

  await button(page, /^Tool/).click();
  await lists(stepNames(page), ["flights", "hotels", "book"]);
  await button(page, /^Findings/).click();
  await page.reload();
  await lists(stepNames(page), ["hotels"]);
  await shows(stepRow(page, "hotels"), /tool_error/);
});

test("a model call reads as a conversation, and the keyboard moves through the tree", async (t) => {
  const { page } = await openSession(t, session, "/sessions/s", { viewport: { width: 1024, height: 768 } });
  await stepRow(page, "gpt-4o").click();
  await page.reload();
  await shows(
    panel(page),
    /Prompt tokens\s+900\s+Completion tokens\s+100\s+Total tokens\s+1,000.*2 earlier messages.*A new question.*A new answer/s,
  );
  assert.doesNotMatch(await panel(page).innerText(), /An old/);
  await page.getByText("2 earlier messages").click();
  await page.getByText(/Raw attributes/).click();
  await shows(panel(page), /An old answer.*gen_ai\.usage\.input_tokens\s+900/s);
  assert.equal(await page.evaluate(() => document.querySelector("main").scrollWidth), 1024);

  await shows(page.locator('[aria-selected="true"]'), /gpt-4o/);
  for (const [key, name] of [
    ["j", "helper"],
    ["ArrowDown", "flights"],
    ["ArrowLeft", "helper"],
    ["ArrowLeft", "helper"],
    ["j", "remember"],
    ["End", "book"],
    ["k", "approve"],
    ["Home", "Plan it"],
  ]) {
    await page.keyboard.press(key);
    await lists(panel(page).locator("h2"), [name]);
  }
  await page.keyboard.press("Escape");
  await panel(page).waitFor({ state: "detached" });
});

test("a key pressed before a linked step's row has come does not lose the step", async (t) => {
  const { page } = await openSession(t);
  await stepRow(page, "flights").click();
  await lists(panel(page).locator("h2"), ["flights"]);
  const link = page.url();
  await page.route(/view=lean/, () => {});
  await page.reload();
  await lists(panel(page).locator("h2"), ["flights"]);
  await page.keyboard.press("j");
  assert.equal(page.url(), link);
});

test("the diagnosis leads to the first bad step", async (t) => {
  const failed = run("r", { open: true }, [
    [0, 100, tool("fine")],
    [100, 100, llm("gpt-4o", 10, 10, { finish_reason: "length" })],
    [200, 0, { type: "run_error", message: "unexpected end of JSON input" }],
  ]);
  const { page } = await openSession(t, failed, "/runs/r");
  await shows(page.getByLabel("Diagnosis"), /What went wrong.*Root cause.*Suggested fix.*From rules/s);
  await page.getByText("Ask a model").click();
  assert.ok((await page.getByLabel("Provider").locator("option").allInnerTexts()).includes("anthropic"));
  await button(page, "First bad step: 1").click();
  await shows(page.locator('[aria-selected="true"]'), /gpt-4o\s+llm_truncated/);
});

test("missing usage, estimated times and set-up advice are marked", async (t) => {
  const untimed = [
    llm("gpt-4o", 10, 5, { latency_ms: 300 }),
    { type: "llm_call", model: "silent", usage: null, latency_ms: 200 },
    { type: "run_end" },
  ];
  const { page } = await openSession(
    t,
    untimed.map((event) => ({ run_id: "r", ...event })),
    "/runs/r",
  );
  await shows(stepRow(page, "silent"), /no usage\s+~200ms/);
  await shows(page.locator(".cards"), /Tokens\s+≥ 15\s+1 call without full usage/);
  await shows(panel(page), /Set-up advice.*no session id.*1 step counted, 1 step without usage/s);
});

test("new steps arrive without moving the selection or the scroll", async (t) => {
  const steps = Array.from({ length: 200 }, (_, i) => [1000 + i * 10, 10, tool(`tool-${i}`)]);
  const { agentcol, page } = await openSession(t, run("live", { session_id: "s", open: true }, steps));
  await stepRow(page, "tool-0").waitFor();
  await shows(page.locator(".cards"), /Duration\s+≥/);
  await page.locator(".virtual").evaluate((list) => list.scrollTo(0, 2500));
  await stepRow(page, "tool-95").click();
  await shows(panel(page), /step 95/);
  const before = await stepRow(page, "tool-95").boundingBox();
  await agentcol.send([
    { run_id: "live", timestamp: epoch + 500, latency_ms: 100, ...tool("late-but-earlier") },
    { run_id: "live", type: "tool_call", tool: "busy", step_id: "b", phase: "start", timestamp: epoch + 4000 },
  ]);
  await shows(page.locator(".chips"), /Tool\s*202/);
  await eventually(async () => assert.equal(await page.locator(".virtual").evaluate((list) => list.scrollTop), 2528));
  assert.deepEqual(await page.locator('[aria-selected="true"]').boundingBox(), before);

  await page.keyboard.press("End");
  await shows(stepRow(page, "busy"), /Running/);
  await agentcol.send([
    { run_id: "live", step_id: "b", timestamp: epoch + 5500, latency_ms: 1500, ...tool("busy", { result: "done at last" }) },
  ]);
  await shows(stepRow(page, "busy"), /1\.5s/);
  await shows(panel(page), /done at last/);
});

test("50,000 steps, a chain 5,000 deep and a cycle of parents open and scroll", async (t) => {
  const cycle = run("cycle", { session_id: "cycle" }, [
    [0, 10, tool("egg", { step_id: "a", parent_step_id: "b" })],
    [0, 10, tool("hen", { step_id: "b", parent_step_id: "a" })],
  ]);
  const { agentcol, page } = await openSession(
    t,
    [...longRun("long", 50_000), ...deepRun("deep", 5000), ...cycle],
    "/sessions/long",
  );
  await stepRow(page, "tool-1").waitFor();
  await page.locator(".virtual").evaluate((list) => list.scrollTo(0, list.scrollHeight));
  await stepRow(page, "tool-49999").click();
  await shows(panel(page), /result 49999/);
  assert.ok((await stepNames(page).count()) < 100);

  await page.goto(`${agentcol.url}/sessions/deep`);
  await stepRow(page, "level-0").waitFor();
  await page.keyboard.press("End");
  await shows(stepRow(page, "level-4999"), /^4,999/);
  await page.keyboard.press("Home");
  await button(stepRow(page, "level-0"), "Collapse").click();
  await shows(stepRow(page, "level-0"), /\+4,999/);

  await page.goto(`${agentcol.url}/sessions/cycle`);
  await eventually(async () => assert.deepEqual((await stepNames(page).allInnerTexts()).sort(), ["egg", "hen"]));
});

test("the theme follows the system until it is switched", async (t) => {
  const { page } = await openSession(t, session, "/", { colorScheme: "dark" });
  const background = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
  assert.equal(await background(), "rgb(14, 16, 20)");
  await button(page, "Switch theme").click();
  await page.reload();
  assert.equal(await background(), "rgb(246, 247, 249)");
});
