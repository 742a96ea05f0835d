// What the page can ask, and what it gets: from the server by `GET NAME?key=value`, or from the data
// inside a report. cli/view/figures/ writes these. answers_timeline.d.ts has the timeline's.
//
// Times are whole ns, and moments count from the recording's origin, as --from does. Without `from`
// or `to`, a range reaches that end of what the recording holds.

interface TimeRange { from?: number; to?: number }

/** The first items of a list of `count`. */
interface List<Item> { count: number; items: Item[] }

/** Text as the commands print it; with a number to sort by, if it has one. */
type Cell = string | [text: string, value: number];

interface Table {
  key: string;
  title: string;
  rowCount: number; // `rows` may lack the last ones
  columns: {key: string, heading: string, isText: boolean}[];
  rows: Cell[][];
  /** In gpu_zones, cpu_zones and slices, from the server: which zone each row is. */
  zones?: ZoneKey[];
}

interface Verdict {
  scope: "run" | "frame" | "idle" | "end";
  frame: number; // or 0
  start: number;
  end: number;
  cause: string; // "gpu", "in_flight"
  title: string; // "GPU-bound"
  culprit: string;
  heading: string;
  reason: string;
  findings: string[];
  tables: Table[]; // of "uses", "suspects", "shaders" and "chain"
}

/** The bins that are not empty, the shortest first. */
type Bins = [ns: number, count: number][];

// status?after=REVISION

interface StatusAnswer {
  name: string;
  version: string;
  state: "file" | "recording" | "paused" | "ended" | "crashed";
  start: number;
  whole?: number; // from here on, no flight recorder has dropped anything; not in a report
  end: number;
  settled: number;
  revision: number;
  canPause: boolean;
}

// summary?from&to: what `explain` says. Without a range, it is of the whole of a finished
// recording, and of the last seconds of a live one.

interface SummaryAnswer {
  from: number;
  to: number;
  isRecent: boolean; // it is of the last seconds only
  series: number | null; // the id of the one that was judged
  /** The headline figures: a row for each run, and the last is the one that the page describes. */
  runs: Table;
  processes: List<{pid: number, name: string, host: string}>;
  devices: List<string>;
  verdict?: Verdict; // the run's
  /** Of the worst frames or the GPU's longest idle times, longest first; then of a hang at the end. */
  worst: Verdict[];
  typical?: {frame: number, start: number, end: number};
  ending?: {start: number, end: number}; // the last moments, if it ended badly
  endings: List<string>;
  notes: List<string>;
  wayToCode: string;
  codeCommand: string;
  tables: {hitches: Table, leftovers: Table, gpus: Table, losses: Table};
}

// frames?series&from&to&columns: the rows of `gpuzone frames`, for a chart over time.

interface FramesQuestion extends TimeRange {
  series?: number; // an id; without it, the main series
  columns?: number; // the most groups, up to 4,096; 1,000 without it
}

interface Series { id: number; name: string; pid: number; process: string; count: number }

/** Consecutive frames that begin in one column. The longest is whole, so no hitch is averaged away. */
type FrameGroup = [
  first: number, count: number, start: number, end: number, hitches: number,
  // Of the longest. Its cause is an index in `causes`, and null until it has been worked out.
  frame: number, frameStart: number, duration: number, cause: number | null, isHitch: 0 | 1,
  cpuBusy: number | null, cpuWait: number | null, gpuBusy: number | null,
];

interface FramesAnswer {
  allSeries: Series[];
  series: number | null; // null if there are no frames
  causes: {key: string, title: string}[];
  /** False while frames of the range are missing, or lack their causes: ask again soon. */
  isComplete: boolean;
  progress: number; // the share of the recording that has been worked out, from 0 to 1
  groups: FrameGroup[]; // all that reach into the range
  pauses: [start: number, end: number][]; // of the series' process
  /** Of the frames in the range, as `stats` has them. Absent if there are none. */
  figures?: {count: number, fps: number, low1PercentFps: number, median: number, p95: number,
             p99: number, max: number, hitches: number};
  bins: Bins;
}

// hitch?series&after=NS, or before=NS: the nearest hitch that starts after or before that moment.
// hitch?series&from&to: the range's worst hitch; if it has none, its longest frame.

interface HitchAnswer {
  found: {frame: number, start: number, end: number, isHitch: boolean} | null;
  isComplete: boolean;
}

// frame?series&frame=N, or at=NS: one frame, as `frames` and `explain --frame N` give it.

interface FrameAnswer {
  series: number;
  frame: number;
  start: number;
  end: number;
  isHitch: boolean;
  isProvisional: boolean; // its GPU work or its neighbours may still arrive
  row: Table; // one row, with the columns of `gpuzone frames`
  verdict: Verdict;
}

// tables?from&to: those of `stats` by their keys in its JSON (frames, causes, displays, queues,
// gpu_zones, cpu_zones, slices, locks, pools, counters, functions, blocked, events, losses), and all_shaders.

interface TablesAnswer { from: number; to: number; tables: Record<string, Table> }

// flame?from&to: call stacks, merged from the outermost function.

/** Its children follow it, the heaviest first. What they leave of its weight is its own, but for
 * `leftOut`, which is in children too light to send. Its name and module are indices in `texts`.
 * At depth 0 is a thread, with its process as the module. */
type FlameNode = [depth: number, name: number, module: number, weight: number, samples: number, leftOut: number];

interface Flame {
  kind: string; // "cpu", "blocked", or a program's own
  unit: string; // of the weights: "ns", or any other; may be empty
  weight: number;
  samples: number;
  nodes: FlameNode[];
}

interface FlameAnswer { from: number; to: number; texts: string[]; flames: Flame[] }

// instances?ZONE_KEY&from&to: all zones of one name. This and `find` also take `shader`, the start of
// an id, and `shortest` and `longest`, in ns.

/** A row of `stats`. Each member that a question leaves out matches any. */
interface ZoneKey {
  type: "cpu_zone" | "gpu_zone" | "slice";
  name: string;
  pid?: number;
  kind?: string; // these two of a GPU zone
  queue?: string;
}

/** One zone. `tid` is its thread's, and 0 on a fiber or a queue; `track` names what it lies on. */
interface Instance extends ZoneKey, ZoneRef { pid: number; tid: number; track: string }

interface InstancesAnswer {
  from: number;
  to: number;
  count: number;
  total: number;
  min: number; median: number; p95: number; p99: number; max: number; // 0 if there are none
  bins: Bins;
  slowest: Instance[]; // up to 20
}

// search?text&from&to: the zones whose names hold the text, in any case; the most time first.

interface SearchAnswer { matches: List<ZoneKey & {pid: number, count: number, total: number}> }

// find?after=NS, or before=NS, with ZONE_KEY or `text`: the nearest zone that starts after or
// before that moment. With `end`, `row` and `zone` (the name) of a zone that starts then, it is the
// next or previous one in the order of start, length, row and name, so none is passed over.

interface FindAnswer { found: Instance | null }

// A report's data. The server's page has null in its place.

interface ReportData {
  version: string;
  filter: string; // the filter's options, as they were given
  frameWasChosen: boolean;
  status: StatusAnswer;
  summary: SummaryAnswer;
  frames: FramesAnswer; // of the judged series, in up to 4,096 groups
  frameAnswers: FrameAnswer[]; // of the worst frames, or the chosen one
  flame: FlameAnswer;
  timelines: ReportTimelines;
  diff?: {summary: string, tone: "good" | "warn" | "bad", warnings: List<string>, hasLosses: boolean,
          baseBins: Bins, tableKeys: string[]};
  tables: Record<string, Table>; // as in TablesAnswer, with those of the comparison
  cutTexts: number;
}
