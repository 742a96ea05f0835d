// The timeline's rows: their order, heights and places. An answer has only what lies in its window,
// so rows are remembered, and keep their room while the view moves.

const LANE_HEIGHT = 18, THIN_LANE_HEIGHT = 9, GRAPH_HEIGHT = 40, HEADING_HEIGHT = 22, ROW_PADDING = 3;
const MOST_REMEMBERED_ROWS = 400;
const ROW_TAGS = {thread: "CPU", state: "CPU", samples: "CPU", fiber: "CPU", queue: "GPU", unfinished: "GPU",
                  gpu_state: "GPU", lock: "Lock", memory: "Mem"};
const ROW_RANKS = {frames: 0, display: 0, queue: 1, unfinished: 1, thread: 2, state: 2, samples: 2, fiber: 3,
                   track: 4, lock: 5, counter: 6, memory: 7, gpu_state: 8};
const THREAD_ROW_ORDER = ["thread", "state", "samples"];

class Row {
  /** @param {Omit<TimelineRow, "type"> & {type: TimelineRowType | "process"}} facts */
  constructor({key, type, pid, tid}) {
    this.key = key;
    this.type = type;
    this.pid = pid;
    this.tid = tid;
    this.name = this.description = this.unit = "";
    this.laneCount = 0;
    this.hasMarks = this.isGraph = this.isLine = false;
    // A hung queue can have so much unfinished work that it would push the threads out of sight.
    this.isCollapsed = type === "unfinished";
    this.collapsedLanes = this.isCollapsed ? 3 : 1;
    /** The states and samples of a thread are thin rows, which belong to the thread's own. */
    this.isThin = type === "state" || type === "samples";
    this.isJoined = this.hasJoined = false; // it belongs to the row above; the row below belongs to it
    // These count from the top of the first row.
    this.top = this.lanesTop = this.bottom = 0;
  }

  /** @param {TimelineRow} facts */
  learn(facts) {
    this.name = facts.name;
    this.description = facts.description ?? "";
    this.unit = facts.unit ?? "";
    this.isLine = Boolean(facts.isLine);
    this.laneCount = Math.max(this.laneCount, facts.lanes?.length ?? 0);
    this.hasMarks ||= Boolean(facts.marks?.length);
    this.isGraph ||= Boolean(facts.points);
  }

  get threadName() { return this.name || `thread ${this.tid}`; }

  get title() {
    const name = ROW_TAGS[this.type] === "GPU" ? this.name.replace(/^GPU /, "") : this.name, {threadName} = this;
    return {
      process: `${name || "process"} (${this.pid})`, frames: name ? `Frames: ${name}` : "Frames",
      display: "Display", unfinished: `unfinished: ${name}`, thread: threadName,
      state: this.isJoined ? "state" : threadName,
      samples: this.isJoined ? "samples" : threadName,
    }[this.type] ?? (name || `unnamed ${this.type}`);
  }

  get place() { return `on ${this.isJoined ? this.threadName : this.title}`; }

  get canCollapse() {
    return this.type === "process" || this.isGraph || this.hasJoined ||
      this.laneCount + Number(this.hasMarks) > this.collapsedLanes;
  }

  get laneHeight() { return this.isThin ? THIN_LANE_HEIGHT : LANE_HEIGHT; }

  /** @returns {number[]} the lanes that are drawn, from the top */
  get lanes() {
    const lanes = [...Array(this.laneCount).keys(), ...(this.hasMarks ? [MARK_LANE] : [])];
    return this.isCollapsed ? lanes.slice(0, this.collapsedLanes) : lanes;
  }

  get contentHeight() {
    if (this.isGraph) return this.isCollapsed ? LANE_HEIGHT : GRAPH_HEIGHT;
    return Math.max(this.lanes.length, 1) * this.laneHeight;
  }

  // A lane that is not drawn has the place of the first.
  laneTop(lane) {
    const index = lane === MARK_LANE ? this.laneCount : lane;
    const drawn = Math.min(this.laneCount + Number(this.hasMarks), this.isCollapsed ? this.collapsedLanes : Infinity);
    return this.lanesTop + (index < drawn ? index : 0) * this.laneHeight;
  }

  /** @returns {number | undefined} */
  laneAt(y) { return this.lanes[Math.floor((y - this.lanesTop) / this.laneHeight)]; }
}

class RowList {
  constructor() {
    /** @type {Map<string, Row>} */ this.byKey = new Map();
    /** @type {Map<number, {heading: Row, rows: Row[]}>} */ this.processes = new Map();
    /** @type {Row[]} those that are not hidden by a collapsed one, from the top */
    this.shown = [];
    this.height = 0;
    /** @type {WeakSet<Sheet>} */ this.learnt = new WeakSet();
  }

  // A new row goes before the next known one of its answer, or else last among those of its type.
  /** @param {Sheet} sheet */
  learn(sheet) {
    if (this.learnt.has(sheet)) return;
    this.learnt.add(sheet);
    const {rows, processes} = sheet.answer, rankOf = (row) => ROW_RANKS[row.type];
    for (const [i, facts] of rows.entries()) {
      const {pid} = facts;
      /** @type {{heading: Row, rows: Row[]}} */
      const process = this.processes.get(pid) ??
        {heading: new Row({key: `${pid}`, type: "process", pid, name: ""}), rows: []};
      this.processes.set(pid, process);
      process.heading.name = processes.find((other) => other.pid === pid)?.name ?? process.heading.name;
      const row = this.byKey.get(facts.key) ?? new Row(facts);
      row.learn(facts);
      if (this.byKey.has(row.key)) continue;
      const relative = process.rows
        .filter((other) => row.tid && other.tid === row.tid && rankOf(other) === rankOf(row));
      const next = this.byKey.get(rows.find((other, j) => j > i && this.byKey.has(other.key))?.key ?? "");
      let place = firstPassing(process.rows, (other) => rankOf(other) > rankOf(row));
      const turnOf = (each) => THREAD_ROW_ORDER.indexOf(each.type);
      if (relative.length)
        place = process.rows.indexOf(relative[0]) + firstPassing(relative, (other) => turnOf(other) > turnOf(row));
      else if (next?.pid === pid && rankOf(next) === rankOf(row) && !next.isThin) place = process.rows.indexOf(next);
      process.rows.splice(place, 0, row);
      this.byKey.set(row.key, row);
    }
  }

  /**
   * Gives back the room that the sheets do not need. A few spare lanes or rows stay, so that rows
   * keep their places from one frame to the next.
   * @param {Sheet[]} sheets
   */
  tighten(sheets) {
    const isUsed = (row) => sheets.some((sheet) => sheet.rows.has(row.key));
    for (const row of this.byKey.values()) {
      const needed = Math.max(...sheets.map((sheet) => sheet.rows.get(row.key)?.lanes?.length ?? 0));
      if (row.laneCount > Math.max(needed + 3, 2 * needed)) row.laneCount = needed;
    }
    const unused = [...this.byKey.values()].filter((row) => !isUsed(row));
    // An empty row of unfinished work would be a false alarm.
    for (const row of unused) if (unused.length > 8 || row.type === "unfinished") this.byKey.delete(row.key);
    for (const [pid, process] of this.processes) {
      process.rows = process.rows.filter((row) => this.byKey.has(row.key));
      if (!process.rows.length) this.processes.delete(pid);
    }
    this.learnt = new WeakSet();
  }

  /** @param {boolean} hasTitlesAbove there is no room beside the lanes */
  layOut(hasTitlesAbove) {
    this.shown = [];
    let y = 0;
    for (const {heading, rows} of this.processes.values()) {
      if (this.processes.size > 1) {
        Object.assign(heading, {top: y, lanesTop: y, bottom: (y += HEADING_HEIGHT)});
        this.shown.push(heading);
      }
      /** @type {Row | undefined} */ let leader;
      for (const row of rows) {
        row.isJoined = row.isThin && leader?.tid === row.tid;
        if (!row.isJoined) leader = row;
        if (leader) leader.hasJoined = row.isJoined;
        const isHidden = (heading.isCollapsed && this.processes.size > 1) || (row.isJoined && leader?.isCollapsed);
        row.top = y;
        row.lanesTop = y + (isHidden || row.isJoined ? 0 : hasTitlesAbove ? LANE_HEIGHT : ROW_PADDING);
        const least = row.isJoined ? 0 : y + LANE_HEIGHT; // for its title
        row.bottom = y = isHidden ? y : Math.max(row.lanesTop + row.contentHeight, least) + ROW_PADDING;
        if (!isHidden) this.shown.push(row);
      }
    }
    this.height = y;
  }

  /** @returns {Row | undefined} */
  at(y) { return y < 0 ? undefined : this.shown[firstPassing(this.shown, (row) => row.bottom > y)]; }

  // Opens whatever hides a lane.
  /** @param {Row} row */
  uncover(row, lane) {
    const process = this.processes.get(row.pid);
    if (process) process.heading.isCollapsed = false;
    for (const other of process?.rows ?? [])
      if (other === row ? !row.lanes.includes(lane) : row.isJoined && other.tid === row.tid) other.isCollapsed = false;
  }
}
