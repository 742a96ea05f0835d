// The words for what the timeline draws, in its bars, tips and description, and in the zone's panel.

const KIND_TEXTS = {
  zone: "CPU zone", gpu_zone: "GPU zone", fiber_run: "fiber's run", lock_wait: "wait for a lock",
  lock_hold: "hold of a lock", shown: "on the display", dropped: "dropped frame", state: "thread's state",
  blocked: "blocked here",
};
const RUN_NOUNS = {frame: "frame", shown: "frame", dropped: "dropped frame", state: "state", sample: "sample",
                   blocked: "wait", instant: "instant", message: "message", lock_wait: "wait", lock_hold: "hold"};
/** What the zone at an arrow's tail says of it, and the one at its head. */
const LINK_TEXTS = {submit: ["Submits", "Submitted by"], wait: ["Awaited by", "Waits for"],
                    flow: ["Leads to", "Comes from"]};

const baseName = (path) => path.replace(/.*[/\\]/, "");
const kindText = (kind) => KIND_TEXTS[kind] ?? kind.replace(/^gpu_/, "GPU ").replaceAll("_", " ");

// Seconds, as --from takes them, with enough decimals to tell moments `step` apart.
function secondsText(ns, step = 1) {
  const decimals = clamp(3 * Math.ceil((9 - Math.log10(step)) / 3 - 1e-9), 0, 9);
  const digits = String(Math.round(Math.abs(ns) / 10 ** (9 - decimals))).padStart(decimals + 1, "0");
  const fraction = digits.slice(digits.length - decimals).match(/.../g)?.join("\u202f");
  return `${ns < 0 ? "-" : ""}${digits.slice(0, digits.length - decimals)}${fraction ? `.${fraction}` : ""} s`;
}

function valueText(value, unit) {
  if (unit === "ns") return timeText(value);
  if (unit === "share") return `${Number((100 * value).toFixed(1))}%`;
  if (unit === "bytes") {
    const power = clamp(Math.floor(Math.log2(Math.abs(value) || 1) / 10), 0, 4);
    if (power) return `${(value / 1024 ** power).toFixed(2)} ${["", "KiB", "MiB", "GiB", "TiB"][power]}`;
  }
  const number = Number.isSafeInteger(value) ? countText(value) : String(Number(value.toPrecision(6)));
  return unit ? `${number} ${unit}` : number;
}

/** @param {Bar} bar */
function barName({label, count, details}) {
  if (count === 0) return "Not yet read in detail";
  if (count > 1) return counted(count, RUN_NOUNS[label.kind] ?? "zone");
  if (details.frame) return `frame ${details.frame}`;
  if (label.kind === "lock_wait") return `waiting for ${label.name}`;
  return (label.kind === "message" ? details.text : label.name || details.text) || label.name || kindText(label.kind);
}

// What is open while the program runs has not failed to finish.
const lengthText = (ns, isUnfinished) =>
  (isUnfinished ? `${isLive() ? "still open" : "unfinished"} after ${timeText(ns)}` : timeText(ns));

/** @param {Bar} bar @returns {string[]} */
function barLines(bar, isMark) {
  const {from, to, label, count, busy, details} = bar, at = `at ${secondsText(from)}`;
  const zoomHint = data ? "This report holds only the longer zones here" : "Zoom in to tell them apart";
  if (count === 0) return [barName(bar), at];
  if (count > 1) {
    return flatten([`${barName(bar)} in ${timeText(to - from)}`, !isMark && `${busy}% filled`,
      !isMark && !["frame", "shown"].includes(label.kind) && `the longest is ${label.name}`, at, zoomHint]);
  }
  const kind = label.kind === "message" ? `message, ${label.name}` : kindText(label.kind);
  return flatten([
    barName(bar), isMark ? kind : `${kind}, ${lengthText(to - from, details.unfinished)}`, at,
    details.text !== barName(bar) && details.text,
    label.file && `${baseName(label.file)}:${label.line}`,
  ]);
}

/** @param {Row} row @param {Reading} reading */
const readingLines = (row, {time, value, least, most}) => [
  row.title, valueText(value, row.unit),
  least < most && `from ${valueText(least, row.unit)} to ${valueText(most, row.unit)} here`, `at ${secondsText(time)}`,
];

/** @param {{arrow: string, isIncoming: boolean}} link */
const linkText = ({arrow, isIncoming}) => LINK_TEXTS[arrow][isIncoming ? 1 : 0];
