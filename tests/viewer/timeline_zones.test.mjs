// The selected zone's panel, its arrows and the search, served and in a report.
import assert from "node:assert/strict";
import {fileURLToPath} from "node:url";
import {IS_LONG, gpuzoneJson, pageTest, trace, until} from "./rig.mjs";
import {DESCRIPTION, MS, eventsOf, factsOf, isSelected, middleOf, pixelsAt, placeOf, rangeOf, secondsText, sharp,
        showRange, timeText} from "./timeline_tools.mjs";

const frozen = (name) => fileURLToPath(new URL(`../trace/frozen/${name}.gpuz`, import.meta.url));
const zonesOf = (path, wanted) => eventsOf(path)
  .filter(({type, name}) => type.endsWith("_zone") && name.endsWith(wanted)).sort((a, b) => a.start - b.start);

for (const way of ["view", "report"]) {
  pageTest(`a panel agrees with stats, and search finds all (${way})`, {firefox: IS_LONG}, async (tab) => {
    const path = trace("GAME"), updates = zonesOf(path, "update"), lights = zonesOf(path, "light");
    const row = gpuzoneJson("stats", path).cpu_zones.find(({name}) => name === "update");
    await tab[way](path);
    await showRange(tab, updates[40].start - MS, updates[40].start + 11 * MS);
    await tab.click(...await middleOf(tab, "main", 0, updates[40]));
    await tab.shows(".zone .instances dd", "100");
    const spread = ["min", "median", "p95", "p99", "max"]
      .map((name) => `${name} ${timeText(row[`${name}_ns`])}`).join(", ");
    assert.deepEqual(await factsOf(tab), {
      Duration: "1.00 ms (1,000,000 ns)", Self: "1.00 ms (100.0%)", Start: secondsText(updates[40].start),
      Count: `${row.count}, ${timeText(row.total_ns)} in all`, Spread: spread, "This one": "1.00 \u00d7 the median"});
    await tab.press(".zone .slowest button");
    await isSelected(tab, updates[39]);
    await tab.shows(".zone .instances dd", "and the slowest");
    assert.equal(await tab.run(() => chartOfCanvas.get(document.querySelector(".zone canvas")).marker), row.max_ns);
    await tab.press(".zone .jumps button", "Next");
    await isSelected(tab, updates[40]);
    await tab.run(() => history.back());
    await isSelected(tab, updates[39]);
    await tab.click(...await tab.place(".zone canvas", await tab.run(() =>
      chartOfCanvas.get(document.querySelector(".zone canvas")).xOf(6))));
    await isSelected(tab, updates[40]);

    await showRange(tab, lights[98].start - 3 * MS, lights[98].start + 6 * MS);
    const colorOf = async (title, ns) =>
      (await pixelsAt(tab, (await placeOf(tab, title, 0, ns)).map((value, axis) => value - 7 * axis)))[0];
    await tab.keys("/");
    await tab.page.keyboard.type("LIG");
    await tab.shows(".search .count", ["100 zones"]);
    await tab.shows(".matches td", /^light GPU pass( on graphics)? 100 200 ms$/);
    await sharp(tab);
    assert.deepEqual(await colorOf("graphics", lights[98].end - MS / 10), [255, 201, 51, 255]);
    assert.ok((await colorOf("graphics", lights[98].start - MS / 10))[3] < 128, "the rest is dimmed");
    for (const zone of [lights[98], lights[99], lights[0]]) {
      await tab.keys("Enter");
      await isSelected(tab, zone);
      const {from, to} = await rangeOf(tab);
      assert.ok(from < zone.end && zone.start < to);
    }
    await tab.press(".search .previous");
    await isSelected(tab, lights[99]);
    await tab.shows(".matches", "Went round to the last.");
    await tab.press(".matches td button");
    await tab.shows(".zone .instances dd", "100, 200 ms in all");
  });

  pageTest(`arrows lead from a call to its work (${way})`, async (tab) => {
    const events = eventsOf(frozen("blocked"));
    const work = events.find(({type, flows_in}) => type === "gpu_zone" && flows_in);
    const call = events.find(({flows_out}) => flows_out?.includes(work.flows_in[0]));
    await tab[way](frozen("blocked"));
    await showRange(tab, work.start - 20000, work.end + 20000);
    await tab.click(...await middleOf(tab, work.queue, 0, work));
    await tab.shows(DESCRIPTION, `began ${timeText(work.start - call.start)} after its submit`);
    await tab.shows(".zone dt", "Submitted by");
    const facts = await factsOf(tab, ".own");
    assert.deepEqual([facts["Error bound"], facts.bytes],
      [`\u00b1 ${timeText(work.error_ns)}`, String(work.args.bytes)]);
    await tab.press(".zone button.link", call.name);
    await isSelected(tab, call);
    await tab.keys("o");
    await isSelected(tab, work);

    await showRange(tab, call.start - 20000, work.end + 20000);
    const [tail, head] = [await placeOf(tab, "blocked", 0, call.start), await placeOf(tab, work.queue, 0, work.start)];
    const middle = tail.map((value, axis) => Math.round((value + head[axis]) / 2));
    assert.equal((await tab.tipAt(...middle))[0], `Submitted by ${call.name}`);
    await tab.click(...middle);
    await isSelected(tab, call);
  });
}

pageTest("the panel has a zone's text, arguments, stack, source and shader", async (tab) => {
  const select = async (path, zone, title) => {
    await tab.view(path, `#range=${zone.start}_${zone.end}`);
    await sharp(tab);
    await tab.click(...await middleOf(tab, title, zone.depth ?? 0, zone));
    await until(() => tab.texts(".zone dt"), (terms) => terms.length);
    return factsOf(tab, ".own");
  };
  const events = eventsOf(frozen("version-1")), tick = events.find(({name}) => name === "tick 7");
  const facts = await select(frozen("version-1"), tick,
    events.find(({type, tid}) => type === "thread" && tid === tick.tid).name);
  assert.deepEqual([facts.Text, facts.Category, facts.paused, facts.self],
    [tick.text, tick.category, "true", tick.args.self]);
  await tab.shows(".zone .stack li", tick.stack.map((frame) => `${frame.function} ${frame.module}`));

  const [blur] = zonesOf(trace("BLUR"), "blur");
  assert.equal((await select(trace("BLUR"), blur, blur.queue.replace(/^GPU /, ""))).Id, blur.args.shader);
  const [draw] = zonesOf(trace("WORDY_GAME"), "draw");
  assert.equal((await select(trace("WORDY_GAME"), draw, draw.name.replace(/draw$/, "main"))).Source,
    `${draw.file}:${draw.line}, in ${draw.function}`);
});

pageTest("names stay text, and an address that makes no sense selects nothing", async (tab) => {
  const zone = zonesOf(trace("HOSTILE"), "").find(({type}) => type === "cpu_zone");
  await tab.view(trace("HOSTILE"), `#range=${zone.start}_${zone.end}&zone={"row":1,"start":[]}&name=7`);
  await sharp(tab);
  await tab.shows(DESCRIPTION, []);
  // Controls and changes of direction come escaped, as the commands print them.
  const name = zone.name.replace("\x1b", "\\x1b").replace("\u202e", "\\xe2\\x80\\xae");
  const place = await middleOf(tab, name, 0, zone, "thread");
  assert.equal((await tab.tipAt(...place))[0], name);
  await tab.click(...place);
  await tab.shows(".zone h2", [name]);
  await tab.shows(".zone .instances dd", "300, ");
  await tab.keys("/");
  await tab.page.keyboard.type("<img");
  await tab.shows(".matches td button", [name, name]);
  assert.equal(await tab.run(() => document.querySelectorAll("img").length), 0);
});
