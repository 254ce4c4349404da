import assert from "node:assert/strict";
import { after, test } from "node:test";
import { llm, run, tool } from "./fixtures.js";
import { button, closeBrowser, eventually, lists, panel, shows, startAgentcol, stepRow } from "./harness.js";
import { layoutFaults, loaded, startViews, widths } from "./views.js";

after(closeBrowser);

const phone = { viewport: { width: 390, height: 780 }, hasTouch: true };

async function assertFits(page, name) {
  for (const [width, height] of widths) {
    await page.setViewportSize({ width, height });
    await eventually(async () => assert.deepEqual(await layoutFaults(page), [], `${name} at ${width} px`));
  }
}

/** The controls that Tab passes over. Those that are meant to have other keys say so with a negative index. */
function unreachable(page) {
  return page.evaluate(() => {
    const scope = document.querySelector("dialog[open]") ?? document.body;
    const seen = (element) => element.checkVisibility({ visibilityProperty: true });
    const controls = "a[href], button, input, select, textarea, summary";
    return [...scope.querySelectorAll("*")]
      .filter((element) => seen(element) && getComputedStyle(element).cursor === "pointer")
      .filter(
        (element) =>
          !element.closest(`${controls}, [role=tree][tabindex="0"]`) && !element.closest("tr, label")?.querySelector(controls),
      )
      .map((element) => element.outerHTML.slice(0, 120));
  });
}

test("every view fits every width, and all that can be clicked can be reached by keyboard", async (t) => {
  for (const [name, agentcol, path, prepare] of await startViews(t)) {
    const page = await agentcol.open(path, { expected: /401/ });
    await loaded(page);
    await prepare?.(page);
    await loaded(page);
    assert.deepEqual(await unreachable(page), [], name);
    await assertFits(page, name);
    await page.close();
  }
});

test("long names and large figures fit too, and can be read whole", async (t) => {
  const long = (word) => `${word}_${"x".repeat(150)}_end`;
  const agentcol = await startAgentcol(t);
  const steps = [
    [0, 90_000_000, llm(long("model"), 987_654_321, 123_456_789, { cost_usd: 12_345.67 })],
    [0, 10, tool(long("tool"), { status: "error", result: long("result") })],
  ];
  const fields = { session_id: long("session"), agent: long("agent"), user_id: long("user"), prompt: long("prompt") };
  await agentcol.send([...run(long("run"), fields, steps), ...run("other", fields, steps.slice(1))]);
  const page = await agentcol.open("/");
  for (const [path, ready] of [
    ["/", "td"],
    ["/runs", "td"],
    ["/overview", "td"],
    ["/search?q=_end", ".hit"],
    [`/compare?a=${long("run")}&b=other`, ".pair"],
    [`/runs/${long("run")}`, "aside .callout"],
    [`/sessions/${long("session")}`, ".slot .step"],
  ]) {
    await page.goto(agentcol.url + path);
    await page.locator(ready).first().waitFor({ state: "attached" });
    await assertFits(page, path);
  }
  const name = stepRow(page, long("model")).locator(".name");
  await name.hover();
  assert.equal(await name.getAttribute("title"), long("model"));
  await name.click();
  await lists(panel(page).locator("h2"), [long("model")]);
  await assertFits(page, "a step");
});

const failed = run("r", { session_id: "s" }, [
  [0, 10, tool("look")],
  [10, 10, tool("pay", { status: "error", result: "card declined" })],
]);

test("an alert's link opens on a phone, and leads to the step and back by touch", async (t) => {
  const agentcol = await startAgentcol(t);
  await agentcol.send(failed);
  const page = await agentcol.open("/runs/r", phone);
  await button(page, /First bad step/).tap();
  await shows(panel(page), /card declined/);
  assert.equal((await panel(page).boundingBox()).width, 390);
  await button(page, "Close panel").tap();
  await stepRow(page, "look").tap();
  await lists(panel(page).locator("h2"), ["look"]);
});

for (const [screen, settings] of Object.entries({ desk: {}, phone })) {
  test(`the keyboard alone leads from the list to a step's content and back, on a ${screen}`, async (t) => {
    const agentcol = await startAgentcol(t);
    await agentcol.send(failed);
    const page = await agentcol.open("/", settings);
    const focused = (selector) => page.evaluate((selector) => document.activeElement.matches(selector), selector);
    async function tabTo(selector) {
      await page.locator(selector).first().waitFor();
      for (let presses = 0; !(await focused(selector)); presses++) {
        assert.ok(presses < 60, `Tab never reaches ${selector}`);
        await page.keyboard.press("Tab");
      }
    }
    await tabTo("a.row-link");
    await page.keyboard.press("Enter");
    await stepRow(page, "pay").waitFor();
    await tabTo("[role=tree]");
    for (const [key, heading] of [
      ["Enter", "Prompt of r"],
      ["j", "look"],
      ["j", "pay"],
    ]) {
      await page.keyboard.press(key);
      await lists(panel(page).locator("h2"), [heading]);
    }
    await tabTo("aside summary");
    await page.keyboard.press("Enter");
    await shows(panel(page), /gen_ai\.tool\.name/);
    await page.keyboard.press("Escape");
    await eventually(async () => assert.ok(await focused("[role=tree]")));

    await tabTo("[aria-label='Delete session']");
    await page.keyboard.press("Enter");
    await tabTo("dialog footer button:first-child");
    await page.keyboard.press("Enter");
    await eventually(async () => assert.ok(await focused("[aria-label='Delete session']")));

    await tabTo("nav a[href='/overview']");
    await page.keyboard.press("Enter");
    await tabTo(".plot a");
    await shows(page.locator(".chart").first(), /\d{4}.*: /);
  });
}
