import assert from "node:assert/strict";
import { copyFileSync, mkdirSync, mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, join } from "node:path";
import { after, test } from "node:test";
import { llm, run, tool } from "./fixtures.js";
import {
  button,
  claudeSession,
  closeBrowser,
  downtime,
  lists,
  noCorpus,
  panel,
  shows,
  startAgentcol,
  stepNames,
  stepRow,
} from "./harness.js";

after(closeBrowser);

const jsonl = (events) => events.map((event) => JSON.stringify(event)).join("\n");

test("markup in any field shows as text on every page", async (t) => {
  const markup = '<b id="made">x/y?z#%</b>';
  const agentcol = await startAgentcol(t);
  await agentcol.send(
    run(markup, { session_id: markup, user_id: markup, agent: markup, prompt: markup }, [
      [0, 10, llm(markup, 1, 1, { input: [{ role: markup, content: markup }], output: markup, finish_reason: markup })],
      [10, 10, tool(markup, { params: { [markup]: markup }, result: markup, status: "error", [markup]: markup })],
      [20, 10, { type: markup, status: markup }],
    ]),
  );
  const page = await agentcol.open("/");
  const isText = async (within = page.locator("main")) => {
    await shows(within, /<b id="made">x\/y\?z#%<\/b>/);
    assert.equal(await page.locator("main b").count(), 0);
  };
  const id = encodeURIComponent(markup);
  for (const path of ["/", "/runs", "/overview", `/search?q=${id}`, `/compare?a=${id}&b=${id}`, `/runs/${id}`]) {
    await page.goto(agentcol.url + path);
    await isText();
  }
  for (const index of [0, 1, 2]) {
    await stepNames(page).nth(index).click();
    await shows(panel(page), new RegExp(`step ${index}`));
    await page.getByText(/Raw attributes/).click();
    await isText(page.locator(".attributes"));
  }
});

test("big integers keep their digits, and an image is a placeholder", async (t) => {
  const agentcol = await startAgentcol(t);
  const image = `data:image/png;base64,${"QUJD".repeat(1_000_000)}`;
  await agentcol.send([
    '{"run_id":"r","type":"tool_call","tool":"big","params":{"a":9007199254740993,"b":1234567890123456789012345},"result":"[9007199254740995]"}',
    { run_id: "r", ...tool("screenshot", { result: image }) },
  ]);
  const page = await agentcol.open("/runs/r");
  await stepRow(page, "big").click();
  await shows(panel(page), /"a": 9007199254740993,\s+"b": 1234567890123456789012345.*9007199254740995/s);
  await stepRow(page, "screenshot").click();
  await shows(page.getByLabel("Output"), /^Output\s+.{0,20}image\/png.{1,40}$/);
});

test("pasted and dropped traces go through the user's own redaction", async (t) => {
  const agentcol = await startAgentcol(t, "--set=processors.redact.extra_secret_patterns=['ticket-[0-9]+']");
  const page = await agentcol.open("/import");
  const events = run("pasted", {}, [[0, 10, tool("login", { params: { password: "blue-horse", note: "see ticket-42" } })]]);
  await page.getByLabel("Trace text").fill(`${jsonl(events)}\n{"cut":`);
  await button(page, "Import text").click();
  await shows(page.locator(".notice"), /3 new records, 0 already stored, 1 rejected\s+Line 4/);
  await page.getByText("Open run pasted").click();
  await stepRow(page, "login").click();
  await shows(page.getByLabel("Input"), /"password": "\*\*\*",\s+"note": "see \*\*\*"/);

  const dataTransfer = await page.evaluateHandle(
    (text) => {
      const transfer = new DataTransfer();
      transfer.items.add(new File([text], "dropped.jsonl"));
      return transfer;
    },
    jsonl(run("dropped", {}, [])),
  );
  await page.dispatchEvent("main", "drop", { dataTransfer });
  await shows(page.locator(".notice"), /dropped\.jsonl: 2 new records/);
  await page
    .getByLabel("Trace files")
    .setInputFiles({ name: "notes.txt", mimeType: "text/plain", buffer: Buffer.from("no trace") });
  await shows(page.getByRole("alert"), /notes\.txt: 0 new records, 0 already stored, 1 rejected/);
});

test("a coding agent's session file is imported by hand, or by the command that the pages offer", {
  skip: noCorpus,
}, async (t) => {
  const home = mkdtempSync(join(tmpdir(), "agentcol-home-"));
  t.after(() => rmSync(home, { recursive: true }));
  const project = join(home, ".claude/projects/shop");
  mkdirSync(project, { recursive: true });
  copyFileSync(claudeSession, join(project, basename(claudeSession)));
  const agentcol = await startAgentcol(t, { env: { HOME: home } });
  const page = await agentcol.open("/");
  await button(page, "Copy import command").click();
  const [program, ...args] = (await page.evaluate(() => navigator.clipboard.readText())).split(" ");
  assert.equal(program, "agentcol");
  agentcol.print(...args);
  await shows(page.locator("tbody"), /claude-code/);

  await page.getByRole("link", { name: "Import" }).click();
  await shows(page.locator("main"), /agentcol import --coding-agents.*OTEL_EXPORTER_OTLP_ENDPOINT=http.*agentcol demo/s);
  const unknown = `${readFileSync(claudeSession, "utf8").trimEnd()}\n{"type":"novelty"}\n`;
  await page.getByLabel("Trace files").setInputFiles({ name: "s.jsonl", mimeType: "text/plain", buffer: Buffer.from(unknown) });
  await shows(page.locator(".notice"), /0 new records, [1-9]\d* already stored.*Passed over.*novelty \(1\).*Open run/s);
});

test("importing a file again adds only what it has gained, and says so", async (t) => {
  const agentcol = await startAgentcol(t);
  const page = await agentcol.open("/import");
  const poll = { run_id: "r", ...tool("poll") };
  for (const [events, want] of [
    [[poll, poll], /2 new records, 0 already stored, 0 rejected/],
    [[poll, poll], /0 new records, 2 already stored, 0 rejected/],
    [[poll, poll, poll, {}], /1 new record, 2 already stored, 1 rejected/],
  ]) {
    await page.getByLabel("Trace text").fill(jsonl(events));
    await button(page, "Import text").click();
    await shows(page.locator(".notice").first(), want);
  }
  assert.equal(agentcol.run("show", "r").steps, 3);
});

test("a run is downloaded in each format, then deleted, and so is its session", async (t) => {
  const agentcol = await startAgentcol(t);
  await agentcol.send(["one", "two"].flatMap((id) => run(id, { session_id: "s" }, [[0, 10, tool(`tool-${id}`)]])));
  // The panel may still be asking about a run as it goes.
  const page = await agentcol.open("/runs/one", { expected: /status of 404/ });
  for (const [label, name, content] of [
    ["JSONL", "run-one.jsonl", /"type":"tool_call"/],
    ["OTLP JSON", "run-one.otlp.json", /^\{"resourceSpans":/],
    ["ATIF", "run-one.atif.json", /"schema_version": ?"ATIF/],
    ["Markdown", "run-one.md", /^# .*tool-one/s],
  ]) {
    const [download] = await Promise.all([page.waitForEvent("download"), button(page, label).click()]);
    assert.equal(download.suggestedFilename(), name);
    assert.match(readFileSync(await download.path(), "utf8"), content);
  }
  for (const [label, left] of [
    ["Delete run", ["tool-two"]],
    ["Delete session", []],
  ]) {
    await button(page, label).click();
    await button(page.getByRole("dialog"), label).click();
    await lists(stepNames(page), left);
  }
  await shows(page.locator("h1"), /Send your first trace/);
  assert.deepEqual(agentcol.run("runs"), []);
});

test("the page outlives a restart as `agentcol ui`, which serves the database alone", async (t) => {
  const agentcol = await startAgentcol(t);
  await agentcol.send(run("kept", {}, [[0, 10, tool("first")]]));
  const page = await agentcol.open("/runs/kept", { expected: downtime });
  await lists(stepNames(page), ["first"]);
  await agentcol.stop();
  await shows(page.locator(".live"), /Offline/);
  await agentcol.start("ui");
  await shows(page.locator(".live"), /Live/);
  await assert.rejects(fetch(agentcol.eventsUrl));
  await fetch(`${agentcol.url}/api/import`, {
    method: "POST",
    body: jsonl(run("kept", {}, [[10, 10, tool("second")]]).slice(1, 2)),
  });
  await lists(stepNames(page), ["first", "second"]);
  assert.deepEqual(await agentcol.api("/api/runs/kept"), agentcol.run("show", "kept"));
});
