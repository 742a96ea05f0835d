// Watches game.c while it runs.
import assert from "node:assert/strict";
import {figures, timeText} from "./reading.mjs";
import {gpuzoneJson, pageTest, scratchPath, testProgram, until} from "./rig.mjs";

const same = assert.deepEqual;
const lastFrame = (tab) => tab.run(() => {
  const group = frameChart.groups.at(-1);
  return group ? group.first + group.count - 1 : 0;
});

// Waits until the recording has gone on for a while.
async function seesMore(tab, ns = 1e8) {
  const end = await tab.run(() => run.end);
  await until(() => tab.run(() => run.end), (now) => now > end + ns);
}

pageTest("follows a program, holds, finds its hitch and sees it end", {firefox: true}, async (tab) => {
  const game = await tab.watchGame();
  await tab.shows("#state", ["Recording"]);
  await tab.shows("#headline", /\d FPS/);
  const [first, steps, range] = [await lastFrame(tab), ...await tab.run(() => [history.length, view.range])];
  await until(() => lastFrame(tab), (last) => last > first + 20);
  await until(() => tab.run(() => view.range.to), (to) => to > range.to);
  same(await tab.run(() => history.length), steps);

  await tab.keys(" ");
  await tab.shows("#follow", ["Follow"]);
  const held = await tab.run(() => view.range);
  await game.order("hitch");
  await seesMore(tab, 4e8);
  same(await tab.run(() => view.range), held);

  await tab.press("#follow");
  await game.end();
  await tab.shows("#state", ["Ended"]);
  same(await tab.texts("#follow, #pause, #alerts p"), []);
  const {frames} = gpuzoneJson("frames", game.path);
  await until(() => lastFrame(tab), frames.length);
  await until(() => figures(tab, "run", "frames"), [frames.length.toLocaleString("en-US")]);
  await tab.keys("x");
  await tab.shows("#page-frame .reason", /./);
  const worst = frames[(await tab.run(() => view.frame)) - 1];
  assert(worst.duration_ns >= 300e6);
  same(await figures(tab, "frame", "duration"), [timeText(worst.duration_ns)]);
});

pageTest("pauses, resumes and captures for a time", async (tab) => {
  const game = await tab.watchGame();
  await until(() => lastFrame(tab));
  await tab.press("#pause");
  await tab.shows("#state", ["Paused"]);
  await game.order("hitch");
  await tab.press("#pause", "Resume");
  await tab.shows("#state", ["Recording"]);
  await until(() => tab.run(() => frameChart.answer.pauses.some(([start, end]) => end - start >= 300e6)));

  await tab.press("#bar button", "Capture");
  await tab.page.click("#capture input", {count: 3});
  await tab.page.keyboard.type("0.1\n");
  await tab.shows("#state", ["Paused"]);
  await game.end();
  same(gpuzoneJson("stats", game.path).cpu_zones.map(({name}) => name), ["update"]);
});

pageTest("shows what was open when the program was killed", async (tab) => {
  const game = await tab.watchGame();
  await until(() => lastFrame(tab));
  await game.order("crash");
  await tab.shows("#state", ["Crashed"]);
  await until(() => tab.column("open", "name"), ["save game"]);
});

pageTest("tells of a loss also after the seconds that it judges have passed it", async (tab) => {
  const game = await tab.watchGame();
  await game.order("lose");
  await tab.shows("#alert-losses", "lost");
  const end = await tab.run(() => run.end);
  await until(() => tab.run(() => summary.from), (from) => from > end);
  same([await tab.column("losses", "count"), (await tab.texts("#alert-losses")).length], [["1"], 1]);
});

pageTest("is quiet while nothing changes, and says when its server is gone", async (tab) => {
  const game = await tab.watchGame(), asked = [];
  tab.excused = /Failed to load resource/;
  await tab.press("#pause");
  await tab.shows("#state", ["Paused"]);
  tab.page.on("request", (request) => asked.push(new URL(request.url()).pathname.split("/").at(-1)));
  await until(() => asked.slice(-3), ["status", "status", "status"]);
  game.server.kill("SIGTERM");
  await tab.shows("#state", ["Disconnected"]);
  await tab.shows("#alert-gone", "does not answer");
});

pageTest("asks nothing while it is hidden", async (tab) => {
  const game = await tab.watchGame(), other = await tab.page.browser().newPage();
  await other.bringToFront();
  await until(() => tab.run(() => document.hidden));
  await game.order("hitch");
  await game.end();
  assert(await tab.run(() => isLive()));
  await other.close();
  await tab.page.bringToFront();
  await tab.shows("#state", ["Ended"]);
});

pageTest("waits for a program that has not begun", async (tab) => {
  const recorder = await tab.start("record", "--view", "-o", scratchPath("late.gpuz"), "--",
                                   "sh", "-c", 'read line && exec "$0"', testProgram("viewer_game"));
  await tab.open(recorder.address);
  await tab.shows("#alert-waiting", "Waiting");
  recorder.stdin.write("begin\n");
  await until(() => lastFrame(tab));
  await tab.shows("#state", ["Recording"]);
  same(await tab.texts("#alerts p"), []);
});

pageTest("says when the held time has left the flight recorder", async (tab) => {
  await tab.watchGame("--keep", "200ms");
  await until(() => lastFrame(tab));
  await tab.press("#follow");
  await tab.shows("#alert-rotated", "no longer kept");
  await tab.press("#follow");
  await tab.shows("#alert-rotated", []);
});
