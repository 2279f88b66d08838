// Drives Chromium for a test. Each line of input is the body of an async function, as a JSON string, and gets one line back.
import { createInterface } from "node:readline";
import axe from "axe-core";
import { chromium } from "playwright-core";

const browser = await chromium.launch({ executablePath: process.argv[2] });
const context = await browser.newContext({ viewport: { width: 1280, height: 900 } });
context.setDefaultTimeout(60_000);
const page = await context.newPage();

// Whatever no page may do. It fails the step in which it happens.
const faults = [];
context.on("weberror", (error) => faults.push(error.error().stack));
context.on("dialog", (dialog) => {
  // Asked whether to leave a page, it stays.
  if (dialog.type() !== "beforeunload") faults.push(`a dialog: ${dialog.message()}`);
  return dialog.dismiss();
});
context.on("console", (message) => message.text().includes("Content Security Policy") && faults.push(message.text()));
context.on("request", (request) => /^(file|data):|^http:\/\/127\.0\.0\.1:/.test(request.url()) || faults.push(request.url()));

const see = (words, within = "body") => page.locator(within).getByText(words).filter({ visible: true }).first().waitFor();
const click = (name) => page.locator("a, button, summary").filter({ visible: true }).and(page.getByText(name).or(page.getByLabel(name))).first().click();
/** It waits for the page's script, which is what takes the keys. */
const press = async (...keys) => {
  await page.waitForSelector("html.scripted");
  for (const key of keys) await page.keyboard.press(key);
};
const type = (text) => page.keyboard.insertText(text);

/** Looks at the page at two widths, by day and by night, and gives what breaks WCAG 2.2 AA or does not fit. */
async function audit(name) {
  const found = [];
  await page.evaluate(axe.source);
  for (const [width, height] of [[360, 740], [1280, 900]]) {
    for (const colorScheme of ["dark", "light"]) {
      await page.setViewportSize({ width, height });
      // With the whole page in view, no target is half under the bar of buttons only because of where the page is scrolled to.
      await page.setViewportSize({ width, height: await page.evaluate(() => document.documentElement.scrollHeight) });
      await page.emulateMedia({ colorScheme });
      const tags = ["wcag2a", "wcag2aa", "wcag21a", "wcag21aa", "wcag22aa"];
      const { violations } = await page.evaluate((values) => axe.run({ runOnly: { type: "tag", values } }), tags);
      const broken = violations.map(({ id, nodes }) => `${id}: ${nodes[0].html} ${nodes[0].failureSummary}`);
      if (await page.evaluate(() => document.documentElement.scrollWidth > innerWidth)) broken.push("it is too wide");
      found.push(...broken.map((what) => `${name}, ${width}, ${colorScheme}: ${what}`));
      if (process.env.PICTURES) await page.screenshot({ path: `${process.env.PICTURES}/${name}-${width}-${colorScheme}.png`, fullPage: true });
    }
  }
  await page.setViewportSize({ width: 1280, height: 900 });
  faults.push(...found);
}

const tools = { context, page, see, click, press, type, audit };
const AsyncFunction = audit.constructor;
for await (const line of createInterface({ input: process.stdin })) {
  let value = null;
  try {
    value = await new AsyncFunction(...Object.keys(tools), JSON.parse(line))(...Object.values(tools));
  } catch (error) {
    faults.push(`${error}\nThe page said:\n${await page.innerText("body").catch(() => "")}`);
  }
  console.log(JSON.stringify({ value, faults: faults.splice(0) }));
}
await browser.close();
