// Starts the real binary on free loopback ports, and drives it with the Chromium on PATH.
import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { randomInt, randomUUID } from "node:crypto";
import { once } from "node:events";
import { existsSync, mkdtempSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { delimiter, join, resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { chromium } from "playwright-core";

const binary = resolve(process.env.AGENTCOL_BIN || join(import.meta.dirname, "../../bin/agentcol"));
/** With this server, as in `make test-clickhouse`, each test has a database there in place of a file. */
const clickHouse = process.env.AGENTCOL_TEST_CLICKHOUSE;
export const corpus = join(import.meta.dirname, "../../../shared/corpus");
export const claudeSession = join(corpus, "../sessions/claude-code/5c0375b4-57a5-4f26-b12d-d022ee4e51b7.jsonl");
/** A reason to skip the tests that need the corpus. In CI its absence is a failure. */
export const noCorpus = !existsSync(corpus) && !process.env.CI && "the corpus is missing";

/** Retries an assertion until it holds, for a generous time. */
export async function eventually(check, patience = 30_000) {
  for (const deadline = Date.now() + patience; ; await sleep(50)) {
    try {
      return await check();
    } catch (error) {
      if (Date.now() > deadline) throw error;
    }
  }
}

export const shows = (locator, pattern, patience) =>
  eventually(async () => assert.match(await locator.innerText(), pattern), patience);
export const lists = (locator, texts) => eventually(async () => assert.deepEqual(await locator.allInnerTexts(), texts));

const [firstPort, portCount] = [10_000, 20_000];
let portsTried = randomInt(portCount);

/** Keeps below the ports that the system hands out, any of which another program could take before it is used. */
export async function freeAddresses(count) {
  const addresses = [];
  while (addresses.length < count) {
    const port = firstPort + (portsTried++ % portCount);
    const server = createServer().listen(port, "127.0.0.1");
    try {
      await once(server, "listening");
    } catch (error) {
      if (error.code === "EADDRINUSE") continue;
      throw error;
    }
    await once(server.close(), "close");
    addresses.push(`127.0.0.1:${port}`);
  }
  return addresses;
}

/** What a page logs while its server is stopped, which depends on how far each request had come. */
export const downtime = /net::ERR_(CONNECTION_\w+|EMPTY_RESPONSE|INCOMPLETE_CHUNKED_ENCODING|SOCKET_NOT_CONNECTED)|status of 503/;

async function post(url, type, body) {
  const response = await fetch(url, { method: "POST", headers: { "Content-Type": type }, body });
  assert.equal(response.status, 200, await response.text());
}

/** Runs agentcol with these arguments on a new database, until the test `t` ends. The first may be `{ env }`. */
export async function startAgentcol(t, ...args) {
  const { env } = typeof args[0] === "object" ? args.shift() : {};
  const dir = mkdtempSync(join(tmpdir(), "agentcol-web-"));
  const [ui, events, http, grpc] = await freeAddresses(4);
  const unique = `test_${randomUUID().replaceAll("-", "")}`;
  const database = clickHouse ? `${clickHouse}/${unique}` : join(dir, "test.db");
  const options = { cwd: dir, env: { PATH: process.env.PATH, AGENTCOL_DB: database, ...env } };
  const ports = [
    `--set=extensions.agent_ui.endpoint=${ui}`,
    `--set=receivers.agent_event.endpoint=${events}`,
    `--set=receivers.otlp.protocols.http.endpoint=${http}`,
    `--set=receivers.otlp.protocols.grpc.endpoint=${grpc}`,
  ];
  let stopProcess;
  const agentcol = {
    url: `http://${ui}`,
    eventsUrl: `http://${events}/v1/events`,
    /** Pages are closed before the server, so that they see no failed request. */
    contexts: [],
    async start(...args) {
      const child = spawn(binary, [...args, ...ports], options);
      const closed = once(child, "close");
      stopProcess = () => {
        child.kill();
        return closed;
      };
      let log = "";
      await new Promise((ready, failed) => {
        for (const stream of [child.stdout, child.stderr]) {
          stream.on("data", (text) => {
            log += text;
            if (log.includes("is ready")) ready();
          });
        }
        closed.then(() => failed(new Error(`agentcol exited:\n${log}`)), failed);
      });
    },
    stop: () => stopProcess(),
    print: (...args) => String(execFileSync(binary, args, { ...options, maxBuffer: 1 << 28, stdio: "pipe" })),
    run: (...args) => JSON.parse(agentcol.print(...args, "--json")),
    /** Sends events, given as objects or as lines of JSON. */
    async send(list) {
      for (let i = 0; i < list.length; i += 2000) {
        const lines = list.slice(i, i + 2000).map((event) => (typeof event === "string" ? event : JSON.stringify(event)));
        await post(agentcol.eventsUrl, "application/json", lines.join("\n"));
      }
    },
    sendOtlp: (signal, body, json = true) =>
      post(`http://${http}/v1/${signal}`, json ? "application/json" : "application/x-protobuf", body),
    /** Sends a capture as its client did; files are uploaded. */
    async replay(capture) {
      for (const name of readdirSync(join(corpus, capture)).filter((name) => /^\d/.test(name))) {
        const [, signal, format] = name.split(".");
        const body = readFileSync(join(corpus, capture, name));
        if (format === "pb" || format === "json") await agentcol.sendOtlp(signal, body, format === "json");
        else await post(`${agentcol.url}/api/import?name=${name}`, "application/octet-stream", body);
      }
    },
    api: async (path) => (await fetch(agentcol.url + path)).json(),
    open: (path, settings) => openPage(agentcol, path, settings, problems),
  };
  const problems = [];
  t.after(async () => {
    const seen = [...problems];
    await Promise.all(agentcol.contexts.map((context) => context.close()));
    await agentcol.stop();
    rmSync(dir, { recursive: true });
    assert.deepEqual(seen, [], "the page logged errors or reached for another server");
  });
  await agentcol.start(...args);
  return agentcol;
}

/** Serves `answer` as the playground's agent until the test `t` ends, and gives the argument that names it. */
export async function startAgent(t, answer) {
  const agent = createServer(answer).listen(0, "127.0.0.1");
  await once(agent, "listening");
  t.after(() => {
    agent.close();
    agent.closeAllConnections();
  });
  return `--set=extensions.agent_ui.playground.endpoint=http://127.0.0.1:${agent.address().port}/v1`;
}

export const onPath = (program) =>
  process.env.PATH.split(delimiter)
    .map((dir) => join(dir, program))
    .find(existsSync);

/** The only name that the browser can look up. It stands for 127.0.0.1. */
export const proxyName = "traces.test";

let browser;

function launch() {
  const executablePath = onPath("chromium") ?? onPath("chromium-browser");
  assert.ok(executablePath, "these tests need chromium on PATH");
  const quiet = ["gpu", "quic", "background-networking", "component-update", "sync"].map((name) => `--disable-${name}`);
  const names = `--host-resolver-rules=MAP ${proxyName} 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1`;
  return chromium.launch({ executablePath, args: [...quiet, names, "--no-first-run"], ignoreDefaultArgs: ["--hide-scrollbars"] });
}

export const closeBrowser = async () => (await browser)?.close();

/** `expected` matches the console errors that the test provokes, and `origin` is a proxy's. The rest of the settings are Playwright's. */
async function openPage(agentcol, path, { expected, origin = agentcol.url, ...settings } = {}, problems) {
  browser ??= launch();
  const context = await (await browser).newContext({
    viewport: { width: 1440, height: 900 },
    locale: "en-US",
    permissions: ["clipboard-read", "clipboard-write"],
    ...settings,
  });
  agentcol.contexts.push(context);
  const page = await context.newPage();
  page.on("console", (message) => message.type() === "error" && !expected?.test(message.text()) && problems.push(message.text()));
  page.on("pageerror", (error) => problems.push(error.stack));
  page.on("request", (request) => new URL(request.url()).origin !== origin && problems.push(request.url()));
  await page.goto(origin + path);
  return page;
}

export const button = (within, name) => within.getByRole("button", { name, exact: typeof name === "string" });
export const stepRow = (page, name) => page.locator(".slot .step", { has: page.getByText(name, { exact: true }) });
export const stepNames = (page) => page.locator(".slot .step .name");
export const panel = (page) => page.locator("aside");

export async function say(page, text) {
  await page.getByLabel("Message").fill(text);
  await button(page, "Send").click();
}

/** Searches, checks that each hit opens with the phrase marked and in view, and gives the hits' addresses. */
export async function followHits(agentcol, page, phrase) {
  await page.goto(`${agentcol.url}/search?q=${encodeURIComponent(phrase)}`);
  await shows(page.locator(".page-head"), /newest first/);
  const links = await page.locator(".hit").evaluateAll((hits) => hits.map(({ href }) => href));
  const inView = (marks) =>
    marks.some((mark) => {
      const { left, top, height } = mark.getClientRects()[0] ?? {};
      return height && document.elementFromPoint(left + 1, top + height / 2) === mark;
    });
  for (const link of links) {
    await page.goto(link);
    await eventually(async () =>
      assert.ok(await panel(page).locator("mark").evaluateAll(inView), `nothing is marked at ${link}`),
    );
  }
  return links;
}
