// Uses reports as a reader would. tests/report/traces.h says what their traces hold.
import assert from "node:assert/strict";
import {cells, chartPlace, figures, misfits, showPage, redColumns, typeIn} from "./reading.mjs";
import {IS_LONG, pageTest, trace} from "./rig.mjs";

const same = assert.deepEqual;
const sortBy = (tab, table, heading) => tab.press(`[data-table=${table}] th button`, heading);
const sides = (tab, label) => tab.run((label) => [...[...document.querySelectorAll(".runs tbody tr")]
  .find((row) => row.firstChild.textContent === label).querySelectorAll("td")].map((cell) => cell.textContent), label);
const shownRange = (tab) => tab.run(() => view.range);

pageTest("shows the verdict and figures, and asks nobody", {firefox: IS_LONG}, async (tab) => {
  const requests = [];
  tab.page.on("request", (request) => requests.push(request.url()));
  await tab.report(trace("GAME"));
  await tab.shows("nav button", ["Run", "Frame", "Zone", "Passes", "CPU zones", "Frame times", "Resources"]);
  await tab.shows("#verdict .title", ["CPU-bound", "CPU-bound"]);
  await tab.shows(".verdicts h3", ["The run", "Its worst frame"]);
  same(await figures(tab, "run", "duration", "frames", "median frame", "longest frame", "hitches", "GPU busy"),
       ["1.03 s", "100", "10.0 ms", "40.0 ms", "1", "29.1%"]);
  await tab.shows("footer", "gpuzone");
  same(await tab.texts(".left-out, #alerts p, #open-save"), []);
  await showPage(tab, "passes");
  same(await cells(tab, "gpu_zones", "name", "total_ns"), [["light", "shadow"], ["200 ms", "100 ms"]]);
  await showPage(tab, "frame");
  await tab.shows("#page-frame .heading", "Frame 40");
  await tab.shows("#page-frame .reason", "update");
  same(requests.filter((address) => !/^(data:|file:.*report\.html)/.test(address)), []);
});

pageTest("shows shaders, findings and the GPU's state", async (tab) => {
  const name = "<img src=x>blur";
  await tab.report(trace("SHADED_GAME"));
  await tab.shows("#verdict .reason", `dearest shader is '${name}' (b100000000aa)`);
  same((await tab.texts("#verdict .findings li")).map((text) => /spills|throttled|late/.exec(text)?.[0]),
       ["spills", "throttled", "late"]);
  same(await tab.column("shaders", "duration_ns"), ["7.00 ms", "3.00 ms"]);
  same(await cells(tab, "gpus", "clock_mhz", "throttled_share", "memory", "power_watts"),
       [["800"], ["100.0%"], ["1.00 GiB of 8.00 GiB"], []]);
  await tab.shows("#way-to-code code", /^[^/]*--name b100000000aa --dump[^/]*$/);
  await showPage(tab, "shaders");
  same(await cells(tab, "all_shaders", "name", "gpu_ns", "spills", "occupancy"),
       [[name, "sky"], ["280 ms", "120 ms"], ["12", "-"], []]);
  same(await tab.texts("img"), []);
});

pageTest("sorts and filters tables", async (tab) => {
  await tab.report(trace("GAME"));
  await showPage(tab, "zones");
  same(await tab.column("cpu_zones", "name"), ["draw", "audio", "update"]);
  await sortBy(tab, "cpu_zones", "max");
  same(await tab.column("cpu_zones", "max_ns"), ["31.0 ms", "6.00 ms", "3.00 ms"]);
  await sortBy(tab, "cpu_zones", "max");
  same(await tab.column("cpu_zones", "name"), ["audio", "draw", "update"]);
  await sortBy(tab, "cpu_zones", "zone");
  await sortBy(tab, "cpu_zones", "zone");
  same(await tab.column("cpu_zones", "name"), ["update", "draw", "audio"]);
  same(await tab.texts("[aria-sort=descending]"), ["zone"]);
  await typeIn(tab, "#page-zones .filter", "AUD");
  same(await tab.column("cpu_zones", "name"), ["audio"]);
});

pageTest("sorts and filters every row", async (tab) => {
  await tab.report(trace("MANY_NAMES"));
  await showPage(tab, "zones");
  same(await tab.texts("#page-zones .left-out"), []);
  await sortBy(tab, "cpu_zones", "count");
  same((await tab.column("cpu_zones", "name"))[0], "zone 4999");
  await typeIn(tab, "#page-zones .filter", "zone 4998");
  same(await tab.column("cpu_zones", "total_ns"), ["2.00 us"]);
  await typeIn(tab, "#page-zones .filter", "absent");
  same(await tab.texts(".no-match"), ["No row matches."]);
  await typeIn(tab, "#page-zones .filter", "");
  await tab.press("#page-zones .more", "Show 500 more of 5,000");
  same((await tab.column("cpu_zones", "name")).length, 540);
});

pageTest("draws frame times", async (tab) => {
  await tab.report(trace("GAME"));
  const [x, y] = await chartPlace(tab, 410e6);
  same(await tab.tipAt(x, y),
       ["Frame 40: 40.0 ms", "a hitch: CPU-bound", "CPU busy 40.0 ms", "CPU wait 0 ns", "GPU busy 3.00 ms"]);
  const reds = await redColumns(tab, "#frames canvas");
  assert(reds.length && reds.every((red) => Math.abs(red - x) < 15));
  same(await cells(tab, "hitches", "cause", "count", "excess_ns", "worst_frame"), [["CPU-bound"], ["1"], ["30.0 ms"], ["40"]]);
  await tab.press(".stretches button", "Typical");
  await tab.click(x, y);
  await tab.shows("#page-frame .heading", "Frame 40");

  await tab.press("#frames .zoom-in");
  same(await tab.run(() => frameChart.span), 515e6);
  assert(Math.abs((await chartPlace(tab, 410e6))[0] - x) <= 1, "the selected frame stays where it was");

  await showPage(tab, "times");
  same(await cells(tab, "causes", "name", "count"), [["CPU-bound"], ["100"]]);
  await tab.page.focus("#histogram canvas");
  await tab.keys("Enter");
  await tab.shows("#histogram .details", "99 frames (99.0%)");
  await tab.keys("ArrowRight");
  await tab.shows("#histogram .details", "1 frame (1.0%)");
});

pageTest("reaches frames by keyboard, and says where it has no finer detail", async (tab) => {
  await tab.report(trace("GAME"));
  await tab.page.focus("#frames canvas");
  await tab.keys("Enter", ...Array(12).fill("ArrowLeft"));
  await tab.shows("#page-frame .title", ["Frame 28: 10.0 ms"]);
  await tab.shows("#page-frame .note", "open the trace with gpuzone view");
  await tab.keys("ArrowDown");
  await tab.shows("#page-frame .heading", "Frame 40");
  await tab.keys("ArrowDown");
  await tab.shows("#toast", "no later hitch");
});

pageTest("marks no hitch at a change of scene", async (tab) => {
  await tab.report(trace("TWO_SCENES"));
  same(await figures(tab, "run", "hitches"), ["0"]);
  await showPage(tab, "times");
  same(await tab.column("frames", "hitch_count"), ["0"]);
  same([await redColumns(tab, "#frames canvas"), await redColumns(tab, "#histogram canvas")], [[], []]);
});

pageTest("applies filters", async (tab) => {
  await tab.report(trace("GAME"), "--frames=50-59", "--name=sh*");
  await tab.shows("#filter", ["only --frames 50-59 --name sh*"]);
  same(await figures(tab, "run", "frames", "longest frame"), ["10", "10.0 ms"]);
  await tab.shows("#verdict .title", ["CPU-bound"]);
  await showPage(tab, "passes");
  same([await tab.column("gpu_zones", "name"), await tab.texts("#tab-zones")], [["shadow"], []]);
});

pageTest("keeps the headline under a pattern", async (tab) => {
  await tab.report(trace("GAME"), "--name=shadow");
  same(await figures(tab, "run", "duration", "frames", "hitches", "GPU busy"), ["1.03 s", "100", "1", "29.1%"]);
  await showPage(tab, "resources");
  same(await tab.column("queues", "busy_share"), ["29.1%"]);
});

pageTest("opens at a chosen frame", async (tab) => {
  await tab.report(trace("GAME"), "--frame=7");
  await tab.shows("#page-frame .heading", "Frame 7");
  const {from, to} = await shownRange(tab);
  assert(from < 60e6 && from > 55e6 && to > 70e6 && to < 75e6);
});

pageTest("compares two traces", async (tab) => {
  await tab.report(trace("GAME"), trace("SLOWER_GAME"));
  await tab.shows("#diff.bad .title", "Regression");
  same(await cells(tab, "slower", "path", "base_cost_ns", "new_cost_ns", "change"),
       [["graphics", "light"], ["3.00 ms", "2.00 ms"], ["4.00 ms", "3.00 ms"], ["+33.3%", "+50.0%"]]);
  same(await tab.texts(".runs thead th"), ["Base", "New"]);
  same(await Promise.all(["file", "frames", "median frame", "GPU busy"].map((label) => sides(tab, label))),
       [["game.gpuz", "slower_game.gpuz"], ["100", "100"], ["10.0 ms", "10.0 ms"], ["29.1%", "38.8%"]]);
  await tab.shows("#diff", "of the new run, slower_game.gpuz");
  await showPage(tab, "passes");
  same(await tab.column("gpu_zones", "total_ns"), ["300 ms", "100 ms"]);
  await showPage(tab, "times");
  await tab.shows("#histogram h3", "outline: base");
});

pageTest("gives a comparison the colour that it has earned", async (tab) => {
  await tab.report(trace("GAME"), trace("GAME"));
  await tab.shows("#diff.good .title", "No regression");

  await tab.report(trace("BLUR"), trace("EDITED_BLUR"));
  await tab.shows("#diff.warn .left-out", "another device");
  same(await tab.column("changed_shaders", "name"), ["blur"]);

  await tab.report(trace("GAME"), trace("CPU_ONLY"));
  await tab.shows("#diff.warn .title", /^(?!.*No regression).*Nothing was compared/);
  same(await sides(tab, "frames"), ["100", "-"]);

  await tab.report(trace("GAME"), trace("HUNG_GAME"));
  await tab.shows("#diff.bad .title", /^(?!.*No regression).*hung or was killed, on the new side/);
  same(await sides(tab, "ending"), ["clean", "not clean"]);

  await tab.report(trace("HUNG_GAME"), trace("GAME"));
  await tab.shows("#diff.warn .title", "hung or was killed, on the base side");
  same(await tab.texts("#alert-crash"), []);
});

pageTest("shows a crash and losses first", async (tab) => {
  await tab.report(trace("CRASHED_GAME"));
  await tab.shows("#page-run h2", ["It did not end cleanly", "Data was lost"]);
  await tab.shows("#ending", /load level.*last pass/);
  assert((await tab.column("losses", "count")).includes("7"));
  same((await tab.texts("#alert-crash, #alert-losses")).length, 2);
  assert(await tab.run(() => view.range.to >= run.end && view.range.from > run.end / 2));
});

pageTest("keeps open zones in sight of a deep queue", async (tab) => {
  await tab.report(trace("HUNG_GAME"));
  same(await tab.column("open", "name"), ["load level", "wait for GPU"]);
  const {from, to} = await shownRange(tab); // 29 ms, from two frames before the first submit, and margins
  same(Math.round(((to - from) * 0.75) / 1e6), 29);
});

pageTest("welcomes programs without frames", async (tab) => {
  await tab.report(trace("COMPUTE"));
  same(await tab.texts("#frames canvas, #tab-frame, #tab-times"), []);
  same(await figures(tab, "run", "GPU busy"), ["66.7%"]);
  await tab.shows(".stretches button", "GPU idle at 50.0 ms");
  const {from, to} = await shownRange(tab);
  assert(from > 30e6 && from < 50e6 && to > 100e6 && to < 120e6);

  await tab.report(trace("CPU_ONLY"));
  await tab.shows("nav button", ["Run", "Zone", "CPU zones", "Resources"]);

  await tab.report(trace("EMPTY"));
  await tab.shows("#verdict", "no zones or frames");
});

pageTest("keeps names as text", {firefox: IS_LONG}, async (tab) => {
  const name = "</script><!--<script><img src=x>&amp;\"'\\{{DATA}}\\x1b[31m\\xe2\\x80\\xae";
  await tab.report(trace("GAME"), trace("HOSTILE"));
  same(await tab.texts("h1"), [name]);
  assert((await tab.column("new", "path")).includes(name));
  await showPage(tab, "zones");
  same(await tab.column("cpu_zones", "name"), [name]);
  same([await tab.run(() => document.scripts.length) <= 2, await tab.texts("img")], [true, []]);
});

pageTest("keeps the hitch of a long run", async (tab) => {
  await tab.report(trace("LONG_RUN"));
  same(await figures(tab, "run", "frames"), ["50,000"]);
  await tab.shows(".frame-figures", /each column is the longest of up to \d+ frames/);
  same((await tab.tipAt(...await chartPlace(tab, 31.25e9)))[0], "Frame 31234: 40.0 ms");
});

pageTest("says what was left out", async (tab) => {
  await tab.report(trace("LONG_NAMES"));
  await tab.shows("footer", "very long names");
  await showPage(tab, "zones");
  await tab.shows("[data-table=cpu_zones] .left-out", "of 2,400 rows. Sorting and search do not see them");
  same((await tab.column("cpu_zones", "name"))[0].slice(-5), "<<...");
  assert(await tab.run(() => document.documentElement.scrollWidth <= innerWidth));
});

pageTest("shows a cut name to a finger", {width: 375, touch: true}, async (tab) => {
  const selector = "[data-table=cpu_zones] button.name";
  const isCut = () => tab.run((selector) => {
    const {scrollWidth, clientWidth} = document.querySelector(selector).firstChild;
    return scrollWidth > clientWidth;
  }, selector);
  await tab.report(trace("WORDY_GAME"));
  await showPage(tab, "zones");
  same(await isCut(), true);
  await tab.press(selector);
  same([await isCut(), await tab.run(() => view.tab)], [false, "zones"]);
});

for (const width of [375, 768, 1280, 1920]) {
  pageTest(`fits long names in ${width} pixels`, {width}, async (tab) => {
    await tab.report(trace("GAME"), trace("WORDY_GAME"));
    await showPage(tab, "frame");
    await tab.shows("[data-key=detail]", "deferred_pipeline.cpp:1234");
    for (const title of await tab.texts("nav button")) {
      await tab.keys("]");
      same(await misfits(tab), [], `after ${title}`);
    }
  });
}
