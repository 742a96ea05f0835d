// The panel beside the timeline: its tabs, and those of its pages that describe a range.

/** Pages of tables, with what to say if there are none. */
const TABLE_TABS = [
  {key: "passes", title: "Passes", tables: ["gpu_zones"], none: "No GPU work was timed here."},
  {key: "zones", title: "CPU zones", tables: ["cpu_zones", "slices", "functions", "blocked"], none: "There are no CPU zones here."},
  {key: "shaders", title: "Shaders", tables: ["all_shaders"], none: "No shaders are known here."},
  {key: "times", title: "Frame times", tables: ["frames", "causes", "displays"], none: "There are no frames here."},
  {key: "resources", title: "Resources", tables: ["queues", "locks", "pools", "counters", "events"], none: "Nothing was recorded here."},
];
const SCOPED_TABS = [...TABLE_TABS, {key: "flame"}];
const TABLE_ZONE_TYPES = {gpu_zones: "gpu_zone", cpu_zones: "cpu_zone", slices: "slice"};

const isScopedByFrame = () => view.scope === "frame" && Boolean(shownFrame);

/** What tables and stacks describe. @returns {TimeRange} */
function scopeRange() {
  if (data || view.scope === "run") return {};
  if (view.scope === "frame" && shownFrame) return {from: shownFrame.start, to: shownFrame.end};
  const {from, to} = view.selection ?? view.range;
  return {from: Math.floor(Math.max(from, run.start)), to: Math.ceil(Math.max(to, run.start + 1))};
}

function scopeView() {
  if (data) return element("span.soft", {}, "Of the whole report");
  const chosen = view.scope === "run" || isScopedByFrame() ? view.scope : "";
  const choice = (scope, text) => button(text, () => changeView({scope}), {ariaPressed: scope === chosen});
  return element("div.joined.scope", {role: "group", ariaLabel: "Range"},
    shownFrame && choice("frame", `Frame ${shownFrame.number}`), choice("", view.selection ? "Selected" : "Visible"),
    choice("run", "Whole run"));
}

// A page that asks about the range, for as long as it is the one shown.
function scopedPane(tab, questionName, tools, content, take) {
  const scope = element("div"), answered = element("span.soft.answered");
  const question = new Question(questionName, (answer, parameters) => {
    content.classList.remove("stale");
    if (!data) setText(answered, spanText({from: answer.from ?? parameters.from, to: answer.to ?? parameters.to}));
    take(answer, parameters);
  }, {restMs: 700, restFactor: 4, delayMs: data ? 0 : 120});

  function update() {
    if (view.tab !== tab) return question.cancel();
    renew(scope, [view.scope, shownFrame?.number, Boolean(view.selection)], scopeView);
    const parameters = {...scopeRange(), series: view.series};
    if (!view.following && !isSame(parameters, question.latest?.parameters)) content.classList.add("stale");
    question.ask(parameters);
  }

  onView(["tab", "scope", "range", "selection", "series"], update);
  onFrame(update);
  onRun(() => question.refresh());
  queueMicrotask(update);
  return element("div", {}, element("div.tools", {}, scope, tools, answered), question.note, content);
}

// A zone's row leads to its instances, a function's to its stacks, and a shader's to its longest zone.
/** @param {Table} table */
function openerIn(table, index) {
  const name = cellText(cellOf(table, table.rows[index], "name") ?? ""), type = TABLE_ZONE_TYPES[table.key];
  const stacks = {functions: cellOf(table, table.rows[index], "kind") ?? "", blocked: "blocked"}[table.key];
  if (stacks !== undefined) return () => showFunction(name, stacks);
  const shader = table.key === "all_shaders" && cellOf(table, table.rows[index], "id");
  if (shader) return () => (data ? searchFor(name) : showLongestZone({shader, ...scopeRange()}, name));
  return type && (() => changeView({name: table.zones?.[index] ?? {type, name}, zone: null, tab: "zone"}, {isStep: true}));
}

function histogramView() {
  const histogram = new Histogram("Histogram of frame times", "frame");
  const question = new Question("frames", (answer) => histogram.setBins(answer.bins, data?.diff?.baseBins));
  const node = element("div", {id: "histogram"},
    element("h3", {}, "Share of frames, by time", data?.diff?.baseBins.length && " (outline: base)"),
    question.note, histogram.canvas, histogram.readout);
  return {node, question};
}

function tablesPane({key, tables, none}) {
  const lists = element("div.wide"), filter = filterBox(fill), histogram = key === "times" ? histogramView() : null;
  /** @type {Table[]} */
  let shown = [];

  function fill() {
    renew(lists, [shown, filter.value], () => (!shown.length ? element("p.soft", {}, none) : [
      shown.map((table) => tableView(
        {...(table.key === "causes" ? withCauseTitles(table) : table), title: tables.length > 1 ? table.title : ""},
        {wanted: filter.value, openerOf: (index) => openerIn(table, index)})),
      key === "shaders" && element("p.soft", {}, "This page holds no code. From a trace that was recorded with --shaders, ",
        element("code", {}, "gpuzone shaders TRACE --name ID --dump FOLDER"), " writes it.")]));
  }

  return scopedPane(key, "tables", !histogram && filter, element("div.columns", {}, histogram?.node, lists), (answer, range) => {
    shown = tables.map((name) => answer.tables[name]).filter((table) => table?.rowCount);
    fill();
    if (!histogram) return;
    histogram.node.hidden = !shown.length;
    histogram.question.ask({...range, columns: 1});
  });
}

// A report knows which of its pages are empty, and has no tabs for those.
function panelPages() {
  const hasFrames = () => Boolean(frameChart.answer?.allSeries.length);
  return flatten([
    data?.diff && {key: "comparison", title: "Comparison", pane: comparisonPane()},
    {key: "run", title: "Run", pane: runPane()},
    {key: "frame", title: "Frame", pane: framePane(), isOffered: hasFrames},
    {key: "zone", title: "Zone", pane: zonePane()},
    TABLE_TABS.map((tab) => (!data || tab.tables.some((key) => data.tables[key]?.rowCount)) &&
      {...tab, pane: tablesPane(tab), isOffered: tab.key === "times" ? hasFrames : undefined}),
    (!data || data.flame.flames.length) && {key: "flame", title: "Flame graph", pane: flamePane()},
    {key: "search", title: "Search", pane: searchPane(), isOffered: () => Boolean(view.search)},
  ]);
}

function panel() {
  const pages = panelPages().map((page) => ({...page,
    tab: button(page.title, () => changeView({tab: page.key}), {role: "tab", id: `tab-${page.key}`}),
    node: element("div.page", {id: `page-${page.key}`, role: "tabpanel", ariaLabel: page.title}, page.pane)}));
  const offered = () => pages.filter(({tab}) => !tab.hidden);

  function update() {
    if (!pages.some(({key}) => key === view.tab)) return changeView({tab: "run"});
    for (const {key, tab, node, isOffered} of pages) {
      const isShown = key === view.tab, isHidden = !isShown && isOffered?.() === false;
      if (tab.ariaSelected === String(isShown) && tab.hidden === isHidden) continue;
      Object.assign(tab, {hidden: isHidden, ariaSelected: isShown, tabIndex: isShown ? 0 : -1});
      node.hidden = !isShown;
      if (isShown && tab.parentElement) tab.parentElement.scrollLeft = tab.offsetLeft - 60;
    }
  }

  function step(by) {
    const list = offered(), next = list.at((list.findIndex(({key}) => key === view.tab) + by) % list.length);
    changeView({tab: next.key});
    return next.tab;
  }

  const onkeydown = (event) => {
    const by = {ArrowLeft: -1, ArrowRight: 1}[event.key];
    if (!by) return;
    event.preventDefault();
    step(by).focus();
  };
  addKey("[", () => step(-1));
  addKey("]", () => step(1));
  onView(["tab", "search"], update);
  chartListeners.push(update);
  update();
  return element("aside", {id: "panel"}, element("nav", {role: "tablist", onkeydown}, pages.map(({tab}) => tab)),
                 pages.map(({node}) => node));
}
