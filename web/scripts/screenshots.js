// Saves every view of the demo, in both themes and three widths, into the folder given as the argument.
import { join } from "node:path";
import { closeBrowser } from "../test/harness.js";
import { loaded, startViews, widths } from "../test/views.js";

const [folder = "screenshots", only = ""] = process.argv.slice(2);
const cleanups = [];
try {
  const views = await startViews({ after: (cleanup) => cleanups.push(cleanup) });
  for (const [name, agentcol, path, prepare] of views.filter(([name]) => name.match(only))) {
    const page = await agentcol.open(path);
    await loaded(page);
    await prepare?.(page);
    await loaded(page);
    for (const [width, height] of widths) {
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
