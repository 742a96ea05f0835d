"""The figures that the server and a report give of a finished trace, against the commands' JSON."""

import json
import os
import re
import subprocess
import unittest
from typing import Any

from agreement import Agreement, Json, ask, complete, groups_of
from running import BUILD, FROZEN, RunningCase

IS_LONG = bool(os.environ.get("GPUZONE_TEST_LONG"))
LONG_RUN = str(BUILD / "tests/bin/long_run")
HITCHES = BUILD / "samples/hitches/hitches"


def data_of(page: str) -> Json:
    match = re.search(r'id="data"[^>]*>(.*?)</script>', page, re.S)
    assert match
    return dict(json.loads(match[1]))


class Finished(RunningCase):
    def agreement(self, trace: str, *options: str) -> Agreement:
        return Agreement(self, self.view(trace, *options), trace, *options)

    def generated(self, kind: str) -> str:
        """One of tests/report/traces.h."""
        path = str(self.folder / f"{kind}.gpuz")
        subprocess.run([BUILD / "tests/bin/viewer_trace", kind, path], check=True)
        return path

    def written(self, events: list[Json]) -> str:
        process = {"type": "process", "name": "game", "pid": 1, "start_ns": 0, "end_ns": 10**9}
        (self.folder / "run.jsonl").write_text("".join(json.dumps({"pid": 1} | e) + "\n" for e in [process, *events]))
        return "run.jsonl"

    def test_frozen_traces(self) -> None:
        # Of the commands, only `stats` applies the pattern that a cut was made with.
        every = [path.name for path in sorted(FROZEN.iterdir()) if path.stem != "cut"]
        for name in every if IS_LONG else ["version-1.gpuz", "blocked-sample.gpuz", "display.jsonl"]:
            with self.subTest(name):
                self.agreement(str(FROZEN / name)).check_all()

    def test_generated_traces(self) -> None:
        more = ["COMPUTE", "CPU_ONLY", "EMPTY", "HUNG_GAME", "LONG_NAMES", "MANY_NAMES", "TWO_SCENES"]
        for kind in ["SHADED_GAME", "HOSTILE", *(more if IS_LONG else [])]:
            with self.subTest(kind):
                self.agreement(self.generated(kind)).check_all()

    def test_the_known_hitch_is_found_and_blamed(self) -> None:
        server = self.view(self.generated("GAME"))
        found = complete(server, "hitch")["found"]
        self.assertEqual((found["frame"], found["end"] - found["start"]), (40, 40_000_000))
        verdict = ask(server, "frame", at=found["end"] - 1)["verdict"]
        self.assertEqual((verdict["frame"], verdict["cause"], verdict["culprit"]), (40, "cpu", "update"))

    def test_a_crash_has_its_ending(self) -> None:
        agreement = self.agreement(self.generated("CRASHED_GAME"))
        summary = agreement.check_summary()
        self.assertIn("load level", json.dumps(summary["tables"]["leftovers"]))
        self.assertGreater(summary["tables"]["losses"]["rowCount"], 0)
        self.assertEqual(summary["ending"]["end"], ask(agreement.server, "status")["end"])

    def test_many_frames_are_grouped_without_losing_one(self) -> None:
        # More than one of the history's volumes, so that its summaries are used.
        count, ends = 70_000, [0]
        for number in range(1, count + 1):
            ends.append(ends[-1] + (50_000 if number % 9973 == 0 else 9000 + number * 7919 % 2000))
        frames = [{"type": "frame", "name": "frame", "start_ns": a, "end_ns": b} for a, b in zip(ends, ends[1:])]
        agreement = self.agreement(self.written(frames))
        self.assertEqual(agreement.check_frames()["figures"]["hitches"], count // 9973)
        agreement.check_frames((ends[30_000] + 5, ends[69_000]))

    def test_windows_of_a_long_recording(self) -> None:
        # Large enough that a range is read through the index.
        self.run_command("record", "-o", "run.gpuz", "--", LONG_RUN, "600000", "details", "memory")
        agreement = self.agreement("run.gpuz")
        end = ask(agreement.server, "status")["end"]
        within = (end // 2, end // 2 + end // 10)
        self.assertGreater(agreement.check_tables(within)["pools"]["rowCount"], 0)
        agreement.check_zones(within)
        agreement.check_some_frames()

    def test_steps_are_frames(self) -> None:
        agreement = self.agreement(self.generated("GAME"), "--step", "draw")
        self.assertEqual([series["name"] for series in agreement.check_frames()["allSeries"]], ["step"])
        agreement.check_some_frames()

    def test_series_of_several_processes(self) -> None:
        self.run_command("record", "-o", "run.gpuz", "--", "sh", "-c", '"$0" 20000; "$0" 30000', LONG_RUN)
        agreement = self.agreement("run.gpuz")
        answer = agreement.check_frames()
        self.assertEqual(sorted(series["count"] for series in answer["allSeries"]), [20, 30])
        self.assertEqual(answer["figures"]["count"], 30)
        self.assertEqual(agreement.check_summary()["series"], answer["series"])
        agreement.check_some_frames()

    def test_find_passes_over_no_zone_that_starts_with_another(self) -> None:
        zones = [(100, 900, "Äb outer", 1), (100, 500, "äB x", 1), (100, 500, "äB x", 2), (100, 500, "äB y", 3),
                 (600, 700, "other", 1), (900_000_000, 900_000_001, "far äb", 2)]
        server = self.view(self.written([
            {"type": "cpu_zone", "name": name, "tid": tid, "start_ns": start, "end_ns": end}
            for start, end, name, tid in zones]))
        wanted = [zone for zone in zones if zone[2] != "other"]
        for direction, edge, order in (("after", 0, 1), ("before", 10**9, -1)):
            seen: list[tuple[Any, ...]] = []
            place: Json = {direction: edge}
            while found := ask(server, "find", text="äb", **place)["found"]:
                seen.append((found["start"], found["end"], found["name"], found["tid"]))
                place = {direction: found["start"], "end": found["end"], "row": found["row"], "zone": found["name"]}
            self.assertEqual(seen, wanted[::order])
        self.assertEqual(ask(server, "find", text="äb", after=100)["found"]["name"], "far äb")
        self.assertEqual(ask(server, "search", text="ÄB")["matches"]["count"], 4)
        self.assertIsNone(ask(server, "find", text="none", after=0)["found"])
        self.assertEqual(ask(server, "instances", text="", shortest=100, longest=400)["count"], 4)

    def test_a_zone_that_spans_a_pause_leaves_it_out(self) -> None:
        agreement = self.agreement(self.written([
            {"type": "pause", "start_ns": 2000, "end_ns": 9000},
            {"type": "gpu_zone", "name": "epoch", "kind": "zone", "queue": "main", "start_ns": 1000, "end_ns": 9500}]))
        self.assertEqual(ask(agreement.server, "instances", name="epoch")["total"], 1500)
        self.assertEqual(agreement.command("stats")["gpu_zones"][0]["total_ns"], 1500)

    def test_a_shader_leads_to_its_zones(self) -> None:
        agreement = self.agreement(self.generated("SHADED_GAME"))
        for shader in agreement.command("shaders")["shaders"]:
            answer = ask(agreement.server, "instances", shader=shader["id"][:8])
            self.assertEqual((answer["count"], answer["total"]), (shader["calls"], shader["gpu_ns"]))

    def test_a_huge_tree_of_stacks_keeps_its_weight_and_a_late_hot_stack(self) -> None:
        stacks = [[f"{depth} of {i}" for depth in range(40)] for i in range(3000)] + [["hot", "main"]] * 200
        answer = self.agreement(self.written([
            {"type": "sample", "tid": 1, "time_ns": i, "weight": 3, "stack": [{"function": f} for f in stack]}
            for i, stack in enumerate(stacks)])).check_flame()
        nodes = answer["flames"][0]["nodes"]
        self.assertLessEqual(len(nodes), 12_000)
        self.assertEqual([(node[0], answer["texts"][node[1]], node[3]) for node in nodes[1:3]],
                         [(1, "main", 600), (2, "hot", 600)])
        self.assertEqual(nodes[0][5] + sum(node[3] for node in nodes if node[0] == 1), 3 * len(stacks))

    def test_a_slow_answer_is_the_same_the_second_time(self) -> None:
        server = self.view(self.generated("HOSTILE"))
        questions = ["summary", "tables", "flame", "tables?to=50000000", "instances?text=script"]
        first = [server.ask(question).body for question in questions]
        self.assertEqual([server.ask(question).body for question in questions], first)
        self.assertEqual(len(set(first)), len(questions))

    def test_bad_questions_get_their_reasons(self) -> None:
        server = self.view(self.generated("GAME"))
        complete(server, "frames")
        for question, reason in {
            "frames?columns=0": "'columns' must be", "frames?series=9": "no series 9",
            "frames?from=2&to=1": "lies after", "frame": "which frame", "frame?frame=101": "no frame 101",
            "frame?at=-5": "no frame at", "hitch?after=x": "'after' must be", "search": "which zones",
            "instances?name=a&type=b": "'type' must be", "tables?to=1e9": "'to' must be",
        }.items():
            reply = server.ask(question)
            self.assertNotEqual(reply.status, 200, question)
            self.assertIn(reason, json.loads(reply.body)["error"])
        far = (2**53 - 1, 2**53)
        self.assertEqual(ask(server, "frames", far)["groups"], [])
        self.assertEqual(ask(server, "instances", far, name="update")["count"], 0)
        self.assertEqual(len(groups_of(ask(server, "frames", (-(2**53), 2**53), columns=2))), 1)

    def test_a_report_holds_the_servers_answers(self) -> None:
        for trace in (self.generated("SHADED_GAME"), str(FROZEN / "blocked-sample.gpuz")):
            server = self.view(trace)
            page = self.run_command("report", trace, "-o", "-").stdout
            data, saved = data_of(page), data_of(server.ask("save.html").body.decode())
            self.assertEqual(saved | {"timelines": []}, data | {"timelines": []})
            self.assertEqual(data["frames"], complete(server, "frames", columns=4096))
            self.assertEqual(data["summary"], ask(server, "summary"))
            self.assertEqual(data["flame"], ask(server, "flame"))
            self.assertEqual(len(data["frameAnswers"]), sum(bool(each["frame"]) for each in data["summary"]["worst"]))
            for frame in data["frameAnswers"]:
                self.assertEqual(frame, ask(server, "frame", frame=frame["frame"]))
            for key, table in ask(server, "tables")["tables"].items():
                table.pop("zones", None)
                self.assertEqual(data["tables"][key], table)

    def test_vkcube(self) -> None:
        agreement = self.agreement(self.record_vkcube(40))
        self.assertEqual(agreement.check_frames()["figures"]["count"], 40)
        agreement.check_summary()
        agreement.check_tables()
        agreement.check_some_frames()

    def test_the_hitches_sample(self) -> None:
        if not HITCHES.exists():
            self.skipTest("the Vulkan samples are not built")
        sample = ["env", "ASAN_OPTIONS=detect_leaks=0", str(HITCHES)]  # its driver leaks
        for cause in ("gpu", "cpu", "lock", "compile") if IS_LONG else ("lock",):
            with self.subTest(cause):
                self.run_command("record", "-f", "-o", "run.gpuz", "--", *sample, cause)
                agreement = self.agreement("run.gpuz")
                agreement.check_frames()
                agreement.check_summary()
                agreement.check_some_frames()


if __name__ == "__main__":
    unittest.main(verbosity=2)
