// The stock Firefox, which Playwright cannot drive.
import assert from "node:assert/strict";
import { test } from "node:test";
import puppeteer from "puppeteer-core";
import { eventually, onPath } from "../harness.js";
import { layoutFaults, startViews, widths } from "../views.js";
import { lacking } from "./programs.js";

const executablePath = onPath("firefox") ?? onPath("firefox-esr");

// With no names to look up, it can reach nothing but the test's own servers.
const extraPrefsFirefox = {
  "network.dns.disabled": true,
  "network.trr.mode": 5,
  "network.captive-portal-service.enabled": false,
  "network.connectivity-service.enabled": false,
  "dom.push.connection.enabled": false,
  "app.update.disabledForTesting": true,
  "datareporting.policy.dataSubmissionEnabled": false,
};

test("every page works in Firefox", { skip: lacking("firefox", executablePath) }, async (t) => {
  const views = await startViews(t);
  const browser = await puppeteer.launch({ browser: "firefox", executablePath, extraPrefsFirefox });
  t.after(() => browser.close());
  const problems = [];
  async function open(url) {
    const page = await browser.newPage();
    page.on("pageerror", (error) => problems.push(error.message));
    page.on("console", (message) => message.type() === "error" && problems.push(message.text()));
    await page.setViewport({ width: 1440, height: 860 });
    await page.goto(url);
    await page.waitForSelector("h1, h2");
    return page;
  }
  for (const [name, agentcol, path] of views) {
    const page = await open(agentcol.url + path);
    for (const [width, height] of widths) {
      await page.setViewport({ width, height });
      await eventually(async () => assert.deepEqual(await layoutFaults(page), [], `${name} at ${width} px`));
    }
    await page.close();
  }

  const [[, demo]] = views;
  await demo.send(['{"run_id":"r","type":"tool_call","tool":"big","result":{"n":9007199254740993,"note":"a needle"}}']);
  const page = await open(`${demo.url}/search?q=needle`);
  const shows = (selector, pattern) =>
    eventually(async () => assert.match(await page.$eval(selector, (found) => found.textContent), pattern));
  await page.locator(".hit").click();
  await shows("aside", /9007199254740993/);
  await shows("aside mark", /^needle$/);
  await demo.send([{ run_id: "r", type: "tool_call", tool: "live" }]);
  await shows("[role=tree]", /big.*live/);
  await page.keyboard.press("j");
  await shows("aside h2", /live/);

  await page.locator("nav a[href='/playground']").click();
  await page.locator("textarea").click();
  await page.keyboard.type("Find me a bicycle\n");
  await shows("[role=tree]", /web_search/);
  await shows("[role=log]", /You asked: “Find me a bicycle”.*Completed/);
  assert.deepEqual(problems, []);
});
