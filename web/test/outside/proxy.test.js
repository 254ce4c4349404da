// nginx, ending TLS for a name of its own, with the configuration that docs/access.md gives.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { request } from "node:https";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Readable } from "node:stream";
import { after, test } from "node:test";
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { run, tool } from "../fixtures.js";
import {
  button,
  closeBrowser,
  freeAddresses,
  lists,
  proxyName,
  say,
  shows,
  startAgent,
  startAgentcol,
  stepNames,
} from "../harness.js";
import { lacking, startServer } from "./programs.js";

after(closeBrowser);

const documented = readFileSync(join(import.meta.dirname, "../../../docs/access.md"), "utf8").match(/```nginx\n(.*?)```/s)[1];

/** Gives the proxy's origin, and a fetch that checks its certificate and finds its name. */
async function startProxy(t, upstream, locations) {
  const dir = mkdtempSync(join(tmpdir(), "agentcol-proxy-"));
  t.after(() => rmSync(dir, { recursive: true }));
  const [address] = await freeAddresses(1);
  const [cert, key, config] = ["cert.pem", "key.pem", "nginx.conf"].map((name) => join(dir, name));
  const subject = ["-subj", `/CN=${proxyName}`, "-addext", `subjectAltName=DNS:${proxyName}`];
  execFileSync("openssl", ["req", "-x509", "-newkey", "rsa:2048", "-nodes", "-keyout", key, "-out", cert, ...subject], {
    stdio: "pipe",
  });
  const folders = ["client_body", "proxy", "fastcgi", "scgi", "uwsgi"].map((name) => `${name}_temp_path ${join(dir, name)};`);
  writeFileSync(
    config,
    `${process.getuid() === 0 ? "user root;" : ""} daemon off; pid ${join(dir, "pid")}; events {}
    http { access_log off; ${folders.join(" ")}
      server { listen ${address} ssl; http2 on; ssl_certificate ${cert}; ssl_certificate_key ${key};
        ${locations.replace("http://127.0.0.1:8765", upstream)} } }`,
  );
  const origin = `https://${proxyName}:${address.split(":")[1]}`;
  const loopback = (_name, _options, found) => found(null, [{ address: "127.0.0.1", family: 4 }]);
  async function secureFetch(url, { method, headers, body } = {}) {
    const options = {
      method,
      headers: Object.fromEntries(new Headers(headers)),
      ca: readFileSync(cert),
      lookup: loopback,
      agent: false,
    };
    const [response] = await once(request(url, options).end(body), "response");
    return new Response(Readable.toWeb(response), { status: response.statusCode, headers: response.headers });
  }
  await startServer(t, "nginx", ["-e", "stderr", "-c", config], async () =>
    assert.ok((await secureFetch(`${origin}/healthz`)).ok),
  );
  return { origin, secureFetch };
}

for (const [name, locations] of [
  ["as documented", documented],
  ["with its own Host header", documented.replace(/proxy_set_header Host.*/, "")],
]) {
  test(`the UI, its streams and MCP work behind nginx ${name}`, { skip: lacking("nginx") }, async (t) => {
    const token = "the-first-admins-token";
    const replies = [];
    const agent = await startAgent(t, (_request, response) => {
      response.writeHead(200, { "Content-Type": "text/event-stream" });
      response.write('data: {"choices":[{"delta":{"content":"First half"}}]}\n\n');
      replies.push(response);
    });
    const settings = ["require_token=true", `admin_token=${token}`, `allowed_hosts=[${proxyName}]`];
    const agentcol = await startAgentcol(t, agent, ...settings.map((text) => `--set=extensions.agent_ui.${text}`));
    const { origin, secureFetch } = await startProxy(t, agentcol.url, locations);
    const headers = { Authorization: `Bearer ${token}` };
    assert.equal((await secureFetch(`${origin}/api/runs`)).status, 401);

    // Nothing is reloaded, so each change has come through the stream.
    const page = await agentcol.open(`/#token=${token}`, { origin, ignoreHTTPSErrors: true });
    await shows(page.locator("h1"), /Send your first trace/);
    await agentcol.send(run("a/b", { session_id: "s/1", open: true }, [[0, 5, tool("first", { result: "a needle" })]]));
    await page.getByText("Prompt of a/b").click();
    await lists(stepNames(page), ["first"]);
    await agentcol.send(run("a/b", {}, [[5, 5, tool("second")]]).slice(1));
    await lists(stepNames(page), ["first", "second"]);
    await page.goto(`${origin}/search?q=needle`);
    await lists(page.locator("mark"), ["needle"]);

    // nginx takes no more than a megabyte unless told to.
    const lines = Array.from({ length: 300 }, (_, i) =>
      JSON.stringify({ run_id: "big", ...tool("t", { result: `${i} `.repeat(2000) }) }),
    );
    await page.goto(`${origin}/import`);
    await page
      .getByLabel("Trace files")
      .setInputFiles({ name: "big", mimeType: "text/plain", buffer: Buffer.from(lines.join("\n")) });
    await shows(page.locator(".notice"), /300 new records/);

    await page.goto(`${origin}/playground`);
    await say(page, "Hello");
    await shows(page.getByRole("log"), /First half/);
    await button(page, "Cancel").click();
    await shows(page.getByRole("log"), /Cancelled/);
    // A script gets the first half while the agent is still speaking: the proxy holds nothing back.
    const body = JSON.stringify({ messages: [{ role: "user", content: "Hello" }] });
    let streamed = "";
    for await (const chunk of (await secureFetch(`${origin}/api/playground/chat`, { method: "POST", headers, body })).body) {
      streamed += Buffer.from(chunk);
      if (streamed.includes("First half") && !replies[1].writableEnded) replies[1].end("data: [DONE]\n\n");
    }
    assert.doesNotMatch(streamed, /error/);

    const client = new Client({ name: "test", version: "1" });
    await client.connect(
      new StreamableHTTPClientTransport(new URL(`${origin}/mcp`), { fetch: secureFetch, requestInit: { headers } }),
    );
    const found = await client.callTool({ name: "search_runs", arguments: { query: "needle" } });
    assert.match(found.content[0].text, /"a\/b"/);
    await client.close();
  });
}
