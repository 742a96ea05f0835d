// The answers that the timeline is drawn from: which to draw for each stretch, and which to ask for.

/**
 * A zone, a mark, or a run of `count` of them. With a count of 0, nothing is known but its place.
 * @typedef {{from: number, to: number, label: TimelineLabel, count: number, busy: number,
 *            details: BarDetails}} Bar
 * @typedef {{time: number, value: number, least: number, most: number}} Reading
 * @typedef {{lanes: Bar[][], marks: Bar[], readings: Reading[]}} RowContent
 * @typedef {{row: string, lane: number, time: number}} ArrowEnd
 * @typedef {{kind: string, tail: ArrowEnd, head: ArrowEnd}} Arrow
 * @typedef {ZoneAnswer["links"][0] & {lane?: number, time?: number}} Link the other end of an arrow
 * @typedef {{sheet: Sheet, from: number, to: number}} Patch the stretch that is drawn from a sheet
 */

/**
 * What a sheet was asked with. The server reads only some of it.
 * @typedef {object} Asked
 * @property {number} grain the ns to a pixel
 * @property {number} rows
 * @property {string} [only]
 * @property {number} [revision] the run's
 * @property {number | null} [settled] the run's, while it is live
 */

const MOST_SHEETS = 32, MOST_BARS = 600000;
const GRAIN_SLACK = 1.3;      // a sheet may be so much coarser than a pixel before another is asked for
const ROWS_AT_FIRST = 100;
const OPEN_ZONE_RENEWAL_MS = 1000, LONGEST_ROUGH_REST_MS = 2000;
const MARK_LANE = -1;
/** @type {RowContent} */
const NO_CONTENT = {lanes: [], marks: [], readings: []};
const NO_DETAILS = {};

/** @returns {number} the index of the first item that passes; all after it must pass too */
function firstPassing(items, passes) {
  let low = 0, high = items.length;
  while (low < high) {
    const middle = (low + high) >> 1;
    if (passes(items[middle])) high = middle;
    else low = middle + 1;
  }
  return low;
}

/** @param {Bar[]} bars of one lane @returns {Bar[]} those that touch a stretch */
const barsWithin = (bars, from, to) =>
  bars.slice(firstPassing(bars, (bar) => bar.to >= from), firstPassing(bars, (bar) => bar.from > to));

/** @param {Bar} bar */
const distanceTo = (bar, ns) => Math.max(bar.from - ns, ns - bar.to, 0);

/** @template T @param {T[]} items @param {(item: T) => number} costOf @returns {T | undefined} */
function leastBy(items, costOf) {
  let best, least = Infinity;
  for (const item of items) {
    const cost = costOf(item);
    if (cost < least) [best, least] = [item, cost];
  }
  return best;
}

// One answer. A row is decoded when it is first drawn.
class Sheet {
  /** @param {TimelineAnswer} answer @param {Asked} asked */
  constructor(answer, asked) {
    this.answer = answer;
    this.asked = asked;
    this.from = answer.from;
    this.to = answer.to;
    this.grain = answer.resolution || answer.isRough ? asked.grain : 0;
    this.cameAt = this.usedAt = performance.now();
    this.rows = new Map(answer.rows.map((row) => [row.key, row]));
    /** @type {Map<string, RowContent>} */
    this.contents = new Map();
    const lists = answer.rows.flatMap((row) => [...(row.lanes ?? []), row.marks ?? [], row.points ?? []]);
    this.size = lists.reduce((sum, list) => sum + list.length, 0);
    this.hasOpenZones = answer.rows.some((row) => row.lanes?.some((lane) => Object(lane.at(-1)?.[4]).unfinished));
    const endAt = (row, lane, time) => ({row: answer.rows[row].key, lane, time: answer.from + time});
    /** @type {Arrow[]} */
    this.arrows = answer.arrows.map(([kind, ...ends]) =>
      ({kind, tail: endAt(ends[0], ends[1], ends[2]), head: endAt(ends[3], ends[4], ends[5])}));
  }

  /** @returns {RowContent} */
  content(key) {
    const row = this.rows.get(key), {from, labels} = this.answer;
    if (!row) return NO_CONTENT;
    const barOf = ([start, length, label, count = 1, more = NO_DETAILS]) => ({
      from: from + start, to: from + start + length, label: labels[label], count,
      busy: count === 1 ? 100 : Number(more), details: count === 1 ? more : NO_DETAILS});
    const content = this.contents.get(key) ?? {
      lanes: (row.lanes ?? []).map((lane) => lane.map(barOf)),
      marks: (row.marks ?? []).map(barOf),
      readings: (row.points ?? []).map(([time, value, least = value, most = value]) =>
        ({time: from + time, value, least, most})),
    };
    this.contents.set(key, content);
    return content;
  }

  /** @returns {Bar[]} */
  lane(key, lane) { return (lane === MARK_LANE ? this.content(key).marks : this.content(key).lanes[lane]) ?? []; }

  isFineFor(grain) { return !this.answer.isRough && this.grain <= grain * GRAIN_SLACK; }

  /** Whether asking for so many rows, and for that one, would bring no more. */
  hasRows(count, key) {
    return !this.answer.rowsLeftOut ||
      (this.asked.rows >= count && (!key || this.rows.has(key) || this.asked.only === key));
  }

  /** The time up to which it still shows what the recording holds. */
  get trueUntil() {
    const {revision, settled = null} = this.asked;
    if (settled === null || revision === run.revision) return this.to;
    // The last answers of a recording also say what never finished, and may move its times a little.
    if (!isLive() || (this.hasOpenZones && performance.now() - this.cameAt > OPEN_ZONE_RENEWAL_MS)) return this.from;
    return clamp(settled, this.from, this.to);
  }
}

/**
 * Fills a stretch from candidates, of which the earlier are better.
 * @param {Patch[]} candidates @returns {Patch[]} in the order of time
 */
function patchwork(candidates, from, to) {
  /** @type {Patch[]} */ const patches = [];
  let gaps = [{from, to}];
  for (const {sheet, ...reach} of candidates) {
    gaps = gaps.flatMap((gap) => {
      const start = Math.max(gap.from, reach.from), end = Math.min(gap.to, reach.to);
      if (start >= end) return [gap];
      const before = patches.find((patch) => patch.sheet === sheet && patch.to === start);
      if (before) before.to = end;
      else patches.push({sheet, from: start, to: end});
      return [{from: gap.from, to: start}, {from: end, to: gap.to}].filter((rest) => rest.from < rest.to);
    });
  }
  return patches.sort((a, b) => a.from - b.from);
}

// A question whose asker knows best when an answer is outdated.
class LapsingQuestion extends Question {
  // Asks no more, but still takes an answer that is under way.
  lapse() {
    clearTimeout(this.timer);
    this.wanted = null;
  }
}

class SheetStore {
  /** @param {() => void} arrived */
  constructor(arrived) {
    /** @type {Sheet[]} the newest first */
    this.sheets = (data?.timelines ?? [])
      .map((answer) => new Sheet(answer, {grain: answer.resolution, rows: Infinity}));
    this.rowLimit = ROWS_AT_FIRST;
    this.roughRestMs = this.roughTimer = 0;
    this.arrived = arrived;
    this.question = new LapsingQuestion("timeline", (answer, asked) => this.take(answer, asked),
      {restMs: 30, restFactor: 1});
  }

  /**
   * The best that is at hand for each stretch of a view. Of a served recording that is the newest
   * sheet that is fine enough, so that the picture has few seams. Otherwise it is the finest.
   * @returns {Patch[]}
   */
  patches(from, to, grain) {
    // What crosses an end of the recording, as in a cut, is drawn whole.
    const reachOf = (sheet, until) =>
      ({sheet, from: sheet.from > run.start ? sheet.from : -Infinity, to: until < run.end ? until : Infinity});
    const near = this.sheets
      .filter((sheet) => sheet.to >= Math.min(from, run.end) && sheet.from <= Math.max(to, run.start));
    const rankOf = (sheet) => (!data && sheet.isFineFor(grain) ? 0 : sheet.grain * (sheet.answer.isRough ? 4 : 1));
    const ranked = near.filter((sheet) => sheet.to - sheet.from > 8 * grain).sort((a, b) => rankOf(a) - rankOf(b));
    const patches = patchwork([...ranked.map((sheet) => reachOf(sheet, sheet.trueUntil)),
                               ...near.map((sheet) => reachOf(sheet, sheet.to))], from, to);
    for (const {sheet} of patches) sheet.usedAt = performance.now();
    return patches;
  }

  /** @returns {number} the first time in a stretch that no sheet shows well; Infinity if there is none */
  firstLack(from, to, grain, rowKey) {
    const good = this.sheets.filter((sheet) => sheet.isFineFor(grain) && sheet.hasRows(this.rowLimit, rowKey));
    for (const patch of patchwork(good.map((sheet) => ({sheet, from: sheet.from, to: sheet.trueUntil})), from, to))
      if (patch.from <= from) from = patch.to;
    return from < to ? from : Infinity;
  }

  /**
   * Asks for what a view lacks. `rowKey` names a row that must not be left out.
   * @returns {boolean} whether the view is as good as it will get
   */
  want(from, to, grain, rowKey) {
    const {question} = this, span = to - from;
    const lack = data ? Infinity : this.firstLack(Math.max(from, run.start), Math.min(to, run.end), grain, rowKey);
    if (lack === Infinity) {
      question.lapse();
      return true;
    }
    // Behind a running program only the newest stretch is asked for, from a grid, so that each
    // answer replaces the one before. Otherwise there is a margin, for the first part of a drag.
    const cell = 2 ** Math.ceil(Math.log2(span / 8));
    const start = Math.floor(Math.max(view.following ? Math.floor(lack / cell) * cell : from - span / 4, run.start));
    const end = Math.max(Math.ceil(Math.min(to + span / 4, run.end + 1)), start + 1);
    const columns = clamp(Math.ceil((end - start) / grain), 1, 4096);
    // An answer that is under way is waited for if it will improve the picture. Were it dropped at
    // every move, none would come during a drag.
    const last = question.latest?.parameters ?? {}, isRenewal = last.from === start && last.columns === columns;
    const willHelp = Boolean(question.flight) && last.to > from && last.from < to &&
      last.to - last.from < 8 * span && last.to - last.from > span / 8;
    const {revision, settled} = run, state = {grain, revision, settled: isLive() ? settled : null};
    question.ask({from: start, to: end, columns, rows: this.rowLimit, only: rowKey, ...state},
      view.following || willHelp || isRenewal);
    return false;
  }

  /** @param {TimelineAnswer} answer @param {Asked} asked */
  take(answer, asked) {
    const sheet = new Sheet(answer, asked);
    const isReplaced = (old) => old.from >= sheet.from && old.to <= sheet.to &&
      (old.answer.isRough ? sheet.grain <= old.grain * GRAIN_SLACK : sheet.isFineFor(old.grain));
    this.sheets = [sheet, ...this.sheets.filter((old) => !isReplaced(old))];
    this.forget();
    clearTimeout(this.roughTimer);
    this.roughRestMs = answer.isRough ? Math.min(1.5 * this.roughRestMs + 50, LONGEST_ROUGH_REST_MS) : 0;
    if (answer.isRough) this.roughTimer = setTimeout(() => this.question.again(), this.roughRestMs);
    else this.question.lapse(); // the next drawing says what is wanted now
    this.arrived();
  }

  // Drops those that were not drawn for longest. The widest stays, as a first picture of anywhere.
  forget() {
    const isFull = () => this.sheets.length > MOST_SHEETS ||
      this.sheets.reduce((sum, sheet) => sum + sheet.size, 0) > MOST_BARS;
    const widest = leastBy(this.sheets, (sheet) => sheet.from - sheet.to);
    while (this.sheets.length > 3 && isFull()) {
      const oldest = leastBy(this.sheets.slice(1).filter((sheet) => sheet !== widest), (sheet) => sheet.usedAt);
      this.sheets = this.sheets.filter((sheet) => sheet !== oldest);
    }
  }
}

/**
 * The bar that a reference names. The times of a recording in progress may still move a little.
 * @param {Sheet[]} sheets @param {ZoneRef & {lane?: number}} zone
 * @returns {{sheet: Sheet, lane: number, bar: Bar} | undefined}
 */
function locateZone(sheets, {row, start, end, name, lane: wantedLane}) {
  const slack = data ? 0 : (end - start) / 4;
  const found = sheets.flatMap((sheet) => [MARK_LANE, ...sheet.content(row).lanes.keys()].flatMap((lane) =>
    barsWithin(sheet.lane(row, lane), start - slack, start + slack)
      .filter((bar) => bar.count === 1 && bar.label.name === name && Math.abs(bar.from - start) <= slack)
      .map((bar) => ({sheet, lane, bar}))));
  return leastBy(found, ({lane, bar}) =>
    Math.abs(bar.from - start) + Math.abs(bar.to - end) + (lane === wantedLane ? 0 : 0.5));
}

/** @param {ArrowEnd} end @param {Bar} bar */
const isEndOn = (end, rowKey, lane, bar) =>
  end.row === rowKey && end.lane === lane && end.time >= bar.from && end.time <= bar.to;

/**
 * A bar's arrows in a sheet, as the answer `zone` would give them.
 * @param {Sheet} sheet @param {Bar} bar @returns {(Link & {time: number})[]}
 */
function linksInSheet(sheet, rowKey, lane, bar) {
  // Where two bars touch, an arrow leaves from the later, and a wait arrives at the earlier.
  const barAt = (end, isAtEnd) => barsWithin(sheet.lane(end.row, end.lane), end.time, end.time).at(isAtEnd ? 0 : -1);
  return sheet.arrows.flatMap(({kind, tail, head}) => {
    if (!isEndOn(tail, rowKey, lane, bar) && !isEndOn(head, rowKey, lane, bar)) return [];
    const source = barAt(tail, kind === "wait"), target = barAt(head, kind !== "submit"), isIncoming = target === bar;
    const [end, other] = isIncoming ? [tail, source] : [head, target];
    if (!isIncoming && source !== bar) return [];
    return [{row: end.row, lane: end.lane, time: end.time, start: other?.from ?? end.time, end: other?.to ?? end.time,
             name: other?.label.name ?? "", arrow: /** @type {"flow"} */ (kind), isIncoming,
             rowName: sheet.rows.get(end.row)?.name ?? ""}];
  });
}

/** @param {Sheet[]} sheets @param {ZoneRef} zone @returns {ZoneAnswer | null} as much as they tell of it */
function zoneInSheets(sheets, zone) {
  const found = locateZone([...sheets].sort((a, b) => a.grain - b.grain), zone), row = found?.sheet.rows.get(zone.row);
  if (!found || !row) return null;
  const {sheet, lane, bar} = found, {label, details} = bar, isNested = ["thread", "fiber", "track"].includes(row.type);
  const holds = ({from, to, count}) => count === 1 && from <= bar.from && to >= bar.to;
  const parents = sheet.content(row.key).lanes.slice(0, isNested ? Math.max(lane, 0) : 0)
    .flatMap((bars) => barsWithin(bars, bar.from, bar.to).find(holds) ?? []);
  return {
    ...zone, ...details, kind: label.kind, pid: row.pid, rowName: row.name, args: details.args ?? [],
    parents: parents.reverse().map((parent) => parent.label.name), links: linksInSheet(sheet, row.key, lane, bar),
    location: label.file ? {file: label.file, line: label.line ?? 0, function: ""} : undefined,
  };
}
