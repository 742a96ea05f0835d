// A canvas with a horizontal axis that can be zoomed and moved. Whatever it draws can be pointed at,
// or selected by a click, a tap or the keys. Its readout describes the selection in text.

/**
 * Something drawn. A subclass adds what it needs to know it again.
 * @typedef {{lines: any[], from: number, to: number, open?: () => void, [more: string]: any}} Item
 * @typedef {Item | null | undefined} MaybeItem
 */

const MOUSE_REACH = 2, FINGER_REACH = 12; // pixels by which a point may miss
const DARK_MODE = matchMedia("(prefers-color-scheme: dark)");
const MOVE_SIGNS = {ArrowLeft: "\u2190", ArrowRight: "\u2192", ArrowUp: "\u2191", ArrowDown: "\u2193",
                    PageUp: "\u21c8", PageDown: "\u21ca"};

class Chart {
  // `moves` names the keys that lead from one item to another.
  constructor({label, hint, moves, least, most, narrowest = most - least, height, left}) {
    this.least = this.from = least;
    this.most = this.to = most;
    this.narrowest = narrowest;
    this.height = height;
    this.left = left;
    this.moves = moves;
    /** @type {MaybeItem} */ this.hovered = null;
    /** @type {MaybeItem} */ this.selected = null;
    /** @type {HTMLCanvasElement} */
    this.canvas = element("canvas", {role: "application", ariaLabel: `${label}. ${hint}`, tabIndex: 0});
    this.pen = /** @type {CanvasRenderingContext2D} */ (this.canvas.getContext("2d"));
    this.style = getComputedStyle(this.canvas);
    this.width = 0;
    this.range = element("span.range.soft");
    this.hint = element("p.soft", {}, hint);
    this.details = element("div.details", {ariaLive: "polite"}, this.hint);
    this.steps = element("div.steps", {hidden: true}, Object.entries(MOVE_SIGNS).map(([key, sign]) =>
      moves[key] && element("button", {ariaLabel: moves[key], onclick: () => this.move(key)}, sign)));
    this.readout = element("div.readout", {}, this.details, this.steps);
    this.listen();
  }

  // A subclass overrides the next four methods.
  paint() {}
  /** @returns {MaybeItem} what is at a point */
  find(_x, _y, _reach) { return null; }
  /** @returns {MaybeItem} where the keys begin */
  firstItem() { return null; }
  /** @returns {MaybeItem} where one of `moves` leads */
  neighbour(_item, _key) { return null; }

  get span() { return this.to - this.from; }
  get plotWidth() { return Math.max(this.width - this.left, 1); }
  xOf(value) { return this.left + ((value - this.from) / this.span) * this.plotWidth; }
  valueAt(x) { return this.from + ((x - this.left) / this.plotWidth) * this.span; }
  color(name) { return this.style.getPropertyValue(`--${name}`); }

  valueUnder(event) { return this.valueAt(event.clientX - this.canvas.getBoundingClientRect().left); }

  itemUnder(event) {
    const box = this.canvas.getBoundingClientRect();
    return this.find(event.clientX - box.left, event.clientY - box.top,
                     this.isTouched ? FINGER_REACH : MOUSE_REACH);
  }

  show(from, span) {
    span = Math.min(Math.max(span, this.narrowest), this.most - this.least);
    this.from = clamp(from, this.least, this.most - span);
    this.to = this.from + span;
    this.draw();
  }

  // Zooms about the selection, or else about the middle of the view.
  zoom(factor, about = this.middleOf(this.selected ?? this)) {
    factor = Math.min(factor, this.span / this.narrowest);
    this.show(about - (about - this.from) / factor, this.span / factor);
  }

  // The middle of as much of a stretch as is in view.
  middleOf({from, to}) { return (clamp(from, this.from, this.to) + clamp(to, this.from, this.to)) / 2; }

  fit({from, to}) {
    const span = Math.max((to - from) * 1.1, this.narrowest);
    this.show((from + to - span) / 2, span);
  }

  /** @param {MaybeItem} item */
  select(item) {
    this.selected = item;
    this.steps.hidden = !item;
    this.details.replaceChildren(...(item
      ? flatten([item.lines, item.track]).map((line) => element("span", {}, line)) : [this.hint]));
    if (item?.open) this.details.append(element("button", {onclick: item.open}, "Show its timeline"));
    this.draw();
  }

  /** @param {Item} item */
  reveal(item) {
    if (item.to <= this.from || item.from >= this.to) this.show(item.from - this.span / 2, this.span);
  }

  move(key) {
    const item = this.selected ? this.neighbour(this.selected, key) : this.firstItem();
    if (!item) return;
    this.reveal(item);
    this.select(item);
    this.readout.scrollIntoView({block: "nearest"});
  }

  // Until something is selected, left and right move the view.
  actionOf(key) {
    const {selected, from, span} = this;
    const panning = span < this.most - this.least && {ArrowLeft: -1, ArrowRight: 1}[key];
    if (panning && !selected) return () => this.show(from + (panning * span) / 5, span);
    if (this.moves[key] || (key === "Enter" && !selected)) return () => this.move(key);
    return {
      "+": () => this.zoom(2),
      "-": () => this.zoom(0.5),
      0: () => this.show(this.least, Infinity),
      Enter: selected?.open ?? (() => selected && this.fit(selected)),
      Escape: () => this.select(null),
    }[key];
  }

  press(event) {
    const action = !event.ctrlKey && !event.metaKey && !event.altKey && this.actionOf(event.key);
    if (!action) return;
    event.preventDefault();
    action();
  }

  point(event) {
    this.isTouched = event ? event.pointerType === "touch" : this.isTouched;
    if (this.drag && event?.buttons) {
      const moved = event.clientX - this.drag.x;
      this.drag.moved ||= Math.abs(moved) > (this.isTouched ? FINGER_REACH : 3);
      this.show(this.drag.from - (moved / this.plotWidth) * this.span, this.span);
      event = null;
    }
    const before = this.hovered;
    this.hovered = event && !this.isTouched ? this.itemUnder(event) : null;
    this.canvas.style.cursor = this.hovered?.open ? "pointer" : "";
    showTip(event, this.hovered?.lines);
    if (before?.from !== this.hovered?.from || before?.bar !== this.hovered?.bar) this.draw();
  }

  // A finger cannot point first, so its tap only selects.
  click(event) {
    if (this.drag?.moved) return;
    this.select(this.itemUnder(event));
    if (!this.isTouched) this.selected?.open?.();
  }

  // A plain turn of the wheel is left to the page, which must stay easy to scroll.
  turn(event) {
    const perUnit = event.deltaMode ? 16 : 1;
    if (event.ctrlKey || event.metaKey)
      this.zoom(2 ** clamp((-event.deltaY * perUnit) / 100, -1, 1), this.valueUnder(event));
    else if (Math.abs(event.deltaX) > Math.abs(event.deltaY))
      this.show(this.from + ((event.deltaX * perUnit) / this.plotWidth) * this.span, this.span);
    else return;
    event.preventDefault();
  }

  listen() {
    const {canvas} = this;
    canvas.onkeydown = (event) => this.press(event);
    canvas.addEventListener("wheel", (event) => this.turn(event), {passive: false});
    canvas.onpointermove = (event) => this.point(event);
    canvas.onpointerleave = () => this.point(null);
    canvas.onpointerdown = (event) => {
      this.isTouched = event.pointerType === "touch";
      this.drag = {x: event.clientX, from: this.from, moved: false};
    };
    for (const type of ["pointerup", "pointercancel"])
      addEventListener(type, () => setTimeout(() => (this.drag = null)));
    canvas.onclick = (event) => this.click(event);
    canvas.ondblclick = (event) => {
      const item = this.itemUnder(event);
      if (item && item.to > item.from) this.fit(item);
      else this.zoom(2, this.valueUnder(event));
    };
    // Draws in the next frame, since drawing may change the height, which an observer must not do.
    new ResizeObserver(() => requestAnimationFrame(() => this.draw())).observe(canvas);
    DARK_MODE.addEventListener("change", () => this.draw());
  }

  controls() {
    const button = (name, key, text, ariaLabel) =>
      element(`button.${name}`, {onclick: () => this.actionOf(key)(), ariaLabel}, text);
    return element("div.controls", {}, this.range, button("zoom-out", "-", "\u2212", "Zoom out"),
      button("zoom-in", "+", "+", "Zoom in"), button("zoom-reset", "0", "Reset", "Reset the zoom"));
  }

  // Sets whatever depends on the width.
  layOut() {}

  draw() {
    this.width = this.canvas.clientWidth;
    if (!this.width) return;
    this.layOut();
    this.style = getComputedStyle(this.canvas);
    this.canvas.style.height = `${this.height}px`;
    this.canvas.width = Math.round(this.width * devicePixelRatio);
    this.canvas.height = Math.round(this.height * devicePixelRatio);
    this.pen.scale(devicePixelRatio, devicePixelRatio);
    this.pen.font = "11px system-ui, sans-serif";
    this.pen.textBaseline = "middle";
    this.paint();
  }

  box(color, x, y, width, height) {
    this.pen.fillStyle = color;
    this.pen.fillRect(x, y, width, height);
  }

  // The left edge and the width of a stretch of the axis, cut to the plot.
  extent(from, to) {
    const x = clamp(this.xOf(from), this.left, this.width);
    return [x, clamp(this.xOf(to), this.left, this.width) - x];
  }

  // The text is cut to `room`, if that is given. It is left out where it would cross an edge.
  text(color, text, x, y, {align = 0, room = Infinity} = {}) {
    const widthOf = (string) => this.pen.measureText(string).width;
    const letters = [...text];
    for (let kept = letters.length; text && widthOf(text) > room;) {
      kept = Math.min(kept - 1, Math.floor((kept * room) / widthOf(text)));
      const ending = kept < 12 ? [] : letters.slice(-Math.min(kept >> 1, KEPT_ENDING));
      text = kept > 2 ? [...letters.slice(0, kept - ending.length), "\u2026", ...ending].join("") : "";
    }
    x -= align * widthOf(text);
    this.pen.fillStyle = color;
    if (x >= 0 && x + widthOf(text) <= this.width) this.pen.fillText(text, x, y);
  }
}
