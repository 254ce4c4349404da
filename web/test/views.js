import { button, claudeSession, lists, noCorpus, say, startAgentcol, stepRow } from "./harness.js";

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
    await say(page, "Find me a quiet place to work in Lisbon");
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
    ["tokens", demo, "/tokens"],
    [
      "run-tokens",
      demo,
      `/runs/${await runOf("shop-48")}`,
      (page) => page.getByLabel("Estimated shares").scrollIntoViewIfNeeded(),
    ],
    ["compare", demo, `/compare?a=${await runOf("weather-1")}&b=${await runOf("refund-1")}`],
    ["issues", demo, "/issues"],
    ["issue", demo, `/issues/${(await demo.api("/api/issues?where=tool=issue_refund&where=status=failed"))[0].id}`],
    ["versions", demo, "/versions"],
    ["around", demo, `/versions?at=${new Date(Date.now() - 7 * 3_600_000).toISOString()}&where=agent=shop`],
    ["grouped", demo, "/overview?by=version&sort=failed&where=agent=shop", (page) => button(page, "Filter").click()],
    ["labels", demo, `/runs/${await runOf("shop-48")}`, (page) => page.getByText("Add a label or score").click()],
    ["playground", demo, "/playground", chat],
    ["traces", demo, "/playground?traces=on", chat],
    ["import", demo, "/import"],
    ["access", demo, "/access"],
    ["revoke", demo, "/access", (page) => button(page, "Revoke").click()],
    ["support", demo, `/sessions/refund-3#token=${token}`, (page) => stepRow(page, "lookup_order").first().click()],
    ["sign-in", demo, "/#token=unknown"],
    ["welcome", empty, "/"],
    ...(noCorpus ? [] : await codingViews(t)),
  ];
}

/** A real session of a coding agent, whose prompts, names and results are far longer than the demo's. */
async function codingViews(t) {
  const coding = await startAgentcol(t);
  coding.run("import", claudeSession);
  const [{ ref, session_ref: session }] = await coding.api("/api/runs?sort=tokens");
  const timeline = `/sessions/${encodeURIComponent(session)}`;
  return [
    ["coding-session", coding, timeline],
    ["coding-run", coding, `/runs/${encodeURIComponent(ref)}`],
    ["coding-step", coding, timeline, (page) => stepRow(page, "Bash").first().click()],
    ["coding-issues", coding, "/issues"],
    ["coding-tokens", coding, "/tokens"],
  ];
}

/** Waits until a view has its heading and its figures. */
export async function loaded(page) {
  await page.locator("h1, h2").first().waitFor();
  await lists(page.locator("[aria-busy=true]"), []);
}

/** What does not fit: a page that scrolls sideways, anything beyond its edge, and text that is cut with no way to the rest. */
export function layoutFaults(page) {
  return page.evaluate(() => {
    const faults = [];
    for (const element of document.querySelectorAll("body, body *:not(svg *, option)")) {
      if (!element.checkVisibility({ visibilityProperty: true })) continue;
      const fault = (what) => faults.push(`${what}: ${element.outerHTML.slice(0, 140)}`);
      const { overflowX, clipPath } = getComputedStyle(element);
      const wider = element.scrollWidth > element.clientWidth + 1 && element.clientWidth > 0;
      // These open the whole text, or copy it.
      const leadsOn = element.closest("a, button, select, input, [role=treeitem], tr.link, .id, .pair");
      if (element.getBoundingClientRect().right > innerWidth + 1 && !leadsOn && clipPath === "none") fault("beyond the edge");
      else if (element.matches("a, button, select, input") && element.getBoundingClientRect().right > innerWidth + 1)
        fault("out of reach");
      else if (wider && overflowX !== "visible" && !leadsOn) fault(overflowX === "hidden" ? "cut" : "scrolls sideways");
    }
    return faults.slice(0, 5);
  });
}
