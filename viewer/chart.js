// A canvas with a horizontal axis that can be zoomed and moved. Whatever it draws can be pointed at,
// or selected by a click, a tap or the keys. Its readout describes the selection in text.

/**
 * Something drawn. A subclass adds what it needs to know it again.
 * @typedef {{lines: any[], from: number, to: number, open?: () => void, [more: string]: any}} Item
 * @typedef {Item | null | undefined} MaybeItem
 * @typedef {{x: number, y: number}} Point in CSS pixels, from the canvas's top left corner
 */

const MOUSE_REACH = 3, FINGER_REACH = 12; // pixels by which a point may miss
const MOVE_SIGNS = {ArrowLeft: "\u2190", ArrowRight: "\u2192", ArrowUp: "\u2191", ArrowDown: "\u2193",
                    PageUp: "\u21c8", PageDown: "\u21ca"};
/** What one press does: how often it doubles the scale, and by how many views it moves. */
const STEERING_KEYS = {w: [0.5, 0], s: [-0.5, 0], a: [0, -0.125], d: [0, 0.125]};
const HOLD_DELAY_MS = 180, HELD_STEP_MS = 90; // a key that is held glides on after the delay
const CHART_FONT = "11px system-ui, sans-serif";

/** @type {WeakMap<Element, Chart>} */
const chartOfCanvas = new WeakMap();
/** @type {Map<string, number>} Measuring is the dearest part of drawing. */
const textWidths = new Map();

// The colours and the pixel ratio change with no change of size.
function redrawChartsOn(queryOf) {
  matchMedia(queryOf()).addEventListener("change", () => {
    for (const canvas of document.querySelectorAll("canvas")) chartOfCanvas.get(canvas)?.draw();
    redrawChartsOn(queryOf);
  }, {once: true});
}
redrawChartsOn(() => "(prefers-color-scheme: dark)");
redrawChartsOn(() => `(resolution: ${devicePixelRatio}dppx)`);

class Chart {
  /**
   * `moves` names the keys that lead from one item to another. Without a `height`, CSS gives it.
   * Unless `wheelZooms`, the wheel zooms only with Ctrl, and otherwise scrolls what holds the chart.
   * @param {{label: string, hint: string, moves: Record<string, string>, least: number, most: number,
   *          narrowest?: number, height?: number, left: number, wheelZooms?: boolean}} options
   */
  constructor({label, hint, moves, least, most, narrowest = most - least, height, left, wheelZooms = true}) {
    this.least = this.from = least;
    this.most = this.to = most;
    this.narrowest = narrowest;
    this.hasOwnHeight = height !== undefined;
    this.height = height ?? 0;
    this.width = 0;
    this.left = left;
    this.moves = moves;
    this.wheelZooms = wheelZooms;
    /** @type {MaybeItem} */ this.hovered = null;
    /** @type {MaybeItem} */ this.selected = null;
    /** @type {Map<number, Point>} the mouse while its button is down, or the fingers */
    this.pressed = new Map();
    /** @type {{start: Point, anchor: number, isRange: boolean, moved: boolean} | null} */
    this.drag = null;
    /** @type {PointerEvent | null} the last move of a mouse that is over the chart */
    this.mouse = null;
    this.isTouched = this.isDrawPending = false;
    /** @type {Map<string, number>} for each held key, the time up to which it has acted */
    this.heldKeys = new Map();
    /** @type {Map<string, string>} */ this.colors = new Map();
    /** @type {HTMLCanvasElement} */
    this.canvas = element("canvas", {role: "application", ariaLabel: `${label}. ${hint}`, tabIndex: 0});
    this.canvas.style.touchAction = "pan-y";
    this.pen = /** @type {CanvasRenderingContext2D} */ (this.canvas.getContext("2d"));
    this.range = element("span.range.soft");
    this.hint = element("p.soft", {}, hint);
    this.details = element("div.details", {ariaLive: "polite"}, this.hint);
    this.steps = element("div.steps", {hidden: true}, Object.entries(MOVE_SIGNS).map(([key, sign]) =>
      moves[key] && button(sign, () => this.move(key), {ariaLabel: moves[key], title: moves[key]})));
    this.readout = element("div.readout", {}, this.details, this.steps);
    chartOfCanvas.set(this.canvas, this);
    this.listen();
  }

  // A subclass overrides the methods from here to `span`, as it needs.
  /** Sets whatever depends on the width. */
  layOut() {}
  paint() {}
  /** @returns {MaybeItem} what is at a point */
  find(_x, _y, _reach) { return null; }
  /** @returns {MaybeItem} where the keys begin */
  firstItem() { return null; }
  /** @returns {MaybeItem} where one of `moves` leads */
  neighbour(_item, _key) { return null; }
  /** Called after the user has zoomed or moved the view. `isJump`: to an item, not by degrees. */
  viewChanged(_isJump) {}
  /** Called while a range is dragged out, and with `isDone` at the end. */
  selectRange(_from, _to, _isDone) {}
  /** @returns {number | null} the fixed end of the range that a drag from here selects, if any */
  rangeAnchor(event, {x}) {
    return event.shiftKey && this.selectRange !== Chart.prototype.selectRange ? this.valueAt(x) : null;
  }
  /** Called when the chart is dragged down by some pixels. */
  draggedDown(_pixels) {}

  get span() { return this.to - this.from; }
  get plotWidth() { return Math.max(this.width - this.left, 1); }
  get reach() { return this.isTouched ? FINGER_REACH : MOUSE_REACH; }
  xOf(value) { return this.left + ((value - this.from) / this.span) * this.plotWidth; }
  valueAt(x) { return this.from + ((x - this.left) / this.plotWidth) * this.span; }

  /** @returns {string} the value of a CSS variable */
  color(name) {
    const color = this.colors.get(name) ?? getComputedStyle(this.canvas).getPropertyValue(`--${name}`);
    this.colors.set(name, color);
    return color;
  }

  /** @returns {Point} */
  pointOf(event) {
    const box = this.canvas.getBoundingClientRect();
    return {x: event.clientX - box.left, y: event.clientY - box.top};
  }

  valueUnder(event) { return this.valueAt(Math.max(this.pointOf(event).x, this.left)); }

  itemUnder(event) {
    const {x, y} = this.pointOf(event);
    return this.find(x, y, this.reach);
  }

  // Sets the view, within its limits. What the user does goes through steer().
  show(from, span) {
    span = Math.min(Math.max(span, this.narrowest), this.most - this.least);
    this.from = clamp(from, this.least, this.most - span);
    this.to = this.from + span;
    this.draw();
  }

  steer(from, span, isJump = false) {
    this.show(from, span);
    this.viewChanged(isJump);
  }

  // Zooms about the selection, or else about the middle of the view.
  zoom(factor, about = this.middleOf(this.selected ?? this)) {
    factor = Math.min(factor, this.span / this.narrowest);
    this.steer(about - (about - this.from) / factor, this.span / factor);
  }

  pan(pixels) { this.steer(this.from + (pixels / this.plotWidth) * this.span, this.span); }

  // The middle of as much of a stretch as is in view.
  middleOf({from, to}) { return (clamp(from, this.from, this.to) + clamp(to, this.from, this.to)) / 2; }

  fit({from, to}) {
    const span = Math.max((to - from) * 1.1, this.narrowest);
    this.steer((from + to - span) / 2, span, true);
  }

  /** @param {MaybeItem} item */
  describe(item) {
    this.steps.hidden = !item;
    this.details.replaceChildren(...(item
      ? flatten([item.lines, item.track]).map((line) => element("span", {}, line)) : [this.hint]));
    if (item?.open) this.details.append(element("button", {onclick: item.open}, "Show its timeline"));
  }

  /** @param {MaybeItem} item */
  select(item) {
    this.selected = item;
    this.describe(item);
    this.draw();
  }

  /** @param {Item} item */
  reveal(item) {
    if (item.to <= this.from || item.from >= this.to) this.steer(item.from - this.span / 2, this.span);
  }

  move(key) {
    const item = this.selected ? this.neighbour(this.selected, key) : this.firstItem();
    if (!item) return;
    this.reveal(item);
    this.select(item);
  }

  // Until something is selected, left and right move the view.
  /** @returns {(() => void) | null | undefined} */
  actionOf(key) {
    const {selected} = this;
    const panning = this.span < this.most - this.least && {ArrowLeft: -1, ArrowRight: 1}[key];
    if (panning && !selected) return () => this.pan((panning * this.plotWidth) / 5);
    if (this.moves[key] || (key === "Enter" && !selected)) return () => this.move(key);
    return {
      "+": () => this.zoom(2),
      "=": () => this.zoom(2),
      "-": () => this.zoom(0.5),
      0: () => this.steer(this.least, Infinity, true),
      Enter: selected?.open ?? (() => selected && this.fit(selected)),
      Escape: selected && (() => this.select(null)),
    }[key];
  }

  press(event) {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    const letter = event.key.toLowerCase();
    const action = STEERING_KEYS[letter] ? () => this.hold(letter) : this.actionOf(event.key);
    if (!action) return;
    event.preventDefault();
    event.stopPropagation();
    action();
  }

  // One of STEERING_KEYS takes a step at once, and glides for as long as it is held.
  hold(letter) {
    if (this.heldKeys.has(letter)) return;
    this.heldKeys.set(letter, performance.now() + HOLD_DELAY_MS);
    this.steerBy(letter, 1);
    const glide = () => {
      const now = performance.now(), done = this.heldKeys.get(letter);
      if (done === undefined) return;
      if (now > done) {
        this.heldKeys.set(letter, now);
        this.steerBy(letter, Math.min((now - done) / HELD_STEP_MS, 1));
      }
      requestAnimationFrame(glide);
    };
    requestAnimationFrame(glide);
  }

  steerBy(letter, share) {
    const [doublings, views] = STEERING_KEYS[letter];
    if (views) this.pan(views * share * this.plotWidth);
    else this.zoom(2 ** (doublings * share), this.mouse ? this.valueUnder(this.mouse) : undefined);
  }

  grab(event) {
    if (event.button === 2) return;
    const start = this.pointOf(event), anchor = this.pressed.size ? null : this.rangeAnchor(event, start);
    this.isTouched = event.pointerType === "touch";
    this.drag = {start, anchor: anchor ?? 0, isRange: anchor !== null, moved: this.pressed.size > 0};
    this.pressed.set(event.pointerId, start);
    this.canvas.setPointerCapture(event.pointerId);
  }

  pull(event) {
    const {drag} = this, before = this.pressed.get(event.pointerId), now = this.pointOf(event);
    if (!drag || !before) return;
    drag.moved ||= Math.hypot(now.x - drag.start.x, now.y - drag.start.y) > this.reach;
    if (!drag.moved) return;
    const other = [...this.pressed.values()].find((point) => point !== before);
    this.pressed.set(event.pointerId, now);
    if (other) this.pinch(other.x, before.x, now.x);
    else if (drag.isRange) this.dragRange(now.x, false);
    else {
      if (now.x !== before.x) this.pan(before.x - now.x);
      this.draggedDown(now.y - before.y);
    }
  }

  // What is under each of two fingers stays under it. One above the other, they tell no scale.
  pinch(stillX, beforeX, nowX) {
    const gapTo = (x) => Math.max(Math.abs(x - stillX), 2 * FINGER_REACH);
    this.zoom(gapTo(nowX) / gapTo(beforeX), this.valueAt(stillX));
  }

  dragRange(x, isDone) {
    const ends = [this.drag?.anchor ?? 0, this.valueAt(clamp(x, this.left, this.width))];
    this.selectRange(Math.min(...ends), Math.max(...ends), isDone);
  }

  release(event) {
    const last = this.pressed.get(event.pointerId);
    this.pressed.delete(event.pointerId);
    if (last && this.drag?.isRange && this.drag.moved) this.dragRange(last.x, true);
    this.draw();
  }

  // Runs after each drawing, so that the tip keeps up with what moves under a mouse at rest.
  hover() {
    const isDragging = this.pressed.size > 0 && this.drag?.moved, before = this.hovered;
    const item = (this.hovered = this.mouse && !isDragging ? this.itemUnder(this.mouse) : null);
    this.canvas.style.cursor = isDragging ? (this.drag?.isRange ? "col-resize" : "grabbing")
      : item?.cursor ?? (item?.open ? "pointer" : "");
    if (item || before) showTip(this.mouse, item?.lines.length ? item.lines : null);
    if (["from", "to", "bar", "id"].some((key) => before?.[key] !== item?.[key])) this.draw();
  }

  // A finger cannot point first, so its tap only selects.
  click(event) {
    this.select(this.itemUnder(event));
    if (!this.isTouched) this.selected?.open?.();
  }

  doubleClick(event) {
    const item = this.itemUnder(event);
    if (item && item.to > item.from) this.fit(item);
    else this.zoom(2, this.valueUnder(event));
  }

  // A touchpad's pinch comes as small turns with Ctrl.
  turn(event) {
    const perUnit = [1, 32, 300][event.deltaMode], hasCtrl = event.ctrlKey || event.metaKey;
    if (this.narrowest >= this.most - this.least) return;
    if (!hasCtrl && Math.abs(event.deltaX) > Math.abs(event.deltaY)) this.pan(event.deltaX * perUnit);
    else if (hasCtrl || this.wheelZooms)
      this.zoom(2 ** clamp((-event.deltaY * perUnit) / (hasCtrl ? 100 : 240), -1, 1), this.valueUnder(event));
    else return;
    event.preventDefault();
  }

  listen() {
    const {canvas} = this;
    canvas.onkeydown = (event) => this.press(event);
    canvas.onkeyup = (event) => this.heldKeys.delete(event.key.toLowerCase());
    canvas.onblur = () => this.heldKeys.clear();
    canvas.addEventListener("wheel", (event) => this.turn(event), {passive: false});
    canvas.onpointerdown = (event) => this.grab(event);
    canvas.onpointerup = canvas.onpointercancel = (event) => this.release(event);
    canvas.onpointermove = (event) => {
      this.isTouched = event.pointerType === "touch";
      this.mouse = this.isTouched ? null : event;
      this.pull(event);
      this.hover();
    };
    canvas.onpointerleave = () => {
      this.mouse = null;
      this.hover();
    };
    canvas.onclick = (event) => this.drag?.moved || this.click(event);
    canvas.ondblclick = (event) => this.drag?.moved || this.doubleClick(event);
    new ResizeObserver(() => this.draw()).observe(canvas);
  }

  controls() {
    const control = (className, key, text, title) =>
      button(text, () => this.actionOf(key)?.(), {className, ariaLabel: title, title});
    return element("div.controls", {}, this.range, control("zoom-out", "-", "\u2212", "Zoom out"),
      control("zoom-in", "+", "+", "Zoom in"), control("zoom-reset", "0", "All", "Show all"));
  }

  // Draws in the browser's next frame, however often it is called before that.
  draw() {
    if (this.isDrawPending) return;
    this.isDrawPending = true;
    requestAnimationFrame(() => {
      this.isDrawPending = false;
      this.drawNow();
    });
  }

  drawNow() {
    const {canvas, pen} = this;
    this.width = canvas.clientWidth;
    if (!this.width) return;
    if (!this.hasOwnHeight) this.height = canvas.clientHeight;
    this.colors.clear();
    this.layOut();
    if (this.hasOwnHeight) canvas.style.height = `${this.height}px`;
    const [width, height] = [this.width, this.height].map((size) => Math.round(size * devicePixelRatio));
    if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, {width, height});
    pen.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
    pen.clearRect(0, 0, this.width + 1, this.height + 1);
    pen.save();
    pen.font = CHART_FONT;
    pen.textBaseline = "middle";
    pen.beginPath();
    this.paint();
    pen.restore();
    this.hover();
  }

  // Its edges fall on the screen's pixels, so that it is sharp at any pixel ratio.
  /** @param {string | CanvasPattern} color */
  box(color, x, y, width, height) {
    if (width <= 0 || height <= 0) return;
    const ratio = devicePixelRatio, left = Math.round(x * ratio), top = Math.round(y * ratio);
    this.pen.fillStyle = color;
    this.pen.fillRect(left / ratio, top / ratio, Math.max(Math.round((x + width) * ratio) - left, 1) / ratio,
                      Math.max(Math.round((y + height) * ratio) - top, 1) / ratio);
  }

  // The left edge and the width of a stretch of the axis, cut to the plot.
  extent(from, to) {
    const x = clamp(this.xOf(from), this.left, this.width);
    return [x, clamp(this.xOf(to), this.left, this.width) - x];
  }

  /** @returns {number} in CHART_FONT */
  textWidth(text) {
    const width = textWidths.get(text) ?? this.pen.measureText(text).width;
    if (textWidths.size > 20000) textWidths.clear();
    textWidths.set(text, width);
    return width;
  }

  // The text is cut to `room`, if that is given. It is left out where it would cross an edge.
  text(color, text, x, y, {align = 0, room = Infinity} = {}) {
    const letters = this.textWidth(text) > room ? [...text] : [];
    for (let kept = letters.length; text && this.textWidth(text) > room;) {
      kept = Math.min(kept - 1, Math.floor((kept * room) / this.textWidth(text)));
      const ending = kept < 12 ? [] : letters.slice(-Math.min(kept >> 1, KEPT_ENDING));
      text = kept > 2 ? [...letters.slice(0, kept - ending.length), "\u2026", ...ending].join("") : "";
    }
    x -= align * this.textWidth(text);
    this.pen.fillStyle = color;
    if (x >= 0 && x + this.textWidth(text) <= this.width) this.pen.fillText(text, x, y);
  }
}
