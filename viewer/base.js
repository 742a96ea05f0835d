// What every script of the page uses. Names reach the document only as text nodes, through element().
const LONGEST_UNCUT_NAME = 60, KEPT_ENDING = 12;

// `tag` is "name.class.class". Children may be nested in arrays, and false ones are skipped.
function element(tag, properties = {}, ...children) {
  const [name, ...classes] = tag.split(".");
  const node = Object.assign(document.createElement(name), properties);
  if (classes.length) node.className = classes.join(" ");
  node.append(...flatten(children));
  return node;
}

// A flat array, without the false and missing items.
const flatten = (children) => children.flat(Infinity).filter(Boolean);
const clamp = (value, least, most) => Math.max(least, Math.min(value, most));
const countText = (count) => count.toLocaleString("en-US");
const counted = (count, noun) => `${countText(count)} ${noun}${count === 1 ? "" : "s"}`;

/** @returns {[number, string]} */
function timeUnit(ns) {
  /** @type {[number, string][]} */
  const units = [[1e9, "s"], [1e6, "ms"], [1e3, "us"]];
  return units.find(([size]) => Math.abs(ns) >= size * 0.9995) ?? [1, "ns"];
}

// A duration, as the commands print it.
function timeText(ns) {
  const [size, unit] = timeUnit(ns), value = Math.abs(ns / size);
  const decimals = size === 1 || value >= 99.95 ? 0 : value >= 9.995 ? 1 : 2;
  return `${(ns / size).toFixed(decimals)} ${unit}`;
}

// A moment, with enough decimals to tell it from one `step` away, in the unit that suits `scale`.
function momentText(ns, step, scale = ns) {
  const [size, unit] = timeUnit(scale);
  const decimals = clamp(Math.ceil(Math.log10(size / step) - 1e-9), 0, Math.log10(size));
  return Math.abs(ns) < 0.5 ? "0" : `${(ns / size).toFixed(decimals)} ${unit}`;
}

// The first of 1, 2, 5, 10, 20, ... that is not below `least`.
function roundStep(least) {
  const power = 10 ** Math.floor(Math.log10(Math.max(least, 1)));
  return power * ([1, 2, 5].find((factor) => factor * power >= least) ?? 10);
}

function multiples(step, from, to) {
  const first = Math.ceil(from / step);
  return Array.from({length: Math.floor(to / step) - first + 1}, (_, i) => (first + i) * step);
}

function leftOut(...texts) {
  return element("p.left-out", {}, data ? "Left out to keep this file small: " : "Left out: ", texts);
}

// A long name is cut until it is pressed: in the middle, since such names often begin alike. It is
// a button, so that keys and fingers reach it too.
function nameView(name) {
  if (name.length <= LONGEST_UNCUT_NAME) return element("span.name", {}, name);
  const letters = [...name], ending = letters.splice(-KEPT_ENDING);
  const node = element("button.name", {title: name, ariaExpanded: false},
    [letters, ending].map((piece) => element("span", {}, piece.join(""))));
  // Only once it is whole does a press reach the row that holds it.
  node.onclick = (event) => {
    if (node.ariaExpanded === "false") event.stopPropagation();
    node.ariaExpanded = node.ariaExpanded === "false";
  };
  return node;
}

function button(text, onclick, properties = {}) {
  return element("button", {type: "button", onclick, ...properties}, text);
}

// Leaves the text alone if it is the same, so that a selection in it lasts and nothing is laid out.
function setText(node, text) {
  if (node.textContent !== text) node.textContent = text;
}

function listView(list, tag) {
  const missing = list.count - list.items.length;
  return [list.items.map((text) => element(tag, {}, text)), missing && leftOut(`${countText(missing)} more.`)];
}

const spanText = ({from, to}) =>
  `${[from, to].map((ns) => momentText(ns, (to - from) / 100)).join(" to ")} (${timeText(to - from)})`;

// What must wait until the pressed button or finger is up, or the click would be lost.
/** @type {Map<Element, () => void> | null} */
let afterClick = null;
addEventListener("pointerdown", (event) => {
  if (!(event.target instanceof HTMLCanvasElement)) afterClick ??= new Map();
}, true);
for (const type of ["pointerup", "pointercancel", "contextmenu", "blur"]) {
  addEventListener(type, () => setTimeout(() => {
    const waiting = afterClick;
    afterClick = null;
    waiting?.forEach((action) => action());
  }));
}

/** @type {WeakMap<Element, string>} */
const shownSources = new WeakMap();

// Fills a node with what `build` makes of `source`, unless it shows that already. The focus and
// what was scrolled sideways stay in their places, since live figures are renewed under the user's hands.
function renew(node, source, build) {
  if (afterClick) {
    afterClick.set(node, () => renew(node, source, build));
    return;
  }
  const text = JSON.stringify(source), all = (selector) => [...node.querySelectorAll(selector)];
  if (shownSources.get(node) === text) return;
  shownSources.set(node, text);
  const FOCUSABLE = "button, summary, canvas", focus = all(FOCUSABLE).indexOf(document.activeElement);
  const lefts = all(".scroll").map((box) => box.scrollLeft), opens = all("details").map((box) => box.open);
  node.replaceChildren(...flatten([build()]));
  all("details").forEach((box, i) => (box.open ||= opens[i]));
  all(".scroll").forEach((box, i) => lefts[i] && (box.scrollLeft = lefts[i]));
  all(FOCUSABLE)[focus]?.focus({preventScroll: true});
}

const toast = element("div", {id: "toast", role: "alert", hidden: true});
let toastTimer = 0;

// Says for a moment why something that the user asked for did not happen.
function showToast(text) {
  toast.textContent = text;
  toast.hidden = false;
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => (toast.hidden = true), 2000 + 50 * text.length);
}

// A click beside the dialog closes it, as Escape does.
function dialog(id, title, ...children) {
  const node = element("dialog", {id, ariaLabel: title},
    element("div", {},
      element("header", {}, element("h2", {}, title),
        element("button.plain", {ariaLabel: "Close", onclick: () => node.close()}, "\u00d7")),
      children));
  node.addEventListener("click", (event) => event.target === node && node.close());
  return node;
}

const tip = element("div", {id: "tip", hidden: true});

function showTip(event, lines) {
  tip.hidden = !lines;
  if (!lines) return;
  tip.replaceChildren(...flatten(lines).map((line) => element("div", {}, line)));
  tip.style.left = tip.style.top = "0";
  tip.style.left = `${clamp(event.clientX + 14, 0, innerWidth - tip.offsetWidth - 20)}px`;
  const below = event.clientY + 18, fits = below + tip.offsetHeight < innerHeight;
  tip.style.top = `${fits ? below : event.clientY - tip.offsetHeight - 10}px`;
}
