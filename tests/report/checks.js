// Uses each report as a reader would. test_report.c puts them in frames named after these checks;
// traces.h says what they hold.
"use strict";
let page;

const one = (selector) => page.document.querySelector(selector);
const all = (selector) => [...page.document.querySelectorAll(selector)];
const texts = (selector) => all(selector).map((node) => node.textContent);
const column = (table, key) => texts(`[data-table=${table}] [data-key=${key}]`);
const sections = () => all("section").map((node) => node.id);
const press = (selector, text) => all(selector).find((n) => n.textContent.startsWith(text)).click();
const figure = (label) =>
  all(".figure").find((node) => node.lastChild.textContent === label).firstChild.textContent;
const TIMELINE = "#timelines canvas";
const sortBy = (table, heading) => press(`[data-table=${table}] th button`, heading);
const selected = (chart = "#timelines") => texts(`${chart} .details span`);
const sides = (label) => [...all(".runs tbody tr").find((row) => row.firstChild.textContent === label)
  .querySelectorAll("td")].map((cell) => cell.textContent);

function search(section, text) {
  one(`${section} input`).value = text;
  one(`${section} input`).dispatchEvent(new page.Event("input"));
}

function type(selector, ...keys) {
  for (const key of keys) one(selector).dispatchEvent(new page.KeyboardEvent("keydown", {key}));
}

function same(found, wanted) {
  const [a, b] = [found, wanted].map((value) => JSON.stringify(value));
  if (a !== b) throw new Error(`${a}, not ${b}`);
}

function holds(selector, part) {
  const text = texts(selector).join(" ");
  if (!text.includes(part)) throw new Error(`${selector} lacks ${part}: ${text.slice(0, 600)}`);
}

function send(selector, type, x, y, more) {
  const box = one(selector).getBoundingClientRect();
  const Event = type === "wheel" ? page.WheelEvent : page.PointerEvent;
  one(selector).dispatchEvent(new Event(type, {clientX: box.left + x, clientY: box.top + y, ...more}));
}

function tap(selector, x, y) {
  for (const step of ["pointerdown", "pointerup", "click"]) send(selector, step, x, y, {pointerType: "touch"});
}

function redColumns(selector) {
  const {width, height} = one(selector), {data} = one(selector).getContext("2d").getImageData(0, 0, width, height);
  return [...Array(width * height).keys()].filter((i) => data[4 * i] > data[4 * i + 1] + 120).map((i) => i % width);
}

// The tips that a pointer finds on a canvas, by their first lines, with where each was first seen.
function sweep(selector, {ys, step = 30}) {
  const found = new Map(), {clientWidth, clientHeight} = one(selector);
  for (const y of ys ?? Array.from({length: clientHeight / 16}, (_, i) => 16 * i + 12)) {
    for (let x = 0; x < clientWidth; x += step) {
      send(selector, "pointermove", x, y);
      const [name, ...lines] = texts("#tip:not([hidden]) div");
      if (name && !found.has(name)) found.set(name, {x, y, lines});
    }
  }
  return found;
}

const checks = {
  shows_the_verdict_and_figures() {
    same(sections(), ["verdict", "frames", "timelines", "zones", "resources", "contents"]);
    same(texts("#verdict .title"), ["CPU-bound", "CPU-bound"]);
    same(texts("#verdict h3").slice(0, 2), ["The run", "Its worst frame"]);
    same(["duration", "frames", "median frame", "longest frame", "hitches", "GPU busy"].map(figure),
         ["1.03 s", "100", "10.0 ms", "40.0 ms", "1", "29.1%"]);
    same(column("gpu_zones", "name"), ["light", "shadow"]);
    same(column("gpu_zones", "total_ns"), ["200 ms", "100 ms"]);
    holds(".timeline-view .heading", "Frame 40");
    holds(".timeline-view .reason", "update");
    same(texts(".left-out"), []);
  },

  shows_shaders_findings_and_state() {
    const name = "<img src=x>blur";
    holds("#verdict .reason", `dearest shader is '${name}' (b100000000aa)`);
    same(texts("#verdict .findings li").map((text) => /spills|throttled|late/.exec(text)?.[0]),
         ["spills", "throttled", "late"]);
    same(texts("#verdict [data-table=shaders] [data-key=duration_ns]"), ["7.00 ms", "3.00 ms"]);
    same(["name", "gpu_ns", "spills", "occupancy"].map((key) => column("all_shaders", key)),
         [[name, "sky"], ["280 ms", "120 ms"], ["12", "-"], []]);
    same(["clock_mhz", "throttled_share", "memory", "power_watts"].map((key) => column("gpus", key)),
         [["800"], ["100.0%"], ["1.00 GiB of 8.00 GiB"], []]);
    holds("#way-to-code code", "--name b100000000aa --dump");
    same(texts("#way-to-code code").map((command) => command.includes("/")), [false]);
    same(all("img"), []);
  },

  compares_shaders_and_warns() {
    holds("#diff.warn .left-out", "another device");
    same(column("changed_shaders", "name"), ["blur"]);
  },

  sorts_and_searches_tables() {
    same(column("cpu_zones", "name"), ["draw", "audio", "update"]);
    sortBy("cpu_zones", "max");
    same(column("cpu_zones", "max_ns"), ["31.0 ms", "6.00 ms", "3.00 ms"]);
    sortBy("cpu_zones", "max");
    same(column("cpu_zones", "name"), ["audio", "draw", "update"]);
    sortBy("cpu_zones", "zone");
    sortBy("cpu_zones", "zone");
    same(column("cpu_zones", "name"), ["update", "draw", "audio"]);
    same(texts("[aria-sort=descending]"), ["zone"]);
    search("#zones", "AUD");
    same(texts("#zones [data-key=name]"), ["audio"]);
  },

  draws_frame_times() {
    const canvas = "#over-run canvas", hitch = sweep(canvas, {ys: [99], step: 5}).get("Frame 40: 40.0 ms");
    same(hitch.lines, ["a hitch: CPU-bound", "CPU busy 40.0 ms", "CPU wait 0 ns", "GPU busy 3.00 ms"]);
    const reds = redColumns(canvas);
    same(reds.length > 0 && reds.every((x) => Math.abs(x - hitch.x) < 15), true);
    same(["cause", "count", "excess_ns", "worst_frame"].map((key) => column("hitches", key)),
         [["CPU-bound"], ["1"], ["30.0 ms"], ["40"]]);
    same([column("causes", "name"), column("causes", "count")], [["CPU-bound"], ["100"]]);
    same([...sweep("#histogram canvas", {ys: [99], step: 4}).values()].map((tip) => tip.lines[0]),
         ["99 frames (99.0%)", "1 frame (1.0%)"]);
    press(".tabs button", "Typical");
    send(canvas, "click", hitch.x, hitch.y);
    holds(".tabs [aria-pressed=true]", "Frame 40");
    one("#over-run .zoom-in").click();
    same(texts("#over-run .range"), ["frames 20 to 70"]); // frame 40 stays where it was
  },

  marks_no_hitch_at_a_change_of_scene() {
    same([figure("hitches"), column("frames", "hitch_count")], ["0", ["0"]]);
    same([redColumns("#over-run canvas"), redColumns("#histogram canvas")], [[], []]);
  },

  zooms_and_moves_a_timeline() {
    const range = () => one("#timelines .range").textContent;
    press(".tabs button", "Typical");
    const whole = range(), bars = sweep(TIMELINE, {}), {x, y, lines} = bars.get("light");
    same(whole, "-1.7 ms to 11.7 ms (13.3 ms)");
    same(lines, ["pass, 2.00 ms", "at 3.00 ms", "began 2.00 ms after its submit"]);
    same(bars.get("draw").lines, ["CPU zone, 6.00 ms", "at 1.00 ms"]);
    one("#timelines .zoom-in").click();
    same(range(), "1.67 ms to 8.33 ms (6.67 ms)");
    one("#timelines .zoom-reset").click();
    same(range(), whole);
    send(TIMELINE, "wheel", x, y, {deltaY: -100});
    same(range(), whole);
    send(TIMELINE, "wheel", x, y, {deltaY: -100, ctrlKey: true});
    holds("#timelines .range", "(6.67 ms)");
    send(TIMELINE, "dblclick", x + 5, y);
    same(range(), "2.90 ms to 5.10 ms (2.20 ms)");
    type(TIMELINE, "ArrowRight");
    same(range(), "3.34 ms to 5.54 ms (2.20 ms)");
    send(TIMELINE, "pointerdown", x, y);
    send(TIMELINE, "pointermove", x + 5000, y, {buttons: 1});
    same(range(), "-1.67 ms to 533 us (2.20 ms)");
  },

  applies_filters() {
    holds("header", "only --frames 50-59 --name sh*");
    same([figure("frames"), figure("longest frame")], ["10", "10.0 ms"]);
    same(texts("#zones [data-key=name]"), ["shadow"]);
    same(texts("#verdict .title"), ["CPU-bound"]);
  },

  draws_a_chosen_frame() {
    holds(".tabs [aria-pressed=true]", "Frame 7");
  },

  compares_two_traces() {
    same(sections()[0], "diff");
    holds("#diff.bad .title", "Regression");
    same(["path", "base_cost_ns", "new_cost_ns", "change"].map((key) => column("slower", key)),
         [["graphics", "light"], ["3.00 ms", "2.00 ms"], ["4.00 ms", "3.00 ms"], ["+33.3%", "+50.0%"]]);
    same(column("gpu_zones", "total_ns"), ["300 ms", "100 ms"]);
    same(texts(".runs thead th"), ["Base", "New"]);
    same(["file", "frames", "median frame", "GPU busy"].map(sides),
         [["trace0.gpuz", "trace1.gpuz"], ["100", "100"], ["10.0 ms", "10.0 ms"], ["29.1%", "38.8%"]]);
    same(texts("h2.run-heading"), ["The new run: trace1.gpuz"]);
  },

  shows_a_crash_and_losses() {
    same(sections().slice(0, 2), ["ending", "losses"]);
    holds("#ending", "load level");
    holds("#ending", "last pass");
    same(column("losses", "count").includes("7"), true);
    holds(".tabs [aria-pressed=true]", "The end");
    const bars = sweep(TIMELINE, {});
    same(bars.get("load level").lines[0], "CPU zone, unfinished after 5.00 ms");
    same(bars.get("last pass").lines[0], "pass, unfinished after 5.00 ms");
  },

  shows_idle_time_without_frames() {
    same(sections().includes("frames"), false);
    same(figure("GPU busy"), "66.7%");
    holds(".tabs [aria-pressed=true]", "GPU idle at 50.0 ms");
    same(sweep(TIMELINE, {}).get("read input").lines[0], "CPU zone, 50.0 ms");
  },

  shows_a_cpu_only_trace() {
    same(sections(), ["verdict", "timelines", "zones", "contents"]);
    same(sweep(TIMELINE, {}).get("solve").lines[0], "CPU zone, 20.0 ms");
  },

  says_that_a_trace_is_empty() {
    holds("#verdict", "no zones or frames");
    same(all("canvas").length, 0);
  },

  keeps_names_as_text() {
    const name = "</scr" + "ipt><!" + "--<script><img src=x>&amp;\"'\\{{DATA}}\\x1b[31m\\xe2\\x80\\xae";
    same(texts("h1"), [name]);
    same(column("cpu_zones", "name"), [name]);
    same(column("new", "path").includes(name), true);
    same(sweep(TIMELINE, {step: 300}).has(name), true);
    same([all("script").length, all("img").length], [2, 0]);
  },

  keeps_the_hitch_of_a_long_run() {
    same(figure("frames"), "50,000");
    holds("#frames", "longest of 16 frames");
    same(sweep("#over-run canvas", {ys: [99], step: 3}).has("Frame 31234: 40.0 ms"), true);
    holds(".timeline-view .left-out", "zones, the shortest");
    const [{bars, barsLeftOut}] = JSON.parse(one("#data").textContent).timelines;
    const LONG_BARS = 2 * (7 + 1 + 7); // a frame and its tick, with seven on either side
    same(bars.length + barsLeftOut, 30000 + LONG_BARS);
    same(bars.filter((bar) => bar[4] >= 1e6).length, LONG_BARS);
  },

  says_what_was_left_out() {
    holds("[data-table=cpu_zones] .left-out", "of 2,400 rows. Sorting and search do not see them");
    holds(".timeline-view .left-out", "least busy tracks");
    holds("footer", "very long names");
    same(column("cpu_zones", "name")[0].slice(-5), "<<...");
    same(page.document.documentElement.scrollWidth <= page.innerWidth, true);
  },

  calls_equal_runs_good() {
    holds("#diff.good .title", "No regression");
  },

  says_that_nothing_was_compared() {
    holds("#diff.warn .title", "Nothing was compared");
    same(one("#diff").textContent.includes("No regression"), false);
    same(sides("frames"), ["100", "-"]);
  },

  says_that_the_new_run_hung() {
    holds("#diff.bad .title", "hung or was killed, on the new side");
    same(one("#diff").textContent.includes("No regression"), false);
    same(sides("ending"), ["clean", "not clean"]);
  },

  says_that_the_base_run_hung() {
    holds("#diff.warn .title", "hung or was killed, on the base side");
    same(sections().includes("ending"), false);
  },

  keeps_open_zones_in_sight_of_a_deep_queue() {
    same(column("open", "name"), ["load level", "wait for GPU"]);
    holds(".tabs [aria-pressed=true]", "The end29.0 ms"); // from two frames before the first submit
    const bars = sweep(TIMELINE, {step: 20});
    same(bars.get("wait for GPU").lines[0], "CPU zone, unfinished after 1.00 ms");
    same(bars.get("pass 0").lines[0], "pass, unfinished after 9.00 ms");
    same(bars.get("pass 0").lines[1].startsWith("the first of 300 was submitted at"), true);
    same(bars.get("all other names").lines[1].startsWith("the first of 6,900 was"), true);
    // What finished is on another track than what was submitted before it ran.
    const tracks = ["done", "pass 0"].map((name) => {
      tap(TIMELINE, bars.get(name).x, bars.get(name).y);
      return selected().at(-1);
    });
    same(tracks, ["on graphics", "on in flight: graphics"]);
  },

  sorts_and_searches_every_row() {
    same(texts("#zones .left-out"), []);
    sortBy("cpu_zones", "count");
    same(column("cpu_zones", "name")[0], "zone 4999");
    search("#zones", "zone 4998");
    same(column("cpu_zones", "total_ns"), ["2.00 us"]);
    search("#zones", "absent");
    same(texts("#zones .no-match:not([hidden])"), ["No row matches."]);
    search("#zones", "");
    press("#zones .more", "Show 500 more of 5,000");
    same(column("cpu_zones", "name").length, 515);
  },

  // "light" begins at 3 ms, and was submitted at 1 ms.
  draws_the_submit_line_from_its_true_time() {
    press(".tabs button", "Typical");
    const {x, y} = sweep(TIMELINE, {}).get("light"), pen = one(TIMELINE).getContext("2d");
    const LEFT = 190, width = one(TIMELINE).clientWidth - LEFT;
    let start, end;
    pen.moveTo = (...point) => (start = point);
    pen.lineTo = (...point) => (end = point);
    const near = (a, b) => same(Math.abs(a - b) < 0.5 ? b : a, b);
    tap(TIMELINE, x, y);
    near(start[0], LEFT + (width * (1 + 10 / 6)) / (10 + 20 / 6));
    const threadY = start[1];
    type(TIMELINE, "Enter"); // shows 2.9 ms to 5.1 ms, and so the last twentieth of the line
    near(start[0], LEFT);
    near(start[1], end[1] - (end[1] - threadY) / 20);
  },

  keeps_the_headline_under_a_pattern() {
    same(["duration", "frames", "hitches", "GPU busy"].map(figure), ["1.03 s", "100", "1", "29.1%"]);
    same(column("queues", "busy_share"), ["29.1%"]);
    same(texts("#zones [data-key=name]"), ["shadow"]);
  },

  reaches_zones_by_keyboard() {
    const after = (...keys) => (type(TIMELINE, ...keys), selected()[0]);
    press(".tabs button", "Typical");
    same(all("canvas").map((canvas) => canvas.tabIndex), [0, 0, 0]);
    same(after("Enter").startsWith("frame "), true);
    same([after("ArrowDown"), after("ArrowRight"), after("ArrowLeft", "ArrowLeft")], ["draw", "audio", "update"]);
    same([after("PageDown"), after("ArrowRight")], ["shadow", "light"]);
    same(selected(), ["light", "pass, 2.00 ms", "at 3.00 ms", "began 2.00 ms after its submit", "on graphics"]);
    same(one("#timelines .details").ariaLive, "polite");
    same(after("Enter", "ArrowLeft"), "shadow");
    type(TIMELINE, "Escape");
    same(selected(), []);

    type("#over-run canvas", "Enter", "ArrowLeft", "ArrowLeft");
    same(selected("#over-run")[0], "Frame 38: 10.0 ms");
    type("#over-run canvas", "ArrowDown", "Enter");
    holds(".tabs [aria-pressed=true]", "Frame 40");
    type("#histogram canvas", "Enter", "ArrowRight");
    same(selected("#histogram")[1], "1 frame (1.0%)");
  },

  reaches_zones_and_cut_names_by_touch() {
    const name = one("[data-table=cpu_zones] button.name"), prefix = name.textContent.replace(/draw$/, "");
    const isCut = () => name.firstChild.scrollWidth > name.firstChild.clientWidth;
    same([prefix.length, name.tabIndex, isCut()], [90, 0, true]);
    name.click();
    same([isCut(), name.ariaExpanded], [false, "true"]);

    press(".tabs button", "Typical");
    const {x, y} = sweep(TIMELINE, {step: 10}).get(`${prefix}light`);
    tap(TIMELINE, x, y);
    send(TIMELINE, "pointerleave", x, y, {pointerType: "touch"});
    same([selected()[0], selected().at(-1)], [`${prefix}light`, `on ${prefix}graphics`]);
    one("#timelines [aria-label='Earlier zone']").click();
    same(selected()[0], `${prefix}shadow`);
    tap(TIMELINE, 50, y - 19);
    same(selected(), [`${prefix}graphics`]);
  },

  draws_deep_threads() {
    const canvas = one(TIMELINE), scroller = one(".timeline");
    same([canvas.clientHeight < page.innerHeight, scroller.scrollHeight > 64 * 64 * 19], [true, true]);
    same(texts(".timeline-view .left-out"), []);
    same(sweep(TIMELINE, {step: 400}).has("diffuse"), true);
    type(TIMELINE, "Enter", ...Array(64).fill("PageDown"), ...Array(63).fill("ArrowDown"));
    same([selected()[0], selected().at(-1)], ["level 63", "on worker 63"]);
    const {x, y} = sweep(TIMELINE, {step: 700}).get("level 62"), ratio = page.devicePixelRatio;
    same(canvas.getContext("2d").getImageData(x * ratio, y * ratio, 1, 1).data[3], 255);
  },

  keeps_the_busiest_of_many_fibers() {
    press(".tabs button", "Whole run");
    holds(".timeline-view .left-out", "those of the 199,922 least busy tracks");
    type(TIMELINE, "Enter", "PageDown");
    same([selected()[0], selected().at(-1)], ["finish", "on main"]);
  },

  fits_long_names() {
    holds("[data-key=detail]", "deferred_pipeline.cpp:1234");
    for (const tab of all(".tabs button")) {
      tab.click();
      type(TIMELINE, "Enter", "ArrowDown");
      same(page.document.documentElement.scrollWidth <= page.innerWidth, true);
      // Text that has been squeezed has few letters on each of its lines.
      const walker = page.document.createTreeWalker(page.document.body, NodeFilter.SHOW_TEXT);
      while (walker.nextNode()) {
        const range = page.document.createRange(), text = walker.currentNode.data;
        range.selectNode(walker.currentNode);
        const lines = new Set([...range.getClientRects()].map((box) => box.top)).size;
        if (lines > 1 + Math.ceil(text.length / 15)) throw new Error(`${lines} lines: ${text}`);
      }
    }
  },
};

onload = () => {
  for (const frame of document.querySelectorAll("iframe")) {
    let result = "passed";
    page = frame.contentWindow;
    page.onerror = (message) => (result = message);
    try {
      checks[frame.id.replace(/_at_\d+$/, "")]();
      for (const tab of all(".tabs button")) tab.click();
      holds("footer", "gpuzone");
    } catch (error) {
      result = error.stack.replaceAll("\n", " ");
    }
    document.querySelector("pre").append(`\n${frame.id}: ${result}`);
  }
};
