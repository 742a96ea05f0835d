// Draws the timeline: its axis, rows, bars, graphs, arrows and what is selected.

const AXIS_HEIGHT = 24, TICK_SPACING = 100;
const FEW_ARROWS = 24; // up to so many in view are all drawn
const DARK_INK = "#10151c";
const STATE_COLORS = {running: "cause-gpu", runnable: "cause-stall", blocked: "cause-lock"};
const SEVERITY_COLORS = {warning: "warn", error: "bad", fatal: "bad", info: "accent"};
const PLAIN_KINDS = ["frame", "shown", "gpu_submit", "gpu_command_buffer", "gpu_busy", "unknown"];

/**
 * An arrow as it is drawn: a curve that leaves and arrives upright, so that it crosses few captions.
 * `out` and `into` are 1 where it runs downwards, and -1 where it runs upwards.
 * @typedef {{kind: string, x0: number, y0: number, x1: number, y1: number, out: number, into: number}} Curve
 * @typedef {{fill: string, strong: string, ink: string, isMatch: boolean, isDimmed: boolean}} Look
 */

/** @param {Curve} curve @returns {Point[]} */
function curvePoints({x0, y0, x1, y1, out, into}) {
  const bend = clamp(Math.abs(y1 - y0) / 2, 16, 80), STEPS = 32;
  return Array.from({length: STEPS + 1}, (_, i) => {
    const t = i / STEPS, u = 1 - t, early = u * u * (u + 3 * t);
    const pull = 3 * bend * u * t * (out * u - into * t);
    return {x: early * x0 + (1 - early) * x1, y: early * y0 + (1 - early) * y1 + pull};
  });
}

/** @param {Curve} curve */
function distanceToCurve(curve, x, y) {
  const points = curvePoints(curve);
  return Math.min(...points.slice(1).map((end, i) => {
    const dx = end.x - points[i].x, dy = end.y - points[i].y, px = x - points[i].x, py = y - points[i].y;
    const share = clamp((px * dx + py * dy) / (dx * dx + dy * dy || 1), 0, 1);
    return Math.hypot(px - share * dx, py - share * dy);
  }));
}

/**
 * The stretches in which zones cannot be told apart: runs, and thin bars that touch.
 * @param {Bar[]} bars @returns {(Bar & {parts: number})[]}
 */
function crowdsOf(bars, grain) {
  const crowds = [];
  let open = null;
  for (const bar of bars) {
    if (!bar.count || (bar.count === 1 && bar.to - bar.from > 3 * grain)) open = null;
    else if (!open || bar.from - open.to > 1.5 * grain) crowds.push((open = {...bar, parts: 1}));
    else Object.assign(open, {to: bar.to, count: open.count + bar.count, parts: open.parts + 1});
  }
  return crowds.filter(({count}) => count > 1);
}

// One drawing of the timeline.
class TimelinePainter {
  /** @param {Timeline} timeline */
  constructor(timeline) {
    this.timeline = timeline;
    this.pen = timeline.pen;
    this.isMatch = searchMatcher();
    /** @type {Map<TimelineLabel, Look>} */
    this.looks = new Map();
    /** @type {Map<string, CanvasPattern | string>} */
    this.patterns = new Map();
  }

  paint() {
    const {timeline} = this, {left, width, height} = timeline;
    const rows = timeline.rows.shown
      .filter((row) => timeline.yOf(row.bottom) > AXIS_HEIGHT && timeline.yOf(row.top) < height);
    const step = roundStep((timeline.span * TICK_SPACING) / timeline.plotWidth);
    const ticks = multiples(step, timeline.from, timeline.to);
    this.within(left, width - left, () => {
      this.paintGround(ticks);
      for (const row of rows) if (row.isGraph) this.paintGraph(row);
      for (const patch of timeline.patches) {
        this.within(...timeline.extent(patch.from, patch.to), () => {
          for (const row of rows) for (const lane of row.lanes) this.paintLane(patch, row, lane);
        });
      }
      this.paintPauses();
    });
    for (const row of rows) this.paintTitle(row);
    this.within(left, width - left, () => {
      this.paintRange();
      this.paintArrows();
      this.paintOutline(timeline.hovered, 1);
      this.paintOutline(timeline.selected, 2);
    });
    if (!rows.length && timeline.isSharp)
      timeline.text(timeline.color("soft"), "Nothing was recorded here.", (left + width) / 2, height / 2, {align: 0.5});
    this.paintAxis(ticks, step);
  }

  // Cuts at the screen's pixels, so that patches meet without a seam.
  within(x, width, paint) {
    const {pen} = this, snap = (value) => Math.round(value * devicePixelRatio) / devicePixelRatio;
    pen.save();
    pen.beginPath();
    pen.rect(snap(x), AXIS_HEIGHT, snap(x + width) - snap(x), this.timeline.height);
    pen.clip();
    paint();
    pen.restore();
  }

  faintly(alpha, paint) {
    const before = this.pen.globalAlpha;
    this.pen.globalAlpha *= alpha;
    paint();
    this.pen.globalAlpha = before;
  }

  /** Slanted lines, or the upright teeth of a comb. @param {"hatch" | "comb"} shape */
  pattern(shape, colorName) {
    const known = this.patterns.get(shape + colorName);
    if (known) return known;
    const tooth = Math.max(Math.round(devicePixelRatio), 1), size = tooth * (shape === "comb" ? 3 : 7);
    const tile = element("canvas", {width: size, height: size}), pen = tile.getContext("2d");
    pen.fillStyle = this.timeline.color(colorName);
    for (let y = 0; y < size; y += tooth) pen.fillRect(shape === "comb" ? 0 : size - tooth - y, y, tooth, tooth);
    const pattern = /** @type {CanvasPattern} */ (this.pen.createPattern(tile, "repeat"));
    pattern.setTransform(new DOMMatrix().scale(1 / devicePixelRatio));
    this.patterns.set(shape + colorName, pattern);
    return pattern;
  }

  /** @param {string | CanvasPattern} color */
  band(color, from, to, top = 0, height = this.timeline.height) {
    const [x, width] = this.timeline.extent(from, to);
    this.timeline.box(color, x, top, width, height);
  }

  // The lines are the frames' ends where there are few enough, and else the axis's ticks.
  paintGround(ticks) {
    const {timeline} = this, frame = timeline.frame;
    this.band(timeline.color("shade"), -Infinity, run.start);
    this.band(timeline.color("shade"), run.end, Infinity);
    let known = run.start;
    for (const patch of [...timeline.patches, {from: run.end, to: run.end}]) {
      if (!view.following) this.band(this.pattern("hatch", "line"), known, patch.from);
      known = patch.to;
    }
    if (frame) this.band(timeline.color("frame-band"), frame.start, frame.end);
    const row = timeline.rows.shown.find(({type}) => type === "frames");
    const frames = row ? timeline.barsOf(row, 0) : [];
    const isByFrames = frames.length && frames.length < timeline.plotWidth / 16 &&
      frames.every((bar) => bar.count === 1);
    for (const ns of isByFrames ? frames.flatMap((bar) => [bar.from, bar.to]) : ticks)
      timeline.box(timeline.color(isByFrames ? "frame-line" : "shade"), timeline.xOf(ns), 0, 1, timeline.height);
  }

  /** @param {TimelineLabel} label */
  lookOf(label) {
    const known = this.looks.get(label);
    if (known) return known;
    const {timeline} = this, {name, kind, color} = label;
    let hash = 0;
    for (const letter of name) hash = (hash * 31 + (letter.codePointAt(0) ?? 0)) % 1009;
    const own = kind === "state" ? STATE_COLORS[name] ?? "line" : kind === "message" ? SEVERITY_COLORS[name] ?? "soft"
      : {dropped: "bad", blocked: "cause-sleep", sample: "accent", instant: "soft", lock_wait: "zone-lock"}[kind] ??
        (label.isWait ? "zone-wait" : PLAIN_KINDS.includes(kind) ? "zone-plain" : null);
    // No reds, which are for locks and for what never finished.
    const hue = 60 + ((hash * 103.1) % 270), isMatch = this.isMatch?.(label);
    let fill = own ? timeline.color(own) : `oklch(${timeline.color(`zone-tone-${hash % 2}`)} ${hue})`;
    let strong = !own ? `oklch(65% 0.14 ${hue})`
      : ["zone-plain", "zone-wait"].includes(own) ? timeline.color("soft") : fill;
    let ink = timeline.color("text");
    if (color !== undefined) {
      const [red, green, blue] = [16, 8, 0].map((shift) => (color >> shift) & 255);
      fill = strong = `rgb(${red} ${green} ${blue})`;
      ink = 0.3 * red + 0.59 * green + 0.11 * blue > 135 ? DARK_INK : "#fff";
    }
    if (isMatch) [fill, strong, ink] = [timeline.color("match"), timeline.color("match"), DARK_INK];
    const look = {fill, strong, ink, isMatch: Boolean(isMatch), isDimmed: isMatch === false && kind !== "frame"};
    this.looks.set(label, look);
    return look;
  }

  /** @param {Patch} patch @param {Row} row */
  paintLane({sheet, from, to}, row, lane) {
    const {timeline, pen} = this, y = timeline.yOf(row.laneTop(lane));
    if (y + row.laneHeight < AXIS_HEIGHT || y > timeline.height) return;
    const margin = 6 * timeline.grain, bars = barsWithin(sheet.lane(row.key, lane), from - margin, to + margin);
    // What is thin and alone would be overlooked in the usual colour.
    const isSpeck = (i) => bars[i].to - bars[i].from < margin / 3 &&
      !(bars[i].from - bars[i - 1]?.to < margin) && !(bars[i + 1]?.from - bars[i].to < margin);
    let painted = -Infinity; // a fine sheet may have many bars to a pixel
    for (const [i, bar] of bars.entries()) {
      const look = this.lookOf(bar.label), end = timeline.xOf(bar.to);
      if (end < painted + 0.5 && !bar.details.unfinished) continue;
      painted = end;
      // A run is known only by its longest zone, so it may hold a match.
      pen.globalAlpha = !look.isDimmed ? 1 : bar.count === 1 ? 0.3 : 0.65;
      if (lane === MARK_LANE) this.paintMark(bar, look, y, row.laneHeight, bars[i + 1]?.from ?? Infinity);
      else if (isSpeck(i) && bar.count && !bar.details.unfinished)
        timeline.box(look.strong, end - 1, y, 2, row.laneHeight - 1);
      else if (bar.count === 1) this.paintBar(bar, look, y, row);
      else this.paintRun(bar, look, y, row.laneHeight - 1);
    }
    pen.globalAlpha = 1;
    if (lane !== MARK_LANE && !row.isThin)
      for (const crowd of crowdsOf(bars, timeline.grain)) this.paintCrowd(crowd, from, to, y);
    // No neighbour or stripe may cover a thin match.
    for (const bar of this.isMatch ? bars : []) {
      if (bar.to - bar.from < margin / 2 && this.lookOf(bar.label).isMatch)
        timeline.box(timeline.color("match"), timeline.xOf(bar.from), y, 2, row.laneHeight - 1);
    }
  }

  /** @param {Bar} bar @param {Look} look @param {number} y @param {Row} row */
  paintBar(bar, {fill, ink}, y, row) {
    const {timeline} = this, [x, width] = timeline.extent(bar.from, bar.to), height = row.laneHeight - 1;
    if (bar.to < timeline.from || bar.from > timeline.to) return;
    const isUnfinished = bar.details.unfinished || row.type === "unfinished", isFailed = isUnfinished && !isLive();
    const isChosenFrame = bar.label.kind === "frame" && bar.from === timeline.frame?.start;
    if (isChosenFrame) [fill, ink] = [timeline.color("accent"), timeline.color("card")];
    timeline.box(fill, x, y, width > 3 ? width - 1 : Math.max(width, 1), height);
    if (isFailed) {
      const shown = Math.max(width, 5), start = x + width - shown;
      this.faintly(0.45, () => timeline.box(this.pattern("hatch", "bad"), start, y, shown, height));
      timeline.box(timeline.color("bad"), start, y + height - 2, shown, 2);
      timeline.box(timeline.color("bad"), x + width - 4, y, 4, height);
    }
    if (width >= 22 && !row.isThin)
      this.paintCaption(bar, lengthText(bar.to - bar.from, isUnfinished), ink, x + 4, y + height / 2 + 0.5, width - 8);
  }

  // A name may be cut, but a frame's number is whole or missing.
  /** @param {Bar} bar */
  paintCaption(bar, length, ink, x, y, room) {
    const {timeline} = this, name = barName(bar), brief = String(bar.details.frame || name);
    const whole = [name, brief].find((text) => timeline.textWidth(text) + 8 + timeline.textWidth(length) <= room);
    if (whole) this.faintly(0.72, () => timeline.text(ink, length, x + 8 + timeline.textWidth(whole), y));
    if (brief === name || timeline.textWidth(brief) <= room) timeline.text(ink, whole ?? brief, x, y, {room});
  }

  // A run is paler the emptier it is.
  /** @param {Bar} bar */
  paintRun(bar, {fill}, y, height) {
    const {timeline} = this, [x, width] = timeline.extent(bar.from, bar.to);
    if (bar.to < timeline.from || bar.from > timeline.to) return;
    const alpha = bar.count ? 0.7 + (0.3 * bar.busy) / 100 : 0.6;
    const color = bar.count ? fill : this.pattern("hatch", "soft");
    this.faintly(alpha, () => timeline.box(color, x, y, Math.max(width, 1), height));
  }

  // A crowd looks like a comb. Its count is known if it is one run, or ends within the patch.
  /** @param {Bar & {parts: number}} crowd */
  paintCrowd(crowd, from, to, y) {
    const {timeline} = this, [x, width] = timeline.extent(crowd.from, crowd.to), height = LANE_HEIGHT - 1;
    if (width > 3) this.faintly(0.55, () => timeline.box(this.pattern("comb", "card"), x + 1, y, width - 2, height));
    if (width < 120 || (crowd.parts > 1 && (crowd.from < from || crowd.to > to))) return;
    const text = barName(crowd), room = timeline.textWidth(text) + 8;
    timeline.box(timeline.color("card"), x + (width - room) / 2, y + 2, room, height - 4);
    timeline.text(timeline.color("soft"), text, x + width / 2, y + height / 2 + 0.5, {align: 0.5});
  }

  /** @param {Bar} bar */
  paintMark(bar, {fill}, y, height, nextTime) {
    const {timeline, pen} = this, x = timeline.xOf(bar.from), middle = y + height / 2;
    const [start, width] = timeline.extent(bar.from, bar.to);
    if (height < LANE_HEIGHT) return timeline.box(fill, start - 1, y + 2, width + 2, height - 4);
    if (width > 2) timeline.box(fill, start, middle - 2, width, 4);
    for (const tip of width > 2 ? [x, timeline.xOf(bar.to)] : [x]) {
      pen.fillStyle = fill;
      pen.beginPath();
      for (const [dx, dy] of [[0, -5], [4, 0], [0, 5], [-4, 0]])
        pen.lineTo(clamp(tip, -9, timeline.width + 9) + dx, middle + dy);
      pen.fill();
    }
    const after = start + width + 7, room = Math.min(timeline.xOf(nextTime), timeline.width) - after - 8;
    if (room > 30) timeline.text(timeline.color("text"), barName(bar), after, middle, {room});
  }

  /** @param {Row} row */
  paintGraph(row) {
    const {timeline, pen} = this, readings = timeline.readingsOf(row), scale = timeline.scaleOf(row, readings);
    if (!readings.length) return;
    const ends = timeline.patches.map(({sheet}) => sheet.answer.processes.find(({pid}) => pid === row.pid)?.end ?? 0);
    const end = Math.max(...ends, readings[readings.length - 1].time);
    const xAt = (i) => clamp(timeline.xOf(readings[i]?.time ?? end), -1e6, 1e6), color = timeline.color("accent");
    const line = new Path2D();
    this.faintly(this.isMatch ? 0.3 : 1, () => {
      for (const [i, {value, least, most}] of readings.entries()) {
        line.lineTo(xAt(i), scale.yOf(value));
        if (!row.isLine || i === readings.length - 1) line.lineTo(xAt(i + 1), scale.yOf(value));
        if (least < most) timeline.box(color, xAt(i), scale.yOf(most), 1, scale.yOf(least) - scale.yOf(most));
      }
      pen.strokeStyle = pen.fillStyle = color;
      pen.lineJoin = "round";
      pen.stroke(line);
      line.lineTo(xAt(readings.length), scale.yOf(0));
      line.lineTo(xAt(0), scale.yOf(0));
      this.faintly(0.16, () => pen.fill(line));
    });
  }

  paintPauses() {
    const {timeline} = this;
    for (const {start, end, top, bottom} of timeline.pauses()) {
      const [x, width] = timeline.extent(start, end), y = Math.max(top, AXIS_HEIGHT);
      this.faintly(0.75, () => timeline.box(timeline.color("shade"), x, top, Math.max(width, 1), bottom - top));
      this.faintly(0.35, () => timeline.box(this.pattern("hatch", "soft"), x, top, Math.max(width, 1), bottom - top));
      if (width > 50 && bottom > y + LANE_HEIGHT)
        timeline.text(timeline.color("text"), `paused ${timeText(end - start)}`, x + width / 2, y + 12,
          {align: 0.5, room: width - 6});
    }
    if (run.state === "crashed") timeline.box(timeline.color("bad"), timeline.xOf(run.end) - 1, 0, 2, timeline.height);
  }

  // A title stays in sight for as long as its row does.
  /** @param {Row} row */
  paintTitle(row) {
    const {timeline} = this, {left, width} = timeline, top = timeline.yOf(row.top), bottom = timeline.yOf(row.bottom);
    const soft = timeline.color("soft"), isHeading = row.type === "process", tag = ROW_TAGS[row.type];
    if (row.isJoined) return left ? timeline.text(soft, row.title, left - 8, top + 4, {align: 1}) : undefined;
    const y = Math.min(Math.max(top + (left || isHeading ? ROW_PADDING : 1), AXIS_HEIGHT), bottom - LANE_HEIGHT);
    const middle = y + 9;
    if (isHeading) timeline.box(timeline.color("shade"), 0, top, width, HEADING_HEIGHT);
    else if (!left && top < AXIS_HEIGHT) timeline.box(timeline.color("card"), 0, y, width, LANE_HEIGHT - 1);
    timeline.box(timeline.color("line"), 0, top, width, 1);
    if (row === timeline.rows.shown.at(-1)) timeline.box(timeline.color("line"), 0, bottom, width, 1);
    if (timeline.selected?.row === row)
      timeline.box(timeline.color("accent"), 0, top + 1, 2, left ? bottom - top - 1 : LANE_HEIGHT - 2);
    if (row.canCollapse) timeline.text(soft, row.isCollapsed ? "\u25b8" : "\u25be", 6, middle);
    const x = tag ? 48 : 18, room = (isHeading || !left ? width : left) - x - 6;
    const isBad = row.type === "unfinished" && !isLive();
    if (tag) timeline.text(timeline.color(isBad ? "bad" : tag === "GPU" ? "good" : "accent"), tag, 18, middle);
    timeline.text(timeline.color(isBad ? "bad" : "text"), row.title, x, middle, {room});
    if (row.isCollapsed && row.canCollapse && left && middle + 22 < bottom)
      timeline.text(soft, "Click for more", x, middle + 16);
    if (row.isCollapsed) return;
    const readings = row.isGraph ? timeline.readingsOf(row) : [];
    if (readings.length) {
      const {least, most} = timeline.scaleOf(row, readings);
      const text = least < most ? `${valueText(least, row.unit)} to ${valueText(most, row.unit)}`
        : valueText(most, row.unit);
      if (!left)
        timeline.text(soft, text, width - 4, middle, {align: 1, room: room - timeline.textWidth(row.title) - 10});
      else if (middle + 22 < bottom) timeline.text(soft, text, 18, middle + 16, {room: left - 24});
    }
  }

  paintRange() {
    const {timeline} = this, range = timeline.chosenRange;
    if (!range) return;
    this.faintly(0.12, () => this.band(timeline.color("accent"), range.from, range.to));
    for (const ns of [range.from, range.to])
      timeline.box(timeline.color("accent"), timeline.xOf(ns) - 0.5, 0, 1, timeline.height);
  }

  paintArrows() {
    const {timeline} = this, all = timeline.arrowsInView();
    if (all.length <= FEW_ARROWS) this.faintly(0.4, () => all.forEach((curve) => this.paintCurve(curve, 1)));
    const {hovered, selected} = timeline;
    const items = hovered?.bar === selected?.bar ? [selected] : [hovered, selected];
    for (const {curve, link} of items.flatMap((item) => timeline.arrowsOf(item)))
      this.paintCurve(curve, hovered?.id === JSON.stringify(link) ? 3 : 1.6);
  }

  /** @param {Curve} curve */
  paintCurve(curve, thickness) {
    const {pen, timeline} = this, {x0, y0, x1, y1, into} = curve, size = 2.5 + thickness;
    pen.strokeStyle = pen.fillStyle = timeline.color(curve.kind === "wait" ? "warn" : "text");
    pen.lineWidth = thickness;
    pen.beginPath();
    for (const {x, y} of curvePoints(curve)) pen.lineTo(x, y);
    pen.stroke();
    pen.beginPath();
    pen.arc(x0, y0, 1 + thickness, 0, 2 * Math.PI);
    pen.moveTo(x1, y1 + into * size);
    pen.lineTo(x1 - size, y1 - into * size * 0.6);
    pen.lineTo(x1 + size, y1 - into * size * 0.6);
    pen.fill();
  }

  /** @param {MaybeItem} item */
  paintOutline(item, thickness) {
    const {timeline, pen} = this;
    if (!item?.row || item.to < timeline.from || item.from > timeline.to) return;
    pen.strokeStyle = pen.fillStyle = timeline.color("text");
    pen.lineWidth = thickness;
    pen.beginPath();
    if (item.reading) {
      const y = timeline.scaleOf(item.row, timeline.readingsOf(item.row)).yOf(item.reading.value);
      pen.arc(Math.max(timeline.xOf(item.from), timeline.left), y, 3, 0, 2 * Math.PI);
      return pen.fill();
    }
    if (item.lane === undefined || item.row.top === item.row.bottom) return;
    const x = Math.max(timeline.xOf(item.from), timeline.left - 4);
    const end = Math.min(timeline.xOf(item.to), timeline.width + 4);
    const margin = item.lane === MARK_LANE ? 5 : end - x < 4 ? 2 : 0, y = timeline.yOf(item.row.laneTop(item.lane));
    const odd = thickness % 2, width = Math.round(end - x + 2 * margin);
    pen.strokeRect(Math.round(x - margin) - odd / 2, y - odd / 2, width, item.row.laneHeight - 1 + odd);
  }

  // Far into a run, a tick is too long to write whole: it then counts from the time in the corner.
  paintAxis(ticks, step) {
    const {timeline} = this, {left, width, from, to, span} = timeline, soft = timeline.color("soft");
    const scale = Math.max(Math.abs(from), Math.abs(to)), unit = 1000 ** Math.ceil(Math.log10(span) / 3);
    const base = scale / step > 1e4 ? Math.floor(from / unit) * unit : 0;
    const baseText = base ? secondsText(base, unit) : "";
    const firstX = left || (base ? timeline.textWidth(baseText) + 12 : 0);
    timeline.box(timeline.color("card"), 0, 0, width, AXIS_HEIGHT);
    timeline.box(timeline.color("line"), 0, AXIS_HEIGHT - 1, width, 1);
    if (left) timeline.box(timeline.color("line"), left - 1, 0, 1, timeline.height);
    if (base) timeline.text(timeline.color("text"), baseText, firstX - 6, 11, {align: 1});
    const rangeX = this.paintRangeLength();
    for (const ns of ticks) {
      const x = timeline.xOf(ns);
      timeline.box(soft, x, AXIS_HEIGHT - 6, 1, 5);
      if (Math.abs(x - rangeX) < 56) continue;
      const text = base ? `+${momentText(ns - base, step, Math.min(to - base, unit - 1) * 0.99)}`
        : momentText(ns, step, scale);
      if (x - timeline.textWidth(text) / 2 >= firstX - (base ? 0 : 20)) timeline.text(soft, text, x, 10, {align: 0.5});
    }
    if (timeline.frame)
      this.band(timeline.color("accent"), timeline.frame.start, timeline.frame.end, AXIS_HEIGHT - 3, 3);
  }

  /** @returns {number} the middle of its label */
  paintRangeLength() {
    const {timeline} = this, {left, width, from, to, chosenRange: range} = timeline;
    if (!range || range.to < from || range.from > to) return Infinity;
    const [x, extent] = timeline.extent(range.from, range.to), text = timeText(range.to - range.from);
    const room = timeline.textWidth(text) + 12, middle = clamp(x + extent / 2, left + room / 2, width - room / 2);
    this.faintly(0.25, () => timeline.box(timeline.color("accent"), x, 0, extent, AXIS_HEIGHT));
    timeline.box(timeline.color("accent"), middle - room / 2, 2, room, 16);
    timeline.text(timeline.color("card"), text, middle, 10.5, {align: 0.5});
    return middle;
  }
}
