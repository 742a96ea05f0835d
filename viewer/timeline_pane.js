// The timeline as it is used: what is under a point, the selection, and where the keys lead.

const RANGE_EDGE_REACH = 6;
const TIMELINE_HELP = [
  ["Wheel, pinch, W, S", "Zoom"], ["Drag, A, D", "Move"], ["Shift+wheel, drag", "Scroll the rows"],
  ["Double click, Enter, F", "Fit a zone"], ["0", "Show the whole run"],
  ["\u2190 \u2192", "The zone before or after"], ["\u2191 \u2193", "Its parent or child"],
  ["Page Up, Page Down", "The row above or below"], ["I, O", "Follow the arrow that comes in, or goes out"],
  ["Drag on the axis, Shift+drag", "Select a range"], ["M", "Select the zone's range"], ["Z", "Fit the range"],
  ["Click a title, C", "Collapse a row; with Shift and a click, all of its kind"],
];

/** @type {Timeline} */
let timeline;

/** @returns {(ZoneRef & {lane?: number}) | null} the selected zone, unless the address makes no sense */
function selectedZone() {
  const {row, start, end, name, lane} = Object(view.zone);
  const isValid = typeof row === "string" && typeof name === "string" &&
    [start, end, lane ?? 0].every(Number.isSafeInteger);
  return isValid && start <= end ? {row, start, end, name, lane} : null;
}

/** @param {ZoneRef & {lane?: number}} zone @returns {Partial<View>} what selects it */
const zoneChoice = ({row, start, end, name, lane}) =>
  ({zone: {row, start, end, name, lane}, name: view.name?.name === name ? view.name : null});

// A report knows only the frames of one series.
/** @param {Row} row @param {Bar} bar */
function frameChoice({pid, name}, {details: {frame, unfinished}}) {
  const {allSeries = [], series: shown} = frameChart.answer ?? {};
  const id = allSeries.find((series) => series.pid === pid && series.name === name)?.id;
  if (frame === undefined || unfinished || id === undefined || (data && id !== shown)) return null;
  return {frame, series: id === shown ? view.series : String(id), tab: "frame"};
}

/** @param {Row} row @param {Reading} reading @returns {Item} */
const itemOfReading = (row, reading) =>
  ({row, reading, at: reading.time, from: reading.time, to: reading.time, lines: readingLines(row, reading)});

class Timeline extends TimelineView {
  constructor() {
    super({label: "Timeline",
           hint: "Click or tap a zone, or press Enter and then the arrow keys. The wheel, or W and S, zoom.",
           moves: {ArrowLeft: "Earlier zone", ArrowRight: "Later zone", ArrowUp: "Parent, or the row above",
                   ArrowDown: "Child, or the row below", PageUp: "Row above", PageDown: "Row below"}});
    /** @type {ZoneAnswer | null} about the selected zone, once its panel has it */
    this.zoneAnswer = null;
    /** @type {string | null} a key that led out of the view, to be tried again there */
    this.pendingMove = null;
    this.mustReveal = true;
    this.description = "";
    onView(["zone"], () => {
      this.zoneAnswer = this.pendingMove = null;
      this.mustReveal = true;
      if (!view.zone && this.selected?.zone) this.selected = null;
      this.draw();
    });
  }

  get keptRow() { return selectedZone()?.row; }

  layOut() {
    super.layOut();
    this.findSelected();
    const {selected, pendingMove} = this, lines = flatten([selected?.lines, selected?.track]);
    if (this.mustReveal && selected?.row && (selected.lane !== undefined || this.isSharp)) this.scrollTo(selected);
    if (this.description !== lines.join()) this.describe(selected);
    this.description = lines.join();
    if (pendingMove && this.isSharp && selected) {
      const next = this.neighbour(selected, pendingMove);
      this.pendingMove = null;
      if (next) this.select(next);
    }
  }

  paint() { new TimelinePainter(this).paint(); }

  // The selected zone may lie in a merged run, or in no sheet at all.
  findSelected() {
    const zone = selectedZone(), row = zone && this.rows.byKey.get(zone.row), before = this.selected;
    if (!zone) return;
    const found = row && locateZone(this.patches.map((patch) => patch.sheet), zone);
    const at = isSame(before?.zone, zone) ? before?.at : undefined;
    this.selected = row && found ? {...this.itemOf(row, found.lane, found.bar, at), zone} : {
      row, lane: zone.lane, zone, at: at ?? zone.start, from: zone.start, to: zone.end, track: row && row.place,
      lines: [zone.name, zone.end > zone.start && timeText(zone.end - zone.start), `at ${secondsText(zone.start)}`]};
  }

  /** @param {Item} item */
  scrollTo({row, lane = 0}) {
    this.mustReveal = false;
    this.rows.uncover(row, lane);
    this.layOutRows();
    const y = this.yOf(row.laneTop(lane));
    if (y >= AXIS_HEIGHT && y + row.laneHeight <= this.height) return;
    this.scroller.scrollTop += y - clamp(y, AXIS_HEIGHT + 2 * LANE_HEIGHT, this.height - 3 * LANE_HEIGHT);
    this.scrolled = this.scroller.scrollTop;
  }

  /**
   * `at` is the moment that the selection stays near when it moves up or down.
   * @param {Row} row @param {Bar} bar @returns {Item}
   */
  itemOf(row, lane, bar, at = this.middleOf(bar)) {
    const {from, to, label} = bar, isZone = bar.count === 1 && row.type !== "frames";
    const submit = row.type === "queue" && this.linksOfBar(row, lane, bar).find((link) => link.arrow === "submit");
    const lines = [...barLines(bar, lane === MARK_LANE),
      submit && submit.time <= from && `began ${timeText(from - submit.time)} after its submit`];
    return {row, lane, bar, at, from, to, lines, track: row.place,
            zone: isZone ? {row: row.key, start: from, end: to, name: label.name, lane} : null};
  }

  /** @returns {MaybeItem} */
  find(x, y, reach) {
    const row = this.rowAt(y), ns = this.valueAt(x);
    if (y < AXIS_HEIGHT) return x < this.left ? null : this.axisItem(x);
    if (!row) return null;
    if (row.type === "process" || x < this.left || (!this.left && y < this.yOf(row.lanesTop))) {
      return {from: 0, to: 0, id: row.key, titleOf: row, cursor: row.canCollapse ? "pointer" : "",
              lines: [row.title, row.description, row.tid && `thread ${row.tid}`]};
    }
    const arrow = this.isTouched ? null
      : this.arrowsOf(this.selected).find(({curve}) => distanceToCurve(curve, x, y) <= reach);
    if (arrow) {
      const {link} = arrow;
      const lines = [`${linkText(link)} ${link.name || link.rowName}`, link.name && `on ${link.rowName}`];
      return {from: 0, to: 0, id: JSON.stringify(link), link, cursor: "pointer", lines: [...lines, "Click to follow"]};
    }
    const item = row.isGraph ? this.readingItem(row, ns) : this.barItem(row, y, ns, reach * this.grain);
    return item ?? this.pauseItem(y, ns);
  }

  /** @returns {MaybeItem} */
  pauseItem(y, ns) {
    const pause = this.pauses().find(({start, end, top, bottom}) => ns >= start && ns <= end && y >= top && y < bottom);
    if (!pause) return null;
    const {start: from, end: to} = pause;
    return {from, to, lines: ["Paused", `nothing was recorded for ${timeText(to - from)}`, `at ${secondsText(from)}`]};
  }

  /** @returns {Item} */
  axisItem(x) {
    const ns = this.valueAt(x), range = view.selection, isInRange = range && ns >= range.from && ns <= range.to;
    return {from: isInRange ? range.from : 0, to: isInRange ? range.to : 0, isAxis: true,
            cursor: this.grabbedEdge(x) === null ? "text" : "col-resize",
            lines: [secondsText(ns, Math.max(this.grain, 1)), "Drag to select a range"]};
  }

  /** @param {Row} row */
  barItem(row, y, ns, reach) {
    const lane = row.laneAt(y - this.yOf(0));
    if (lane === MARK_LANE) reach += 2 * this.grain;
    const bar = lane === undefined ? null
      : leastBy(this.barsOf(row, lane, ns - reach, ns + reach), (near) => distanceTo(near, ns));
    return bar && this.itemOf(row, lane, bar, ns);
  }

  /** @param {Row} row @returns {MaybeItem} */
  readingItem(row, ns) {
    const readings = this.readingsOf(row), next = firstPassing(readings, ({time}) => time > ns);
    // A spike is one pixel wide, so the highest within reach is taken.
    const near = readings.filter((reading, i) => i === next - 1 ||
      (reading.least < reading.most && Math.abs(reading.time - ns) <= this.reach * this.grain));
    const reading = leastBy(near, ({most}) => -most);
    return reading && {...itemOfReading(row, reading), at: ns};
  }

  /** @param {MaybeItem} item @returns {Link[]} */
  linksOf(item) {
    if (!item?.zone) return [];
    if (item === this.selected && this.zoneAnswer)
      return [...this.submitLink(this.zoneAnswer), ...this.zoneAnswer.links];
    return item.bar ? this.linksOfBar(item.row, item.lane, item.bar) : [];
  }

  // Only a whole Vulkan or OpenCL submit has an arrow in the trace. Other GPU work gets one from
  // the thread that submitted it, which has a name if that thread was in a zone.
  /** @param {ZoneAnswer} zone @returns {Link[]} */
  submitLink({pid, submitted, links}) {
    const row = this.rows.processes.get(pid)?.rows.find(({type, tid}) => type === "thread" && tid === submitted?.tid);
    if (!submitted || !row || links.some(({arrow}) => arrow === "submit")) return [];
    const {time} = submitted, around = row.lanes.filter((lane) => lane !== MARK_LANE).map((lane) => this.store.sheets
      .flatMap((sheet) => barsWithin(sheet.lane(row.key, lane), time, time)).filter((bar) => bar.count === 1).at(-1));
    const lane = Math.max(around.map(Boolean).lastIndexOf(true), 0), bar = around[lane];
    return [{row: row.key, rowName: row.title, lane, time, start: bar?.from ?? time, end: bar?.to ?? time,
             name: bar?.label.name ?? "", arrow: "submit", isIncoming: true}];
  }

  /** @param {Row} row @param {Bar} bar */
  linksOfBar({key}, lane, bar) {
    const patch = this.patches.find(({sheet}) => barsWithin(sheet.lane(key, lane), bar.from, bar.from).includes(bar));
    return patch && bar.count === 1 ? linksInSheet(patch.sheet, key, lane, bar) : [];
  }

  // Work leaves its submit for its own start. A wait ends when what it waited for does.
  /** @param {MaybeItem} item @returns {{link: Link, curve: Curve}[]} */
  arrowsOf(item) {
    if (!item?.row) return [];
    const sheets = this.patches.map((patch) => patch.sheet);
    return this.linksOf(item).slice(0, 4 * FEW_ARROWS).flatMap((link) => {
      const own = {row: item.row.key, lane: item.lane ?? 0, start: item.from, end: item.to};
      const other = {...link, lane: link.lane ?? locateZone(sheets, link)?.lane ?? 0};
      const [source, target] = link.isIncoming ? [other, own] : [own, other];
      const tail = {time: link.arrow === "wait" ? source.end : source.start, ...source};
      const head = {time: link.arrow === "submit" ? target.start : target.end, ...target};
      return this.curveOf({kind: link.arrow, tail, head}).map((curve) => ({link, curve}));
    });
  }

  // Selects a zone, and moves the view no more than it takes to see it.
  /** @param {ZoneRef & {lane?: number}} zone @param {Partial<View>} more */
  goTo(zone, more = {}) {
    const length = zone.end - zone.start, middle = (zone.start + zone.end) / 2;
    const isOfSize = !length || (length > 4 * this.grain && length < 4 * this.span);
    const isSeen = isOfSize && zone.end >= this.from && zone.start <= this.to;
    const wanted = isOfSize ? Math.max(this.span, 1.2 * length) : Math.min(4 * length, this.most - this.least);
    const span = Math.max(wanted, NARROWEST_VIEW_NS);
    const place = isSeen ? this.stillRange
      : {range: {from: Math.floor(middle - span / 2), to: Math.ceil(middle + span / 2)}};
    changeView({...place, ...zoneChoice(zone), ...more}, {isStep: true});
    this.mustReveal = true;
    this.draw();
  }

  // An end that lies in no zone that is known can only be shown.
  /** @param {Link} link */
  follow(link) {
    if (link.name) this.goTo(link);
    else this.steer(link.start - this.span / 2, this.span, true);
  }

  // The selection of a zone or a frame is shared. Anything else is only described.
  /** @param {MaybeItem} item */
  select(item, isStep = false) {
    const frame = item?.row?.type === "frames" && frameChoice(item.row, item.bar);
    const changes = item?.zone ? {...zoneChoice(item.zone), tab: "zone"} : {zone: null, ...frame};
    changeView({...changes, ...(item && this.stillRange)}, {isStep});
    if (item && frame) setShownFrame({number: frame.frame, start: item.from, end: item.to});
    this.selected = item;
    this.mustReveal = true;
    this.draw();
  }

  click(event) {
    const item = this.itemUnder(event);
    if (item?.titleOf) this.toggle(item.titleOf, event.shiftKey);
    else if (event.detail > 1) return; // the first click of the two may have put an arrow here
    else if (item?.link) this.follow(item.link);
    else if (!item?.isAxis) this.select(item, true);
    else if (item.from === item.to) changeView({selection: null}, {isStep: true});
  }

  doubleClick(event) {
    const item = this.itemUnder(event);
    if (item?.link && this.selected) this.fit(this.selected);
    else if (!item?.titleOf) super.doubleClick(event);
  }

  /** @param {Row} row */
  toggle(row, withItsType = false) {
    const leader = this.rows.shown.filter((other) => !other.isJoined && other.top <= row.top).at(-1);
    const isCollapsed = !leader?.isCollapsed;
    for (const other of this.rows.shown)
      if (other.canCollapse && (withItsType ? other.type === leader?.type : other === leader))
        other.isCollapsed = isCollapsed;
    this.draw();
  }

  // Over the titles the wheel scrolls, as in any list.
  turn(event) {
    if (event.shiftKey) {
      this.scroller.scrollTop += (event.deltaY || event.deltaX) * (event.deltaMode ? LANE_HEIGHT : 1);
      event.preventDefault();
    } else if (event.ctrlKey || this.pointOf(event).x >= this.left) super.turn(event);
  }

  /** @returns {number | null} the range's other edge, if one of them is at x */
  grabbedEdge(x) {
    const {from, to} = view.selection ?? {from: NaN, to: NaN}, reach = Math.max(RANGE_EDGE_REACH, this.reach);
    return Math.abs(this.xOf(to) - x) <= reach ? from : Math.abs(this.xOf(from) - x) <= reach ? to : null;
  }

  rangeAnchor(event, {x, y}) {
    if (x < this.left || (y >= AXIS_HEIGHT && !event.shiftKey)) return null;
    return this.grabbedEdge(x) ?? this.valueAt(x);
  }

  selectRange(from, to, isDone) {
    const range = {from: Math.round(from), to: Math.round(to)};
    this.draggedRange = isDone ? null : range;
    changeView(this.stillRange);
    if (isDone) changeView({selection: range.from < range.to ? range : null}, {isStep: true});
    this.draw();
  }

  actionOf(key) {
    const {selected} = this, {selection} = view, hasLength = selected && selected.to > selected.from;
    const follow = (isIncoming) => {
      const link = this.linksOf(selected).find((other) => other.isIncoming === isIncoming);
      if (link) this.follow(link);
    };
    return {
      i: () => follow(true),
      o: () => follow(false),
      f: selected && (() => this.fit(selected)),
      m: hasLength ? () => this.selectRange(selected.from, selected.to, true) : null,
      z: selection && (() => this.fit(selection)),
      c: selected?.row && (() => this.toggle(selected.row)),
    }[key] ?? super.actionOf(key);
  }

  /** @param {Span} item */
  fit(item) {
    if (item.to > item.from) super.fit(item);
    else this.steer(item.from - this.span / 8, this.span / 4, true);
  }

  /** @param {Row} row @returns {MaybeItem} */
  itemNear(row, lane, at, from = this.from, to = this.to) {
    if (row.isGraph) return this.readingItem(row, at);
    const bar = leastBy(this.barsOf(row, lane, from, to), (near) => distanceTo(near, at));
    return bar && this.itemOf(row, lane, bar, clamp(at, bar.from, bar.to));
  }

  /** @param {Row[]} rows @returns {MaybeItem} in the first of them that has anything in view */
  itemInRows(rows, at, isFromBelow = false) {
    for (const row of rows) {
      const lanes = row.isGraph ? [0] : isFromBelow ? row.lanes.reverse() : row.lanes;
      const items = flatten(lanes.map((lane) => this.itemNear(row, lane, at)));
      const item = isFromBelow ? leastBy(items, (near) => Math.abs(near.at - at)) : items[0];
      if (item) return item;
    }
    return null;
  }

  firstItem() {
    return this.itemInRows(this.rows.shown.filter((row) => this.yOf(row.bottom) > AXIS_HEIGHT), this.middleOf(this));
  }

  /** @param {Item} item @returns {MaybeItem} */
  neighbour(item, key) {
    const {row, lane, from, to} = item, at = clamp(item.at, this.from, this.to);
    if (!row) return this.firstItem();
    if (key === "ArrowLeft" || key === "ArrowRight") return this.beside(item, key);
    const isUp = key.endsWith("Up"), isByLane = key.startsWith("Arrow");
    const nextLane = row.lanes[row.lanes.indexOf(lane) + (isUp ? -1 : 1)];
    if (isByLane && lane !== undefined && nextLane !== undefined) {
      // A bar that only touches this one is no parent or child of it.
      const inset = to - from > 1 ? 0.5 : 0, near = this.itemNear(row, nextLane, at, from + inset, to - inset);
      const other = isUp ? this.itemNear(row, nextLane, at) ?? this.itemNear(row, 0, at)
        : this.itemNear(row, MARK_LANE, at);
      if (near ?? other) return near ?? other;
    }
    const {shown} = this.rows, index = shown.indexOf(row);
    const onward = isUp ? shown.slice(0, Math.max(index, 0)).reverse() : shown.slice(index + 1);
    return this.itemInRows(onward, at, isUp && isByLane);
  }

  // With nothing more in view, the view moves on, and the key is tried again there.
  /** @param {Item} item @returns {MaybeItem} */
  beside({row, lane = 0, bar: own, reading, from, to}, key) {
    const isLater = key === "ArrowRight";
    if (reading) {
      const others = this.readingsOf(row).filter(({time}) => (isLater ? time > from : time < from));
      const next = others.at(isLater ? 0 : -1);
      if (next) return itemOfReading(row, next);
    }
    const bars = this.barsOf(row, lane), index = bars.indexOf(own);
    const isOther = (bar) => bar !== own && (bar.from !== from || bar.to !== to || bar.label.name !== own?.label.name);
    const next = isLater ? bars.slice(index + 1).find((bar) => bar.from >= to && isOther(bar))
      : bars.slice(0, index < 0 ? undefined : index).reverse().find((bar) => bar.to <= from && isOther(bar));
    if (next) return this.itemOf(row, lane, next);
    if (!this.pendingMove) {
      const edge = isLater ? Math.max(to, this.to) : Math.min(from, this.from);
      this.steer(edge - this.span * (isLater ? 0.25 : 0.75), this.span);
      this.pendingMove = key;
    }
    return null;
  }
}

function timelinePane() {
  timeline = new Timeline();
  addHelp("Timeline", TIMELINE_HELP);
  // These work wherever the focus is, as in other profilers.
  for (const key of ["w", "a", "s", "d", "f", "m", "z", "i", "o"]) {
    addKey(key, () => {
      timeline.canvas.focus({preventScroll: true});
      if (STEERING_KEYS[key]) timeline.hold(key);
      else timeline.actionOf(key)?.();
    });
  }
  return element("div.timeline", {},
    element("div.head", {}, timeline.details, timeline.steps, timeline.controls()),
    element("div.body", {}, timeline.scroller,
      element("div.notes", {}, timeline.store.question.note, timeline.lackNote)));
}
