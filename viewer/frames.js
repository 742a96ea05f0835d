// The chart of frame times over the run, and the ways to choose a frame.
const HITCH_MARK = "\u25cf", TIMELINE_MARK = "\u25bc";
const INCOMPLETE_RETRY_MS = 300;
const fpsText = (fps) => (fps < 1000 ? fps.toFixed(1) : countText(Math.round(fps)));
const BUSY_LINES = [["cpuBusy", "cpu-line", "CPU busy"], ["gpuBusy", "gpu-line", "GPU busy"]];

/** The selected frame's times, once they are known. @type {{number: number, start: number, end: number} | null} */
let shownFrame = null;
/** @type {(() => void)[]} */
const frameListeners = [];
const onFrame = (callback) => frameListeners.push(callback);

function setShownFrame(frame) {
  if (isSame(frame, shownFrame)) return;
  shownFrame = frame;
  for (const callback of frameListeners) callback();
}

// Selects a frame, and shows its timeline and verdict. Whoever compares frames in a table stays there.
function showFrame({frame, start, end}, series = view.series) {
  choosing.abort();
  const staysInTable = view.scope === "frame" && SCOPED_TABS.some(({key}) => key === view.tab);
  showRange(start, end, {frame, series, selection: null, tab: staysInTable ? view.tab : "frame"});
  setShownFrame({number: frame, start, end});
}

/** @param {{frame?: number, at?: number}} which its number, or a moment in it */
function chooseFrame(which, series = view.series) {
  const group = series === view.series && frameChart.groups.find(({frame, from, to}) =>
    frame === which.frame || (which.at !== undefined && from <= which.at && which.at < to));
  if (group) showFrame({frame: group.frame, start: group.from, end: group.to});
  else askToShow("frame", {series, ...which}, (answer) => showFrame(answer, series));
}

function stepFrame(by) {
  if (view.frame === null) chooseFrame({at: (view.range.from + view.range.to) / 2});
  else if (view.frame + by > 0) chooseFrame({frame: view.frame + by});
}

/** @param {"after" | "before" | "worst"} which from the selected frame if that is in sight, or else from the view */
function chooseHitch(which) {
  const {from, to} = view.range, inSight = shownFrame && shownFrame.end > from && shownFrame.start < to && shownFrame;
  const parameters = {after: {after: inSight ? inSight.start : from - 1}, before: {before: inSight ? inSight.start : to},
                      worst: view.selection ?? {}}[which];
  askToShow("hitch", {series: view.series, ...parameters}, ({found, isComplete}) => {
    if (found) showFrame(found);
    else showToast(`There is no ${{after: "later hitch", before: "earlier hitch", worst: "frame"}[which]}${
      isComplete ? "" : " among the frames read so far"}.`);
  });
}

// `from` and `to` are the times of the group's longest frame.
function groupsOf({groups, causes}) {
  return groups.map(([first, count, start, end, hitches, frame, from, duration, cause, isHitch, cpuBusy, cpuWait, gpuBusy]) =>
    ({first, count, start, end, hitches, frame, from, to: from + duration, duration, isHitch, cpuBusy, cpuWait, gpuBusy,
      cause: cause === null ? null : causes[cause]}));
}

function groupLines(group) {
  const {cause, first, count} = group;
  return [
    `Frame ${group.frame}: ${timeText(group.duration)}`,
    cause ? `${group.isHitch ? "a hitch: " : ""}${cause.title}` : "not judged yet",
    [["cpuBusy", "CPU busy"], ["cpuWait", "CPU wait"], ["gpuBusy", "GPU busy"]].map(([key, label]) =>
      group[key] !== null && `${label} ${timeText(group[key])}`),
    count > 1 && `the longest of frames ${first} to ${first + count - 1} (hitches: ${countText(group.hitches)})`,
  ];
}

// A frame is as wide as it is tall, since the axis is the timeline's: time.
class FrameChart extends ColumnChart {
  constructor() {
    super({label: "Frame times over the run", narrowest: 1e3,
           hint: "Click or tap a frame, or press Enter and then the arrow keys.",
           moves: {ArrowLeft: "Earlier frame", ArrowRight: "Later frame", ArrowUp: "Earlier hitch", ArrowDown: "Later hitch"}});
    /** @type {FramesAnswer | null} */ this.answer = null;
    /** @type {ReturnType<typeof groupsOf>} */ this.groups = [];
    /** The frames whose timelines a report holds. @type {Set<number>} */ this.detailed = new Set();
  }

  followView() {
    const {from, to} = view.overview ?? {from: run.start, to: run.end};
    this.least = run.start;
    this.most = Math.max(run.end, run.start + 1);
    this.show(from, to - from);
  }

  // A zoom keeps to the recording's end, and a move lets go of it.
  viewChanged(isJump) {
    const before = view.overview, isWhole = this.span >= this.most - this.least;
    const isMove = !isWhole && before && Math.abs(before.to - before.from - this.span) < 2;
    changeView({overview: isWhole ? null : {from: this.from, to: this.to}, following: view.following && !isMove},
               {isStep: isJump});
    followRun();
  }

  selectRange(from, to, isDone) {
    const selection = {from: Math.floor(from), to: Math.ceil(to) + 1};
    changeView({selection, scope: "", following: false});
    if (isDone) showRange(selection.from, selection.to);
  }

  // The strip of times below the frames selects without Shift, so that a finger can.
  rangeAnchor(event, {x, y}) { return event.shiftKey || y > this.floor ? this.valueAt(Math.max(x, this.left)) : null; }

  groupsInView() { return this.groups.filter((group) => group.end > this.from && group.start < this.to); }

  paint() {
    const seen = this.groupsInView(), median = this.answer?.figures?.median ?? 0;
    // A few very long frames, such as a first frame that loads all, must not flatten the others.
    const times = seen.map((group) => group.duration).sort((a, b) => b - a);
    const ceiling = Math.max(4 * median, times[Math.max(Math.floor(times.length / 30), 2)] ?? times[0] ?? 0);
    const top = times[0] > 2 * ceiling ? ceiling : Math.max(times[0] ?? 0, median);
    if (seen.length) this.paintScale(steadyTop(top), (ns, step) => momentText(ns, step, top));
    for (const [from, to] of this.answer?.pauses ?? []) this.paintPause(from, to);
    // Hitches go last, so that no neighbour in the same pixel covers one.
    for (const group of [...seen].sort((a, b) => a.hitches - b.hitches)) this.paintGroup(group);
    for (const [key, color] of BUSY_LINES) this.paintBusy(seen, key, color);
    for (let x = this.left; seen.length && x < this.width; x += 7)
      this.box(this.color("soft"), x, Math.round(this.yOf(median)), 3, 1);
    for (const group of seen) this.paintMarks(group);
    this.paintOverflows(seen.filter((group) => group.duration > this.top));
    this.paintRanges();
    this.paintSelected();
    const step = roundStep((this.span * 90) / this.plotWidth);
    for (const ns of multiples(step, this.from, this.to)) this.paintTick(ns, momentText(ns, step, this.to));
  }

  paintPause(from, to) {
    const [x, width] = this.extent(from, to);
    this.box(this.color("pause"), x, 0, width, this.floor);
    if (width > 50) this.text(this.color("soft"), "paused", x + width / 2, this.floor / 2, {align: 0.5});
  }

  paintGroup(group) {
    const color = this.color(`cause-${group.cause?.key ?? "unclear"}`);
    this.pen.globalAlpha = group.frame === this.hovered?.id || group.isHitch ? 1 : 0.6;
    // In a report that is zoomed beyond its groups, only the longest frame of each is known.
    if (group.count > 1 && this.xOf(group.end) - this.xOf(group.start) > 12) {
      this.paintColumn(this.color("line"), group.start, group.end, 0);
      this.paintColumn(color, group.from, group.to, group.duration);
    } else {
      this.paintColumn(color, group.start, group.end, group.duration);
    }
    this.pen.globalAlpha = 1;
  }

  paintBusy(groups, key, color) {
    const {pen} = this;
    pen.beginPath();
    groups.forEach((group, i) => {
      if (group[key] === null) return;
      const [x, width] = this.extent(group.start, group.end), y = Math.round(this.yOf(group[key])) - 0.5;
      const before = groups[i - 1], isJoined = before && before[key] !== null && this.xOf(before.end) > x - 1;
      pen[isJoined ? "lineTo" : "moveTo"](width < 4 ? x + width / 2 : x, y);
      if (width >= 4) pen.lineTo(x + width, y);
    });
    pen.lineJoin = "round";
    pen.strokeStyle = this.color(color);
    pen.stroke();
  }

  paintMarks(group) {
    const [left, width] = this.extent(group.from, group.to), x = Math.min(left + width / 2, this.width - 6);
    const y = this.yOf(group.duration) - 7;
    if (group.hitches) this.text(this.color("bad"), HITCH_MARK, x, y, {align: 0.5});
    if (this.detailed.has(group.frame))
      this.text(this.color("text"), TIMELINE_MARK, x, group.hitches ? y + 13 : y, {align: 0.5});
  }

  // A column that is cut gets a gap, and its time where there is room.
  paintOverflows(groups) {
    const places = groups.map((group) => this.extent(group.start, group.end));
    places.forEach(([x, width], i) => {
      const y = this.yOf(this.top), room = (places[i + 1]?.[0] ?? this.width) - x - width / 2;
      this.box(this.color("card"), x, y + 14, Math.max(width, 1.5), 3);
      if (room < 60) return;
      this.box(this.color("card"), x + width / 2 + 6, y - 13, this.textWidth(timeText(groups[i].duration)) + 4, 12);
      this.text(this.color("text"), timeText(groups[i].duration), x + width / 2 + 8, y - 7);
    });
  }

  paintSelected() {
    if (!shownFrame) return;
    const [x, width] = this.extent(shownFrame.start, shownFrame.end), y = this.yOf(shownFrame.end - shownFrame.start);
    this.pen.strokeStyle = this.color("text");
    this.pen.lineWidth = 1.5;
    if (width) this.pen.strokeRect(x, y, Math.max(width - 1, 0.5), this.floor - y);
  }

  // What is selected, and what the timeline shows.
  paintRanges() {
    const paint = ({from, to}, alpha) => {
      if (to < this.from || from > this.to) return null;
      const [x, width] = this.extent(from, to), left = Math.min(x, this.width - 3);
      this.pen.globalAlpha = alpha;
      this.box(this.color("accent"), left, 0, Math.max(width, 3), this.floor);
      this.pen.globalAlpha = 1;
      return [left, Math.max(width, 3)];
    };
    if (view.selection) paint(view.selection, 0.16);
    const place = (view.range.from > this.from || view.range.to < this.to) && paint(view.range, 0.1);
    if (place) this.box(this.color("accent"), place[0], this.floor + 1, place[1], 3);
  }

  // Finds the longest frame within reach, so that a hitch among thousands can be pointed at.
  find(x, _y, reach) {
    const within = (pixels) => this.groups.filter((group) =>
      group.end > this.valueAt(x - pixels) && group.start <= this.valueAt(x + pixels));
    const [under] = within(0), isWide = under && this.xOf(under.end) - this.xOf(under.start) > 2 * reach;
    return x < this.left ? null : this.longestItem(isWide ? [under] : within(reach));
  }

  longestItem(groups) {
    if (!groups.length) return null;
    const group = groups.reduce((a, b) => (b.duration > a.duration ? b : a)), {frame, from, to} = group;
    return {id: frame, from, to, lines: groupLines(group), open: () => showFrame({frame, start: from, end: to})};
  }

  click(event) { this.itemUnder(event)?.open?.(); }
  doubleClick(event) { this.zoom(4, this.valueUnder(event)); }

  zoom(factor, about = this.middleOf(shownFrame ? {from: shownFrame.start, to: shownFrame.end} : this)) {
    super.zoom(factor, about);
  }

  actionOf(key) {
    return {
      ArrowLeft: () => stepFrame(-1), ArrowRight: () => stepFrame(1),
      ArrowUp: () => chooseHitch("before"), ArrowDown: () => chooseHitch("after"),
      Enter: () => this.longestItem(this.groupsInView())?.open(),
    }[key] ?? super.actionOf(key);
  }
}

// Rounds up in steps of about a quarter, so that a live chart's scale does not tremble.
const steadyTop = (ns) => 10 ** (Math.ceil(logOf(ns) * 10) / 10);

const frameChart = new FrameChart();
/** Called when the chart has new frames. @type {(() => void)[]} */
const chartListeners = [];

function legendView(groups) {
  const entry = (mark, color, text) =>
    element("span", {}, element("span", {style: `color: var(--${color})`}, mark), ` ${text}`);
  return [
    frameChart.answer?.causes.map((cause) =>
      groups.some((group) => group.cause === cause) && entry("\u25a0", `cause-${cause.key}`, cause.title)),
    BUSY_LINES.map(([key, color, text]) => groups.some((group) => group[key] !== null) && entry("\u2501", color, text)),
    entry("\u22ef", "soft", "median"),
    groups.some((group) => group.hitches) && entry(HITCH_MARK, "bad", "hitch"),
    frameChart.detailed.size && entry(TIMELINE_MARK, "text", "in detail"),
  ];
}

/** @param {FramesAnswer} answer */
function framesText({figures, isComplete, progress, groups}) {
  const grouped = data && groups.reduce((most, [, count]) => Math.max(most, count), 0);
  // The newest frames of a running program are always still to be judged.
  const isReading = !isComplete && (!isLive() || (1 - progress) * (run.end - run.start) > 3e9);
  return flatten([
    figures ? [counted(figures.count, "frame"), `${fpsText(figures.fps)} FPS`, `median ${timeText(figures.median)}`,
               `p99 ${timeText(figures.p99)}`,
               `${countText(figures.hitches)} hitch${figures.hitches === 1 ? "" : "es"}${isReading ? " so far" : ""}`]
            : isComplete && "No frames here",
    grouped > 1 && `each column is the longest of up to ${countText(grouped)} frames`,
    isReading && `${Math.floor(100 * progress)}% judged`,
  ]).join(" \u00b7 ");
}

function framesPane() {
  const chart = frameChart, figures = element("span.frame-figures"), legend = element("span.legend.soft");
  const series = element("select", {ariaLabel: "Series of frames",
    onchange: () => changeView({series: series.value, frame: null}, {isStep: true})});
  const question = new Question("frames", take, {restFactor: 1, fail: () => (pane.hidden = false)});
  const hitchButton = (text, which, title) => button(text, () => chooseHitch(which), {title, ariaLabel: title});
  const pane = element("section", {id: "frames", hidden: true, ariaLabel: "Frame times"},
    element("div.tools", {}, series, figures, legend,
      element("div.joined", {}, hitchButton("\u2039", "before", "Previous hitch (P)"),
        hitchButton("Worst hitch", "worst", "Worst hitch (X)"), hitchButton("\u203a", "after", "Next hitch (N)")),
      chart.controls()),
    element("div.plot", {}, chart.canvas, question.note));
  let retry = 0;

  /** @param {FramesAnswer} answer */
  function take(answer) {
    chart.answer = answer;
    chart.groups = groupsOf(answer);
    chart.draw();
    pane.hidden = !answer.allSeries.length;
    series.hidden = answer.allSeries.length < 2 || Boolean(data);
    const choices = answer.allSeries.map(({id, name, process, pid}) =>
      [id, answer.allSeries.some((other) => other.pid !== pid) ? `${name} (${process} ${pid})` : name]);
    renew(series, [choices, answer.series], () => choices.map(([value, name]) =>
      element("option", {value, selected: value === answer.series}, name)));
    setText(figures, framesText(answer));
    const entries = flatten(legendView(chart.groups));
    renew(legend, entries.map((entry) => entry.textContent), () => entries);
    for (const callback of chartListeners) callback();
    clearTimeout(retry);
    if (!answer.isComplete) retry = setTimeout(() => whenVisible().then(() => question.again()), INCOMPLETE_RETRY_MS);
  }

  function update() {
    chart.followView();
    const range = view.overview && {from: Math.floor(chart.from), to: Math.ceil(chart.to)};
    question.ask(data ? {} : {series: view.series, ...range, columns: clamp(Math.round(innerWidth / 2), 100, 4096)},
                 view.following || isSame(range?.from, question.wanted?.from));
  }

  // The chart goes along when the timeline leaves it.
  function keepRangeInSight() {
    const {range, overview} = view, span = overview ? overview.to - overview.from : 0;
    if (overview && !view.following && (range.to < overview.from || range.from > overview.to)) {
      const from = Math.round((range.from + range.to - span) / 2);
      changeView({overview: {from, to: from + span}});
    }
  }

  onView(["overview", "series"], update);
  onView(["range"], keepRangeInSight);
  onView(["range", "selection"], () => chart.draw());
  onFrame(() => chart.draw());
  onRun(update);
  addEventListener("resize", update);
  update();
  return pane;
}
