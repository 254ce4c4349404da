// llama.cpp's server with a model of 135 million parameters. This tests the protocol; such a model's answers mean little.
import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";
import { run, tool } from "../fixtures.js";
import { button, closeBrowser, downtime, eventually, freeAddresses, lists, say, shows, startAgentcol } from "../harness.js";
import { lacking, startServer } from "./programs.js";

after(closeBrowser);

const weights = process.env.AGENTCOL_TEST_MODEL || join(import.meta.dirname, "../../../.tools/model.gguf");
const skip = lacking("llama-server") || lacking(weights, existsSync(weights));
const key = "blue-horse-battery";
// A slow machine takes minutes to read a diagnosis's prompt.
const patience = 300_000;

async function startModel(t, ...args) {
  const [address] = await freeAddresses(1);
  const [host, port] = address.split(":");
  const settings = ["--offline", "--no-webui", "--temp", "0", "--parallel", "1", "--api-key", key, ...args];
  await startServer(t, "llama-server", ["--model", weights, "--host", host, "--port", port, ...settings], async () =>
    assert.ok((await fetch(`http://${address}/health`)).ok),
  );
  return `http://${address}/v1`;
}

test("the playground chats with a real server, and says why a reply is not whole", { skip }, async (t) => {
  const endpoint = await startModel(t, "--ctx-size", "512", "--n-predict", "40");
  const settings = (key) =>
    [`endpoint=${endpoint}`, `api_key=${key}`].map((text) => `--set=extensions.agent_ui.playground.${text}`);
  const agentcol = await startAgentcol(t, ...settings(key));
  const page = await agentcol.open("/playground", { expected: downtime });
  const turn = (i) => page.locator(".turn").nth(i);

  await say(page, "What is the capital of France? Answer in one word.");
  await shows(turn(0).locator(".bubble:not(.user)"), /Paris/, patience);
  await say(page, "Write a very long story about that city.");
  await turn(1).waitFor();
  await page.reload();
  await shows(turn(1), /city\.\s+\S.*cut off at the limit of tokens/s, patience);
  await lists(turn(0).locator(".notice"), []);
  await say(page, "word ".repeat(2000));
  await shows(turn(2).getByRole("alert"), /answered 400 Bad Request: .*context size/, patience);

  await agentcol.stop();
  await agentcol.start(...settings("wrong"));
  await page.goto(`${agentcol.url}/playground`);
  await say(page, "Hello");
  await shows(page.getByRole("alert"), /401 Unauthorized: check playground\.api_key/);
});

test("a real server's verdict is shown, and outlasts a restart", { skip }, async (t) => {
  const endpoint = await startModel(t, "--ctx-size", "8192", "--n-predict", "600");
  const settings = [`base_url=${endpoint}`, "model=smol", "timeout=5m"].map(
    (text) => `--set=extensions.agent_ui.diagnosis.${text}`,
  );
  const agentcol = await startAgentcol(t, { env: { AGENTCOL_LLM_API_KEY: key } }, ...settings);
  await agentcol.send(
    run("r", { session_id: "s", prompt: "Pay the invoice", open: true }, [
      // So small a model copies the step number of the prompt's example, and is refused if the run has no such step.
      ...["find", "read", "check"].map((name) => [0, 10, tool(name)]),
      [10, 90, tool("pay", { status: "error", result: "card declined" })],
      [100, 0, { type: "run_error", message: "the payment failed" }],
    ]),
  );
  const page = await agentcol.open("/runs/r", { expected: downtime });
  const diagnosis = page.getByLabel("Diagnosis");
  await page.getByText("Ask a model").click();
  const [reply] = await Promise.all([
    page.waitForResponse((response) => response.request().method() === "POST", { timeout: patience }),
    button(page, "Ask").click(),
  ]);
  const verdict = await reply.json();
  assert.equal(verdict.model_error, undefined);
  await shows(diagnosis, /From \S*smol/);

  await agentcol.stop();
  await agentcol.start(...settings);
  await page.reload();
  await shows(diagnosis, /From \S*smol/);
  await eventually(async () => assert.deepEqual(await agentcol.api("/api/runs/r/diagnosis"), verdict));
});
