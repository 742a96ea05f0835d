// Charts of upright bars, and among them the histogram of durations.
const logOf = (ns) => Math.log10(Math.max(ns, 1));

// Upright bars on a scale from 0.
class ColumnChart extends Chart {
  constructor(options) {
    super({left: 52, least: 0, most: 1, ...options});
    this.top = 1;
  }

  get floor() { return this.height - 18; }

  yOf(value) { return this.floor - Math.min(value / this.top, 1) * (this.floor - 14); }

  paintScale(top, textOf) {
    const step = roundStep(top / clamp(this.floor / 26, 2, 6));
    this.top = Math.max(top, 1);
    for (const value of multiples(step, 0, top)) {
      this.box(this.color("line"), this.left, Math.round(this.yOf(value)), this.plotWidth, 1);
      this.text(this.color("soft"), textOf(value, step), this.left - 6, this.yOf(value), {align: 1});
    }
  }

  paintColumn(color, from, to, value) {
    const [x, width] = this.extent(from, to), height = Math.max(this.floor - this.yOf(value), 2);
    this.box(color, x, this.floor - height, width > 4 ? width - 1 : Math.max(width, 1.5), height);
  }

  paintTick(value, text) {
    this.text(this.color("soft"), text, this.xOf(value), this.floor + 11, {align: 0.5});
  }
}

// The histogram's axis is logarithmic, so that one long hitch does not squeeze all else into one column.
class Histogram extends ColumnChart {
  constructor(label, noun) {
    super({label, left: 40, height: 150, hint: "Click or tap a column.",
           moves: {ArrowLeft: "Shorter", ArrowRight: "Longer"}});
    this.noun = noun;
    this.step = 1;
    /** @type {{counts: number[], percents: number[]}[]} the second is the base of a comparison */
    this.sides = [];
    /** @type {number | null} a time to mark with a line */
    this.marker = null;
  }

  /** @param {Bins} bins @param {Bins} [baseBins] */
  setBins(bins, baseBins) {
    const COLUMNS = 40, sides = [bins, ...(baseBins?.length ? [baseBins] : [])];
    const logs = sides.flat().map(([ns]) => logOf(ns));
    this.from = this.least = logs.length ? Math.min(...logs) - 0.07 : 0;
    this.to = this.most = logs.length ? Math.max(...logs) + 0.07 : 1;
    this.narrowest = this.span;
    this.step = this.span / COLUMNS;
    this.sides = sides.map((side) => {
      const counts = Array(COLUMNS).fill(0), total = side.reduce((sum, [, count]) => sum + count, 0);
      for (const [ns, count] of side) counts[this.columnAt(logOf(ns))] += count;
      return {counts, percents: counts.map((count) => (100 * count) / (total || 1))};
    });
    this.select(null);
  }

  columnAt(log) { return Math.floor((log - this.least) / this.step); }
  edge(column) { return this.least + column * this.step; }

  paint() {
    const [own, base] = this.sides;
    if (!own) return;
    this.paintScale(Math.max(...this.sides.flatMap((side) => side.percents)), (share) => `${share}%`);
    own.percents.forEach((percent, i) => {
      const color = [this.hovered?.from, this.selected?.from].includes(this.edge(i)) ? "text" : "bar";
      if (percent) this.paintColumn(this.color(color), this.edge(i), this.edge(i + 1), percent);
    });
    this.pen.strokeStyle = this.color("text");
    base?.percents.forEach((percent, i) => {
      this.pen.lineTo(this.xOf(this.edge(i)), this.yOf(percent));
      this.pen.lineTo(this.xOf(this.edge(i + 1)), this.yOf(percent));
    });
    this.pen.stroke();
    if (this.marker !== null)
      this.box(this.color("bad"), clamp(this.xOf(logOf(this.marker)), this.left, this.width - 2), 4, 2, this.floor - 4);
    this.paintTicks();
  }

  // Labels the roundest times first, and then others wherever there is still room.
  paintTicks() {
    const taken = [];
    for (const factor of [1, 2, 5, 3, 1.5, 4, 7, 2.5, 1.2, 6, 8, 1.8, 3.5]) {
      for (const power of multiples(1, this.least - 1, this.most)) {
        const ns = factor * 10 ** power, log = Math.log10(ns), x = this.xOf(log);
        if (x < this.left || x > this.width - 24 || taken.some((other) => Math.abs(other - x) < 54)) continue;
        taken.push(x);
        this.box(this.color("soft"), x, this.floor, 1, 4);
        this.paintTick(log, momentText(ns, 10 ** (factor % 1 ? power - 1 : power)));
      }
    }
  }

  find(x) { return this.itemOf(this.columnAt(this.valueAt(x))); }

  items() { return flatten(this.sides.slice(0, 1).map(({counts}) => counts.map((_, column) => this.itemOf(column)))); }
  firstItem() { return this.items()[0]; }

  neighbour({from}, key) {
    return key === "ArrowLeft" ? this.items().filter((item) => item.from < from).at(-1)
                               : this.items().find((item) => item.from > from);
  }

  itemOf(column) {
    if (!this.sides.some((side) => side.counts[column])) return null;
    return {from: this.edge(column), to: this.edge(column + 1), lines: [
      `${timeText(10 ** this.edge(column))} to ${timeText(10 ** this.edge(column + 1))}`,
      this.sides.map((side, i) => `${i ? "base: " : ""}${counted(side.counts[column], this.noun)} ` +
                                  `(${side.percents[column].toFixed(1)}%)`),
    ]};
  }
}
