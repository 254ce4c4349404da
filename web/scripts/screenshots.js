// Saves every view of the demo, in both themes and two widths, into the folder given as the argument.
import { join } from "node:path";
import { button, closeBrowser, startAgentcol, stepRow } from "../test/harness.js";

const [folder = "screenshots", only = ""] = process.argv.slice(2);
const cleanups = [];
const scope = { after: (cleanup) => cleanups.push(cleanup) };
try {
  const demo = await startAgentcol(scope, "demo");
  const empty = await startAgentcol(scope);
  const runOf = async (session) => (await demo.api(`/api/runs?session=${session}&order=asc`))[0].ref;
  const grant = { method: "POST", body: JSON.stringify({ name: "vendor", role: "support" }) };
  const { token } = await (await fetch(`${demo.url}/api/tokens`, grant)).json();
  async function chat(page) {
    await page.getByLabel("Message").fill("Find me a quiet place to work in Lisbon");
    await button(page, "Send").click();
    await stepRow(page, "web_search").waitFor();
  }
  const views = [
    ["sessions", demo, "/"],
    ["session", demo, "/sessions/trip-3", (page) => stepRow(page, "gpt-4o").nth(1).click()],
    ["nesting", demo, "/sessions/research-3?bars=tokens"],
    ["review", demo, "/sessions/refund-3"],
    ["diagnosis", demo, `/runs/${await runOf("tests-3")}`],
    ["runs", demo, "/runs"],
    ["search", demo, "/search?q=lisbon"],
    ["overview", demo, "/overview"],
    ["compare", demo, `/compare?a=${await runOf("weather-1")}&b=${await runOf("refund-1")}`],
    ["playground", demo, "/playground", chat],
    ["import", demo, "/import"],
    ["access", demo, "/access", (page) => button(page, "Revoke").click()],
    ["support", demo, `/sessions/refund-3#token=${token}`, (page) => stepRow(page, "lookup_order").first().click()],
    ["sign-in", demo, "/#token=unknown"],
    ["welcome", empty, "/"],
  ];
  for (const [name, agentcol, path, prepare] of views.filter(([name]) => name.match(only))) {
    const page = await agentcol.open(path);
    await prepare?.(page);
    for (const [width, height] of [
      [1440, 860],
      [1024, 768],
    ]) {
      for (const colorScheme of ["light", "dark"]) {
        await page.setViewportSize({ width, height });
        await page.emulateMedia({ colorScheme });
        await page.waitForTimeout(400);
        await page.screenshot({ path: join(folder, `${name}-${colorScheme}-${width}.png`) });
      }
    }
    await page.close();
  }
} finally {
  for (const cleanup of cleanups) await cleanup();
  await closeBrowser();
}
