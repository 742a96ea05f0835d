// Frame times over the run, and as a histogram.
const HITCH_MARK = "\u25cf", TIMELINE_MARK = "\u25bc";

// Upright bars on a scale from 0.
class ColumnChart extends Chart {
  constructor(options) {
    super({height: 200, left: 52, ...options});
    this.floor = this.height - 22;
    this.top = 1;
  }

  yOf(value) { return this.floor - Math.min(value / this.top, 1) * (this.floor - 24); }

  isChosen(from) { return from === this.hovered?.from || from === this.selected?.from; }

  paintScale(top, textOf) {
    const step = roundStep(top / 5);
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
    this.text(this.color("soft"), text, this.xOf(value), this.floor + 12, {align: 0.5});
  }
}

class FrameChart extends ColumnChart {
  // `openers` maps the number of a frame that has a timeline to the function that shows it.
  constructor(frames, median, openers) {
    const groups = frames.groups.map(([first, count, mean, hitches, longest, cause, longestNs, ...times]) =>
      ({first, count, mean, hitches, longest, cause: frames.causes[cause], longestNs, times, end: first + count}));
    super({label: "Frame times over the run", narrowest: 10 * groups[0].count,
           hint: "Click or tap a frame, or press Enter and then the arrow keys.",
           moves: {ArrowLeft: "Earlier frame", ArrowRight: "Later frame",
                   ArrowUp: "Earlier hitch", ArrowDown: "Later hitch"},
           least: Math.min(...groups.map((group) => group.first)),
           most: Math.max(...groups.map((group) => group.end))});
    this.groups = groups;
    this.median = median;
    this.openers = openers;
  }

  legend() {
    const entry = (mark, color, text) =>
      element("span", {}, element("span", {style: `color: var(--${color})`}, mark), ` ${text}`);
    return element("p.legend.soft", {},
      [...new Set(this.groups.map((group) => group.cause))].map(({key, title}) =>
        entry("\u25a0", `cause-${key}`, title)),
      this.groups.some((group) => group.hitches) && entry(HITCH_MARK, "bad", "hitch"),
      entry(TIMELINE_MARK, "text", "has a timeline"), entry("\u22ef", "text", "median"));
  }

  groupsInView() { return this.groups.filter((group) => group.end > this.from && group.first < this.to); }

  paint() {
    const seen = this.groupsInView();
    // A few very long frames, such as a first frame that loads all, must not flatten the others.
    const times = seen.map((group) => group.longestNs).sort((a, b) => b - a);
    const ceiling = Math.max(8 * this.median, times[Math.floor(times.length / 30)] ?? 0);
    const top = times[0] > 2 * ceiling ? ceiling : Math.max(times[0] ?? 0, this.median);
    this.paintScale(top, (ns, step) => momentText(ns, step, top));
    // Hitches go last, so that no neighbour in the same pixel covers one.
    for (const group of [...seen].sort((a, b) => a.hitches - b.hitches)) {
      const color = this.isChosen(group.first) ? "text" : `cause-${group.cause.key}`;
      this.paintColumn(this.color(color), group.first, group.end, group.longestNs);
    }
    for (const group of seen) this.paintMarks(group);
    this.paintOverflows(seen.filter((group) => group.longestNs > this.top));
    for (let x = this.left; x < this.width; x += 7)
      this.box(this.color("text"), x, Math.round(this.yOf(this.median)), 3, 1);
    const step = roundStep((this.span * 70) / this.plotWidth);
    for (const number of multiples(step, this.from, this.to - 1))
      this.paintTick(number + 0.5, countText(number));
    this.range.textContent =
      `frames ${countText(Math.floor(this.from))} to ${countText(Math.ceil(this.to) - 1)}`;
  }

  paintMarks(group) {
    const [left, width] = this.extent(group.first, group.end), x = Math.min(left + width / 2, this.width - 6);
    const y = this.yOf(group.longestNs) - 7;
    if (group.hitches) this.text(this.color("bad"), HITCH_MARK, x, y, {align: 0.5});
    if (this.timelineOpenerIn(group))
      this.text(this.color("text"), TIMELINE_MARK, x, group.hitches ? y - 10 : y, {align: 0.5});
  }

  // A column that is cut gets a gap, and its time where there is room.
  paintOverflows(groups) {
    const places = groups.map((group) => this.extent(group.first, group.end));
    places.forEach(([x, width], i) => {
      const y = this.yOf(this.top) + 8, room = (places[i + 1]?.[0] ?? this.width) - x - width;
      this.box(this.color("card"), x, y, Math.max(width, 1.5), 3);
      if (room > 50) this.text(this.color("text"), timeText(groups[i].longestNs), x + width + 4, y);
    });
  }

  timelineOpenerIn(group) {
    return [...this.openers].find(([number]) => number >= group.first && number < group.end)?.[1];
  }

  // Finds the longest frame within reach, so that a hitch among thousands can be pointed at.
  find(x, _y, reach) {
    if (this.plotWidth / this.span > 2 * reach) reach = 0;
    const near = this.groups.filter((group) =>
      group.end > this.valueAt(x - reach) && group.first <= this.valueAt(x + reach));
    return x < this.left ? null : this.longestItem(near);
  }

  firstItem() { return this.longestItem(this.groupsInView()); }

  neighbour(item, key) {
    const index = this.groups.indexOf(item.group), isEarlier = ["ArrowLeft", "ArrowUp"].includes(key);
    const onward = isEarlier ? this.groups.slice(0, index).reverse() : this.groups.slice(index + 1);
    const wantsHitch = ["ArrowUp", "ArrowDown"].includes(key);
    return this.longestItem(flatten([onward.find((group) => group.hitches || !wantsHitch)]));
  }

  longestItem(groups) {
    if (!groups.length) return null;
    const group = groups.reduce((a, b) => (b.longestNs > a.longestNs ? b : a));
    return {group, open: this.timelineOpenerIn(group), from: group.first, to: group.end, lines: [
      `Frame ${group.longest}: ${timeText(group.longestNs)}`,
      group.count === 1 && group.hitches ? `a hitch: ${group.cause.title}` : group.cause.title,
      ["CPU busy", "CPU wait", "GPU busy"].map((label, i) =>
        group.times[i] !== null && `${label} ${timeText(group.times[i])}`),
      group.count > 1 && `the longest of frames ${group.first} to ${group.end - 1} ` +
                         `(mean ${timeText(group.mean)}, hitches: ${countText(group.hitches)})`,
    ]};
  }
}

// The histogram's axis is logarithmic, so that one long hitch does not squeeze all else into one column.
class Histogram extends ColumnChart {
  constructor(frames, baseFrames) {
    const COLUMNS = 40, sides = flatten([frames, baseFrames]);
    const logOf = (ns) => Math.log10(Math.max(ns, 1));
    const logs = sides.flatMap((side) => side.bins.map(([ns]) => logOf(ns)));
    const least = Math.min(...logs) - 0.07, most = Math.max(...logs) + 0.07;
    super({label: "Histogram of frame times", least, most, left: 40, hint: "Click or tap a column.",
           moves: {ArrowLeft: "Shorter frames", ArrowRight: "Longer frames"}});
    this.step = (most - least) / COLUMNS;
    this.sides = sides.map((side) => {
      const counts = Array(COLUMNS).fill(0);
      for (const [ns, count] of side.bins) counts[Math.floor((logOf(ns) - least) / this.step)] += count;
      return {...side, counts, percents: counts.map((count) => (100 * count) / side.count)};
    });
  }

  edge(column) { return this.least + column * this.step; }

  paint() {
    const [own, base] = this.sides;
    this.paintScale(Math.max(...this.sides.flatMap((side) => side.percents)), (share) => `${share}%`);
    own.percents.forEach((percent, i) => {
      const color = this.isChosen(this.edge(i)) ? "text" : "soft";
      if (percent) this.paintColumn(this.color(color), this.edge(i), this.edge(i + 1), percent);
    });
    this.pen.strokeStyle = this.color("text");
    base?.percents.forEach((percent, i) => {
      this.pen.lineTo(this.xOf(this.edge(i)), this.yOf(percent));
      this.pen.lineTo(this.xOf(this.edge(i + 1)), this.yOf(percent));
    });
    this.pen.stroke();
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

  find(x) { return this.itemOf(Math.floor((this.valueAt(x) - this.least) / this.step)); }

  items() { return flatten(this.sides[0].counts.map((_, column) => this.itemOf(column))); }
  firstItem() { return this.items()[0]; }

  neighbour({from}, key) {
    return key === "ArrowLeft" ? this.items().filter((item) => item.from < from).at(-1)
                               : this.items().find((item) => item.from > from);
  }

  itemOf(column) {
    if (!this.sides.some((side) => side.counts[column])) return null;
    return {from: this.edge(column), to: this.edge(column + 1), lines: [
      `${timeText(10 ** this.edge(column))} to ${timeText(10 ** this.edge(column + 1))}`,
      this.sides.map((side, i) => `${i ? "base: " : ""}${counted(side.counts[column], "frame")} ` +
                                  `(${side.percents[column].toFixed(1)}%)`),
    ]};
  }
}
