import assert from "node:assert/strict";
import { after, test } from "node:test";
import { run, tool } from "./fixtures.js";
import { button, closeBrowser, lists, panel, shows, startAgentcol, stepRow } from "./harness.js";

after(closeBrowser);

const events = run("r", { session_id: "s", prompt: "Private prompt" }, [
  [0, 10, tool("pay", { status: "error", result: "Private result" })],
]);

test("an admin grants support access, which shows no payload and ends when revoked", async (t) => {
  const agentcol = await startAgentcol(t);
  await agentcol.send(events);
  const admin = await agentcol.open("/access");
  await admin.getByLabel("Name").fill("vendor");
  await button(admin, "Grant").click();
  const link = await admin.locator("pre", { hasText: "#token=" }).innerText();

  const support = await agentcol.open(link.slice(agentcol.url.length), { expected: /401/ });
  await shows(support.getByRole("note"), /Support access until \w+ \d+, \d{4}/);
  assert.equal(support.url(), `${agentcol.url}/`);
  await lists(support.locator("nav a"), ["Sessions", "Runs", "Issues", "Overview", "Tokens", "Compare"]);
  await support.getByText("Session s").click();
  await stepRow(support, "pay").click();
  await shows(panel(support), /tool_error.*withheld/s);
  assert.doesNotMatch(await support.content(), /Private|Delete/);

  await button(admin, "Revoke").click();
  await button(admin.getByRole("dialog"), "Revoke").click();
  await shows(support.getByRole("alert"), /expired or was revoked/);
});

test("with require_token, a token from the command line signs in with its role", async (t) => {
  const agentcol = await startAgentcol(t);
  await agentcol.send(events);
  const { token, id } = agentcol.run("token", "create", "reader");
  assert.deepEqual(
    agentcol.run("token", "list").map(({ name, role, token }) => [name, role, token]),
    [["reader", "viewer", undefined]],
  );
  await agentcol.stop();
  await agentcol.start("--set=extensions.agent_ui.require_token=true");

  const page = await agentcol.open("/runs/r", { expected: /401/ });
  await page.getByLabel("Token").fill("wrong");
  await button(page, "Sign in").click();
  await shows(page.getByRole("alert"), /unknown/);
  await page.getByLabel("Token").fill(token);
  await button(page, "Sign in").click();
  await shows(panel(page), /What went wrong.*Private prompt/s);
  assert.doesNotMatch(await page.content(), /Delete|Ask a model|Import/);

  agentcol.run("token", "revoke", id);
  await shows(page.locator("h1"), /Sign in/);
});

for (const locked of [false, true]) {
  test(`a support link signs nobody out, ${locked ? "with" : "without"} require_token`, async (t) => {
    const agentcol = await startAgentcol(t);
    await agentcol.send(events);
    const [admin, vendor] = ["admin", "support"].map((role) => agentcol.run("token", "create", role, "--role", role).token);
    await agentcol.stop();
    await agentcol.start(`--set=extensions.agent_ui.require_token=${locked}`);
    const page = await agentcol.open(locked ? `/#token=${admin}` : "/", { expected: /409/ });
    await shows(page.locator("main"), /Private prompt/);

    const tab = await page.context().newPage();
    await tab.goto(`${agentcol.url}/#token=${vendor}`);
    await shows(tab.getByRole("note"), /Support access/);
    await tab.reload();
    await shows(tab.locator("main"), /Session s/);
    await page.reload();
    await shows(page.locator("main"), /Private prompt/);
    await button(tab, "Leave").click();
    await shows(tab.locator("main"), /Private prompt/);

    if (!locked) return;
    await page.goto(`${agentcol.url}/access`);
    await button(page.locator("tr", { hasText: /^admin/ }), "Revoke").click();
    await button(page.getByRole("dialog"), "Revoke").click();
    await shows(page.getByRole("alert"), /last admin token/);
  });
}
