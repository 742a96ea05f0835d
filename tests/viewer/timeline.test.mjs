// The timeline: what it draws, and the mouse, the keys and fingers on it.
import assert from "node:assert/strict";
import {writeFileSync} from "node:fs";
import {fileURLToPath} from "node:url";
import {IS_LONG, pageTest, scratchPath, trace, until} from "./rig.mjs";
import {CANVAS, DESCRIPTION, MARKS, MS, assertNear, eventsOf, isSelected, middleOf, pixelsAt, placeOf, rangeOf,
        secondsText, selectedZone, sharp, showRange, timeText, titles} from "./timeline_tools.mjs";

const frozen = (name) => fileURLToPath(new URL(`../trace/frozen/${name}.gpuz`, import.meta.url));
const spanOf = ({from, to}) => to - from;
const isRed = ([red, green, blue]) => red > 1.5 * green && red > 1.5 * blue;

// Shows frame 10 of GAME, and gives its events by name.
async function openFrame(tab) {
  const events = eventsOf(trace("GAME")), frame = events.find(({type, number}) => type === "frame" && number === 10);
  await tab.view(trace("GAME"), `#range=${frame.start - 2 * MS}_${frame.end + 2 * MS}`);
  await sharp(tab);
  const own = events.filter(({type, start, end}) => type.endsWith("_zone") && start >= frame.start && end <= frame.end);
  return {frame, events, ...Object.fromEntries(own.map((zone) => [zone.name, zone]))};
}

pageTest("the mouse points, zooms, moves and selects a range", {firefox: true}, async (tab) => {
  const {frame, draw, light} = await openFrame(tab), first = await rangeOf(tab), {mouse} = tab.page;
  assert.deepEqual(await titles(tab), ["Frames: screen", "graphics", "main"]);
  assert.deepEqual(await tab.tipAt(...await middleOf(tab, "main", 0, draw)),
    ["draw", "CPU zone, 6.00 ms", `at ${secondsText(draw.start)}`]);
  const onLight = await middleOf(tab, "graphics", 0, light);
  assert.deepEqual(await tab.tipAt(...onLight), ["light", "GPU pass, 2.00 ms", `at ${secondsText(light.start)}`]);

  await mouse.wheel({deltaY: -240});
  await until(async () => spanOf(await rangeOf(tab)) < 0.9 * spanOf(first));
  assertNear((await middleOf(tab, "graphics", 0, light))[0], onLight[0], 1);
  await tab.drag(onLight, [onLight[0] - 100, onLight[1]]);
  assertNear((await middleOf(tab, "graphics", 0, light))[0], onLight[0] - 100, 1);
  assert.equal(await selectedZone(tab), null);

  await mouse.click(onLight[0] - 100, onLight[1], {count: 2});
  await until(async () => Object.values(await rangeOf(tab)).map(Math.round),
    [light.start - 0.1 * MS, light.end + 0.1 * MS]);
  await isSelected(tab, light);
  await tab.keys("s", "s");
  assert.ok(spanOf(await rangeOf(tab)) >= 4.39 * MS);

  await showRange(tab, first.from, first.to);
  const [left] = await placeOf(tab, "main", 0, draw.start), [right] = await placeOf(tab, "main", 0, draw.end);
  const [, axis] = await tab.place(CANVAS, 0, 10);
  await tab.drag([right, axis], [left, axis]);
  const selection = await tab.run(() => view.selection), pixel = spanOf(first) / 900;
  assertNear(selection.from, draw.start, pixel);
  assertNear(selection.to, draw.end, pixel);
  await tab.drag([right, axis], [(await placeOf(tab, "main", 0, frame.end))[0], axis]);
  assert.equal(await tab.run(() => view.selection.from), selection.from);
  assertNear(await tab.run(() => view.selection.to), frame.end, pixel);
  assert.deepEqual(await rangeOf(tab), first);

  await tab.click(...await middleOf(tab, "Frames: screen", 0, frame));
  assert.deepEqual(await tab.run(() => [shownFrame, view.zone]),
    [{number: 10, start: frame.start, end: frame.end}, null]);
  await tab.shows("#page-frame", "Frame 10");
});

pageTest("the keys lead from zone to zone, and beyond the view", {firefox: true}, async (tab) => {
  const {events, update, draw, audio, shadow, light} = await openFrame(tab), first = await rangeOf(tab);
  await tab.run(() => timeline.canvas.focus());
  await tab.keys("Enter");
  await tab.shows(DESCRIPTION, /^frame 10 frame, 10.0 ms /);
  for (const [key, zone] of [["ArrowDown", light], ["ArrowLeft", shadow], ["PageDown", draw], ["ArrowLeft", update],
                             ["ArrowRight", draw], ["ArrowRight", audio]]) {
    await tab.keys(key);
    await isSelected(tab, zone);
  }
  await tab.shows(DESCRIPTION, ["audio", "CPU zone, 3.00 ms", `at ${secondsText(audio.start)}`, "on main"]);
  assert.deepEqual(await rangeOf(tab), first);
  for (const zone of events.filter(({type, start}) => type === "cpu_zone" && start >= audio.end).slice(0, 3)) {
    await tab.keys("ArrowRight");
    await isSelected(tab, zone);
  }
  await tab.keys("m");
  assert.deepEqual(await tab.run(() => view.selection), {from: audio.start + 10 * MS, to: audio.end + 10 * MS});
  await tab.keys("z");
  assertNear(spanOf(await rangeOf(tab)), 3.3 * MS, 1);
  for (const [key, isRight] of Object.entries({
    w: (before, now) => spanOf(now) < spanOf(before),
    a: (before, now) => now.from < before.from,
    d: (before, now) => now.from > before.from,
  })) {
    const before = await rangeOf(tab);
    await tab.keys(key);
    assert.ok(isRight(before, await rangeOf(tab)), key);
  }
  await tab.keys("Escape");
  await tab.shows(DESCRIPTION, []);
});

pageTest("fingers tap, move and pinch on a narrow screen", {firefox: true, width: 400, touch: true}, async (tab) => {
  const {shadow, light} = await openFrame(tab), first = await rangeOf(tab);
  const [x, y] = await middleOf(tab, "graphics", 0, light);
  await tab.click(x, y);
  await isSelected(tab, light);
  if (tab.browserName === "chromium") { // Firefox cannot be told that its pointer is coarse
    await tab.press(".timeline [aria-label='Earlier zone']");
    await isSelected(tab, shadow);
  }
  await tab.swipe([[x, y], [x + 80, y]]);
  assertNear((await middleOf(tab, "graphics", 0, light))[0], x + 80, 1);
  await tab.swipe([[150, y], [100, y]], [[250, y], [300, y]]);
  assertNear(spanOf(await rangeOf(tab)), spanOf(first) / 2, 1000);
  assert.ok(await tab.run(() => document.documentElement.scrollWidth <= innerWidth));
});

pageTest("every kind of event is drawn where JSON Lines put it", {height: 1100}, async (tab) => {
  const events = eventsOf(frozen("version-2"));
  const find = (type, name) => events.find((e) => e.type === type && (e.name ?? e.text) === name);
  const {start} = find("gpu_zone", "submit");
  await tab.view(frozen("version-2"), `#range=${start - 200}_${start + 1300}`);
  await sharp(tab);
  for (const [type, name, title, lane, kind] of [
    ["cpu_zone", "update", "a", 1, "CPU zone"], ["cpu_zone", "step", "a", 2, "CPU zone"],
    ["cpu_zone", "task", "job", 0, "CPU zone"], ["slice", "load", "load", 0, "slice"],
    ["lock_hold", "mutex", "mutex", 0, "hold of a lock"], ["message", "hello", "b", MARKS],
  ]) {
    const event = find(type, name), lines = await tab.tipAt(...await middleOf(tab, title, lane, event));
    assert.deepEqual(lines.slice(1),
      [kind ? `${kind}, ${timeText(event.end - event.start)}` : "message, info", `at ${secondsText(event.start)}`]);
    assert.equal(lines[0], type === "lock_hold" ? "a" : name);
  }
  for (const [type, name, text] of [["counter", "level", "1,000"], ["memory", "heap", "0 bytes"]]) {
    const {start: time} = find(type, name);
    assert.deepEqual(await tab.tipAt(...await placeOf(tab, name, 0, time + 20)),
      [name, text, `at ${secondsText(time)}`]);
  }

  await tab.click(...await middleOf(tab, "a", 2, find("cpu_zone", "step")));
  for (const [key, name] of [["ArrowUp", "update"], ["ArrowUp", "run"]]) {
    await tab.keys(key);
    await isSelected(tab, find("cpu_zone", name));
  }
  const below = async () => (await placeOf(tab, "b", 0, start))[1], before = await below();
  const title = [100, (await placeOf(tab, "a", 0, start))[1]];
  await tab.click(...title);
  assert.ok(await below() < before - 30);
  await tab.click(...title);
  assert.equal(await below(), before);
});

pageTest("hours into a run, processes, pauses and nanoseconds are told apart", async (tab) => {
  const HOURS = 3 * 3600e9, path = scratchPath("hours.jsonl"), draw = {start: HOURS + 1234, end: HOURS + 1241};
  const line = (type, pid, start_ns, end_ns, more) => `${JSON.stringify({type, pid, start_ns, end_ns, ...more})}\n`;
  writeFileSync(path, [
    ...["game", "helper"].map((name, i) => line("process", i + 1, 0, HOURS + MS, {name, stopped_cleanly: true})),
    line("gpu_zone", 1, draw.start, draw.end, {name: "grass", kind: "draw", queue: "graphics"}),
    line("cpu_zone", 2, HOURS - 9e9, HOURS - 8e9, {name: "unpack", tid: 2}), line("pause", 2, 1e9, 3601e9),
  ].join(""));
  await tab.view(path);
  await sharp(tab);
  assert.deepEqual(await titles(tab), ["game (1)", "graphics", "helper (2)", "thread 2"]);
  assert.deepEqual((await tab.tipAt(...await placeOf(tab, "thread 2", 0, 1800e9))).slice(0, 2),
    ["Paused", "nothing was recorded for 3600 s"]);
  assert.deepEqual(await tab.tipAt(...await placeOf(tab, "graphics", 0, 1800e9)), []);
  const [x, y] = await middleOf(tab, "graphics", 0, draw);
  await tab.click(x - 2, y);
  await tab.keys("f");
  await sharp(tab);
  assert.deepEqual(await rangeOf(tab), {from: draw.start - 6.5, to: draw.end + 6.5});
  assert.deepEqual(await tab.tipAt(...await placeOf(tab, "graphics", 0, draw.start + 0.2)),
                   ["grass", "GPU draw, 7 ns", `at ${secondsText(draw.start)}`]);
  assert.deepEqual(await tab.tipAt(...await placeOf(tab, "graphics", 0, draw.start - 0.2)), []);
  await tab.click(...await placeOf(tab, "game (1)", 0, draw.start));
  assert.deepEqual(await titles(tab), ["game (1)", "helper (2)", "thread 2"]);
});

pageTest("a thread's rows keep their order, and an emptied row of unfinished work goes", async (tab) => {
  await tab.view(trace("GAME"));
  const types = await tab.run(() => {
    const list = new RowList(), sheetOf = (...kinds) => {
      const rows = kinds.map((type) => ({key: type, type, pid: 1, tid: type === "unfinished" ? 0 : 1}));
      return {answer: {rows, processes: []}, rows: new Map(rows.map((row) => [row.key, row]))};
    };
    for (const type of ["samples", "unfinished", "state", "thread"]) list.learn(sheetOf(type));
    list.tighten([sheetOf("thread")]);
    return list.processes.get(1).rows.map((row) => row.type);
  });
  assert.deepEqual(types, ["thread", "state", "samples"]);
});

pageTest("what never finished stands out, in the dark and at any pixel ratio", {dark: true}, async (tab) => {
  await tab.page.setViewport({width: 1280, height: 900, deviceScaleFactor: 1.5});
  const events = eventsOf(trace("HUNG_GAME")), wait = events.find(({name}) => name === "wait for GPU");
  await tab.view(trace("HUNG_GAME"), `#range=${wait.end - 20 * MS}_${wait.end + MS}`);
  await sharp(tab);
  assert.deepEqual(await titles(tab), ["Frames: screen", "graphics", "unfinished: graphics", "main"]);
  assert.equal(await tab.run(() => timeline.canvas.width),
    Math.round(1.5 * await tab.run(() => timeline.canvas.clientWidth)));
  const [x, y] = await middleOf(tab, "main", 1, wait);
  assert.equal(await tab.run(() => timeline.scroller.scrollTop), 0);
  assert.ok((await pixelsAt(tab, [x, y + 7], 10)).every(isRed));
  assert.deepEqual((await tab.tipAt(x, y)).slice(0, 2), ["wait for GPU", "CPU zone, unfinished after 1.00 ms"]);
  assert.deepEqual((await tab.tipAt(...await middleOf(tab, "unfinished: graphics", 0, wait))).slice(0, 2),
                   ["pass 0", "GPU pass, unfinished after 9.00 ms"]);
  const [finished] = await pixelsAt(tab,
    (await placeOf(tab, "main", 0, wait.end - 10.5 * MS)).map((value, axis) => value + 7 * axis));
  assert.ok(!isRed(finished) && finished[3] === 255 && finished[0] + finished[1] + finished[2] < 400, `${finished}`);
});

pageTest("a run of short zones is counted, and comes apart on a closer look", async (tab) => {
  const events = eventsOf(trace("LONG_RUN"));
  const frame = events.find(({type, number}) => type === "frame" && number === 31234);
  const zones = events.filter(({type, start, end}) => type === "cpu_zone" && start >= frame.start && end <= frame.end);
  const small = zones[15000];
  const isStriped = async () => {
    const [x, y] = await middleOf(tab, "main", small.depth, small);
    return new Set((await pixelsAt(tab, [x, y - 8], 6)).map(String)).size > 1;
  };
  await tab.report(trace("LONG_RUN"));
  assert.ok(await isStriped());
  await tab.shows(".timeline .lack span", []);
  await showRange(tab, 1e9, 1e9 + 10 * MS);
  await tab.shows(".timeline .lack span", "This report holds no finer detail here");

  await tab.view(trace("LONG_RUN"), `#range=${frame.start}_${frame.end}`);
  await sharp(tab);
  assert.ok(await isStriped());
  await tab.click(...await middleOf(tab, "main", small.depth, small));
  const {from, to, count} = await tab.run(() => timeline.selected.bar);
  const inRun = zones.filter(({depth, start, end}) => depth === small.depth && start >= from && end <= to);
  assert.equal(count, inRun.length);
  await tab.shows(DESCRIPTION, `${count.toLocaleString("en-US")} zones in ${timeText(to - from)}`);

  // While the server's answers are held back, the view is drawn from those at hand, and a drag
  // sends one question, not one for each move.
  await showRange(tab, small.start - 20000, small.end + 20000);
  await tab.run(() => {
    const fetchNow = fetch, released = new Promise((resolve) => (window.release = resolve));
    window.asked = 0;
    window.fetch = async (address, ...rest) => {
      if (address.startsWith("timeline")) await (window.asked++, released);
      return fetchNow(address, ...rest);
    };
  });
  const {mouse} = tab.page, [x, y] = await middleOf(tab, "main", small.depth, small);
  assert.deepEqual((await tab.tipAt(x, y)).slice(0, 3),
    [small.name, `CPU zone, ${timeText(small.end - small.start)}`, `at ${secondsText(small.start)}`]);
  await mouse.down();
  await mouse.move(x - 500, y, {steps: 12});
  await mouse.up();
  await until(() => tab.run(() => !timeline.isDrawPending && !timeline.isSharp));
  assert.equal(await tab.run(() => window.asked), 1);
  assert.ok((await pixelsAt(tab, [1200, y - 8], 6)).some(([, , , alpha]) => alpha > 128));
  await tab.run(() => window.release());
  await sharp(tab);
  assert.ok(await tab.run(() => window.asked) <= 2);

  for (let i = 0; i < (IS_LONG ? 40 : 0); i++) await showRange(tab, i * 1e9, i * 1e9 + MS);
  assert.ok(await tab.run(() => timeline.store.sheets.length) <= 32);
});

pageTest("many deep threads scroll under the axis", async (tab) => {
  await tab.view(trace("DEEP_THREADS"));
  await sharp(tab);
  assert.equal((await titles(tab)).length, 65);
  const [x, y] = await tab.place(CANVAS), range = await rangeOf(tab);
  await tab.drag([x, y], [x, y - 90]);
  assert.equal(await tab.run(() => timeline.scroller.scrollTop), 90);
  await tab.page.mouse.move(50, y);
  await tab.page.mouse.wheel({deltaY: 500});
  await until(() => tab.run(() => timeline.scroller.scrollTop), 590);
  assert.deepEqual(await rangeOf(tab), range);
  await tab.click(...await placeOf(tab, "worker 62", 62, 5 * MS));
  await tab.keys("ArrowDown", "ArrowDown");
  await tab.shows(DESCRIPTION, /^level 0 .* on worker 63$/);
  assert.match((await tab.tipAt(...await tab.place(CANVAS, 500, 10))).join(), /Drag to select a range/);
});

pageTest("of very many rows the busiest are drawn, and more on request", async (tab) => {
  await tab.view(trace("MANY_FIBERS"));
  await sharp(tab);
  assert.ok((await titles(tab)).includes("main"));
  await tab.shows(".timeline .lack span", "The 199,901 least busy rows are not shown.");
  await tab.press(".timeline .lack button");
  await tab.shows(".timeline .lack span", "The 199,801 least busy rows are not shown.");

  // A zone that is found brings its row along.
  await showRange(tab, 105 * MS, 106 * MS);
  const {found} = await tab.run((after) => ask("find", {text: "job", after}), 105.5 * MS);
  assert.equal(await tab.run((key) => timeline.rows.byKey.has(key), found.row), false);
  await tab.run((zone) => changeView({zone, tab: "zone"}), found);
  await tab.shows(DESCRIPTION, /^job .* on fiber$/);
  await tab.shows(".zone .top span", "CPU zone on fiber");
});

pageTest("it follows a program, holds still for a click, and shows its crash", async (tab) => {
  const game = await tab.watchGame();
  const lastOf = (name) => tab.run((name) => {
    const row = timeline.rows.shown.find(({type}) => type === "thread");
    const bar = row && timeline.barsOf(row, 0)
      .findLast(({label, count, details}) => count === 1 && label.name === name && !details.unfinished);
    return bar && {start: bar.from, end: bar.to, title: row.title};
  }, name);
  await until(() => tab.run(() => timeline.rows.shown.length > 1));
  // No picture reaches beyond the answers, however far the program is ahead of them.
  await tab.run(() => {
    const paint = timeline.paint.bind(timeline);
    window.leads = [];
    timeline.paint = () => (window.leads.push(timeline.to - timeline.store.sheets[0].to), paint());
  });
  assert.ok(Math.max(...await until(() => tab.run(() => window.leads), (leads) => leads.length > 5)) <= 0);
  await tab.run(() => changeView({range: {from: run.end - 20e9, to: run.end}, following: true}));
  await game.order("hitch");
  await game.order("stand");
  const seen = await until(() => lastOf("load level"));
  await until(async () => {
    await tab.click(...await middleOf(tab, seen.title, 0, seen));
    return tab.run(() => !view.following);
  });
  const held = await rangeOf(tab);
  await game.order("crash");
  await until(() => tab.run(() => run.state), "crashed");
  await game.ended;
  assert.deepEqual(await rangeOf(tab), held);
  const events = eventsOf(game.path);
  const [load, save] = ["load level", "save game"].map((name) => events.find((event) => event.name === name));
  assertNear(seen.end - seen.start, load.end - load.start, MS);
  await showRange(tab, save.start - 1000, save.end + 1000);
  const lines = await tab.tipAt(...await middleOf(tab, seen.title, 0, save));
  assert.match(lines.join(), /^save game,CPU zone, unfinished after/);
});
