import { button, startAgentcol, stepRow } from "./harness.js";

export const widths = [
  [1440, 860],
  [820, 1000],
  [390, 780],
];

/** Every view of the UI, over the demo: its name, its server, its path, and what to do there first. */
export async function startViews(t) {
  const demo = await startAgentcol(t, "demo");
  const empty = await startAgentcol(t);
  const runOf = async (session) => (await demo.api(`/api/runs?session=${session}&order=asc`))[0].ref;
  const grant = { method: "POST", body: JSON.stringify({ name: "vendor", role: "support" }) };
  const { token } = await (await fetch(`${demo.url}/api/tokens`, grant)).json();
  async function chat(page) {
    await page.getByLabel("Message").fill("Find me a quiet place to work in Lisbon");
    await button(page, "Send").click();
    await stepRow(page, "web_search").waitFor();
  }
  return [
    ["sessions", demo, "/"],
    ["session", demo, "/sessions/trip-3", (page) => stepRow(page, "gpt-4o").nth(1).click()],
    ["timeline", demo, "/sessions/trip-3"],
    ["nesting", demo, "/sessions/research-3?bars=tokens"],
    ["review", demo, "/sessions/refund-3"],
    ["diagnosis", demo, `/runs/${await runOf("tests-3")}`],
    ["runs", demo, "/runs"],
    ["range", demo, "/runs?since=2020-01-02T00:00:00Z&until=2020-01-01T00:00:00Z"],
    ["search", demo, "/search?q=lisbon"],
    ["hit", demo, "/search?q=lisbon", (page) => page.locator(".hit").first().click()],
    ["overview", demo, "/overview"],
    ["compare", demo, `/compare?a=${await runOf("weather-1")}&b=${await runOf("refund-1")}`],
    ["playground", demo, "/playground", chat],
    ["import", demo, "/import"],
    ["access", demo, "/access"],
    ["revoke", demo, "/access", (page) => button(page, "Revoke").click()],
    ["support", demo, `/sessions/refund-3#token=${token}`, (page) => stepRow(page, "lookup_order").first().click()],
    ["sign-in", demo, "/#token=unknown"],
    ["welcome", empty, "/"],
  ];
}
