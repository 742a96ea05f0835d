// What the timeline's tests share: a trace's events as `convert` gives them, and places on the canvas.
import assert from "node:assert/strict";
import {gpuzone, until} from "./rig.mjs";

export const CANVAS = ".timeline canvas", DESCRIPTION = ".timeline .details span";
export const MS = 1e6, MARKS = -1;

// Times count from the trace's origin, as the page's do.
export function eventsOf(path) {
  const lines = gpuzone("convert", path, "-o", "-", "--format", "jsonl").trim().split("\n");
  const events = lines.map((line) => JSON.parse(line));
  const origin = Math.min(...events.filter(({type}) => type === "process").map((process) => process.start_ns));
  return events.map((event) =>
    ({...event, start: (event.start_ns ?? event.time_ns) - origin, end: (event.end_ns ?? event.time_ns) - origin}));
}

// The page's way to write a time, worked out anew.
export function timeText(ns) {
  const [size, unit] = [[1e9, "s"], [1e6, "ms"], [1e3, "us"]].find(([size]) => ns >= size) ?? [1, "ns"];
  return `${size === 1 ? ns : (ns / size).toPrecision(3)} ${unit}`;
}

export const secondsText = (ns) =>
  `${Math.floor(ns / 1e9)}.${String(ns % 1e9).padStart(9, "0").match(/.../g).join("\u202f")} s`;

export const rangeOf = (tab) => tab.run(() => view.range);

export function assertNear(found, wanted, slack) {
  assert.ok(Math.abs(found - wanted) <= slack, `${found} is not within ${slack} of ${wanted}`);
}

export async function sharp(tab) {
  await tab.idle();
  await until(() => tab.run(() => timeline.isSharp && !timeline.isDrawPending));
}

export async function showRange(tab, from, to) {
  await tab.run((range) => changeView({range}), {from, to});
  await sharp(tab);
}

export const titles = (tab) => tab.run(() => timeline.rows.shown.map((row) => row.title));

// The place in the window of a moment in a row's lane. Only the row's place is the page's word.
export async function placeOf(tab, title, lane, ns, type = "") {
  const {box, left, y, from, to} = await tab.run((title, lane, type) => {
    const row = timeline.rows.shown.find((other) => other.title === title && other.type.startsWith(type));
    if (!row) throw new Error(`no row "${title}" among ${timeline.rows.shown.map((other) => other.title)}`);
    const yOf = () => timeline.yOf(row.laneTop(lane)) + row.laneHeight / 2;
    if (yOf() < 40 || yOf() > timeline.height - 40) timeline.scroller.scrollTop += yOf() - 100;
    timeline.drawNow();
    return {box: timeline.canvas.getBoundingClientRect().toJSON(), left: timeline.left, y: yOf(), ...view.range};
  }, title, lane, type);
  return [Math.round(box.left + left + ((ns - from) / (to - from)) * (box.width - left)), Math.round(box.top + y)];
}

export const middleOf = (tab, title, lane, {start, end}, type) => placeOf(tab, title, lane, (start + end) / 2, type);

// The colours of `count` of the screen's pixels from a place rightwards, each as [red, green, blue, alpha].
export function pixelsAt(tab, [x, y], count = 1) {
  return tab.run((x, y, count) => {
    const box = timeline.canvas.getBoundingClientRect(), copy = new OffscreenCanvas(count, 1).getContext("2d");
    copy.drawImage(timeline.canvas, -Math.round((x - box.left) * devicePixelRatio),
      -Math.round((y - box.top) * devicePixelRatio));
    const {data} = copy.getImageData(0, 0, count, 1);
    return Array.from({length: count}, (_, i) => [...data.subarray(4 * i, 4 * i + 4)]);
  }, x, y, count);
}

// The terms of the zone's panel, with their values.
export async function factsOf(tab, part = "") {
  const [terms, values] = [await tab.texts(`.zone ${part} dt`), await tab.texts(`.zone ${part} dd`)];
  return Object.fromEntries(terms.map((term, i) => [term, values[i].replaceAll("\u00a0", " ")]));
}

export const selectedZone = (tab) => tab.run(() => view.zone && [view.zone.name, view.zone.start, view.zone.end]);
export const isSelected = (tab, {name, start, end}) => until(() => selectedZone(tab), [name, start, end]);
