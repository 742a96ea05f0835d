// How long after its end a frame, and a zone in it, is on the page that follows the program, and
// what the server takes meanwhile. Run it with node, after scripts/test. An argument is the seconds.
import {readFileSync} from "node:fs";
import {setTimeout as sleep} from "node:timers/promises";
import {gpuzoneJson, pageTest} from "../../tests/viewer/rig.mjs";

const SECONDS = Number(process.argv[2] ?? 20), WARM_UP_MS = 2000, TARGET_MS = 250, TICKS_PER_SECOND = 100;

// Runs in the page. Notes each picture that has something newer, by the clock of the next picture.
function notePictures() {
  window.pictures = {frames: [], zones: []};
  const note = (list, newest) => newest > (list.at(-1)?.newest ?? 0) &&
    requestAnimationFrame(() => list.push({newest, ms: Date.now()}));
  const look = () => {
    const group = frameChart.groups.at(-1), [sheet] = timeline.store.sheets;
    const thread = sheet?.answer.rows.find((row) => row.type === "thread");
    note(pictures.frames, group ? group.first + group.count - 1 : 0);
    note(pictures.zones, thread ? Math.min(sheet.lane(thread.key, 0).at(-1)?.to ?? 0, timeline.to) : 0);
    requestAnimationFrame(look);
  };
  look();
}

function costOf(pid) {
  const fields = readFileSync(`/proc/${pid}/stat`, "utf8").split(" ");
  const kib = Number(/VmRSS:\s*(\d+)/.exec(readFileSync(`/proc/${pid}/status`, "utf8"))[1]);
  return {seconds: (Number(fields[13]) + Number(fields[14])) / TICKS_PER_SECOND, mib: (kib / 1024).toFixed(0)};
}

function printDelays(title, delays) {
  const sorted = delays.sort((a, b) => a - b), at = (share) => sorted[Math.floor(share * (sorted.length - 1))].toFixed(0);
  const late = (100 * sorted.filter((ms) => ms > TARGET_MS).length / sorted.length).toFixed(1);
  console.log(`${title}, ms: median ${at(0.5)}, p99 ${at(0.99)}, worst ${at(1)}; ${late}% of ${sorted.length} over ${TARGET_MS}`);
}

pageTest("the delay", {firefox: true}, async (tab) => {
  const game = await tab.watchGame();
  await tab.run(notePictures);
  await sleep(WARM_UP_MS);
  const leadMs = Date.now() - Number(process.hrtime.bigint()) / 1e6, fromMs = Date.now();
  await sleep(SECONDS * 500);
  const half = costOf(game.server.pid);
  await sleep(SECONDS * 500);
  const whole = costOf(game.server.pid), toMs = Date.now();
  await sleep(WARM_UP_MS);
  const pictures = await tab.run(() => window.pictures);
  await game.end();

  const originNs = gpuzoneJson("stats", game.path).start_ns;
  const frames = gpuzoneJson("frames", game.path).frames
    .map(({frame, start_ns: start, duration_ns: length}) => ({frame, endNs: start + length - originNs, ms: (start + length) / 1e6 + leadMs}))
    .filter(({ms}) => ms > fromMs && ms < toMs);
  const delaysOf = (list, needs) => frames.map((row) => (list.find(({newest}) => newest >= needs(row))?.ms ?? Infinity) - row.ms);
  printDelays(`${tab.browserName}: a frame in the chart`, delaysOf(pictures.frames, (row) => row.frame));
  // A frame's last zone ends just before it does, and the next 10 ms later.
  printDelays(`${tab.browserName}: a zone in the timeline`, delaysOf(pictures.zones, (row) => row.endNs - 1e6));
  const share = (200 * (whole.seconds - half.seconds) / SECONDS).toFixed(1);
  console.log(`${tab.browserName}: the server takes ${share}% of a core; ${half.mib} MiB halfway, ${whole.mib} at the end`);
});
