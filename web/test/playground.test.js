import assert from "node:assert/strict";
import { json } from "node:stream/consumers";
import { after, test } from "node:test";
import { run, tool, toolSpan } from "./fixtures.js";
import {
  button,
  closeBrowser,
  downtime,
  eventually,
  freeAddresses,
  lists,
  panel,
  say,
  shows,
  startAgent,
  startAgentcol,
  stepNames,
  stepRow,
} from "./harness.js";

after(closeBrowser);

test("chat with the demo agent, and read its steps", async (t) => {
  const agentcol = await startAgentcol(t, "demo");
  const page = await agentcol.open("/playground");
  await say(page, "Find me a bicycle");
  await shows(page.locator(".run"), /Find me a bicycle\s+Completed.*first event.*2 tools/s);
  await say(page, "And a helmet");
  await shows(page.getByRole("log"), /You asked: “And a helmet”.*Completed/s);
  await page.getByRole("switch").uncheck();
  await lists(page.locator(".bar"), []);
  await button(page.getByLabel("Filter steps"), /^Memory/).click();
  await lists(stepNames(page), ["recall", "remember"]);
  await stepRow(page, "recall").click();
  await shows(panel(page), /Likes short answers/);

  await page.reload();
  await lists(page.locator(".bubble.user"), ["Find me a bicycle", "And a helmet"]);
  await lists(page.locator(".chats a .clip"), ["Find me a bicycle"]);
  assert.ok((await agentcol.api("/api/sessions")).length > 10);
});

test("a run is found by its session or by its trace, and the history is sent again", async (t) => {
  const asked = [];
  const agent = await startAgent(t, async (request, response) => {
    const { messages } = await json(request);
    asked.push(messages.map(({ content }) => content));
    if (asked.length === 1)
      await agentcol.send(run("own-id", { session_id: request.headers["x-session-id"] }, [[0, 5, tool("by-session")]]));
    else await agentcol.sendOtlp("traces", toolSpan(request.headers.traceparent.split("-")[1]));
    response.end(JSON.stringify({ choices: [{ message: { content: `reply ${asked.length}` } }] }));
  });
  const agentcol = await startAgentcol(t, agent);
  const page = await agentcol.open("/playground");
  await say(page, "one");
  await lists(stepNames(page), ["by-session"]);
  await say(page, "two");
  await lists(stepNames(page), ["lookup"]);
  assert.deepEqual(asked, [["one"], ["one", "reply 1", "two"]]);
  await page.locator(".turn button").first().click();
  await lists(stepNames(page), ["by-session"]);
});

const completion = (message, finish_reason) => JSON.stringify({ choices: [{ message, finish_reason }] });

test("a step shows while it runs, and the agent hears Stop", async (t) => {
  const search = { run_id: "r", type: "tool_call", tool: "search", step_id: "s" };
  let waiting;
  const agent = await startAgent(t, (request, response) => {
    waiting = response;
    const start = { run_id: "r", type: "run_start", input: "Look", session_id: request.headers["x-session-id"] };
    agentcol.send([start, { ...search, phase: "start" }]);
  });
  const agentcol = await startAgentcol(t, agent);
  const page = await agentcol.open("/playground");
  await say(page, "Look");
  await shows(stepRow(page, "search"), /Running/);
  await button(page.locator(".input-bar"), "Stop").click();
  await shows(page.locator(".input-bar"), /Stopping…/);
  const asked = async () => (await fetch(new URL("runs/r/stop", agentcol.eventsUrl))).json();
  await eventually(async () => assert.deepEqual(await asked(), { stop: true }));

  await agentcol.send([
    { ...search, status: "stopped" },
    { run_id: "r", type: "run_end", status: "stopped" },
  ]);
  waiting.end(completion({ content: "I gave up" }));
  await shows(page.getByRole("log"), /I gave up.*Stopped/s);
  await shows(stepRow(page, "search"), /Stopped/);
});

test("a reply arrives though the page was left, and is there after a reload", async (t) => {
  let waiting;
  const agentcol = await startAgentcol(
    t,
    await startAgent(t, (_request, response) => {
      waiting = response;
    }),
  );
  const page = await agentcol.open("/playground");
  await say(page, "Take your time");
  await eventually(() => assert.ok(waiting && page.url().includes("/chat-")));
  await page.getByRole("link", { name: "Overview" }).click();
  await page.reload();
  await page.getByRole("link", { name: "Playground" }).click();
  await page.getByRole("link", { name: "Take your time" }).click();
  await shows(page.getByRole("log"), /Take your time\s+Working…/);
  waiting.end(completion({ content: "Here it is" }));
  await shows(page.getByRole("log"), /Here it is/);
  await page.reload();
  await lists(page.locator(".bubble"), ["Take your time", "Here it is"]);
});

test("each message keeps its own runs, though they come late, and a sub-agent's prompt is not the user's", async (t) => {
  const unsent = [];
  const agent = await startAgent(t, async (request, response) => {
    const began = Date.now();
    const prompt = (await json(request)).messages.at(-1).content;
    const at = (ms) => ({ session_id: request.headers["x-session-id"], timestamp: new Date(began + ms).toISOString() });
    unsent.push([
      { run_id: `sub-${prompt}`, type: "run_start", input: "You are a researcher", ...at(1) },
      { run_id: `sub-${prompt}`, type: "run_end", output: "Notes", ...at(2) },
      { run_id: prompt, type: "run_start", input: prompt, ...at(0) },
      { run_id: prompt, ...tool(`for-${prompt}`), ...at(3) },
      { run_id: prompt, type: "run_end", output: `re ${prompt}`, ...at(4) },
    ]);
    response.end(completion({ content: `re ${prompt}` }));
  });
  const agentcol = await startAgentcol(t, agent);
  const page = await agentcol.open("/playground", { expected: downtime });
  const said = ["one", "re one", "two", "re two"];
  await say(page, "one");
  await say(page, "two");
  await lists(page.locator(".bubble"), said);
  await agentcol.send(unsent[0]);
  await page.locator(".turn").first().getByRole("button", { name: /step/ }).waitFor();
  await shows(page.getByLabel("Traces"), /No run has arrived for this message/);
  await agentcol.send(unsent[1]);
  await lists(stepNames(page), ["for-two"]);

  await agentcol.stop();
  await agentcol.start(agent);
  await page.reload();
  await lists(page.locator(".bubble"), said);
  await page.locator(".turn button").first().click();
  await lists(page.locator(".run strong"), ["one", "You are a researcher"]);
});

test("a reply that is refused, filtered, cut or an error says which", async (t) => {
  const cases = [
    [200, completion({ content: null, refusal: "I cannot help." }, "stop"), /I cannot help\.\s+The model refused/],
    [200, completion({ content: null }, "content_filter"), /content filter/],
    [200, completion({ content: "" }, "length"), /cut off/],
    [500, "Traceback: no such index", /500 Internal Server Error: Traceback: no such index/],
  ];
  let next = 0;
  const agent = await startAgent(t, (_request, response) => {
    const [status, body] = cases[next++];
    response.writeHead(status).end(body);
  });
  const page = await (await startAgentcol(t, agent)).open("/playground");
  for (const [i, [, , want]] of cases.entries()) {
    await say(page, "Hello");
    await shows(page.locator(".turn").nth(i), want);
  }
});

test("an unreachable agent gives a clear message", async (t) => {
  const [nobody] = await freeAddresses(1);
  const agentcol = await startAgentcol(t, `--set=extensions.agent_ui.playground.endpoint=http://${nobody}/v1`);
  const page = await agentcol.open("/playground");
  await say(page, "Anyone there?");
  await shows(page.getByRole("alert"), new RegExp(`The agent at ${nobody} cannot be reached`));
});

test("the session page stops a run whose client listens, and says so where it does not", async (t) => {
  const agentcol = await startAgentcol(t);
  await agentcol.send(run("listens", { session_id: "s", open: true }, [[0, 5, tool("first")]]));
  await agentcol.sendOtlp("traces", toolSpan("0123456789abcdef0123456789abcdef", { "session.id": "s" }));
  const page = await agentcol.open("/sessions/s");
  await shows(page.locator(".run").last(), /Cannot be stopped/);
  await button(page, "Stop").click();
  await shows(page.locator(".run .status").first(), /Stopping…/);
  await page.reload();
  await shows(page.locator(".run .status").first(), /Stopping…/);
  await agentcol.send([{ run_id: "listens", type: "run_end", status: "stopped" }]);
  await shows(page.locator(".run .status").first(), /Stopped/);
});
