// The report in real Chromium. Every test also fails on a console error or on any request but the page's own.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { after, before, test } from "node:test";
import { chromium } from "playwright-core";
import { MARKUP, Store, fill } from "./store.js";

const store = new Store();
let browser, address, stats;

before(async () => {
  fill(store);
  [address, stats] = [store.report(), store.json("stats")];
  const executablePath = process.env.CHROMIUM ?? execFileSync("which", ["chromium"], { encoding: "utf8" }).trim();
  browser = await chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"] });
});

after(async () => {
  await browser?.close();
  store.remove();
});

async function visit(body, { url = address, ...options } = {}) {
  const page = await browser.newPage(options);
  const [errors, requests] = [[], []];
  page.on("console", (message) => ["error", "warning"].includes(message.type()) && errors.push(message.text()));
  page.on("pageerror", (error) => errors.push(error.message));
  page.on("request", (request) => requests.push(request.url()));
  await page.goto(url);
  await body(page, errors);
  await page.close();
  assert.deepEqual({ errors, requests }, { errors: [], requests: [url] });
}

const titles = (page, section = "memories") => page.locator(`#${section} .title:visible`).allTextContents();
const openAll = (page) => page.locator("details").evaluateAll((all) => all.forEach((each) => (each.open = true)));

test("the totals are those of stats --json", () =>
  visit(async (page) => {
    const figures = await page.locator("[data-stat]").evaluateAll((all) => all.map((each) => [each.dataset.stat, each.textContent]));
    assert.ok(figures.length >= 25);
    for (const [path, text] of figures) {
      assert.equal(Number(text.replaceAll(",", "")), path.split(".").reduce((value, key) => value[key], stats), path);
    }
    const legend = async (title) =>
      (await page.locator("article", { hasText: title }).locator("td:not(.aside)").allTextContents()).map(Number);
    const { recalled, fixes, verdicts, sessions } = stats;
    const sum = (counts) => Object.values(counts).reduce((a, b) => a + b);
    assert.deepEqual(await legend("Memories shown"), ["worked", "partial", "failed", "disputed", "unjudged"].map((key) => recalled[key]));
    assert.deepEqual(await legend("Fixes shown"), [fixes.worked, fixes.failed, fixes.unjudged]);
    assert.deepEqual(await legend("by who judged"), [sum(verdicts.agent), sum(verdicts.observed), verdicts.disputed, verdicts.missing]);
    assert.deepEqual(await legend("How sessions ended"), ["success", "abandoned", "fail", "unknown"].map((key) => sessions.outcomes[key]));
    const exercised = [recalled.worked, fixes.worked, verdicts.disputed, verdicts.missing, stats.drift.drifted, stats.injected.compared.sessions];
    assert.ok(exercised.every((count) => count > 0), String(exercised));
  }));

test("it opens on the rules and lessons, and says what a session was told", () =>
  visit(async (page) => {
    const rules = page.locator("#knowledge article", { hasText: "Your rules" });
    assert.match(await rules.innerText(), /Use pnpm, never npm/);
    assert.ok((await rules.boundingBox()).y < page.viewportSize().height / 2);
    assert.match(await page.locator("#knowledge article", { hasText: "Lessons" }).last().innerText(), /never on a Friday\s+pinned/);
    await openAll(page);
    assert.match(await page.locator("#sessions").innerText(), /it ended the same error before · afterwit retire \w{12}/);
  }));

test("it shows the recurring error with its fix, the retry storm and the drift", () =>
  visit(async (page) => {
    const card = (title) => page.locator("#trouble article", { hasText: title }).innerText();
    assert.match(await card("Recurring errors"), /No module named 'yaml'\s+fix known\s+3\s+3/);
    assert.match(await card("Retry storms"), /a cent short/);
    assert.match(await card("Drift"), /Repair the checkout totals/);
  }));

test("search needs every word, in any order, case or accent", () =>
  visit(async (page) => {
    const search = page.getByLabel("Search memories");
    await search.fill("COMMITS zoe");
    assert.deepEqual(await titles(page), ["Zoë prefers small commits with an imperative subject"]);
    assert.equal(await page.locator("#memories [role=status]").textContent(), `1 of ${stats.memories.total} match`);
    await search.fill("warehouse 79 ships");
    assert.deepEqual(await titles(page), ["Warehouse 79 ships on weekday 4"]);
    await search.fill(store.json("search", "friday")[0].id.slice(0, 6));
    assert.deepEqual(await titles(page), ["Deploy with make ship, and never on a Friday"]);
    await search.fill("commits warehouse");
    assert.deepEqual(await titles(page), []);
    await page.locator("#memories").getByRole("button", { name: "Clear the search" }).click();
    assert.equal((await titles(page)).length, 15);
  }));

test("filters narrow one another, and the order can change", () =>
  visit(async (page) => {
    const choose = (name, label) => page.locator("#memories").getByRole("combobox", { name }).selectOption({ label });
    await choose("Kind", "Exchange");
    assert.equal((await titles(page)).length, stats.memories.kinds.exchange);
    await choose("Record", "Disputed");
    assert.deepEqual(await titles(page), ["The checkout totals are a cent short with VAT"]);
    await choose("Record", "Any");
    await choose("Order", "Worst score");
    assert.match((await titles(page))[0], /my third try/);
  }));

test("a session shows a subagent's call under the call that started it", () =>
  visit(async (page) => {
    await page.getByLabel("Search sessions").fill("round_half");
    await page.locator("#sessions summary").click();
    assert.match(await page.locator(".tree li li li").innerText(), /round_half/);
    assert.equal(await page.locator(".tree .badge.bad").count(), 5);
  }));

test("stored markup stays text", () =>
  visit(async (page) => {
    await page.getByLabel("Search memories").fill("onerror");
    await openAll(page);
    assert.deepEqual(await titles(page), [MARKUP, MARKUP]);
    assert.ok((await titles(page, "sessions")).includes(MARKUP));
    assert.deepEqual([await page.locator("script").count(), await page.locator("img").count()], [1, 0]);
    assert.equal(await page.title(), "storefront · afterwit report");
  }));

test("the policy forbids loading anything", () =>
  visit(async (page, errors) => {
    await assert.rejects(page.evaluate(() => fetch("data:,text")));
    assert.match(errors.splice(0).join(), /default-src 'none'/);
  }));

test("the keyboard alone finds a memory, opens it and copies the command that corrects it", () =>
  visit(
    async (page) => {
      const tabTo = async (selector) => {
        for (let presses = 0; !(await page.locator(`${selector}:focus`).count()); presses++) {
          assert.ok(presses < 10, `Tab does not reach ${selector}`);
          await page.keyboard.press("Tab");
        }
      };
      await page.keyboard.press("/");
      await page.keyboard.type("friday");
      await tabTo("summary");
      await page.keyboard.press("Enter");
      await page.locator("#memories .commands button").first().waitFor();
      await tabTo("button");
      await page.keyboard.press("Enter");
      await page.getByRole("button", { name: "Copied" }).waitFor();
      const [{ id }] = store.json("search", "friday");
      assert.equal(await page.evaluate(() => navigator.clipboard.readText()), `afterwit remember --replaces ${id} 'The corrected text'`);
    },
    { permissions: ["clipboard-read", "clipboard-write"] },
  ));

test("more rows come on request, and take the focus", () =>
  visit(async (page) => {
    await page.locator("#memories").getByRole("button", { name: "Show more" }).click();
    assert.equal((await titles(page)).length, 65);
    assert.equal(await page.locator("#memories .rows > li:nth-child(16) summary:focus").count(), 1);
  }));

test("without the script every memory is still there", () =>
  visit(async (page) => assert.equal((await titles(page)).length, stats.memories.total), { javaScriptEnabled: false }));

test("it follows the colour scheme", () =>
  visit(async (page) => {
    const red = async (colorScheme) => {
      await page.emulateMedia({ colorScheme });
      return page.evaluate(() => Number(getComputedStyle(document.body).backgroundColor.match(/\d+/)[0]));
    };
    assert.ok((await red("light")) > 200 && (await red("dark")) < 50);
  }));

test("nothing sticks out of a narrow screen", () =>
  visit(
    async (page) => {
      await openAll(page);
      const wide = await page.locator("main *").evaluateAll((all) =>
        all.filter((each) => !each.ownerSVGElement && each.getBoundingClientRect().right > innerWidth).map((each) => each.outerHTML.slice(0, 80)),
      );
      assert.deepEqual(wide, []);
    },
    { viewport: { width: 320, height: 640 } },
  ));

test("an empty store says what to do next", async (context) => {
  const empty = new Store();
  context.after(() => empty.remove());
  await visit(async (page) => assert.match(await page.locator("main").innerText(), /afterwit install[^]*afterwit import/), { url: empty.report() });
});
