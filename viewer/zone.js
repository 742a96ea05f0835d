// The panel of the selected zone, and of all zones of its name.

/**
 * A report may lack the figures, and has the bins and the slowest only of the zones that it holds.
 * @typedef {Partial<InstancesAnswer> & Pick<InstancesAnswer, "bins" | "slowest"> & {held?: number}} HeldInstances
 */

const MOST_LINKS = 12, SLOWEST_SHOWN = 5;
const BIN_SLACK = 1.01; // how far a zone's length may be from that of its bin
const ZONE_PATIENCE_MS = 150;
const LATE_ARROW_NS = 1e9; // how long after a zone its GPU work may still be recorded
const INSTANCE_TYPES = {zone: "cpu_zone", slice: "slice"};

/** @returns {ZoneKey | null} the row of `stats` that a zone of this kind counts in */
function zoneKeyOf(name, kind, pid) {
  if (kind.startsWith("gpu_")) return {type: "gpu_zone", name, pid, kind: kind.slice(4)};
  return Object.hasOwn(INSTANCE_TYPES, kind) ? {type: INSTANCE_TYPES[kind], name, pid} : null;
}

/** @returns {ZoneKey | null} the table's chosen row, unless the address makes no sense */
function chosenName() {
  const {type, name, pid, kind, queue} = Object(view.name);
  return typeof name === "string" && typeof type === "string"
    ? /** @type {ZoneKey} */ ({type, name, pid, kind, queue}) : null;
}

/** @param {any[][]} rows each a term and its value; one with no value is left out */
function factsView(title, rows) {
  const known = rows.filter(([, value]) => value || value === "");
  return known.length && [title && element("h3", {}, title),
    element("dl", {}, known.map(([term, value]) => [element("dt", {}, term), element("dd", {}, value)]))];
}

/** @param {ZoneAnswer} zone */
const zoneTitle = ({name, kind, frame}) => (frame ? `frame ${frame}` : name || kindText(kind));

const linkButton = (text, onclick) => element("button.link", {onclick}, text);

/** @param {ZoneAnswer} zone */
function timesView(zone) {
  const length = zone.end - zone.start, {location, recorded, submitted, self, error} = zone;
  const before = ({time, thread, tid}) => `${timeText(Math.abs(zone.start - time))} ` +
    `${time <= zone.start ? "before" : "after"} its start, by ${thread || `thread ${tid}`}`;
  const exactly = (ns) => (ns < 1000 ? timeText(ns) : `${timeText(ns)} (${countText(ns)} ns)`);
  return factsView("", [
    ["Duration", zone.unfinished ? element(isLive() ? "span" : "span.failed", {}, lengthText(length, true))
      : length && exactly(length)],
    ["Self", self !== undefined && length && `${timeText(self)} (${((100 * self) / length).toFixed(1)}%)`],
    [length ? "Start" : "Time", secondsText(zone.start)],
    ["Error bound", error !== undefined &&
      `\u00b1 ${timeText(error)}${zone.approximate ? "; an end was moved to where a timestamp is allowed" : ""}`],
    ["Submitted", submitted && before(submitted)],
    ["Recorded", recorded && recorded.time !== submitted?.time && before(recorded)],
    ["Inside", zone.parents?.length && zone.parents.join(" \u2039 ")],
    ["Text", zone.text || null],
    ["Category", zone.category || null],
    ["Source", location?.file &&
      [`${location.file}:${location.line}`, location.function && `, in ${location.function}`]],
  ]);
}

/** @param {ZoneAnswer} zone */
function zoneDetailsView(zone) {
  const {links, shader, stack} = zone;
  const linkRow = (link) => [linkText(link), [linkButton(link.name || link.rowName, () => timeline.follow(link)),
    element("span.soft", {}, link.end > link.start && ` ${timeText(link.end - link.start)}`, ` on ${link.rowName}`)]];
  return [
    timesView(zone),
    factsView("Arguments", zone.args.map(([key, value]) => [key, String(value)])),
    factsView("Arrows", [...links.slice(0, MOST_LINKS).map(linkRow),
                         ["", links.length > MOST_LINKS && `and ${countText(links.length - MOST_LINKS)} more`]]),
    shader && factsView("Shader", [
      ...[["Name", shader.name], ["Id", shader.id], ["Kind", shader.kind], ["Stages", shader.stages],
          ["Entry points", shader.entryPoints], ["Workgroup", shader.workgroupSize]].filter(([, text]) => text),
      ...shader.statistics.map(({part, name, value}) => [part ? `${part}: ${name}` : name, valueText(value, "")])]),
    stack?.length && [element("h3", {}, "Call stack"), element("ol.stack", {}, stack.map((frame) =>
      element("li", {}, nameView(frame.function || "unknown"),
        element("span.soft", {title: frame.module}, " ",
          frame.file ? `${frame.file}:${frame.line}` : baseName(frame.module)))))],
  ];
}

// A column leads to the next zone in it.
class ZoneHistogram extends Histogram {
  /** @param {(lengths: {shortest: number, longest: number}) => void} visit */
  constructor(visit) {
    super("Histogram of the zone's durations", "zone");
    this.visit = visit;
    this.hint.textContent = "Click a column for a zone of that length, and again for the next.";
  }

  itemOf(column) {
    const item = super.itemOf(column);
    return item && {...item, open: () => this.visit({shortest: Math.floor(10 ** item.from / BIN_SLACK),
                                                     longest: Math.ceil(10 ** item.to * BIN_SLACK)})};
  }
}

class ZonePanel {
  constructor() {
    /** @type {ZoneAnswer | null} */ this.zone = null;
    /** @type {ZoneRef | null} by what that was asked for */ this.shown = null;
    this.timer = 0;
    /** @type {HeldInstances | null} */ this.instances = null;
    /** @type {ZoneKey | null} */ this.key = null;
    this.zoneQuestion = new LapsingQuestion("zone", (answer, asked) => this.takeZone(answer, asked),
      {restMs: 500, restFactor: 4});
    // It reads the whole trace, so behind a running program it is seldom renewed.
    this.instancesQuestion = new Question("instances",
      (answer, asked) => isSame(asked, this.key) && this.showInstances(answer), {restMs: 3000, restFactor: 20});
    this.note = element("span.soft", {role: "status"});
    this.histogram = new ZoneHistogram((lengths) => this.key && stepToZone({...this.key, ...lengths}, true, this.note));
    this.top = element("div.top");
    this.details = element("div.own");
    this.figures = element("div");
    this.jumps = element("div");
    this.chart = element("div", {hidden: true}, this.histogram.canvas, this.histogram.readout);
    this.all = element("div.instances", {hidden: true}, element("h3", {}, "All of this name"),
      this.instancesQuestion.note, this.figures, this.jumps, this.chart);
    this.node = element("div.zone", {}, this.top, this.zoneQuestion.note,
      element("div.parts", {}, this.details, this.all));
    onView(["zone", "name"], () => this.update());
    onRun(() => {
      this.zoneQuestion.refresh();
      if (view.tab === "zone") this.instancesQuestion.refresh();
    });
    this.update();
  }

  /** The selected zone, unless a table's row of another name was chosen since. */
  get wanted() {
    const zone = selectedZone();
    return zone && (chosenName() ?? zone).name === zone.name ? zone : null;
  }

  // What is shown stays for a moment, so that nothing flickers. If the answer takes longer, or
  // fails, the panel has what the timeline knows.
  update() {
    const zone = this.wanted, key = chosenName();
    clearTimeout(this.timer);
    if (zone) {
      const showKnown = () => this.showZone(zoneInSheets(timeline.store.sheets, zone), zone);
      if (isSame(zone, this.shown)) this.showZone(this.zone, zone);
      else this.timer = setTimeout(showKnown, ZONE_PATIENCE_MS);
      this.zoneQuestion.ask(zone, false);
      return;
    }
    this.zoneQuestion.cancel();
    this.zone = this.shown = null;
    renew(this.details, null, () => []);
    renew(this.top, [key], () => (key ? [element("h2", {}, nameView(key.name)), element("span.soft", {}, keyText(key))]
      : element("p.soft", {}, "Click a zone in the timeline, or a row of a table.")));
    this.askInstances(key);
  }

  /** @param {ZoneAnswer} zone */
  takeZone(zone, asked) {
    if (!isSame(asked, this.wanted)) return;
    clearTimeout(this.timer);
    // Question would otherwise ask again at every change of a running program.
    if (!zone.unfinished && zone.end < run.settled - LATE_ARROW_NS) this.zoneQuestion.lapse();
    timeline.zoneAnswer = zone;
    timeline.draw();
    this.showZone(zone, asked);
  }

  /** @param {ZoneAnswer | null} zone @param {ZoneRef} asked */
  showZone(zone, asked) {
    this.zone = zone;
    this.shown = asked;
    const {start, end} = zone ?? asked;
    renew(this.top, [asked, zone?.kind, end], () => [
      element("h2", {}, nameView(zone ? zoneTitle(zone) : asked.name)),
      zone && element("span.soft", {}, `${kindText(zone.kind)} on ${zone.rowName || "an unnamed row"}`),
      button("Zoom to it", () => timeline.fit({from: start, to: end}))]);
    renew(this.details, [zone, isLive()], () => zone && zoneDetailsView(zone));
    this.askInstances(chosenName() ?? (zone && zoneKeyOf(zone.name, zone.kind, zone.pid)));
  }

  /** @param {ZoneKey | null} key */
  askInstances(key) {
    const isOther = !isSame(key, this.key);
    this.key = key;
    this.all.hidden = !key;
    if (isOther) {
      this.instancesQuestion.cancel();
      this.note.textContent = "";
    }
    this.showInstances(isOther ? null : this.instances);
    if (key && isOther) this.instancesQuestion.ask(key, false);
  }

  /** @param {HeldInstances | null} instances */
  showInstances(instances) {
    const {zone, key} = this, length = zone && !zone.unfinished ? zone.end - zone.start : null;
    const isNew = instances !== this.instances;
    this.instances = instances;
    this.chart.hidden = !instances?.bins.length;
    renew(this.figures, [instances, length], () => instances && instanceFigures(instances, length));
    renew(this.jumps, [instances?.slowest, key],
      () => instances?.bins.length && key && instanceJumps(instances, key, this.note));
    this.histogram.marker = length;
    if (isNew) this.histogram.setBins(instances?.bins ?? []);
    this.histogram.draw();
  }
}

/** @param {ZoneKey} key */
function keyText({type, kind = "zone", queue}) {
  if (type !== "gpu_zone") return type === "slice" ? "slice" : "CPU zone";
  return kindText(`gpu_${kind}`) + (queue ? ` on ${queue}` : "");
}

/** @param {HeldInstances} instances @param {number | null} length of the selected one */
function instanceFigures({count = 0, total, min, median, p95, p99, max, held}, length) {
  const spread = Object.entries({min, median, p95, p99, max}).filter(([, ns]) => Number.isFinite(ns))
    .map(([name, ns]) => `${name} ${timeText(ns)}`.replaceAll(" ", "\u00a0"));
  return [
    factsView("", [
      ["Count", count ? `${countText(count)}, ${timeText(total)} in all` : held === undefined && "none has ended"],
      ["Spread", count > 1 && spread.join(", ")],
      ["This one", count > 1 && length !== null && median &&
        `${(length / median).toFixed(2)} \u00d7 the median${length === max ? ", and the slowest" : ""}`],
    ]),
    held !== undefined && held !== count && element("p.soft", {},
      `This report holds ${counted(held, "such zone")} one by one${held ? ", and what follows is of those" : ""}.`),
  ];
}

/** @param {HeldInstances} instances @param {ZoneKey} key */
function instanceJumps({slowest}, key, note) {
  const step = (text, isLater) => button(text, () => stepToZone(key, isLater, note));
  const jump = (zone) =>
    button(timeText(zone.end - zone.start), () => timeline.goTo(zone), {title: `at ${secondsText(zone.start)}`});
  return [
    element("div.jumps.slowest", {}, element("span.soft", {}, "Slowest"), slowest.slice(0, SLOWEST_SHOWN).map(jump)),
    element("div.jumps", {}, step("Previous", false), step("Next", true), note),
  ];
}

function zonePane() {
  return new ZonePanel().node;
}
