// The panel's pages of the whole run and of the selected frame: verdicts, and their evidence.
const EVIDENCE_TITLES = {uses: "Where the time went", suspects: "Suspects", shaders: "The culprit's shaders",
                         chain: "The GPU work's path"};

/** @type {SummaryAnswer | null} */
let summary = null;
// The latest with losses. A live one covers only the last seconds, and a loss must not pass with them.
/** @type {SummaryAnswer | null} */
let lossySummary = null;
/** @type {(() => void)[]} */
const summaryListeners = [];
const summaryQuestion = new Question("summary", (answer) => {
  summary = answer;
  if (answer.tables.losses.rowCount) lossySummary = answer;
  for (const callback of summaryListeners) callback();
}, {restMs: 1000, restFactor: 4});

// A headline figure of the run that the page describes.
const headline = (key) => (summary && cellOf(summary.runs, summary.runs.rows.at(-1), key)) ?? "";

// The id of the summary's series, as the view holds it.
const judgedSeries = () => (!view.series || summary?.series === null ? "" : String(summary?.series));

/** @param {Verdict} verdict */
function verdictText(verdict) {
  return element("div.verdict", {style: `--cause: var(--cause-${verdict.cause})`},
    element("p.title", {}, verdict.title), element("p.heading", {}, verdict.heading),
    element("p.reason", {}, verdict.reason),
    verdict.findings.length && element("ul.findings", {}, verdict.findings.map((text) => element("li", {}, text))));
}

// On a phone, the columns between a name and its time would push that out of sight.
function withTimeSecond(table) {
  const index = table.columns.findIndex((column) => column.key === "duration_ns");
  if (index < 2 || !matchMedia("(max-width: 600px)").matches) return table;
  const moved = (items) => [items[0], items[index], ...items.filter((_, i) => i && i !== index)];
  return {...table, columns: moved(table.columns), rows: table.rows.map(moved)};
}

/** @param {Verdict} verdict */
function evidenceView(verdict, scope = "") {
  return element("div.evidence", {}, verdict.tables.map((table) =>
    tableView({...withTimeSecond(table), title: EVIDENCE_TITLES[table.key] + scope}, {openerOf: (index) =>
      table.key === "suspects" && suspectOpener(table, table.rows[index], verdict)})));
}

const searchFor = (search) => changeView({search, tab: "search"}, {isStep: true});

// A suspect leads to its longest zone in the verdict's time; a function, to its stacks there.
function suspectOpener(table, row, {start, end}) {
  const [name, kind] = ["name", "kind"].map((key) => cellOf(table, row, key)), range = {from: start, to: end};
  const stacks = {function: "cpu", blocked: "blocked"}[kind];
  if (stacks) return () => showFunction(name, stacks, range);
  const key = kind === "cpu_zone" ? {type: kind} : {type: "gpu_zone", kind};
  return !["lock_wait", "module"].includes(kind) && (() => showLongestZone({...key, name, ...range}, name));
}

// Where no zone answers to the question, the page searches for `name`.
function showLongestZone(question, name) {
  askToShow("instances", question, ({slowest}) => {
    const zone = slowest.find(({start, end}) => !(end <= question.from || start >= question.to));
    if (!zone) return searchFor(name);
    timeline.goTo(zone);
    changeView({tab: "zone"});
  });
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
  return element("div.evidence", {}, viewOf("open", "Open on the CPU", cpu, cpu.length),
                 viewOf("in_flight", "On the GPU", gpu, table.rowCount - cpu.length));
}

// The table, with the legend's words for the causes in its first column.
function withCauseTitles(table) {
  const titleOf = (key) => frameChart.answer?.causes.find((cause) => cause.key === key)?.title ?? key;
  return {...table, rows: table.rows.map(([key, ...cells]) => [titleOf(key), ...cells])};
}

/** @param {{frame: number, start: number, end: number}} stretch a frame, or with 0 any other */
function showStretch(stretch) {
  if (stretch.frame) showFrame(stretch, judgedSeries());
  else showRange(stretch.start, stretch.end);
}

/** From two frames before the first thing that was left unfinished. @param {SummaryAnswer | null} answer */
function endStretch(answer) {
  const from = answer?.ending?.start ?? run.end - (run.end - run.start) / 20;
  return {frame: 0, start: from, end: run.end};
}

function showEnd() {
  const {start, end} = endStretch(summary);
  showRange(start, end, {tab: "run"});
}

/** @param {SummaryAnswer} answer */
function stretchButtons({worst, typical}) {
  const nameOf = ({scope, frame, start}) =>
    ({frame: `Frame ${frame}`, end: "The end", idle: `GPU idle at ${timeText(start)}`})[scope];
  const stretchButton = (name, stretch) => button(
    [name, element("span.soft", {}, flatten([timeText(stretch.end - stretch.start), stretch.title]).join(" \u00b7 "))],
    () => showStretch(stretch));
  return element("div.stretches", {}, worst.map((verdict) => stretchButton(nameOf(verdict), verdict)),
    typical && stretchButton(`Typical frame (${typical.frame})`, typical));
}

/** @param {SummaryAnswer} answer */
function factsText({processes, devices}) {
  const distinct = (texts) => [...new Set(texts.filter(Boolean))].slice(0, 3).join(", ");
  return flatten([
    headline("file"), processes.count > 1 && `${countText(processes.count)} processes`,
    distinct(processes.items.map((process) => process.host)), distinct(devices.items), `gpuzone ${run.version}`,
  ]).join(" \u00b7 ");
}

/** The run's verdict, and beside it that of the worst frame or idle time, if that stands out. @param {SummaryAnswer} answer */
function runVerdicts(answer) {
  const {verdict, worst, tables, series, isRecent, from, to} = answer;
  const hitches = tables.hitches.rows.map((row) => cellNumber(cellOf(tables.hitches, row, "worst_frame")));
  const standing = worst.find(({frame}) => !frame || data?.frameWasChosen || hitches.includes(frame));
  const label = standing && ({idle: "The GPU's longest idle time", end: "The end"}[standing.scope] ??
                             (data?.frameWasChosen ? "The chosen frame" : "Its worst frame"));
  return verdict && [
    element("div.verdicts", {},
      element("div", {}, element("h3", {}, isRecent ? `The last ${timeText(to - from)}` : "The run"), verdictText(verdict)),
      standing && element("div", {}, element("h3", {}, label), verdictText(standing))),
    stretchButtons(answer),
    evidenceView(verdict, series === null ? ", over the run" : ", in a typical frame"),
    tableView({...withCauseTitles(tables.hitches), title: "Hitches by cause"},
              {openerOf: (index) => () => chooseFrame({frame: hitches[index]}, judgedSeries())}),
    worst.map((other) => !other.frame && element("details", {}, element("summary", {}, other.heading),
                                                  verdictText(other), evidenceView(other))),
  ];
}

/** @param {SummaryAnswer} answer */
function summaryView(answer) {
  const {runs, endings, tables, codeCommand} = answer;
  return [
    endings.count && element("section.bad", {id: "ending"}, element("h2", {}, "It did not end cleanly"),
      listView(endings, "p"), leftoversView(tables.leftovers)),
    lossySummary && element("section.warn", {id: "losses"}, element("h2", {}, "Data was lost"),
      element("p", {}, "The figures on this page lack these events.",
        lossySummary.isRecent && ` They are the latest losses seen, in ${spanText(lossySummary)}.`),
      tableView({...lossySummary.tables.losses, title: ""})),
    figuresView(runs, runs.rows.at(-1)),
    element("div", {id: "verdict"}, runVerdicts(answer), listView(answer.notes, "p.soft"),
      codeCommand && element("p", {id: "way-to-code"}, answer.wayToCode, element("code", {}, codeCommand)),
      run.end <= run.start && element("p", {}, "There are no zones or frames to show.")),
    tableView(tables.gpus),
    element("footer.soft", {}, factsText(answer),
      data?.cutTexts && leftOut("the ends of very long names, which show as \"...\".")),
  ];
}

function runPane() {
  const content = element("div");
  const update = () => view.tab === "run" && summary &&
    renew(content, [summary, Boolean(frameChart.answer)], () => summary && summaryView(summary));
  summaryListeners.push(update);
  chartListeners.push(update);
  onView(["tab"], update);
  return element("div", {}, summaryQuestion.note, content);
}

function framePane() {
  const content = element("div", {ariaLive: "polite"});
  const number = element("input", {type: "number", min: 1, ariaLabel: "Frame number",
    onchange: () => number.valueAsNumber >= 1 && chooseFrame({frame: number.valueAsNumber})});
  const question = new Question("frame", take, {restMs: 500, fail: showWhatTheChartKnows});
  let isProvisional = false;

  /** @param {FrameAnswer} answer */
  function take(answer) {
    ({isProvisional} = answer);
    setShownFrame({number: answer.frame, start: answer.start, end: answer.end});
    content.classList.remove("stale");
    renew(content, answer, () => [
      element("div.columns", {}, verdictText(answer.verdict),
        figuresView(answer.row, answer.row.rows[0], (key) => !["frame", "hitch", "pid"].includes(key))),
      isProvisional && element("p.soft", {}, "This may still change: the frame's GPU work or its neighbours are on their way."),
      evidenceView(answer.verdict)]);
  }

  function showWhatTheChartKnows() {
    const group = frameChart.groups.find(({frame}) => frame === view.frame);
    if (group) setShownFrame({number: group.frame, start: group.from, end: group.to});
    content.classList.remove("stale");
    renew(content, view.frame, () => group && flatten(groupLines(group)).map((line, i) => element(i ? "p" : "p.title", {}, line)));
  }

  function update() {
    number.value = view.frame ?? "";
    isProvisional = false;
    if (shownFrame?.number !== view.frame) setShownFrame(null);
    content.classList.toggle("stale", view.frame !== null);
    question.cancel();
    if (view.frame !== null) return question.ask({series: view.series, frame: view.frame}, false);
    renew(content, null, () => element("p.soft", {}, "Click a frame in the chart, or press X for the worst hitch."));
  }

  onView(["frame", "series"], update);
  onRun(() => isProvisional && question.refresh());
  update();
  const stepButton = (text, by, title) => button(text, () => stepFrame(by), {title, ariaLabel: title});
  return element("div", {},
    element("div.tools", {},
      element("div.joined", {}, stepButton("\u2039", -1, "Previous frame (,)"), number, stepButton("\u203a", 1, "Next frame (.)")),
      button("Fit the timeline", () => shownFrame && showRange(shownFrame.start, shownFrame.end))),
    question.note, content);
}
