// A timeline: the CPU's and the GPU's bars on one axis.
const LANE_HEIGHT = 19, AXIS_HEIGHT = 24, ROW_PADDING = 5;
const LABEL_WIDTH = 190, LEAST_WIDTH_FOR_LABELS = 600; // in less, a label goes above its row
const ROW_TYPES = {frames: "Frames", thread: "CPU", track: "Track", queue: "GPU", in_flight: "GPU"};
const KIND_COLORS = {frame: "#d3d9e2", submit: "#c2cad8", command_buffer: "#d9dee8",
                     "lock wait": "#f2938f"};

function barColor(bar) {
  let hash = 0;
  for (const letter of bar.name) hash = (hash * 31 + letter.codePointAt(0)) % 1009;
  // No reds, which are for waits and for what never finished.
  return KIND_COLORS[bar.kind] ?? `hsl(${30 + ((hash * 137.5) % 270)} 62% ${74 + (hash % 3) * 3}%)`;
}

// Each bar goes below those that hold it, into the first lane with room.
function stackBars(row) {
  const ends = [];
  row.bars.sort((a, b) => a.from - b.from || b.to - a.to || a.depth - b.depth);
  for (const bar of row.bars) {
    let lane = ends.length;
    while (lane && !(ends[lane - 1] >= bar.to && ends[lane - 1] > bar.from)) lane--;
    while (ends[lane] > bar.from) lane++;
    ends[lane] = bar.to;
    (row.lanes[lane] ??= []).push(bar);
  }
}

function decodeRows(timeline) {
  const rows = timeline.rows.map((row, i) => ({...row, bars: [], lanes: [], hidden:
    [...timeline.hidden[i]].flatMap((digit) => [1, 2, 4, 8].map((bit) => parseInt(digit, 16) & bit))}));
  const texts = [];
  const textOf = (text) => (typeof text === "number" ? texts[text] : (texts.push(text), text));
  for (const [row, name, kind, from, length, depth, unfinished, delay, submitTid] of timeline.bars) {
    const bar = {name: textOf(name), kind: textOf(kind), from, to: from + length, depth, unfinished,
                 delay, submitTid};
    rows[row].bars.push({...bar, color: barColor(bar)});
  }
  for (const row of rows) {
    stackBars(row);
    row.hasHidden = row.hidden.some(Boolean);
  }
  return rows;
}

// The GPU goes below the CPU, unless it would be out of sight there.
function sortRows(rows, isTall) {
  const ranks = {frames: 0, thread: 2, track: 3, queue: isTall ? 1 : 4, in_flight: isTall ? 1 : 4};
  rows.sort((a, b) => a.pid - b.pid || ranks[a.type] - ranks[b.type] || a.index - b.index ||
                      b.type.localeCompare(a.type));
}

function rowLabel(row) {
  const process = data.processes.items.find((item) => item.pid === row.pid);
  const fallback = {frames: "Frames", thread: row.tid ? `thread ${row.tid}` : "fiber"}[row.type];
  const name = (ROW_TYPES[row.type] === "GPU" ? row.name.replace(/^GPU /, "") : row.name) || fallback;
  return `${row.type === "in_flight" ? "in flight: " : ""}${name || "unnamed"}` +
         (data.processes.count > 1 ? ` (${process?.name ?? "process"} ${row.pid})` : "");
}

function nearestBar(bars, ns) {
  const distance = (bar) => Math.max(bar.from - ns, ns - bar.to, 0);
  const bar = bars.reduce((a, b) => (distance(b) < distance(a) ? b : a));
  return {bar, distance: distance(bar)};
}

// A canvas has a greatest size, so this one is only a window, in a box that scrolls over the rows.
class Timeline extends Chart {
  constructor(timeline) {
    super({label: "Timeline", least: timeline.from, most: timeline.to, narrowest: 20, height: 0, left: 0,
           hint: "Click or tap a zone, or press Enter and then the arrow keys. Drag to move. " +
                 "Ctrl and the wheel zoom, and a double click or Enter fits a zone.",
           moves: {ArrowLeft: "Earlier zone", ArrowRight: "Later zone", ArrowUp: "Zone above",
                   ArrowDown: "Zone below", PageUp: "Track above", PageDown: "Track below"}});
    this.timeline = timeline;
    this.rows = decodeRows(timeline);
    this.labelLanes = 0;
    this.sheet = element("div", {}, this.canvas);
    this.scroller = element("div.timeline", {onscroll: () => this.draw()}, this.sheet);
  }

  layOut() {
    const mostHeight = clamp(Math.round(innerHeight * 0.7), 300, 900);
    this.left = this.width < LEAST_WIDTH_FOR_LABELS ? 0 : LABEL_WIDTH;
    this.labelLanes = this.left ? 0 : 1;
    const heightOf = (row) =>
      (this.labelLanes + row.lanes.length + row.hasHidden) * LANE_HEIGHT + 2 * ROW_PADDING;
    const whole = this.rows.reduce((sum, row) => sum + heightOf(row), AXIS_HEIGHT);
    sortRows(this.rows, whole > mostHeight);
    this.height = Math.min(whole, mostHeight);
    this.sheet.style.height = `${whole}px`;
    this.scroller.style.height = `${this.height}px`;
    // A row's top and bottom count from the top of the canvas.
    let y = AXIS_HEIGHT - this.scroller.scrollTop;
    for (const row of this.rows) [row.top, row.bottom] = [y, (y += heightOf(row))];
  }

  laneTop(row, lane) { return row.top + ROW_PADDING + (this.labelLanes + lane) * LANE_HEIGHT; }

  paint() {
    const step = roundStep((this.span * 90) / this.plotWidth), ticks = multiples(step, this.from, this.to);
    for (const [from, to] of [[this.least, this.timeline.start], [this.timeline.end, this.most]]) {
      const [x, width] = this.extent(from, to);
      this.box(this.color("shade"), x, 0, width, this.height);
    }
    for (const ns of ticks) this.box(this.color("line"), Math.round(this.xOf(ns)), 0, 1, this.height);
    for (const row of this.rows) if (row.bottom > 0 && row.top < this.height) this.paintRow(row);
    for (const item of [this.selected, this.hovered]) if (item?.bar) this.paintChosen(item);

    const scale = Math.max(Math.abs(this.from), Math.abs(this.to));
    this.box(this.color("card"), 0, 0, this.width, AXIS_HEIGHT);
    for (const ns of ticks) {
      this.box(this.color("line"), Math.round(this.xOf(ns)), AXIS_HEIGHT - 5, 1, 5);
      this.text(this.color("soft"), momentText(ns, step, scale), this.xOf(ns), 10, {align: 0.5});
    }
    const edges = [this.from, this.to].map((ns) => momentText(ns, this.span / 100));
    const seen = this.rows.filter((row) => row.bottom > AXIS_HEIGHT && row.top < this.height).length;
    this.range.textContent = `${edges.join(" to ")} (${timeText(this.span)})` +
      (seen < this.rows.length ? `, ${seen} of ${this.rows.length} tracks` : "");
  }

  paintRow(row) {
    this.box(this.color("line"), 0, row.top, this.width, 1);
    row.lanes.forEach((bars, lane) => {
      const y = this.laneTop(row, lane);
      if (y < 0 || y > this.height) return;
      for (const bar of bars) if (bar.to >= this.from && bar.from <= this.to) this.paintBar(bar, y);
    });
    const cell = (this.most - this.least) / row.hidden.length;
    row.hidden.forEach((isSet, i) => {
      const [x, width] = this.extent(this.least + i * cell, this.least + (i + 1) * cell);
      if (isSet && width)
        this.box(this.color("soft"), x, this.laneTop(row, row.lanes.length) + 6, width + 0.5, 6);
    });
    this.paintLabel(row);
  }

  // A label stays in sight for as long as its row does.
  paintLabel(row) {
    const y = Math.min(Math.max(row.top + ROW_PADDING, AXIS_HEIGHT), row.bottom - LANE_HEIGHT);
    const x = row.type === "frames" && !this.left ? 0 : 36, middle = y + LANE_HEIGHT / 2;
    if (row.top < AXIS_HEIGHT) this.box(this.color("card"), 0, y, this.left || this.width, LANE_HEIGHT);
    if (row.type !== "frames") this.text(this.color("accent"), ROW_TYPES[row.type], 0, middle);
    this.text(this.color("text"), rowLabel(row), x, middle, {room: (this.left || this.width) - 44});
  }

  paintBar(bar, y) {
    const [x, width] = this.extent(bar.from, bar.to), height = LANE_HEIGHT - 1;
    this.box(bar.color, x, y, width > 3 ? width - 1 : Math.max(width, 1), height);
    if (bar.unfinished) this.box(this.color("bad"), x, y + height - 3, Math.max(width, 3), 3);
    if (width < 24) return;
    const name = bar.kind === "lock wait" ? `waiting for ${bar.name}`
      : bar.unfinished > 1 ? `${countText(bar.unfinished)} \u00d7 ${bar.name}` : bar.name;
    const whole = `${name}  ${bar.unfinished ? "(unfinished)" : timeText(bar.to - bar.from)}`;
    const room = width - 8, fits = this.pen.measureText(whole).width <= room;
    const brief = bar.kind === "frame" ? name.replace("frame ", "") : name;
    this.text("#141a24", fits ? whole : brief, x + 4, y + height / 2 + 0.5, {room});
  }

  // Outlines the bar. GPU work also gets a line from its submit, on the submitting thread. Where an
  // end is out of view, the line leaves the plot on its way there.
  /** @param {Item} item */
  paintChosen({bar, row, lane}) {
    const [x, width] = this.extent(bar.from, bar.to), y = this.laneTop(row, lane), {pen} = this;
    pen.strokeStyle = this.color("text");
    if (bar.to >= this.from && bar.from <= this.to)
      pen.strokeRect(x, y - 0.5, Math.max(width - 1, 1), LANE_HEIGHT);
    const thread = this.rows.find((other) => other.pid === row.pid && other.tid === bar.submitTid);
    const submit = bar.from - bar.delay;
    if (!thread || submit > this.to || bar.from < this.from) return;
    const [y0, y1] = thread.top < row.top ? [thread.bottom - ROW_PADDING, y]
                                          : [this.laneTop(thread, 0), y + LANE_HEIGHT];
    const [first, last] = [Math.max(submit, this.from), Math.min(bar.from, this.to)];
    pen.beginPath();
    pen.moveTo(this.xOf(first), y0 + (y1 - y0) * ((first - submit) / bar.delay || 0));
    pen.lineTo(this.xOf(last), y1 - (y1 - y0) * ((bar.from - last) / bar.delay || 0));
    pen.stroke();
    if (first === submit) this.box(this.color("text"), this.xOf(submit) - 2, y0 - 2, 5, 5);
  }

  // `at` is the moment that the selection stays near when it moves up or down.
  /** @returns {Item} */
  itemOf(row, lane, bar, at = this.middleOf(bar)) {
    const kind = bar.kind.replace("_", " "), length = timeText(bar.to - bar.from);
    const moment = momentText(bar.from, this.span / 1000);
    const lines = row.type === "in_flight"
      ? [`${kind}, unfinished after ${length}`,
         `${bar.unfinished > 1 ? `the first of ${countText(bar.unfinished)} was ` : ""}submitted at ${moment}`]
      : [`${kind}, ${bar.unfinished ? `unfinished after ${length}` : length}`, `at ${moment}`,
         bar.submitTid && `began ${timeText(bar.delay)} after its submit`];
    return {bar, row, lane, at, from: bar.from, to: bar.to, lines: [bar.name, lines],
            track: `on ${rowLabel(row)}`};
  }

  /** @returns {MaybeItem} */
  find(x, y, reach) {
    const row = y >= AXIS_HEIGHT && this.rows.find(({top, bottom}) => y >= top && y < bottom);
    if (!row) return null;
    const lane = Math.floor((y - this.laneTop(row, 0)) / LANE_HEIGHT), ns = this.valueAt(x);
    if (x < this.left || (this.labelLanes && lane < 0))
      return {row, lane: -1, at: this.middleOf(this), from: this.from, to: this.to,
              lines: [rowLabel(row), row.tid && `thread ${row.tid}`]};
    if (!row.lanes[lane]) return null;
    const {bar, distance} = nearestBar(row.lanes[lane], ns);
    return distance > (reach * this.span) / this.plotWidth ? null : this.itemOf(row, lane, bar, ns);
  }

  itemNear(row, lane, at) { return row && this.itemOf(row, lane, nearestBar(row.lanes[lane], at).bar, at); }

  firstItem() {
    const row = this.rows.find(({lanes, bottom}) => lanes.length && bottom > AXIS_HEIGHT);
    return this.itemNear(row, 0, this.middleOf({from: this.timeline.start, to: this.timeline.end}));
  }

  /** @param {Item} item */
  neighbour({row, lane, bar, at}, key) {
    const sideways = {ArrowLeft: -1, ArrowRight: 1}[key];
    if (sideways) {
      const next = bar && row.lanes[lane][row.lanes[lane].indexOf(bar) + sideways];
      return next && this.itemOf(row, lane, next, (next.from + next.to) / 2);
    }
    const sign = key.endsWith("Up") ? -1 : 1, isByLane = key.startsWith("Arrow");
    if (isByLane && row.lanes[lane + sign]) return this.itemNear(row, lane + sign, at);
    const rows = this.rows.filter((other) => other.lanes.length || other === row);
    const next = rows[rows.indexOf(row) + sign];
    return this.itemNear(next, next && isByLane && sign < 0 ? next.lanes.length - 1 : 0, at);
  }

  /** @param {Item} item */
  reveal(item) {
    const y = this.laneTop(item.row, item.lane);
    this.scroller.scrollTop += y - clamp(y, AXIS_HEIGHT + LANE_HEIGHT, this.height - 2 * LANE_HEIGHT);
    super.reveal(item);
  }
}
