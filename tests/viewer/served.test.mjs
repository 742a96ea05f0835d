// Uses the page that `gpuzone view` serves for a finished trace. Its figures must be the commands'.
import assert from "node:assert/strict";
import {mkdirSync, readFileSync, readdirSync, writeFileSync} from "node:fs";
import {join} from "node:path";
import {cells, chartPlace, figures, misfits, showPage, timeText} from "./reading.mjs";
import {gpuzoneJson, pageTest, scratchPath, trace, until} from "./rig.mjs";

const same = assert.deepEqual;
const rangeOptions = ({from, to}) => ["--from", `${from}ns`, "--to", `${to}ns`];

async function showsZonesOf(tab, path, range) {
  const rows = gpuzoneJson("stats", path, ...(range ? rangeOptions(range) : [])).cpu_zones;
  assert(rows.length);
  await until(() => cells(tab, "cpu_zones", "name", "count", "total_ns"), [rows.map((row) => row.name),
    rows.map((row) => row.count.toLocaleString("en-US")), rows.map((row) => timeText(row.total_ns))]);
}

async function showsFrameOf(tab, path, number) {
  const [first, row] = [1, number].map((frame) => gpuzoneJson("frames", path, "--frames", frame).frames[0]);
  const verdict = gpuzoneJson("explain", path, "--frame", number).verdicts.find(({scope}) => scope === "frame");
  const start = row.start_ns - first.start_ns; // these traces begin with their first frame
  await tab.shows("#page-frame .reason", [verdict.reason]);
  await until(() => figures(tab, "frame", "start", "duration", "CPU busy"),
              [start, row.duration_ns, row.cpu_busy_ns].map(timeText));
  const {from, to} = await tab.run(() => view.range);
  assert(from <= start && to >= start + row.duration_ns && to - from < 2 * row.duration_ns);
}

pageTest("shows any frame, and holds the view in its address", {firefox: true}, async (tab) => {
  const path = trace("GAME"), [series] = gpuzoneJson("stats", path).frames;
  await tab.view(path);
  await tab.shows(".frame-figures", [`100 frames \u00b7 ${series.fps.toFixed(1)} FPS \u00b7 median ${
    timeText(series.median_ns)} \u00b7 p99 ${timeText(series.p99_ns)} \u00b7 1 hitch`]);
  await tab.shows("#headline", "CPU-bound");
  await tab.click(...await chartPlace(tab, 725e6));
  await showsFrameOf(tab, path, 70);
  await tab.keys("x");
  await showsFrameOf(tab, path, 40);

  await tab.press("#page-frame [data-table=suspects] .link", "update");
  await until(() => tab.run(() => [view.tab, view.zone?.start, view.zone?.end]), ["zone", 390e6, 421e6]);
  await tab.run(() => history.back());
  await tab.shows("nav [aria-selected=true]", ["Frame"]);

  const steps = await tab.run(() => history.length);
  await tab.page.mouse.move(...await chartPlace(tab, 400e6));
  for (let i = 0; i < 3; i++) await tab.page.mouse.wheel({deltaY: -120});
  await until(() => tab.run(() => location.hash.includes(`overview=${Math.floor(view.overview?.from)}`)));
  same(await tab.run(() => history.length), steps, "zooming is no step");

  await tab.page.reload();
  await showsFrameOf(tab, path, 40);
  assert(await tab.run(() => frameChart.span < run.end));
  await tab.run(() => history.back());
  await showsFrameOf(tab, path, 70);
});

pageTest("gives tables of the visible range, the selected one, a frame and the run", async (tab) => {
  const path = trace("GAME");
  await tab.view(path, "#range=100000000_300000000&tab=zones");
  await showsZonesOf(tab, path, {from: 100e6, to: 300e6});
  await tab.press("#page-zones th button", "zone");
  await tab.drag(await chartPlace(tab, 350e6), await chartPlace(tab, 500e6), "Shift");
  const selection = await tab.run(() => view.selection);
  assert(Math.abs(selection.from - 350e6) < 2e6 && Math.abs(selection.to - 500e6) < 2e6);
  await tab.shows("#page-zones [aria-pressed=true]", ["Selected"]);
  await tab.shows("[aria-sort=ascending]", ["zone"]);
  await tab.press("#page-zones th button", "total");
  await showsZonesOf(tab, path, selection);
  await tab.press(".scope button", "Whole run");
  await showsZonesOf(tab, path, null);

  await tab.keys("x");
  await showPage(tab, "zones");
  await tab.press(".scope button", "Frame 40");
  await showsZonesOf(tab, path, {from: 390e6, to: 430e6});
  await tab.keys(".");
  await showsZonesOf(tab, path, {from: 430e6, to: 440e6});

  await tab.press("[data-table=cpu_zones] button.link", "update");
  await tab.shows("#page-zone h2", "update");
});

pageTest("finds one frame among very many", async (tab) => {
  const path = trace("HUGE_RUN"), [series] = gpuzoneJson("stats", path).frames;
  await tab.view(path);
  await tab.shows(".frame-figures", `${series.count.toLocaleString("en-US")} frames`);
  await tab.keys("n");
  await showsFrameOf(tab, path, 31234);
  while (await tab.run(() => frameChart.span > 1e8)) await tab.press("#frames .zoom-in");
  await until(() => tab.run(() => frameChart.groups.every((group) => group.count === 1)));
  await tab.click(...await chartPlace(tab, await tab.run(() => shownFrame.end + 5e5)));
  await showsFrameOf(tab, path, 31235);
});

pageTest("says what a crash left open, and what was lost, served or as a report", {firefox: true}, async (tab) => {
  const path = trace("CRASHED_GAME"), {leftovers} = gpuzoneJson("explain", path);
  for (const way of ["view", "report"]) {
    await tab[way](path);
    await tab.shows("#alert-losses", "lost");
    await tab.press("#alert-crash button");
    same((await tab.texts("#ending [data-key=name]")).sort(), leftovers.map(({name}) => name).sort());
    assert(await tab.run(() => view.range.to >= run.end && view.range.from > run.end / 2));
  }
});

pageTest("saves a range as a trace, a report and for Perfetto", async (tab) => {
  const path = trace("GAME"), folder = scratchPath("downloads");
  mkdirSync(folder);
  await (await tab.page.createCDPSession()).send("Browser.setDownloadBehavior", {behavior: "allow", downloadPath: folder});
  await tab.view(path, "#selection=385000000_455000000");
  const save = async (title, ending) => {
    await tab.press("#open-save");
    await tab.press(".formats button", title);
    return join(folder, await until(() => readdirSync(folder).find((name) => name.endsWith(ending))));
  };
  const wanted = gpuzoneJson("stats", path, ...rangeOptions({from: 385e6, to: 455e6})).gpu_zones;
  same(gpuzoneJson("stats", await save("Trace", ".gpuz")).gpu_zones.map(({count}) => count), wanted.map(({count}) => count));
  assert(readFileSync(await save("Perfetto", ".pftrace")).includes("shadow"));
  await tab.open(`file://${await save("Report", ".html")}`);
  await tab.shows("#verdict", "Frame 40");
});

pageTest("is worked by fingers in a narrow window", {width: 375, height: 700, touch: true}, async (tab) => {
  const path = trace("GAME");
  await tab.view(path);
  await tab.click(...await chartPlace(tab, 410e6));
  await showsFrameOf(tab, path, 40);
  const [x, y] = await chartPlace(tab, 500e6);
  await tab.swipe([[x - 30, y], [x - 90, y]], [[x + 30, y], [x + 90, y]]);
  assert(await tab.run(() => frameChart.span < run.end / 2));
  await tab.press("[aria-label^='Next frame']");
  await showsFrameOf(tab, path, 41);
  same(await misfits(tab), []);
});

for (const dark of [false, true]) {
  pageTest(`is ${dark ? "dark" : "light"} where the system is, and lists its keys`, {dark, width: 1700}, async (tab) => {
    await tab.view(trace("GAME"));
    const [paper, ink] = await tab.run(() => ["backgroundColor", "color"].map((key) =>
      Number(/\d+/.exec(getComputedStyle(document.body)[key])[0])));
    assert(dark ? paper < 60 && ink > 200 : paper > 200 && ink < 60);
    const [[panelX], [timelineX]] = [await tab.place("#panel", 0), await tab.place("#timeline", 0)];
    await tab.drag(await tab.place("main > .splitter", 0), [panelX - 200, 400]);
    assert(timelineX === 0 && Math.abs((await tab.place("#panel", 0))[0] - (panelX - 200)) <= 2);
    await tab.keys("?");
    await tab.shows("#help[open] dd", "worst hitch");
    await tab.keys("Escape");
    same(await tab.texts("#help[open]"), []);
  });
}

pageTest("keeps names as text, and survives an address that makes no sense", async (tab) => {
  await tab.view(trace("HOSTILE"), "#range=9_1&frame=x&zone=7&name=%7B&tab=__proto__&following=1&stacks=constructor");
  await tab.shows("h1", "</script><!--<script><img src=x>");
  for (let left = (await tab.texts("nav button")).length; left; left--) await tab.keys("]");
  await showPage(tab, "zones");
  await tab.shows("[data-table=cpu_zones]", "<img src=x>");
  same(await tab.texts("img"), []);
});

pageTest("says why an answer is missing", async (tab) => {
  tab.excused = /Failed to load resource/;
  const server = await tab.view(trace("GAME"), "#frame=999&tab=frame");
  await tab.shows("#page-frame .note", "999");
  server.kill("SIGTERM");
  await until(() => server.exitCode !== null || server.signalCode !== null);
  await showPage(tab, "zones");
  await tab.shows("#page-zones .note", "gpuzone does not answer.");
  await tab.shows("#state", ["Disconnected"]);
});

function traceOf(...events) {
  const path = scratchPath("made.jsonl");
  writeFileSync(path, [{type: "process", pid: 1, name: "game"}, {type: "thread", pid: 1, tid: 1, name: "main"}, ...events]
    .map((event) => `${JSON.stringify(event)}\n`).join(""));
  return path;
}

pageTest("shows the series that is chosen", async (tab) => {
  const series = (name, count, ns) => Array.from({length: count}, (_, i) =>
    ({type: "frame", name, pid: 1, number: i + 1, start_ns: i * ns, end_ns: (i + 1) * ns, unfinished: false}));
  await tab.view(traceOf(...[...series("frame", 20, 10e6), ...series("physics", 8, 25e6)].sort((a, b) => a.end_ns - b.end_ns)));
  await tab.shows(".frame-figures", "20 frames \u00b7 100.0 FPS");
  await tab.page.type("#frames select", "physics");
  await tab.shows(".frame-figures", "8 frames \u00b7 40.0 FPS");
  await tab.click(...await chartPlace(tab, 60e6));
  await tab.page.reload();
  await until(() => figures(tab, "frame", "start", "duration"), ["50.0 ms", "25.0 ms"]);
});

pageTest("leads from a shader to a zone that ran it", async (tab) => {
  await tab.view(trace("SHADED_GAME"), "#tab=shaders");
  await tab.press("[data-table=all_shaders] .link", "<img src=x>blur");
  await tab.shows("#page-zone", /vkCmdDispatch.*b100000000aa/);
});

// Three of four samples are in "solve", and the thread blocked once, for 5 ms, in "read".
function sampledTrace() {
  const stack = (...names) => names.map((name) => ({function: name, module: "game"}));
  const sample = (i, kind, weight, ...names) =>
    ({type: "sample", pid: 1, tid: 1, time_ns: 1e6 * i, name: kind, weight, unit: "ns", stack: stack(...names)});
  return traceOf(...[1, 2, 3].map((i) => sample(i, "cpu", 1e6, "solve", "main")), sample(4, "cpu", 1e6, "<b>draw", "main"),
                 sample(5, "blocked", 5e6, "read", "main"));
}

pageTest("draws running and blocked stacks, and zooms to a function", async (tab) => {
  await tab.view(sampledTrace(), "#tab=flame&scope=run");
  const at = (x, depth) => tab.place("#page-flame canvas", x, 18 * depth + 9);
  same(await tab.tipAt(...await at(100, 3)), ["solve", "game", "3.00 ms (75.0%), 3 samples", "itself 3.00 ms (75.0%)"]);
  await tab.click(...await at(1200, 3));
  same((await tab.tipAt(...await at(100, 3)))[0], "<b>draw");
  await tab.keys("ArrowUp", "Enter");
  same((await tab.tipAt(...await at(101, 3)))[0], "solve");
  await tab.page.type("#page-flame .filter", "SOL");
  await tab.shows("#page-flame .tools", "75.0% matches");
  await tab.press("#page-flame button", "Blocked");
  same((await tab.tipAt(...await at(100, 3))).slice(0, 3), ["read", "game", "5.00 ms (100.0%), 1 sample"]);
});
