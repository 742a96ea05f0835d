"""gpuzone top: its lines against `stats` and `explain`, and its screen in tmux."""

import csv
import json
import re
import shlex
import subprocess
import time
import unittest
from typing import Optional

from running import FROZEN, GPUZONE, PATIENCE_S, RunningCase, tell, until

BLOCKS = "[\u2581-\u2588]"


class Lines(RunningCase):
    def test_a_line_a_second_until_the_program_ends(self) -> None:
        game = self.record_game()
        tell(game, "play")
        top = self.start("top", "game.gpuz")
        assert top.stdout
        self.assertRegex(until(lambda: re.search(".*FPS.*", top.stdout.readline() if top.stdout else ""))[0],
                         r"^ +[\d.]+ s  [\d.]+ FPS, median [\d.]+ ms, longest .*; CPU busy ")
        tell(game, "hitch")
        self.finish_game(game)
        self.assertRegex(top.stdout.read(), r"longest ([3-9]\d\d ms|[\d.]+ s), \d+ hitch")
        self.assertEqual(top.wait(PATIENCE_S), 0)

        rows = [json.loads(line) for line in self.run_command("top", "game.gpuz", "--json").stdout.splitlines()]
        whole = json.loads(self.run_command("stats", "game.gpuz", "--json").stdout)
        self.assertEqual([row["start_ns"] for row in rows], list(range(whole["start_ns"], whole["end_ns"], 10**9)))
        self.assertEqual(max(row["max_ns"] or 0 for row in rows), whole["frames"][0]["max_ns"])
        first = ["game.gpuz", "--json", "--to", "1s"]
        frames = json.loads(self.run_command("stats", *first).stdout)["frames"][0]
        verdict = json.loads(self.run_command("explain", *first).stdout)["verdicts"][0]
        self.assertEqual(
            [rows[0][key] for key in ("frames", "fps", "median_ns", "cpu_busy_ns", "cause")],
            [frames["count"], frames["fps"], frames["median_ns"], frames["cpu_busy_ns"] // frames["count"],
             verdict["cause"]])
        table = csv.DictReader(self.run_command("top", "game.gpuz", "--csv").stdout.splitlines())
        self.assertEqual([int(row["frames"]) for row in table], [row["frames"] for row in rows])

    def test_lines_go_on_while_it_is_paused(self) -> None:
        game = self.record_game("--paused")
        tell(game, "play")
        top = self.start("top", str(game.pid))
        assert top.stdout
        self.assertRegex(top.stdout.readline(), r" s  paused\n")

    def test_a_second_within_a_pause_has_no_verdict(self) -> None:
        events = [{"type": "process", "name": "game", "start_ns": 0, "end_ns": 3 * 10**9},
                  {"type": "pause", "start_ns": 10**9 // 2, "end_ns": 5 * 10**9 // 2}]
        (self.folder / "run.jsonl").write_text("".join(json.dumps({"pid": 1} | event) + "\n" for event in events))
        rows = [json.loads(line) for line in self.run_command("top", "run.jsonl", "--json").stdout.splitlines()]
        self.assertEqual([row["state"] for row in rows], ["file", "paused", "file"])
        self.assertIsNone(rows[1]["cause"])
        self.assertIn("in a pause", self.run_command("explain", "run.jsonl", "--frame", "9", status=2).stderr)

    def test_gpu_work_state_and_losses(self) -> None:
        self.assertRegex(self.run_command("top", str(FROZEN / "gpu_state.gpuz")).stdout, r"\d+ MHz, \d+ W")
        trace = str(FROZEN / "version-1.gpuz")
        stats = json.loads(self.run_command("stats", trace, "--json").stdout)
        last = json.loads(self.run_command("top", trace, "--json").stdout.splitlines()[-1])
        self.assertEqual(last["lost"], sum(loss["count"] for loss in stats["losses"]))
        self.assertGreater(last["lost"], 0)

    def test_a_loss_outlasts_its_second(self) -> None:
        game = self.record_game()
        tell(game, "lose")
        tell(game, "play")
        time.sleep(2.5)
        self.finish_game(game)
        rows = [json.loads(line) for line in self.run_command("top", "game.gpuz", "--json").stdout.splitlines()]
        self.assertEqual(rows[-1]["lost"], 1)

    def test_bad_usage_names_the_cause(self) -> None:
        self.assertIn("one trace or process id", self.run_command("top", status=2).stderr)
        self.assertIn("missing.gpuz", self.run_command("top", "missing.gpuz", status=2).stderr)


class Screen(RunningCase):
    def tmux(self, *arguments: str) -> str:
        return subprocess.check_output(
            ["tmux", "-u", "-f", "/dev/null", "-S", str(self.folder / "tmux"), *arguments],
            cwd=self.folder, env=self.variables | {"SHELL": "/bin/sh"}, encoding="utf-8")

    def show(self, name: str) -> None:
        command = f'trap : INT; {shlex.join([GPUZONE, "top", name])}; echo "status $?"; exec cat'
        self.tmux("new-session", "-d", "-x", "100", "-y", "30", command)
        self.addCleanup(self.tmux, "kill-server")

    def screen_with(self, pattern: str) -> str:
        def look() -> Optional[str]:
            screen = self.tmux("capture-pane", "-p")
            return screen if re.search(pattern, screen, re.DOTALL) else None

        return until(look)

    def test_it_follows_resizes_pauses_and_quits(self) -> None:
        game = self.record_game()
        tell(game, "play")
        self.show(str(game.pid))
        self.screen_with(rf"^recording, at \d+ s  viewer_game  game.gpuz.*FPS.*{BLOCKS}.*CPU busy.*zone +update")
        tell(game, "hitch")
        self.screen_with(r"Hitch at [\d.]+ s: [^\n]*load level|longest ([3-9]\d\d ms|[\d.]+ s)")
        for width, height in [(40, 12), (10, 3), (2, 1), (160, 50)]:
            self.tmux("resize-window", "-x", str(width), "-y", str(height))
            # The keys are on the last line, and the newest frames at the right edge.
            self.screen_with(rf"^([^\n]*\n){{{height - 1}}}q[^\n]*\n$")
            if width >= 40:
                self.screen_with(rf"\n[^\n]{{{width - 1}}}{BLOCKS}\n")
        self.tmux("send-keys", "p")
        self.screen_with("^paused.*p resume")
        self.tmux("send-keys", "p")
        self.screen_with("^recording.*p pause")
        tell(game, "crash")
        self.screen_with("^crashed")
        self.tmux("send-keys", "q")
        self.screen_with(r"^status 0\s*$")

    def test_names_stay_text_and_ctrl_c_restores_the_terminal(self) -> None:
        lines = (FROZEN / "shaders.jsonl").read_text().splitlines()
        events = [json.loads(line) for line in lines]
        for event in events:
            if event["type"] == "gpu_zone":
                event["name"] = "\x1b[2J\u65e5\u672c %s\n" + "long " * 50
        (self.folder / "names.jsonl").write_text("".join(json.dumps(event) + "\n" for event in events))
        self.show("names.jsonl")
        screen = self.screen_with(r"^file, all.*GPU time.*\\x1b\[2J\u65e5\u672c %s\\x0along.*q quit")
        self.assertNotRegex(screen.split("GPU time")[1], r"\n ?l?o?ng")
        self.tmux("send-keys", "C-c")
        self.screen_with(r"^(\^C)?status 0\s*$")


if __name__ == "__main__":
    unittest.main(verbosity=2)
