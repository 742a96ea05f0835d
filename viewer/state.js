// What the page shows, which every part shares, and the address that holds it.

/**
 * Times are ns from the recording's origin.
 * @typedef {{from: number, to: number}} Span
 * @typedef {object} View
 * @property {Span} range what the timeline shows
 * @property {Span | null} overview what the frame chart shows; null for the whole run
 * @property {Span | null} selection
 * @property {string} series empty for the default one
 * @property {number | null} frame
 * @property {any} zone the timeline's key of the selected zone, or null
 * @property {ZoneKey | null} name a table's chosen row
 * @property {string} search
 * @property {string} tab
 * @property {string} scope what tables and stacks are of: "run", "frame", or else the selected or visible range
 * @property {string} stacks which kind the flame graph shows
 * @property {string} marked what the flame graph's marked functions have in their names
 * @property {boolean} following whether both ranges move with the recording's end
 */

/** @type {Readonly<View>} */
const EMPTY_VIEW = {
  range: {from: 0, to: 1e9}, overview: null, selection: null, series: "", frame: null, zone: null,
  name: null, search: "", tab: "run", scope: "", stacks: "", marked: "", following: false,
};
const ADDRESS_DELAY_MS = 250; // browsers refuse to change the history many times a second

/** @type {Readonly<View>} */
const view = {...EMPTY_VIEW};
/** @type {{keys: string[], callback: () => void}[]} */
const viewListeners = [];
let addressTimer = 0;

const isSame = (a, b) => JSON.stringify(a) === JSON.stringify(b);

/** @param {(keyof View)[]} keys @param {() => void} callback */
function onView(keys, callback) {
  viewListeners.push({keys, callback});
}

/**
 * A step is what Back undoes: a jump or a choice. Moving and zooming only amend the current step.
 * @param {Partial<View>} changes
 */
function changeView(changes, {isStep = false} = {}) {
  if (changes.range) changes = {following: false, ...changes};
  const changed = Object.keys(changes).filter((key) => !isSame(changes[key], view[key]));
  if (!changed.length) return;
  if (isStep) {
    writeAddress();
    history.pushState(null, "", location.href);
  }
  Object.assign(view, changes);
  if (isStep) writeAddress();
  else addressTimer ||= setTimeout(writeAddress, ADDRESS_DELAY_MS);
  for (const {keys, callback} of viewListeners) if (keys.some((key) => changed.includes(key))) callback();
}

function withMargin(from, to) {
  const margin = Math.max((to - from) / 6, 10);
  return {from: Math.floor(from - margin), to: Math.ceil(to + margin)};
}

/** Jumps to a stretch of time. @param {Partial<View>} more */
function showRange(from, to, more = {}) {
  changeView({range: withMargin(from, to), ...more}, {isStep: true});
}

const SPAN_CODEC = {
  write: ({from, to}) => `${Math.floor(from)}_${Math.ceil(to)}`,
  read(text) {
    const [from, to] = text.split("_").map(Number);
    return Number.isSafeInteger(from) && Number.isSafeInteger(to) && from < to ? {from, to} : undefined;
  },
};
const TEXT_CODEC = {write: String, read: String};
const FLAG_CODEC = {write: () => "1", read: () => true};
const JSON_CODEC = {
  write: JSON.stringify,
  read(text) {
    try {
      return JSON.parse(text);
    } catch {
      return undefined;
    }
  },
};
// A codec reads what makes no sense as undefined, since anybody can edit an address.
const ADDRESS_CODECS = {
  range: SPAN_CODEC, overview: SPAN_CODEC, selection: SPAN_CODEC, series: TEXT_CODEC,
  frame: {write: String, read: (text) => (/^[1-9]\d{0,14}$/.test(text) ? Number(text) : undefined)},
  zone: JSON_CODEC, name: JSON_CODEC, search: TEXT_CODEC, tab: TEXT_CODEC, scope: TEXT_CODEC,
  stacks: TEXT_CODEC, marked: TEXT_CODEC, following: FLAG_CODEC,
};

function writeAddress() {
  clearTimeout(addressTimer);
  addressTimer = 0;
  // While following, only the ranges' lengths matter. So the address stays still.
  const lengthOf = (span) => span && {from: 0, to: Math.round(span.to - span.from)};
  const kept = view.following ? {...view, range: lengthOf(view.range), overview: lengthOf(view.overview)} : view;
  const address = `#${new URLSearchParams(Object.entries(ADDRESS_CODECS)
    .filter(([key]) => kept[key] !== EMPTY_VIEW[key]).map(([key, codec]) => [key, codec.write(kept[key])]))}`;
  if (address !== location.hash) history.replaceState(null, "", address);
}

/** @returns {Partial<View>} */
function readAddress() {
  const pairs = [...new URLSearchParams(location.hash.slice(1))].filter(([key]) => Object.hasOwn(ADDRESS_CODECS, key));
  return Object.fromEntries(pairs.map(([key, text]) => [key, ADDRESS_CODECS[key].read(text)])
    .filter(([, value]) => value !== undefined));
}
