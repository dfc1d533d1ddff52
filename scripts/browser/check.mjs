// Uses a report as a reader would, in Chromium with the network off.
// Usage: node check.mjs REPORT NAME. The report is that of the tests in `report_page.rs`, in which the
// title, a material and a wall are called NAME. Chromium is found on PATH, or at $CHROMIUM.
import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { pathToFileURL } from "node:url";
import { chromium } from "playwright-core";

const [report, awkwardName] = process.argv.slice(2);
const address = pathToFileURL(report).href;
const onPath = ["chromium", "chromium-browser", "google-chrome"]
  .flatMap((name) => process.env.PATH.split(delimiter).map((folder) => join(folder, name)))
  .find(existsSync);
const executablePath = process.env.CHROMIUM ?? onPath;
assert(executablePath, "there is no Chromium on PATH; install it, or set CHROMIUM");
// The flag allows WebGL without a GPU.
const browser = await chromium.launch({ executablePath, args: ["--enable-unsafe-swiftshader"] });

/** Opens the report for `use`, and fails on any error, dialog or request for another file. */
async function withPage(options, use, prepare) {
  const page = await browser.newPage({ offline: true, viewport: { width: 800, height: 600 }, ...options });
  const faults = [];
  page.on("console", (message) => message.type() === "error" && faults.push(message.text()));
  page.on("pageerror", (error) => faults.push(error.stack));
  page.on("dialog", (dialog) => faults.push(`a dialog: ${dialog.message()}`) && dialog.dismiss());
  page.on("request", (request) => request.url() === address || faults.push(request.url()));
  if (prepare) await page.addInitScript(prepare);
  await page.goto(address);
  assert.deepEqual(faults, []);
  await use(page);
  assert.deepEqual(faults, []);
  await page.close();
}

/** A hash of the canvas, and how many of its pixels are reddish and bluish. */
function picture(page) {
  return page.locator("canvas").evaluate(async (canvas) => {
    await new Promise(requestAnimationFrame);
    const context = new OffscreenCanvas(canvas.width, canvas.height).getContext("2d");
    context.drawImage(canvas, 0, 0);
    const { data } = context.getImageData(0, 0, canvas.width, canvas.height);
    const seen = { hash: 0, red: 0, blue: 0 };
    for (let n = 0; n < data.length; n += 4) {
      seen.hash = (31 * seen.hash + data[n] + 256 * data[n + 2]) | 0;
      seen.red += data[n] > data[n + 2] + 50;
      seen.blue += data[n + 2] > data[n] + 50;
    }
    return seen;
  });
}

async function assertChanges(page, what, act) {
  const before = await picture(page);
  await act();
  assert.notEqual((await picture(page)).hash, before.hash, `${what} left the picture as it was`);
}

async function middleOfCanvas(page) {
  await page.locator("canvas").scrollIntoViewIfNeeded();
  const { x, y, width, height } = await page.locator("canvas").boundingBox();
  return { x: x + width / 2, y: y + height / 2 };
}

async function atADesk(page) {
  const choose = (name, value) => page.selectOption(`[name=${name}]`, value);
  assert.equal(await page.textContent("h1"), awkwardName);
  assert.equal(await page.locator("b").count(), 0);
  assert(await page.locator(".still").isHidden());

  const { x, y } = await middleOfCanvas(page);
  await assertChanges(page, "turning", async () => {
    await page.mouse.move(x, y);
    await page.mouse.down();
    await page.mouse.move(x + 60, y + 20);
    await page.mouse.up();
  });
  await assertChanges(page, "zooming", async () => {
    await page.mouse.wheel(0, -300);
    // Input arrives in order, so the wheel has been heard once this is done.
    await page.mouse.click(x, y);
  });
  assert.equal(await page.textContent(".clock"), "t = 0.0200 s");
  await assertChanges(page, "scrubbing", () => page.fill("[name=frame]", "0"));
  assert.equal(await page.textContent(".clock"), "t = 0.0000 s");
  await page.click("[name=play]");
  await page.waitForFunction(() => document.querySelector("[name=frame]").value !== "0");
  await page.fill("[name=frame]", "2");
  assert.equal(await page.textContent("[name=play]"), "Play");

  // The fast bead has 3/5 of the slow one's radius, and is nearer to the front.
  await choose("view", "front");
  const both = await picture(page);
  assert(Math.abs(both.red / both.blue - 0.36) < 0.03, JSON.stringify(both));
  await choose("cut", "y");
  await page.fill("[name=depth]", "-0.05");
  const cut = await picture(page);
  assert(cut.red === 0 && cut.blue > 0.95 * both.blue, JSON.stringify(cut));
  await choose("cut", "none");

  await choose("view", "oblique");
  for (const by of ["size", "force", "material"]) {
    await assertChanges(page, `colouring by ${by}`, () => choose("grains", by));
  }
  assert.deepEqual(await page.locator(".legend .key").allTextContents(), ["slow", awkwardName]);
  await assertChanges(page, "making walls solid", () => choose("walls", "solid"));
  await choose("grains", "hidden");
  assert.equal((await picture(page)).red, 0);
  await choose("map", "wear");
  const worn = await picture(page);
  assert(worn.red > 100 && worn.blue > 100, JSON.stringify(worn));

  await page.emulateMedia({ media: "print" });
  assert((await page.locator("form").isHidden()) && (await page.locator("canvas").isVisible()));
}

async function onAPhone(page) {
  assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 360);
  const session = await page.context().newCDPSession(page);
  const touch = (type, touchPoints) => session.send("Input.dispatchTouchEvent", { type, touchPoints });
  const { x, y } = await middleOfCanvas(page);
  await assertChanges(page, "a finger", async () => {
    await touch("touchStart", [{ x, y }]);
    await touch("touchMove", [{ x: x + 50, y }]);
    await touch("touchEnd", []);
  });
}

async function showsAStill(page) {
  assert((await page.locator(".still").boundingBox()).height > 300);
  assert(await page.locator(".viewer").isHidden());
}

try {
  await withPage({}, atADesk);
  await withPage({ viewport: { width: 360, height: 640 }, isMobile: true, hasTouch: true }, onAPhone);
  await withPage({ javaScriptEnabled: false }, showsAStill);
  await withPage({}, showsAStill, () => (HTMLCanvasElement.prototype.getContext = () => null));
} finally {
  await browser.close();
}
