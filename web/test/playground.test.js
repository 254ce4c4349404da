import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { after, test } from "node:test";
import { run, tool, toolSpan } from "./fixtures.js";
import { button, closeBrowser, freeAddresses, lists, panel, shows, startAgentcol, stepNames, stepRow } from "./harness.js";

after(closeBrowser);

async function say(page, text) {
  await page.getByLabel("Message").fill(text);
  await button(page, "Send").click();
}

test("chat with the demo agent, watch its steps arrive, and stop it", async (t) => {
  const agentcol = await startAgentcol(t, "demo");
  const page = await agentcol.open("/playground");
  await say(page, "Find me a bicycle");
  const header = page.locator(".run");
  await shows(stepRow(page, "web_search"), /Running/);
  // The agent obeys within a moment, so record all that the input bar shows.
  const seen = await page.locator(".input-bar").evaluateHandle((bar) => {
    const texts = [];
    new MutationObserver(() => texts.push(bar.textContent)).observe(bar, { subtree: true, childList: true, characterData: true });
    return texts;
  });
  await button(page.locator(".input-bar"), "Stop").click();
  await shows(header, /Find me a bicycle\s+Stopped.*first event.*2 tools/s);
  assert.match((await seen.jsonValue()).join(), /Stopping…/);
  await shows(stepRow(page, "web_search"), /Stopped/);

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
  const agent = createServer(async (request, response) => {
    const { messages } = await json(request);
    asked.push(messages.map(({ content }) => content));
    if (asked.length === 1)
      await agentcol.send(run("own-id", { session_id: request.headers["x-session-id"] }, [[0, 5, tool("by-session")]]));
    else await agentcol.sendOtlp("traces", toolSpan(request.headers.traceparent.split("-")[1]));
    response.end(JSON.stringify({ choices: [{ message: { content: `reply ${asked.length}` } }] }));
  }).listen(0, "127.0.0.1");
  await once(agent, "listening");
  t.after(() => agent.close());
  const agentcol = await startAgentcol(
    t,
    `--set=extensions.agent_ui.playground.endpoint=http://127.0.0.1:${agent.address().port}/v1`,
  );
  const page = await agentcol.open("/playground");
  await say(page, "one");
  await lists(stepNames(page), ["by-session"]);
  await say(page, "two");
  await lists(stepNames(page), ["lookup"]);
  assert.deepEqual(asked, [["one"], ["one", "reply 1", "two"]]);
  await page.locator(".turn button").first().click();
  await lists(stepNames(page), ["by-session"]);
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
  await page.reload();
  await shows(page.locator(".run .status").first(), /Stopping…/);
  await agentcol.send([{ run_id: "listens", type: "run_end", status: "stopped" }]);
  await shows(page.locator(".run .status").first(), /Stopped/);
});
