// Puts the page together from `data`, which cli/report/page_data.c writes.
const {tables} = data;
// A headline figure of the run that the page describes.
const headline = (key) => cellOf(data.runs, data.runs.rows.at(-1), key);

function section(id, title, tone, ...children) {
  if (!flatten(children).length) return null;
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
    element("p.soft", {}, flatten(facts).join(" \u00b7 ")));
}

function figures() {
  return element("div.figures", {}, data.runs.columns.map(({key, heading}) =>
    Array.isArray(headline(key)) &&
      element("div.figure", {}, element("b", {}, cellText(headline(key))), heading)));
}

function verdictText(verdict) {
  return [element("p.title", {}, verdict.title), element("p.heading", {}, verdict.heading),
          element("p.reason", {}, verdict.reason),
          verdict.findings.length && element("ul.findings", {}, verdict.findings.map((text) => element("li", {}, text)))];
}

// On a phone, the columns between a name and its time would push that out of sight.
function withTimeSecond(table) {
  const index = table.columns.findIndex((column) => column.key === "duration_ns");
  if (index < 2 || !matchMedia("(max-width: 600px)").matches) return table;
  const moved = (items) => [items[0], items[index], ...items.filter((_, i) => i && i !== index)];
  return {...table, columns: moved(table.columns), rows: table.rows.map(moved)};
}

function evidenceView(verdict, scope = "") {
  const titles = {uses: "Where the time went", suspects: "Suspects", shaders: "The culprit's shaders",
                  chain: "The GPU work's path"};
  return element("div.evidence", {},
    verdict.tables.map((table) => tableView({...withTimeSecond(table), title: titles[table.key] + scope})));
}

// What was left open, in a table each for the CPU and the GPU, so that neither can hide the other.
function leftoversView(table) {
  const isOfGpu = (row) => ["in_flight", "last_finished"].includes(cellOf(table, row, "state"));
  const [cpu, gpu] = [false, true].map((wanted) => table.rows.filter((row) => isOfGpu(row) === wanted));
  const viewOf = (key, title, rows, rowCount) => {
    const isUsed = (_, i) => rows.some((row) => !["", "-"].includes(row[i]));
    return tableView({key, title, rowCount, columns: table.columns.filter(isUsed),
                      rows: rows.map((row) => row.filter(isUsed))});
  };
  return [viewOf("open", "Open on the CPU", cpu, cpu.length),
          viewOf("in_flight", "On the GPU", gpu, table.rowCount - cpu.length)];
}

function timelineName({scope, frame, start}) {
  return {frame: `Frame ${frame}`, typical: `Typical frame (${frame})`, end: "The end",
          idle: `GPU idle at ${timeText(start)}`, run: /--(from|to|frames|pid) /.test(data.filter) ? "All chosen" : "Whole run"}[scope];
}

function timelineView(timeline) {
  const chart = new Timeline(timeline);
  const zero = timeline.origin ? `the frame's start, ${timeText(timeline.origin)} into the trace`
                           : "the trace's start";
  const view = element("div.timeline-view", {},
    timeline.verdict && verdictText(timeline.verdict),
    element("div.tools", {}, element("span.soft", {}, `Times count from ${zero}.`), chart.controls()),
    chart.scroller,
    chart.readout,
    timeline.barsLeftOut && leftOut(counted(timeline.barsLeftOut, "zone"), ", the shortest",
      timeline.rowsLeftOut && ` and those of the ${counted(timeline.rowsLeftOut, "least busy track")}`,
      ". Grey strips show where. A report of less time (--frames, --from, --to) holds more."),
    timeline.verdict && evidenceView(timeline.verdict));
  return {view, chart};
}

const timelines = data.timelines.filter((timeline) => timeline.rows.length);
const shownTimeline = element("div");
const tabs = timelines.map((timeline, i) => element("button", {onclick: () => showTimeline(i)},
  timelineName(timeline),
  element("span.soft", {}, flatten([timeText(timeline.end - timeline.start), timeline.verdict?.title]).join(" \u00b7 "))));

function showTimeline(index) {
  const {view, chart} = (timelines[index].shown ??= timelineView(timelines[index]));
  tabs.forEach((tab, i) => (tab.ariaPressed = i === index));
  shownTimeline.replaceChildren(view);
  chart.draw();
}

function goToTimeline(index) {
  showTimeline(index);
  document.getElementById("timelines")?.scrollIntoView();
}

// The run's verdict, and beside it that of the worst frame or idle time, if that stands out.
function verdictsView() {
  const hitches = tables.hitches.rows.map((row) => cellNumber(cellOf(tables.hitches, row, "worst_frame")));
  const index = timelines.findIndex((timeline) =>
    timeline.verdict && (!timeline.frame || data.frameWasChosen || hitches.includes(timeline.frame)));
  const worst = timelines[index];
  const label = !worst?.frame ? "The GPU's longest idle time"
    : data.frameWasChosen ? "The chosen frame" : "Its worst frame";
  return [
    element("div.verdicts", {},
      element("div", {}, element("h3", {}, "The run"), verdictText(data.verdict)),
      worst && element("div", {}, element("h3", {}, label), verdictText(worst.verdict),
        element("button", {onclick: () => goToTimeline(index)}, "Show its timeline"))),
    evidenceView(data.verdict, data.frames ? ", in a typical frame" : ", over the run"),
  ];
}

function framesView(frames, charts) {
  const openers = new Map(timelines.map((timeline, i) => [timeline.frame, () => goToTimeline(i)]));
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

// The table, with the legend's words for the causes in its first column.
function withCauseTitles(table) {
  const titleOf = (key) => data.frames?.causes.find((cause) => cause.key === key)?.title ?? key;
  return {...table, rows: table.rows.map(([key, ...cells]) => [titleOf(key), ...cells])};
}

function build() {
  const charts = [], tablesOf = (...keys) => keys.map((key) => tables[key]);
  const viewsOf = (...keys) => tablesOf(...keys).map((table) => tableView(table));
  const isEmpty = !timelines.length && !tables.functions.rowCount;
  const ofRun = flatten([
    section("ending", "It did not end cleanly", "bad", listView(data.endings, "p"),
      leftoversView(tables.leftovers)),
    section("losses", "Data was lost", "warn", tables.losses.rowCount &&
      [element("p", {}, "The figures on this page lack these events."), tableView({...tables.losses, title: ""})]),
    section("verdict", "Verdict", "", data.verdict && verdictsView(),
      listView(data.notes, "p.soft"),
      data.codeCommand && element("p", {id: "way-to-code"}, data.wayToCode, element("code", {}, data.codeCommand)),
      isEmpty && element("p", {}, "There are no zones or frames to show.")),
    section("frames", "Frame times", "", data.frames && framesView(data.frames, charts),
      tableView(withCauseTitles(tables.causes)), viewsOf("frames")),
    section("timelines", "Timelines", "", timelines.length && [element("div.tabs", {}, tabs), shownTimeline]),
    section("zones", "Passes and zones", "",
      searchableViews(tablesOf("gpu_zones", "cpu_zones", "slices", "functions"))),
    section("shaders", "Shaders", "", tables.all_shaders.rowCount && [
      searchableViews([{...tables.all_shaders, title: ""}]),
      element("p.soft", {}, "This page holds no code. From a trace that was recorded with --shaders, ",
        element("code", {}, "gpuzone shaders TRACE --name ID --dump FOLDER"), " writes it.")]),
    section("resources", "Resources", "", viewsOf("gpus"),
      searchableViews(tablesOf("queues", "locks", "pools", "counters"))),
    section("contents", "In the trace", "", viewsOf("events")),
  ]);
  const ofBoth = flatten([data.diff && section("diff", "Comparison", data.diff.tone, comparisonView(data.diff))]);
  const link = (node) => element("a", {href: `#${node.id}`}, node.dataset.title);
  document.body.append(header(), element("nav", {}, [...ofBoth, ...ofRun].map(link)), ...flatten([
    ofBoth, data.diff && element("h2.run-heading", {}, `The new run: ${headline("file")}`),
    figures(), ofRun, tip]),
    element("footer", {}, `Made by gpuzone ${data.version}.`,
      data.cutTexts && leftOut("the ends of very long names, which show as \"...\".")));
  charts.forEach((chart) => chart.draw());
  if (timelines.length) showTimeline(0);
}

build();
