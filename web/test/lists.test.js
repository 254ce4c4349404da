import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { after, test } from "node:test";
import { epoch, llm, run, tool } from "./fixtures.js";
import { button, closeBrowser, eventually, lists, panel, shows, startAgentcol } from "./harness.js";

after(closeBrowser);

const titles = (page) => page.locator("a.row-link");
const three = [
  ...run("a1", { session_id: "alpha", agent: "shop", user_id: "u1", prompt: "First" }, [[0, 2000, llm("gpt-4o", 1000, 100)]]),
  ...run("a2", { session_id: "alpha", agent: "shop", at: 600_000 }, [
    [0, 3000, tool("pay", { status: "error", result: "card declined" })],
  ]),
  ...run("b1", { session_id: "beta", agent: "desk", user_id: "u2", prompt: "Second", at: 700_000 }, [
    [0, 500, llm("gpt-4o", 5000, 0, { output: "北京明天有小雨" })],
  ]),
  ...run("c1", { session_id: "gamma", agent: "desk", prompt: "Third", at: 10_000_000 }, [
    [0, 9000, { type: "run_error", message: "broke" }],
  ]).slice(0, -1),
];

test("an empty database shows a command that works, and the list then fills by itself", async (t) => {
  const agentcol = await startAgentcol(t);
  const page = await agentcol.open("/");
  await button(page, "Copy command").click();
  const [, url, body] = (await page.evaluate(() => navigator.clipboard.readText())).match(/^curl (\S+) -d '([^']*)'$/);
  assert.equal(url, agentcol.eventsUrl);
  for (const _ of ["once", "again"]) execFileSync("curl", ["-sS", "--noproxy", "*", url, "-d", body]);
  assert.equal(agentcol.run("show", "hello").steps, 2);
  await lists(titles(page), ["What is the weather in Oslo?"]);
});

test("sessions show their figures, and sort and filter through the URL", async (t) => {
  const agentcol = await startAgentcol(t);
  await agentcol.send(three);
  const page = await agentcol.open("/");
  await lists(titles(page), ["Third", "Second", "First"]);
  await shows(
    page.locator("tr", { hasText: "First" }),
    /alpha.*u1\s+2\s+5\.0s\s+1,100\s+\$0\.003500\s+shop\s+2h ago\s+Completed/s,
  );
  await button(page, "Copy session id").last().click();
  assert.equal(await page.evaluate(() => navigator.clipboard.readText()), "alpha");

  await button(page, "Tokens").click();
  await lists(titles(page), ["Second", "First", "Third"]);
  await button(page, "Tokens").click();
  await page.reload();
  await lists(titles(page), ["Third", "First", "Second"]);
  for (const [label, value, want] of [
    ["Agent", "shop", "First"],
    ["Status", "failed", "Third"],
    ["User", "u2", "Second"],
    ["Findings", "tool_error", "First"],
    ["Time", "1h", "Third"],
  ]) {
    await page.getByLabel(label, { exact: true }).selectOption(value);
    await lists(titles(page), [want]);
    await button(page, "Clear").click();
  }
  await page.getByLabel("Id", { exact: true }).fill("bet");
  await lists(titles(page), ["Second"]);
  await page.getByLabel("Id", { exact: true }).blur();
  await page.keyboard.press("j");
  await page.keyboard.press("Enter");
  await shows(page.locator("h1"), /Second/);
  await page.goBack();
  await lists(titles(page), ["Second"]);
});

test("lists are paged", async (t) => {
  const agentcol = await startAgentcol(t);
  await agentcol.send(Array.from({ length: 52 }, (_, i) => run(`r${i}`, { at: i * 1000 }, [[0, 10, tool("t")]])).flat());
  const page = await agentcol.open("/");
  await button(page, "Next").click();
  await lists(titles(page), ["Prompt of r1", "Prompt of r0"]);
  assert.ok(await button(page, "Next").isDisabled());
  await button(page, "Previous").click();
  await shows(page.locator(".pager"), /1–50/);
});

test("search finds Chinese and errors, leads to the step, and can be cancelled", async (t) => {
  const agentcol = await startAgentcol(t);
  await agentcol.send([...three, { run_id: "b1", ...llm("replays", 1, 1, { input: "北京明天有小雨" }) }]);
  const page = await agentcol.open("/");
  await titles(page).first().waitFor();
  const search = async (text) => {
    await page.keyboard.press("/");
    await page.keyboard.insertText(text);
    await page.keyboard.press("Enter");
  };
  await search("小雨");
  await lists(page.locator("mark"), ["小雨"]);
  await shows(page.locator(".hit"), /gpt-4o\s+output/);
  await search("DECLINED");
  await page.locator(".hit", { hasText: "pay" }).click();
  await shows(panel(page), /pay.*card declined/s);

  // So small a database answers at once, so the request is held back.
  await page.route("**/api/search*", () => {});
  await Promise.all([page.waitForRequest(/q=slow/), search("slow")]);
  const aborted = page.waitForEvent("requestfailed", (request) => request.url().includes("q=slow"));
  await button(page, "Cancel").click();
  await aborted;
  await shows(page.locator(".page-head"), /Cancelled after 0 matches/);
});

test("the overview adds up by model, tool and agent", async (t) => {
  const agentcol = await startAgentcol(t);
  await agentcol.send(three);
  const page = await agentcol.open("/overview");
  await shows(page.locator(".cards"), /Runs\s+4\s+1 failed\s+Tokens\s+6,100/);
  await shows(page.getByLabel("By model"), /gpt-4o\s+2\s+0\s+1\.3s\s+6,100\s+\$0\.0160/);
  await shows(page.getByLabel("By tool"), /pay\s+1\s+1\s+3\.0s/);
  await page.getByLabel("Failed runs over time").locator("a:has(i)").hover();
  await shows(page.getByLabel("Failed runs over time"), /: 1 of 1/);
  await page.getByLabel("By agent").getByText("shop").click();
  await lists(titles(page), ["Prompt of a2", "First"]);
});

test("two runs are compared side by side", async (t) => {
  const agentcol = await startAgentcol(t);
  const start = [0, 1000, llm("gpt-4o", 100, 10)];
  await agentcol.send([
    ...run("good", {}, [start, [1000, 500, tool("pay")]]),
    ...run("bad", {}, [start, [1000, 500, tool("pay", { status: "error" })], [1500, 2000, llm("gpt-4o", 200, 10)]]),
  ]);
  const page = await agentcol.open("/runs");
  await page.getByLabel("Compare good").check();
  await page.getByLabel("Compare bad").check();
  await button(page, "Compare").click();
  await shows(page.locator(".cards"), /\+2\.0s.*\+210/s);
  await shows(page.locator('.pair[aria-current="true"]'), /pay.*status.*pay\s+Error/s);
  await button(page, "Differences").click();
  await lists(page.locator("li.pair > small"), ["status, findings", "only in B"]);
  await page.locator("li.pair a").nth(1).click();
  await shows(panel(page), /tool_error/);
});

test("an empty list names the traces that no dialect reads, and the mapping that would", async (t) => {
  const agentcol = await startAgentcol(t);
  const page = await agentcol.open("/");
  const attributes = [
    { key: "acme.model", value: { stringValue: "gpt-4o" } },
    { key: "acme.prompt_tokens", value: { intValue: 7 } },
  ];
  const spans = [{ traceId: "1".repeat(32), spanId: "1".repeat(16), name: "ask", attributes }];
  const body = JSON.stringify({ resourceSpans: [{ scopeSpans: [{ scope: { name: "acme.sdk" }, spans }] }] });
  await fetch(`${agentcol.url}/api/import`, { method: "POST", body });
  await shows(page.locator(".welcome"), /1 trace from acme\.sdk arrived.*input_tokens: \["acme\.prompt_tokens"\]/s);
});

test("a session is found by any of its runs, and shows why", async (t) => {
  const agentcol = await startAgentcol(t);
  await agentcol.send([
    ...three,
    ...run("d1", { session_id: "delta", agent: "planner", prompt: "Fourth", open: true }, [
      [0, 0, { type: "human_review", step_id: "a", phase: "start" }],
    ]),
    ...run("d2", { session_id: "delta", agent: "writer", at: 1000 }, []),
  ]);
  const page = await agentcol.open("/?agent=planner");
  await lists(titles(page), ["Fourth"]);
  await page.goto(`${agentcol.url}/?status=waiting`);
  await shows(page.locator("tbody"), /^Fourth.*planner, writer.*Completed\s+Waiting\s*$/s);
});

test("a date can be typed, and a range that runs backwards says so", async (t) => {
  const agentcol = await startAgentcol(t);
  await agentcol.send(three);
  const page = await agentcol.open("/", { timezoneId: "UTC" });
  async function type(label, day) {
    await page.getByLabel(label, { exact: true }).focus();
    await page.keyboard.type(`${day}0905A`);
  }
  for (const path of ["/runs", "/overview"]) {
    await page.goto(agentcol.url + path);
    await page.getByLabel("Time", { exact: true }).selectOption("custom");
    await type("From", "03042020");
    await eventually(() => assert.equal(new URL(page.url()).searchParams.get("since"), "2020-03-04T09:05:00.000Z"));
    await shows(page.locator("main"), /Third|6,100/);
    await type("To", "01022020");
    await shows(page.getByRole("alert"), /From is after To/);
    assert.doesNotMatch(await page.locator("main").innerText(), /Third|6,100/);
  }
  await page.goto(page.url().replace("/overview", "/versions"));
  await shows(page.getByRole("alert"), /From is after To/);
});

test("going back to a list finds the same place, row and ticks", async (t) => {
  const agentcol = await startAgentcol(t);
  await agentcol.send(Array.from({ length: 50 }, (_, i) => run(`r${i}`, { at: i * 1000 }, [[0, 10, tool("t")]])).flat());
  const page = await agentcol.open("/runs");
  const link = page.getByText("Prompt of r7", { exact: true });
  await page.getByLabel("Compare r8", { exact: true }).check();
  await link.scrollIntoViewIfNeeded();
  const before = await link.boundingBox();
  await link.click();
  await panel(page).waitFor();
  await page.goBack();
  await eventually(async () => assert.deepEqual(await link.boundingBox(), before));
  await lists(page.locator("a:focus"), ["Prompt of r7"]);
  assert.ok(await page.getByLabel("Compare r8", { exact: true }).isChecked());
});

test("the link to a run that is gone opens no other", async (t) => {
  const agentcol = await startAgentcol(t);
  const random = "4bf92f3577b34da6a3ce929d0e0e4736";
  await agentcol.send(["job-1", "job-12", "job-23", random].flatMap((id) => run(id, { session_id: "s" }, [])));
  agentcol.run("delete", "job-1");
  const page = await agentcol.open("/", { expected: /404/ });
  for (const [path, want] of [
    ["/runs/job-1", /it was deleted/],
    ["/compare?a=job-1&b=job-23", /it was deleted/],
    ["/sessions/s?run=job-1", /job-1 is not in this session/],
    // Retention leaves no note of what it took.
    ["/runs/job-2", /There is no run job-2.*job-23/s],
    ["/compare?a=job-12&b=job-2", /There is no run job-2/],
    [`/runs/${random.slice(0, 8)}`, /Run id\s+4bf92f3577b3/],
  ]) {
    await page.goto(agentcol.url + path);
    await shows(page.locator("main"), want);
  }
});

test("the overview's cost is that of the command, for a period that cuts its buckets", async (t) => {
  const agentcol = await startAgentcol(t);
  const hour = 3_600_000;
  await agentcol.send(
    Array.from({ length: 300 }, (_, i) =>
      run(`r${i}`, { at: (-i * hour) / 3 }, [[0, 10, llm("m", 1, 1, { cost_usd: 1 })]]),
    ).flat(),
  );
  const [since, until] = [-90.5, -7.5].map((hours) => new Date(epoch + hours * hour).toISOString());
  const page = await agentcol.open(`/overview?since=${since}&until=${until}`);
  await shows(page.locator(".cards"), /Runs\s+249\s.*Cost\s+\$249\.00/s);
  assert.match(agentcol.print("cost", "--since", since, "--until", until), /\$249\.00/);
});

test("compare calls runs the same only when it knows that they are", async (t) => {
  const agentcol = await startAgentcol(t);
  const steps = (result, call = llm("gpt-4o", 100, 10)) => [
    [0, 10, call],
    [10, 10, tool("look", { params: { id: 1 }, result })],
  ];
  const ending = (id, end, ...args) => [
    ...run(id, { prompt: "Look", open: true }, steps(...args)),
    { run_id: id, type: "run_end", timestamp: epoch + 20, output: "Yes", ...end },
  ];
  await agentcol.send([
    ...ending("a", {}, "found"),
    ...ending("twin", {}, "found"),
    ...ending("empty", {}, ""),
    ...ending("answer", { output: "No" }, "found"),
    ...ending("failed", { status: "failed" }, "found"),
    ...ending("silent", {}, "found", { type: "llm_call", model: "gpt-4o", usage: null }),
  ]);
  const page = await agentcol.open("/compare?a=a&b=twin");
  const notice = page.locator(".notice");
  assert.equal(await notice.getAttribute("data-tone"), "good");
  const { token } = agentcol.run("token", "create", "vendor", "--role", "support");
  for (const [other, want] of [
    ["empty", /look/],
    ["answer", /answer/],
    ["failed", /failed/],
    [`twin#token=${token}`, /cannot|not be compared/],
  ]) {
    await page.goto(`${agentcol.url}/compare?a=a&b=${other}`);
    await shows(notice, want);
    assert.notEqual(await notice.getAttribute("data-tone"), "good", other);
  }
  await shows(page.getByLabel("Aligned steps"), /not compared/);
  await page.goto(`${agentcol.url}/compare?a=a&b=silent`);
  await shows(page.locator(".cards"), /Tokens\s+unknown\s+110 → unknown\s+Cost\s+unknown/);
});
