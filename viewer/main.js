// Puts the page together from `data`, which findings.c writes.
const {tables} = data;
// Of the run that the page describes.
const headline = (key) => cellOf(data.runs, data.runs.rows.at(-1), key);

function section(id, title, tone, ...children) {
  if (!present(children).length) return null;
  const node = element(`section${tone ? `.${tone}` : ""}`, {id}, element("h2", {}, title), children);
  node.dataset.title = title;
  return node;
}

function listView(list, tag) {
  const missing = list.count - list.items.length;
  return [list.items.map((text) => element(tag, {}, text)),
          missing && leftOut(`${countText(missing)} more.`)];
}

function header() {
  const distinct = (texts) => [...new Set(texts.filter(Boolean))].slice(0, 3).join(", ");
  const facts = [
    data.diff ? `new: ${headline("file")}` : headline("file"),
    data.diff && `base: ${cellOf(data.runs, data.runs.rows[0], "file")}`,
    data.processes.count > 1 && `${countText(data.processes.count)} processes`,
    distinct(data.processes.items.map((process) => process.host)),
    distinct(data.devices.items),
    data.filter && `${/--(from|to|frames|pid|name) /.test(data.filter) ? "only" : "with"}${data.filter}`,
  ];
  const name = headline("process") || headline("file");
  document.title = `${name}: gpuzone report`;
  return element("header", {}, element("h1", {}, nameView(name)),
    element("p.soft", {}, present(facts).join(" \u00b7 ")));
}

function figures() {
  return element("div.figures", {}, data.runs.columns.map(({key, heading}) =>
    Array.isArray(headline(key)) &&
      element("div.figure", {}, element("b", {}, cellText(headline(key))), heading)));
}

function verdictText(verdict) {
  return [element("p.title", {}, verdict.title), element("p.heading", {}, verdict.heading),
          element("p.reason", {}, verdict.reason)];
}

// On a phone, the columns between a name and its time would push that out of sight.
function withTimeSecond(table) {
  const index = table.columns.findIndex((column) => column.key === "duration_ns");
  if (index < 2 || !matchMedia("(max-width: 600px)").matches) return table;
  const moved = (items) => [items[0], items[index], ...items.filter((_, i) => i && i !== index)];
  return {...table, columns: moved(table.columns), rows: table.rows.map(moved)};
}

function evidence(verdict, scope = "") {
  const titles = {uses: "Where the time went", suspects: "Suspects", chain: "The GPU work's path"};
  return element("div.evidence", {},
    verdict.tables.map((table) => tableView({...withTimeSecond(table), title: titles[table.key] + scope})));
}

// Apart, so that no amount of GPU work can hide what the CPU was in.
function leftoversView(table) {
  const isOfGpu = (row) => ["in_flight", "last_finished"].includes(cellOf(table, row, "state"));
  const [cpu, gpu] = [false, true].map((wanted) => table.rows.filter((row) => isOfGpu(row) === wanted));
  const part = (key, title, rows, rowCount) => {
    const isUsed = (_, i) => rows.some((row) => !["", "-"].includes(row[i]));
    return tableView({key, title, rowCount, columns: table.columns.filter(isUsed),
                      rows: rows.map((row) => row.filter(isUsed))});
  };
  return [part("open", "Open on the CPU", cpu, cpu.length),
          part("in_flight", "On the GPU", gpu, table.rowCount - cpu.length)];
}

function sceneName({scope, frame, start}) {
  return {frame: `Frame ${frame}`, typical: `Typical frame (${frame})`, end: "The end",
          idle: `GPU idle at ${timeText(start)}`, run: /--(from|to|frames|pid) /.test(data.filter) ? "All chosen" : "Whole run"}[scope];
}

function sceneView(scene) {
  const timeline = new Timeline(scene);
  const zero = scene.origin ? `the frame's start, ${timeText(scene.origin)} into the trace`
                           : "the trace's start";
  const view = element("div.scene", {},
    scene.verdict && verdictText(scene.verdict),
    element("div.tools", {}, element("span.soft", {}, `Times count from ${zero}.`), timeline.controls()),
    timeline.scroller,
    timeline.readout,
    scene.barsLeftOut && leftOut(counted(scene.barsLeftOut, "zone"), ", the shortest",
      scene.rowsLeftOut && ` and those of the ${counted(scene.rowsLeftOut, "least busy track")}`,
      ". Grey strips show where. A report of less time (--frames, --from, --to) holds more."),
    scene.verdict && evidence(scene.verdict));
  return {view, timeline};
}

const scenes = data.scenes.filter((scene) => scene.rows.length);
const stage = element("div");
const tabs = scenes.map((scene, i) => element("button", {onclick: () => showScene(i)},
  sceneName(scene),
  element("span.soft", {}, present([timeText(scene.end - scene.start), scene.verdict?.title]).join(" \u00b7 "))));

function showScene(index) {
  const {view, timeline} = (scenes[index].shown ??= sceneView(scenes[index]));
  tabs.forEach((tab, i) => (tab.ariaPressed = i === index));
  stage.replaceChildren(view);
  timeline.draw();
}

function goToScene(index) {
  showScene(index);
  document.getElementById("timelines").scrollIntoView();
}

// The run's, and beside it that of the worst frame or idle time, if that stands out.
function verdictsView() {
  const hitches = tables.hitches.rows.map((row) => cellNumber(cellOf(tables.hitches, row, "worst_frame")));
  const index = scenes.findIndex((scene) =>
    scene.verdict && (!scene.frame || data.frameWasChosen || hitches.includes(scene.frame)));
  const worst = scenes[index];
  const label = !worst?.frame ? "The GPU's longest idle time"
    : data.frameWasChosen ? "The chosen frame" : "Its worst frame";
  return [
    element("div.verdicts", {},
      element("div", {}, element("h3", {}, "The run"), verdictText(data.verdict)),
      worst && element("div", {}, element("h3", {}, label), verdictText(worst.verdict),
        element("button", {onclick: () => goToScene(index)}, "Show its timeline"))),
    evidence(data.verdict, data.frames ? ", in a typical frame" : ", over the run"),
  ];
}

function framesView(frames, charts) {
  const openers = new Map(scenes.map((scene, i) => [scene.frame, () => goToScene(i)]));
  openers.delete(0);
  const overRun = new FrameChart(frames, cellNumber(headline("median_ns")), openers);
  const histogram = new Histogram(frames, data.diff?.baseFrames);
  const grouped = overRun.groups[0].count;
  charts.push(overRun, histogram);
  return [
    element("div.charts", {},
      element("div", {id: "over-run"},
        element("div.tools", {}, element("h3", {}, "Over the run"), overRun.controls()),
        overRun.canvas, overRun.legend(), overRun.readout),
      element("div", {id: "histogram"},
        element("div.tools", {}, element("h3", {}, "Share of frames, by time",
          data.diff?.baseFrames && " (outline: base)")),
        histogram.canvas, histogram.readout)),
    grouped > 1 && element("p.soft", {}, `Each column is the longest of ${countText(grouped)} frames.`),
    tableView({...withCauseTitles(tables.hitches), title: "Hitches by cause"}),
  ];
}

// With the legend's words for the causes in its first column.
function withCauseTitles(table) {
  const titleOf = (key) => data.frames?.causes.find((cause) => cause.key === key)?.title ?? key;
  return {...table, rows: table.rows.map(([key, ...rest]) => [titleOf(key), ...rest])};
}

function build() {
  const charts = [], tablesOf = (...keys) => keys.map((key) => tables[key]);
  const viewsOf = (...keys) => tablesOf(...keys).map((table) => tableView(table));
  const isEmpty = !scenes.length && !tables.functions.rowCount;
  const ofRun = present([
    section("ending", "It did not end cleanly", "bad", listView(data.endings, "p"),
      leftoversView(tables.leftovers)),
    section("losses", "Data was lost", "warn", tables.losses.rowCount &&
      [element("p", {}, "The figures on this page lack these events."), tableView({...tables.losses, title: ""})]),
    section("verdict", "Verdict", "", data.verdict && verdictsView(),
      listView(data.notes, "p.soft"), isEmpty && element("p", {}, "There are no zones or frames to show.")),
    section("frames", "Frame times", "", data.frames && framesView(data.frames, charts),
      tableView(withCauseTitles(tables.causes)), viewsOf("frames")),
    section("timelines", "Timelines", "", scenes.length && [element("div.tabs", {}, tabs), stage]),
    section("zones", "Passes and zones", "",
      searchableViews(tablesOf("gpu_zones", "cpu_zones", "slices", "functions"))),
    section("resources", "Resources", "", searchableViews(tablesOf("queues", "locks", "pools", "counters"))),
    section("contents", "In the trace", "", viewsOf("events")),
  ]);
  const ofBoth = present([data.diff && section("diff", "Comparison", data.diff.tone, comparisonView(data.diff))]);
  const link = (node) => element("a", {href: `#${node.id}`}, node.dataset.title);
  document.body.append(header(), element("nav", {}, [...ofBoth, ...ofRun].map(link)), ...present([
    ofBoth, data.diff && element("h2.part", {}, `The new run: ${headline("file")}`),
    figures(), ofRun, tip]),
    element("footer", {}, `Made by gpuzone ${data.version}.`,
      data.cutTexts && leftOut("the ends of very long names, which show as \"...\".")));
  charts.forEach((chart) => chart.draw());
  if (scenes.length) showScene(0);
}

build();
