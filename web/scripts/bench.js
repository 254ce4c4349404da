// Times how long large runs take to paint, from navigation to the frame after the first step row.
import { deepRun, longRun } from "../test/fixtures.js";
import { closeBrowser, startAgentcol } from "../test/harness.js";

const rounds = 7;
const cleanups = [];
const agentcol = await startAgentcol({ after: (cleanup) => cleanups.push(cleanup) });
try {
  const page = await agentcol.open("/overview");
  await page.addInitScript(() => {
    window.painted = new Promise((resolve) => {
      new MutationObserver(() => {
        if (document.querySelector(".slot .step")) requestAnimationFrame(() => setTimeout(() => resolve(performance.now())));
      }).observe(document, { childList: true, subtree: true });
    });
  });
  for (const [label, id, events] of [
    ["50,000 steps", "long", longRun("long", 50_000)],
    ["a chain 5,000 deep", "deep", deepRun("deep", 5000)],
  ]) {
    await agentcol.send(events);
    const times = [];
    for (let round = 0; round < rounds; round++) {
      await page.goto(`${agentcol.url}/sessions/${id}`);
      times.push(Math.round(await page.evaluate(() => window.painted)));
    }
    const sorted = times.toSorted((a, b) => a - b);
    console.log(
      `${label}: median ${sorted[rounds >> 1]} ms, first ${times[0]} ms, slowest ${sorted.at(-1)} ms (${rounds} loads)`,
    );
    const start = performance.now();
    await page.locator(".slot .step").first().click();
    await page.locator("aside .facts").waitFor();
    console.log(`  opening a step: ${Math.round(performance.now() - start)} ms`);
  }
} finally {
  for (const cleanup of cleanups) await cleanup();
  await closeBrowser();
}
