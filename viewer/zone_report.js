// In a report, the answers about zones come from the bars of its timelines.

/** @typedef {Instance & ZoneRef & {lane: number}} HeldZone */

/** @type {HeldZone[] | undefined} */
let heldZoneList;

/** @returns {HeldZone[]} each finished zone that is a bar of its own somewhere, by time */
function heldZones() {
  if (heldZoneList) return heldZoneList;
  /** @type {Map<string, HeldZone>} */ const zones = new Map();
  for (const sheet of timeline.store.sheets) {
    // Zones that are alike in all are told apart by their order, since lanes differ between sheets.
    const repeats = new Map();
    for (const {key: row, pid, tid = 0, name: track} of sheet.rows.values()) {
      for (const [lane, bars] of sheet.content(row).lanes.entries()) {
        for (const {from: start, to: end, label, count, details} of bars) {
          const key = count === 1 && !details.unfinished && zoneKeyOf(label.name, label.kind, pid);
          if (!key) continue;
          const id = `${row} ${start} ${end} ${label.kind} ${label.name}`;
          repeats.set(id, (repeats.get(id) ?? 0) + 1);
          zones.set(`${repeats.get(id)} ${id}`,
            {...key, queue: key.kind && track, pid, tid, track, row, lane, start, end});
        }
      }
    }
  }
  return (heldZoneList = [...zones.values()].sort((a, b) => a.start - b.start || b.end - a.end));
}

/** @param {ZoneKey} zone @param {Partial<ZoneKey> & {text?: string}} question */
const isZoneLike = (zone, question) => (question.text === undefined || holdsText(zone.name, question.text)) &&
  ["type", "name", "pid", "kind", "queue"].every((member) => (question[member] ?? zone[member]) === zone[member]);

const heldZonesLike = ({shortest = 0, longest = Infinity, ...question}) => heldZones().filter((zone) =>
  isZoneLike(zone, question) && zone.end - zone.start >= shortest && zone.end - zone.start <= longest);

// A bar's details leave out a self time that is the whole.
/** @returns {ZoneAnswer} */
embedded.zone = (asked) => {
  const zone = zoneInSheets(timeline.store.sheets, asked);
  if (!zone) throw new Error("This report does not hold that zone.");
  return {self: Object.hasOwn(INSTANCE_TYPES, zone.kind) ? zone.end - zone.start : undefined, ...zone};
};

// The figures are those of the report's tables, which count every zone.
/** @returns {HeldInstances} */
embedded.instances = (key) => {
  const zones = heldZonesLike(key).sort((a, b) => b.end - b.start - (a.end - a.start));
  /** @type {Table | undefined} */ const table = data.tables[`${key.type}s`];
  // A table lacks a column that is the same in all its rows.
  const rows = table?.rows.filter((row) => ["name", "kind", "pid", "queue"].every((column) => {
    const cell = cellOf(table, row, column);
    return cell === undefined || key[column] === undefined || String(key[column]) === cellText(cell);
  })) ?? [];
  const figureOf = (column) => (table ? cellNumber(cellOf(table, rows[0], column)) : 0);
  const times = ["total", "min", "median", "p95", "p99", "max"].map((name) => [name, `${name}_ns`]);
  const figures = rows.length === 1
    ? [["count", "count"], ...times].map(([name, column]) => [name, figureOf(column)]) : [];
  return {...Object.fromEntries(figures), held: zones.length,
    bins: zones.map(({start, end}) => [end - start, 1]).reverse(),
          slowest: zones.slice(0, SLOWEST_SHOWN)};
};

/** @returns {SearchAnswer} */
embedded.search = ({text}) => {
  const matches = new Map();
  for (const {type, name, pid, kind, start, end} of heldZonesLike({text})) {
    const id = `${type} ${pid} ${kind} ${name}`, match = matches.get(id) ?? {type, name, pid, kind, count: 0, total: 0};
    matches.set(id, {...match, count: match.count + 1, total: match.total + end - start});
  }
  return {matches: {count: matches.size, items: [...matches.values()].sort((a, b) => b.total - a.total)}};
};

/** @returns {FindAnswer} */
embedded.find = ({after, before, ...question}) => {
  const zones = heldZonesLike(question), own = selectedZone();
  const index = zones.findIndex(({row, start, end, name, lane}) =>
    start === (after ?? before) && isSame({row, start, end, name, lane}, own));
  if (index >= 0) return {found: zones[index + (after === undefined ? -1 : 1)] ?? null};
  return {found: (after === undefined ? zones.filter(({start}) => start < before).at(-1)
                                      : zones.find(({start}) => start > after)) ?? null};
};
