// Drives the page in the system's Chromium and Firefox, with real input. Run a test file with node;
// GPUZONE_TEST_BUILD names the build folder, if that is not build/.
import assert from "node:assert/strict";
import {execFileSync, spawn} from "node:child_process";
import {once} from "node:events";
import {existsSync, mkdtempSync, rmSync} from "node:fs";
import {createRequire} from "node:module";
import {tmpdir} from "node:os";
import {join} from "node:path";
import {createInterface} from "node:readline";
import {after, test} from "node:test";
import {setTimeout as sleep} from "node:timers/promises";
import {fileURLToPath, pathToFileURL} from "node:url";
import {isDeepStrictEqual} from "node:util";

const ROOT = fileURLToPath(new URL("../..", import.meta.url));
const BUILD = process.env.GPUZONE_TEST_BUILD ?? join(ROOT, "build");
const GPUZONE = join(BUILD, "bin/gpuzone");
const DRIVER = join(ROOT, "build-browser/node_modules/puppeteer-core");
const LIMIT_MS = Number(process.env.GPUZONE_TEST_PATIENCE_MS ?? 60000); // only a failing test waits this long
export const IS_LONG = process.env.GPUZONE_TEST_LONG === "1";

// Neither browser can look up a name, so neither reaches anything but the test's server.
const BROWSERS = {
  chromium: {programs: ["chromium"], options: {browser: "chrome", pipe: true, args: [
    "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
    "--disable-component-update", "--disable-sync", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    ...(process.getuid() === 0 ? ["--no-sandbox"] : [])]}},
  firefox: {programs: ["firefox-esr", "firefox"], options: {browser: "firefox", extraPrefsFirefox: {
    "network.dns.disabled": true, "network.captive-portal-service.enabled": false,
    "network.connectivity-service.enabled": false, "app.update.enabled": false,
    "toolkit.telemetry.enabled": false, "datareporting.policy.dataSubmissionEnabled": false}}},
};

// `record --view` must start no browser of its own.
for (const name of ["DISPLAY", "WAYLAND_DISPLAY", "BROWSER"]) delete process.env[name];

const scratch = mkdtempSync(join(tmpdir(), "gpuzone-viewer-"));
const browsers = new Map();
let fileCount = 0;

// Puppeteer's own handler would close the browser, and leave this process running.
process.on("SIGTERM", () => process.exit(1));
process.on("exit", () => rmSync(scratch, {recursive: true, force: true}));

after(async () => {
  for (const browser of browsers.values()) await (await browser).close();
});

export const scratchPath = (name) => join(scratch, `${fileCount++}-${name}`);
export const testProgram = (name) => join(BUILD, "tests/bin", name);

export function gpuzone(...words) {
  return execFileSync(GPUZONE, words.map(String), {encoding: "utf8", stdio: "pipe", maxBuffer: 1 << 30});
}

export const gpuzoneJson = (...words) => JSON.parse(gpuzone(...words, "--json"));

// The path of a trace of tests/report/traces.h, as in trace("GAME").
export function trace(kind) {
  const path = join(scratch, `${kind.toLowerCase()}.gpuz`);
  if (!existsSync(path)) execFileSync(testProgram("viewer_trace"), [kind, path]);
  return path;
}

// Waits until `read` gives the wanted value, or one that the wanted function or pattern accepts.
export async function until(read, wanted = Boolean) {
  const accepts = typeof wanted === "function" ? wanted
    : wanted instanceof RegExp ? (found) => wanted.test(found) : (found) => isDeepStrictEqual(found, wanted);
  for (const end = Date.now() + LIMIT_MS; ; await sleep(15)) {
    const found = await read();
    if (accepts(found)) return found;
    if (Date.now() < end) continue;
    assert.fail(`${read} gave ${JSON.stringify(found)?.slice(0, 2000)}, not ${
      typeof wanted === "object" && !(wanted instanceof RegExp) ? JSON.stringify(wanted) : wanted}`);
  }
}

// One tab, and the commands that a test has started for it. `page` is Puppeteer's.
class Tab {
  constructor(page, browserName) {
    this.page = page;
    this.browserName = browserName;
    this.errors = [];
    this.children = [];
    /** Console errors that match are expected. */
    this.excused = /^$/;
    page.setDefaultTimeout(LIMIT_MS);
    page.on("pageerror", (error) => this.errors.push(error.stack ?? String(error)));
    page.on("console", (message) => message.type() === "error" && this.errors.push(message.text()));
  }

  async open(address) {
    await this.page.goto(address);
    await this.idle();
  }

  // Starts a command, which ends with the test. The process has `lines`, an iterator of its output.
  spawn(...words) {
    const child = spawn(GPUZONE, words.map(String), {stdio: ["pipe", "pipe", "ignore"]}), kill = () => child.kill();
    this.children.push(child);
    process.on("exit", kill);
    child.on("exit", () => process.off("exit", kill));
    child.stdin.on("error", () => {});
    return Object.assign(child, {lines: createInterface({input: child.stdout})[Symbol.asyncIterator]()});
  }

  // The same for a command whose first line is the page's `address`.
  async start(...words) {
    const child = this.spawn(...words);
    child.address = (await child.lines.next()).value;
    assert.match(child.address ?? "no line", /^http:\/\/127\.0\.0\.1:/);
    return child;
  }

  async view(path, fragment = "") {
    const server = await this.start("view", path, "--no-browser");
    await this.open(server.address + fragment);
    return server;
  }

  async report(...words) {
    const path = scratchPath("report.html");
    gpuzone("report", ...words, "-o", path);
    await this.open(pathToFileURL(path).href);
  }

  // Records game.c, and watches it. `order(line)` returns once the program has obeyed.
  async watchGame(...options) {
    const path = scratchPath("game.gpuz");
    const recorder = this.spawn("record", "-o", path, ...options, "--", testProgram("viewer_game"));
    const ended = once(recorder, "exit");
    const order = (line) => (recorder.stdin.write(`${line}\n`), recorder.lines.next());
    await order("play");
    return {path, order, end: () => (recorder.stdin.end(), ended), ended, server: await this.view(path)};
  }

  // Runs a function in the page, whose own globals it may use.
  run(action, ...values) { return this.page.evaluate(action, ...values); }

  // Waits until the page is built, has its answers and has drawn them.
  async idle() {
    await until(() => this.run(async () => {
      const isIdle = () => document.querySelector("main") && (view.following ||
        (!questionsUnderWay && !document.querySelector(".page:not([hidden]) .note[hidden] ~ .stale")));
      const wasIdle = isIdle();
      for (let i = 0; i < 2; i++) await new Promise(requestAnimationFrame);
      return Boolean(wasIdle && isIdle());
    }));
  }

  // The texts of the elements that match and are not hidden.
  texts(selector) {
    return this.run((selector) => [...document.querySelectorAll(selector)]
      .filter((node) => !node.closest("[hidden]")).map((node) => node.textContent), selector);
  }

  // Waits until those texts are the wanted array; or, joined, hold the string or match the pattern.
  shows(selector, wanted) {
    if (Array.isArray(wanted)) return until(() => this.texts(selector), wanted);
    return until(async () => (await this.texts(selector)).join(" "),
                 wanted instanceof RegExp ? wanted : Object.assign((text) => text.includes(wanted), {toString: () => wanted}));
  }

  column(table, key) { return this.texts(`[data-table=${table}] td[data-key=${key}]`); }

  // The place in the window of a point within an element; by default its middle.
  async place(selector, x, y, start = "") {
    const box = await until(() => this.run((selector, start) => {
      const node = [...document.querySelectorAll(selector)]
        .find((node) => node.textContent.startsWith(start) && node.getClientRects().length);
      node?.scrollIntoView({block: "nearest", inline: "nearest"});
      return node?.getBoundingClientRect().toJSON();
    }, selector, start), Object.assign((box) => box, {toString: () => `${selector} ${start}`}));
    return [Math.round(box.left + (x ?? box.width / 2)), Math.round(box.top + (y ?? box.height / 2))];
  }

  // Clicks, or taps, the first element that matches and whose text starts so.
  async press(selector, start = "") {
    await this.click(...await this.place(selector, undefined, undefined, start));
  }

  async click(x, y) {
    await (this.page.viewport().hasTouch ? this.page.touchscreen.tap(x, y) : this.page.mouse.click(x, y));
    await this.idle();
  }

  async drag(from, to, key) {
    const {mouse, keyboard} = this.page;
    if (key) await keyboard.down(key);
    await mouse.move(...from);
    await mouse.down();
    await mouse.move(...to, {steps: 3});
    await mouse.up();
    if (key) await keyboard.up(key);
    await this.idle();
  }

  // Each finger is [from, to].
  async swipe(...fingers) {
    const touches = [];
    for (const [from] of fingers) touches.push(await this.page.touchscreen.touchStart(...from));
    for (const share of [0.25, 0.5, 0.75, 1])
      for (const [i, [from, to]] of fingers.entries())
        await touches[i].move(...from.map((start, axis) => Math.round(start + share * (to[axis] - start))));
    await sleep(200); // fingers that leave on the move start a fling, which swallows the next tap
    for (const touch of touches) await touch.end();
    await this.idle();
  }

  async keys(...keys) {
    for (const key of keys) {
      await this.page.keyboard.press(key);
      await this.idle();
    }
  }

  // The lines of the tip at a place in the window.
  async tipAt(x, y) {
    await this.page.mouse.move(x, y);
    await this.idle();
    return this.texts("#tip div");
  }

  async close() {
    await this.page.close();
    for (const child of this.children) {
      if (child.exitCode !== null || child.signalCode !== null) continue;
      child.stdin.end();
      child.kill("SIGTERM");
      await once(child, "exit");
    }
  }
}

function pathOf(browserName) {
  return BROWSERS[browserName].programs
    .flatMap((name) => process.env.PATH.split(":").map((folder) => join(folder, name))).find(existsSync);
}

export async function openTab(browserName, {width = 1280, height = 800, touch = false, dark = false} = {}) {
  if (!browsers.has(browserName))
    browsers.set(browserName, createRequire(import.meta.url)(DRIVER).launch(
      {...BROWSERS[browserName].options, executablePath: pathOf(browserName), timeout: LIMIT_MS}));
  const page = await (await browsers.get(browserName)).newPage();
  await page.setViewport({width, height, hasTouch: touch});
  if (dark) await page.emulateMediaFeatures([{name: "prefers-color-scheme", value: "dark"}]);
  return new Tab(page, browserName);
}

/**
 * pageTest(name, [options,] async (tab) => ...) runs in Chromium, and with `firefox` in Firefox too.
 * The other options are those of openTab; only Chromium can be made `dark`. An error in the
 * console fails the test.
 */
export function pageTest(name, ...rest) {
  const body = rest.pop(), [options = {}] = rest;
  for (const browserName of options.firefox ? ["chromium", "firefox"] : ["chromium"]) {
    test(`${name} (${browserName})`, async (context) => {
      const missing = !pathOf(browserName) ? `${browserName} is not installed`
        : !existsSync(DRIVER) && "puppeteer-core is not installed: run scripts/browser-driver";
      if (missing) {
        console.log(`skipped: ${missing}`);
        return context.skip(missing);
      }
      const tab = await openTab(browserName, options);
      try {
        await body(tab);
      } finally {
        await tab.close();
        assert.deepEqual(tab.errors.filter((text) => !tab.excused.test(text)), []);
      }
    });
  }
}
