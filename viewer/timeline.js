// The timeline's picture: it keeps to the shared view, gets the answers for it, and knows where on
// the canvas everything lies. timeline_pane.js adds the selection and the input.

const TITLE_WIDTH = 190, LEAST_WIDTH_FOR_TITLES = 640; // in less, a title goes above its row
const NARROWEST_VIEW_NS = 20;

// A canvas has a greatest size, so this one is only a window, in a box that scrolls over the rows.
class TimelineView extends Chart {
  constructor(options) {
    super({least: 0, most: 1, narrowest: NARROWEST_VIEW_NS, height: 0, left: 0, ...options});
    this.store = new SheetStore(() => this.takeRange());
    this.rows = new RowList();
    /** @type {Patch[]} */ this.patches = [];
    /** @type {Span | null} while it is dragged out */ this.draggedRange = null;
    /** Whether the picture is as fine as it will get. */
    this.isSharp = false;
    this.hasJumped = this.isSteering = false;
    this.scrolled = 0;
    this.sheet = element("div", {}, this.canvas);
    this.scroller = element("div.scroller", {tabIndex: -1, onscroll: () => this.draw()}, this.sheet);
    this.moreRows = element("button", {onclick: () => ((this.store.rowLimit *= 2), this.draw())}, "Show more");
    this.lackText = element("span");
    this.lackNote = element("div.lack", {hidden: true}, this.lackText, this.moreRows);
    new ResizeObserver(() => this.draw()).observe(this.scroller);
    onView(["range", "following"], () => this.takeRange());
    onView(["selection", "search", "name"], () => this.draw());
    onFrame(() => this.draw());
    let wasLive = isLive();
    onRun(() => {
      this.hasJumped ||= wasLive && !isLive(); // the work that was in flight has left its row
      wasLive = isLive();
      this.takeRange();
    });
    this.takeRange();
  }

  /** The ns to a pixel. */
  get grain() { return this.span / this.plotWidth; }
  get frame() { return shownFrame; }
  get chosenRange() { return this.draggedRange ?? view.selection; }
  /** @returns {string | undefined} the key of a row that no answer may leave out */
  get keptRow() { return undefined; }

  /** The place on the canvas of a place among the rows. */
  yOf(y) { return y + AXIS_HEIGHT - this.scrolled; }
  rowAt(y) { return y < AXIS_HEIGHT ? undefined : this.rows.at(y - this.yOf(0)); }

  // The user cannot move far from the recording, but others may show any range. Behind a running
  // program the picture moves on when its answer comes, or its newest part would flicker.
  takeRange() {
    const {from, to} = view.range, margin = Math.max((run.end - run.start) / 50, NARROWEST_VIEW_NS);
    const lag = view.following ? Math.max(Math.min(to, run.end) - (this.store.sheets[0]?.to ?? to), 0) : 0;
    this.hasJumped ||= !this.isSteering && !view.following && (from !== this.from || to !== this.to);
    this.from = from - lag;
    this.to = to - lag;
    this.least = Math.min(run.start - margin, this.from);
    this.most = Math.max(run.end + margin, to);
    this.draw();
  }

  /** What holds a running view as it is seen. @returns {Partial<View>} */
  get stillRange() { return {range: {from: this.from, to: this.to}}; }

  viewChanged(isJump) {
    this.isSteering = true;
    changeView(this.stillRange, {isStep: isJump});
    this.isSteering = false;
  }

  draggedDown(pixels) { this.scroller.scrollTop -= pixels; }

  layOut() {
    this.height = this.scroller.clientHeight;
    this.left = this.width < LEAST_WIDTH_FOR_TITLES ? 0 : TITLE_WIDTH;
    this.scrolled = this.scroller.scrollTop;
    const {from, to, grain, store} = this;
    this.isSharp = store.want(view.range.from, view.range.to, grain, this.keptRow);
    this.canvas.ariaBusy = String(!this.isSharp);
    this.patches = store.patches(from, to, grain);
    this.layOutRows();
    const leftOut = Math.max(0, ...this.patches.map(({sheet}) => sheet.answer.rowsLeftOut));
    const isCoarse = data && this.patches.some(({sheet}) => !sheet.isFineFor(4 * grain));
    this.lackNote.hidden = !leftOut && !isCoarse;
    this.moreRows.hidden = !leftOut || Boolean(data);
    setText(this.lackText, flatten([
      leftOut && `The ${counted(leftOut, "least busy row")} ${leftOut > 1 ? "are" : "is"} not shown.`,
      isCoarse && "This report holds no finer detail here; gpuzone view shows all of a trace."]).join(" "));
    setText(this.range, timeText(this.span));
  }

  // Rows only grow while the user moves the view, and the one under the mouse stays where it is.
  layOutRows() {
    const {rows, scroller} = this, sheets = this.patches.map((patch) => patch.sheet);
    const anchor = (this.mouse && this.rowAt(this.pointOf(this.mouse).y)) ||
      (this.scrolled > 0 && this.rowAt(AXIS_HEIGHT));
    const anchorTop = anchor ? anchor.top : 0;
    const hasTooMany = rows.byKey.size > MOST_REMEMBERED_ROWS + 2 * this.store.rowLimit;
    if (sheets.length && ((this.hasJumped && this.isSharp) || hasTooMany)) {
      rows.tighten(sheets);
      this.hasJumped = false;
    }
    for (const sheet of sheets) rows.learn(sheet);
    rows.layOut(!this.left);
    const shift = anchor && rows.shown.includes(anchor) ? anchor.top - anchorTop : 0;
    this.sheet.style.height = `${Math.max(AXIS_HEIGHT + rows.height + LANE_HEIGHT, this.height)}px`;
    if (shift) scroller.scrollTop += shift;
    this.scrolled = scroller.scrollTop;
  }

  /** @param {Row} row @returns {Bar[]} what is drawn in a lane; a bar on a seam comes twice */
  barsOf(row, lane, from = this.from, to = this.to) {
    return this.patches.filter((patch) => patch.to >= from && patch.from <= to).flatMap((patch) =>
      barsWithin(patch.sheet.lane(row.key, lane), Math.max(from, patch.from), Math.min(to, patch.to)));
  }

  /** @param {Row} row @returns {Reading[]} those in view, and one on each side */
  readingsOf(row) {
    return this.patches.flatMap(({sheet, from, to}, i) => {
      const {readings} = sheet.content(row.key), indexAt = (ns) => firstPassing(readings, ({time}) => time >= ns);
      const before = i === 0 ? 1 : 0, after = i === this.patches.length - 1 ? 1 : 0;
      return readings.slice(Math.max(indexAt(from) - before, 0), indexAt(to) + after);
    });
  }

  // A graph's floor is zero, unless the changes in view would then fill less than half of its height.
  /** @param {Row} row @param {Reading[]} readings */
  scaleOf(row, readings) {
    const seen = readings.filter(({time}, i) => time <= this.to || row.isLine || !i);
    const least = seen.reduce((value, reading) => Math.min(value, reading.least), Infinity);
    const most = seen.reduce((value, reading) => Math.max(value, reading.most), -Infinity);
    const isShare = row.unit === "share", isRaised = least > 0 && least < most && !isShare;
    // Halves, since the difference of two doubles may be too large for one.
    const low = isRaised ? Math.max(least - most / 2, 0) : Math.min(least, 0) / 2;
    const high = Math.max(most, isShare ? 1 : 0) / 2, floor = this.yOf(row.lanesTop) + row.contentHeight - 1;
    const yOf = (value) => floor - clamp((value / 2 - low) / (high - low || 1), 0, 1) * (row.contentHeight - 3);
    return {least, most, yOf};
  }

  /** The pauses in view, each over the rows of its process. */
  pauses() {
    const inView = this.patches.flatMap(({sheet}) => sheet.answer.pauses)
      .filter(({start, end}) => end > this.from && start < this.to);
    const distinct = new Map(inView.map((pause) => [`${pause.pid} ${pause.start}`, pause]));
    return [...distinct.values()].flatMap(({pid, start, end}) => {
      const {processes} = this.rows, rows = processes.get(pid)?.rows;
      if (processes.size === (rows ? 1 : 0)) return [{start, end, top: 0, bottom: this.height}];
      return rows ? [{start, end, top: this.yOf(rows[0].top), bottom: this.yOf(rows[rows.length - 1].bottom)}] : [];
    });
  }

  /**
   * An end that is far out of view is drawn just outside it, so that the arrow still shows the way.
   * @param {Arrow} arrow @returns {Curve[]} none if it cannot be seen
   */
  curveOf({kind, tail, head}) {
    const [y0, y1] = [tail, head].map(({row: key, lane}) => {
      const row = this.rows.byKey.get(key);
      return row ? this.yOf(row.top === row.bottom ? row.top : row.laneTop(lane) + row.laneHeight / 2) : NaN;
    });
    const [x0, x1] = [tail, head].map(({time}) => clamp(this.xOf(time), this.left - 200, this.width + 200));
    if (Number.isNaN(y0 + y1) || ![x0, x1].some((x) => x >= this.left && x <= this.width)) return [];
    const out = y1 < y0 ? -1 : 1, into = y1 > y0 ? 1 : -1, edge = LANE_HEIGHT / 2 - 2;
    return [{kind, x0, y0: y0 + out * edge, x1, y1: y1 - into * edge, out, into}];
  }

  /** @returns {Curve[]} */
  arrowsInView() {
    const isInView = ({time}) => time >= this.from && time <= this.to;
    return this.patches.flatMap(({sheet, from, to}) => sheet.arrows.filter(({tail, head}) => {
      const {time} = isInView(head) ? head : tail;
      return time >= from && time < to;
    })).slice(0, 2 * FEW_ARROWS).flatMap((arrow) => this.curveOf(arrow));
  }
}
