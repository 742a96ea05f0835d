// The answers `timeline` and `zone`, which cli/view/timeline/ writes. Times are whole ns from the
// recording's origin, unless a comment says otherwise.

/**
 * `timeline?from&to&columns[&rows=N][&first=N][&only=KEY]`: what a window shows.
 * At most `rows` (100 unless given) threads, fibers, tracks and locks are drawn, the busiest ones,
 * after skipping `first` of them; and likewise of values, and of frames and queues.
 * `only` names a row that is drawn whatever its place.
 */
interface TimelineAnswer {
    from: number;
    to: number;
    /** What is shorter than this may be merged with its neighbours. 0: nothing is merged. */
    resolution: number;
    /** Some of it comes from the index alone, and rows may be missing. Asking again soon gives a finer answer. */
    isRough: boolean;
    processes: { pid: number; name: string; start: number; end: number }[];
    /** In the order in which to show them. A row with nothing in the window may be missing. */
    rows: TimelineRow[];
    rowsLeftOut: number;
    labels: TimelineLabel[];
    arrows: TimelineArrow[];
    /** While a process recorded nothing. */
    pauses: { pid: number; start: number; end: number }[];
}

type TimelineRowType =
    | "frames" | "display" | "queue" | "unfinished" // work that a queue never finished
    | "thread" | "state" | "samples" // the last two follow the thread of their tid
    | "fiber" | "track" | "lock" | "counter" | "memory" | "gpu_state";

interface TimelineRow {
    /** The same in every answer. Opaque. */
    key: string;
    type: TimelineRowType;
    pid: number;
    tid?: number;
    name: string;
    /** Such as a queue's device and driver. */
    description?: string;
    /**
     * The bars at each depth, outermost first. A lane is sorted by time, and may be empty. What is
     * too deep for 128 lanes (16 of a lock or of unfinished work) merges into runs in the last.
     */
    lanes?: TimelineBar[][];
    /** Instants, messages, samples and dropped frames: bars with no length, unless merged. */
    marks?: TimelineBar[];
    /** Of a counter, memory or a GPU's state. The first may lie before the window. */
    points?: TimelinePoint[];
    unit?: string;
    /** Points are joined by lines, not by steps. */
    isLine?: boolean;
}

/**
 * `start` counts from the answer's `from`, and may be negative: a bar keeps its true ends.
 * `label` is an index in `labels`.
 * `count` is 1 for a zone. Above 1, the bar is a run of that many short zones, which fill `busy`
 * percent of it, and the label is that of the longest. At 0, it is a stretch that holds zones of
 * which nothing more is known yet, at this depth or deeper.
 */
type TimelineBar =
    | [start: number, length: number, label: number]
    | [start: number, length: number, label: number, count: 1, details: BarDetails]
    | [start: number, length: number, label: number, count: number, busy: number];

/** In a report, which cannot ask `zone`, bars carry more of these. */
interface BarDetails {
    /** Of a frame, or of the frame that the display shows. */
    frame?: number;
    /** It was still open at the end of the recording. */
    unfinished?: true;
    /** An instant's or message's own text. */
    text?: string;
    self?: number;
    error?: number;
    args?: ZoneArguments;
}

interface TimelineLabel {
    /** Of a frame, "frame": its number is in the bar's details. */
    name: string;
    /**
     * "zone", "slice", "instant", "message", "fiber_run", "lock_wait", "lock_hold", "frame",
     * "shown", "dropped", "state", "sample", "blocked", "unknown"; or "gpu_" and a GPU zone's kind, as in
     * "gpu_submit", "gpu_pass" and "gpu_draw". A message's name is its severity.
     */
    kind: string;
    /** 0xRRGGBB, if the program chose one. */
    color?: number;
    /** The thread waits here, for the GPU, the display or a lock. */
    isWait?: true;
    file?: string;
    line?: number;
}

/** The values from `time`, which counts from the answer's `from`, until the next point. */
type TimelinePoint =
    | [time: number, value: number]
    | [time: number, last: number, least: number, most: number];

/**
 * Rows are indices in `rows`, and times count from the answer's `from`. At least one end is a bar of
 * its own, and either may lie outside the window. A window too wide to decode has no arrows.
 */
type TimelineArrow = [
    kind: "submit" | "wait" | "flow",
    fromRow: number, fromLane: number, fromTime: number,
    toRow: number, toLane: number, toTime: number,
];

/** What names one zone, in the address, in `zone`, and in the answers `search` and `instances`. */
interface ZoneRef {
    /** A row's key. */
    row: string;
    start: number;
    end: number;
    name: string;
}

/** Numbers that a double cannot hold, and pointers, are strings. */
type ZoneArguments = [key: string, value: string | number | boolean][];

/**
 * `zone?row&start&end&name[&lane]`: the bar or mark of that row and name that is nearest to those
 * times, since the times of a recording in progress may still move a little. `lane` tells apart
 * zones that are alike in all else.
 */
interface ZoneAnswer extends ZoneRef {
    /** As a label's. */
    kind: string;
    pid: number;
    /** The name of its thread, queue or track. */
    rowName: string;
    unfinished?: true;
    /** As in a bar's details. */
    frame?: number;
    /** Of a CPU zone: its time in no child. */
    self?: number;
    /** The names of the zones around it, innermost first. */
    parents?: string[];
    text?: string;
    category?: string;
    location?: { file: string; line: number; function: string };
    args: ZoneArguments;
    /** Innermost first. */
    stack?: { function: string; module: string; file: string; line: number }[];
    /** Of a GPU zone: how far either end may be off, and whether an end had to be moved. */
    error?: number;
    approximate?: true;
    recorded?: { time: number; tid: number; thread: string };
    submitted?: { time: number; tid: number; thread: string };
    /** The other ends of its arrows. */
    links: (ZoneRef & { arrow: "submit" | "wait" | "flow"; isIncoming: boolean; rowName: string })[];
    shader?: {
        id: string; name: string; kind: string; stages: string; entryPoints: string;
        workgroupSize: string;
        statistics: { part: string; name: string; value: number }[];
    };
}

/** What a report holds in place of `timeline`: the whole run first, and then finer windows. */
type ReportTimelines = TimelineAnswer[];
