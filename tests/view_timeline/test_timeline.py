"""The answers `timeline` and `zone` of the real server, against the JSON Lines of the same trace."""

import json
import os
import random
import re
import unittest
from collections.abc import Iterator
from typing import Any
from urllib.parse import urlencode

from expected import Expected, Json, bars_of
from running import BUILD, FROZEN, Address, RunningCase, until

LONG_RUN = str(BUILD / "tests/bin/long_run")
IS_LONG = bool(os.environ.get("GPUZONE_TEST_LONG"))
# More than a window can decode, so that the widest ones come from the pyramid.
MANY_ZONES = 20_000_000 if IS_LONG else 2_000_000


def ask(server: Address, question: str, **parameters: Any) -> Any:
    return server.answer(f"{question}?{urlencode(parameters)}")


def timeline(server: Address, start: int, end: int, columns: int = 1000, **more: Any) -> Json:
    def finished() -> Any:
        answer = ask(server, "timeline", **{"from": start}, to=end, columns=columns, **more)
        return None if answer["isRough"] else answer

    return dict(until(finished))


def windows(length: int, factor: int) -> Iterator[tuple[int, int]]:
    chance = random.Random(length)
    width = length
    while width > 1000:
        start = chance.randrange(length - width + 1)
        yield start, start + width
        width //= factor


def zone_of(server: Address, answer: Json, name: str, nth: int = 0) -> Json:
    row, lane, start, end, *_ = [b for b in bars_of(answer) if b[4]["name"] == name and b[5] == 1][nth]
    return dict(ask(server, "zone", row=row["key"], start=start, end=end, name=name, lane=lane))


class Timeline(RunningCase):
    def record(self, *command: str) -> str:
        self.run_command("record", "-o", "run.gpuz", *command)
        return "run.gpuz"

    def expect(self, trace: str, *options: str, left_out: str = "\0") -> Expected:
        self.run_command("convert", trace, "-f", "-o", "run.jsonl", *options)
        with (self.folder / "run.jsonl").open() as lines:
            return Expected(lines, left_out)

    def check_all_scales(self, server: Address, expected: Expected, factor: int) -> None:
        found = 0
        for start, end in windows(expected.length, factor):
            answer = timeline(server, start, end)
            self.assertLessEqual(answer["resolution"], (end - start) // 1000)
            found += expected.check(answer)
        self.assertGreater(found, 0)

    def test_frozen_traces_show_every_event(self) -> None:
        for trace in sorted(FROZEN.glob("*.gpuz")):
            if trace.stem == "cut":  # its times count from the start of what it was cut from
                continue
            expected = self.expect(str(trace))
            for path in (trace, self.folder / "run.jsonl"):
                with self.subTest(trace.name, form=path.suffix):
                    server = self.view(str(path))
                    found = expected.check(timeline(server, 0, expected.length, 1 << 30))
                    self.assertEqual(found > 0, bool(expected.zones))
                    expected.check(timeline(server, 0, expected.length, 20))
                    expected.check(timeline(server, expected.length // 3, expected.length // 2))

    def test_every_zone_is_in_its_place_at_every_scale(self) -> None:
        trace = self.record("--", LONG_RUN, "40000", "gpu", "details", "memory", "switches", "threads=2")
        self.check_all_scales(self.view(trace), self.expect(trace), 6)

    def check_long_run(self, *features: str) -> None:
        trace = self.record("--", LONG_RUN, str(MANY_ZONES), *features)
        expected = self.expect(trace, "--name", "[!_]*", left_out="_")
        server = self.view(trace)
        first = ask(server, "timeline", columns=1000)
        expected.check(first)
        hitches = [bar for bar in bars_of(first) if bar[4]["name"] == "load level" and bar[5] == 1]
        if len(features) > 2:  # one thread, in a file too large to wait for
            self.assertTrue(hitches)
        whole = timeline(server, 0, expected.length)
        stats = json.loads(self.run_command("stats", "--json", trace).stdout)
        drawn = [b for b in bars_of(whole) if b[0]["type"] in ("thread", "fiber")]
        self.assertEqual(
            sum(bar[5] for bar in drawn if bar[1] >= 0),
            sum(zone["count"] for zone in stats["cpu_zones"])
            + sum(z.event["type"] in ("fiber_run", "lock_wait") for row in expected.zones.values() for z in row),
        )
        self.assertLess(len(list(bars_of(whole))), 40000)
        self.check_all_scales(server, expected, 4)

    def test_a_run_too_long_to_decode(self) -> None:
        self.check_long_run("gpu", "details", "memory")

    def test_a_long_run_with_fibers(self) -> None:
        self.check_long_run("fibers", "frameless")

    def test_a_long_run_of_many_threads(self) -> None:
        self.check_long_run("flat", "threads=4")

    def test_a_recording_in_progress_has_each_zone_once(self) -> None:
        record = self.start("record", "-o", "run.gpuz", "--", LONG_RUN, str(MANY_ZONES), "linger")
        assert record.stdout
        self.assertEqual(record.stdout.readline(), "done\n")
        server = self.view("run.gpuz")
        frames = MANY_ZONES // 1000
        zones = frames * (2 + 5 * 197) + 5 + 1

        def count(answer: Json) -> int:
            return sum(bar[5] for bar in bars_of(answer) if bar[0]["type"] == "thread")

        until(lambda: count(timeline(server, 0, 1 << 40, 1 << 20)) == zones)
        # The zone that is still open began before all that the pyramid has.
        end = next(bar[3] for bar in bars_of(timeline(server, 0, 1 << 40)) if bar[0]["type"] == "frames")
        early = timeline(server, 0, end * 9 // 10)
        (run,) = [bar for bar in bars_of(early) if bar[4]["name"] == "run"]
        self.assertEqual((run[1], run[6][4]), (0, {"unfinished": True}))
        self.finish_game(record)
        until(lambda: all(len(b[6]) == 3 for b in bars_of(timeline(server, 0, end)) if b[4]["name"] == "run"))
        self.assertEqual(count(timeline(server, 0, 1 << 40)), zones)

    def test_a_real_program_has_arrows_and_steady_lanes(self) -> None:
        trace = self.record_vkcube(30, "--detail", "draw")
        expected, server = self.expect(trace), self.view(trace)
        self.check_all_scales(server, expected, 8)
        whole = timeline(server, 0, expected.length, 1 << 30)
        on_gpu = [bar for bar in bars_of(whole) if bar[0]["type"] == "queue"]
        draw = [bar for bar in on_gpu if bar[4]["kind"] == "gpu_draw"][10]
        close = timeline(server, draw[2] + 1, draw[3] - 1)
        self.assertEqual(
            [(bar[1], bar[4]["kind"]) for bar in bars_of(close) if bar[0]["type"] == "queue"],
            [(bar[1], bar[4]["kind"]) for bar in on_gpu if bar[2] <= draw[2] and bar[3] >= draw[3]],
        )
        self.assertEqual(draw[1], 3)

        outgoing = {i: e for e in expected.events for i in e.get("flows_out", [])}
        pairs = [(outgoing[i], e) for e in expected.events for i in e.get("flows_in", []) if i in outgoing]
        wanted = [
            ("submit", a["start_ns"], b["start_ns"]) if b["type"] == "gpu_zone"
            else ("wait", a["end_ns"], b["end_ns"]) for a, b in pairs
        ]
        self.assertGreater(len(wanted), 40)
        self.assertCountEqual([(a[0], a[3] + expected.origin, a[6] + expected.origin) for a in whole["arrows"]], wanted)

        call, work = [pair for pair in pairs if pair[1]["type"] == "gpu_zone"][10]
        zone = ask(server, "zone", row=draw[0]["key"], name=work["name"],
                   start=work["start_ns"] - expected.origin, end=work["end_ns"] - expected.origin)
        self.assertEqual((zone["kind"], zone["error"]), ("gpu_submit", work["error_ns"]))
        self.assertEqual(zone["submitted"]["time"], work["submit_ns"] - expected.origin)
        link = zone["links"][0]
        self.assertEqual((link["arrow"], link["isIncoming"], link["name"], link["start"]),
                         ("submit", True, call["name"], call["start_ns"] - expected.origin))
        self.assertIn("vertex", zone_of(server, whole, draw[4]["name"])["shader"]["stages"])

    def test_a_zone_tells_all_about_itself(self) -> None:
        trace = self.record("--", LONG_RUN, "300000", "details")
        expected, server = self.expect(trace, "--name", "[!_]*", left_out="_"), self.view(trace)
        asked = [e for e in expected.events if e.get("name") == "ask"][150]
        start = asked["start_ns"] - expected.origin
        near = timeline(server, start, start + 1)
        zone = zone_of(server, near, "ask")
        self.assertEqual(zone["args"], [["bytes", str(2**64 - 1 - 150)]])
        self.assertEqual(zone["parents"], ["tick", "run"])
        self.assertEqual(zone["location"], {key: asked[key] for key in ("function", "file", "line")})
        self.assertEqual([(k["arrow"], k["name"], k["start"]) for k in zone["links"]],
                         [("flow", "answer", zone["end"])])
        # Nearly all of its children lie outside what is read. Summaries round their times.
        stats = json.loads(self.run_command("stats", "--json", trace).stdout)
        run = next(row for row in stats["cpu_zones"] if row["name"] == "run")
        self.assertAlmostEqual(zone_of(server, near, "run")["self"], run["self_ns"], delta=run["total_ns"] / 1000)

        moved = {key: zone[key] for key in ("row", "name")} | {"start": start + 9, "end": zone["end"] + 9}
        self.assertEqual(ask(server, "zone", **moved), zone)
        for question, message in [
            (f"zone?{urlencode(moved | {'name': 'other'})}", "no such zone"),
            ("zone?row=x", "is named by"),
            ("timeline?columns=0", "'columns' must be"),
            ("timeline?from=5&to=4", "lies after"),
        ]:
            reply = server.ask(question)
            self.assertNotEqual(reply.status, 200)
            self.assertIn(message, json.loads(reply.body)["error"])

    def test_a_crowd_of_threads_is_shown_in_pages(self) -> None:
        server = self.view(self.record("--", LONG_RUN, "300000", "gpu", "threads=150"))
        first, second = (timeline(server, 0, 1 << 50, first=skipped) for skipped in (0, 100))
        keys = [[row["key"] for row in page["rows"] if row["type"] == "thread"] for page in (first, second)]
        self.assertEqual((len(keys[0]), first["rowsLeftOut"], len({*keys[0], *keys[1]})), (100, 50, 150))
        self.assertEqual([row["type"] for row in second["rows"][:2]], ["frames", "queue"])
        pinned = timeline(server, 0, 1 << 50, rows=1, only=keys[1][0])
        self.assertIn(keys[1][0], [row["key"] for row in pinned["rows"]])

    def test_the_last_of_very_many_fibers_is_found(self) -> None:
        with (self.folder / "fibers.jsonl").open("w") as lines:
            for number in range(40000):
                zone = {"type": "cpu_zone", "name": "job", "pid": 1, "tid": 1, "fiber_id": number + 1}
                print(json.dumps(zone | {"start_ns": number * 1000, "end_ns": number * 1000 + 900}), file=lines)
        server = self.view("fibers.jsonl")
        self.assertEqual(timeline(server, 0, 40_000_000)["rowsLeftOut"], 39900)
        zone = zone_of(server, timeline(server, 39_999_000, 39_999_500), "job")
        self.assertEqual((zone["row"], zone["start"]), ("fiber.1.40000", 39_999_000))

    def test_a_report_has_the_run_and_its_hitches(self) -> None:
        trace = self.record("--", LONG_RUN, "400000", "gpu", "details")
        expected = self.expect(trace, "--name", "[!_]*", left_out="_")
        self.run_command("report", trace, "-o", "run.html")
        text = (self.folder / "run.html").read_text()
        found = re.search(r'"timelines":(?=\[)', text)
        assert found
        run, *moments = json.JSONDecoder().raw_decode(text, found.end())[0]
        self.assertEqual((run["from"], run["to"]), (0, expected.length))
        for answer in (run, *moments):
            self.assertGreater(expected.check(answer), 0)
        hitch = next(bar for bar in bars_of(moments[0]) if bar[4]["name"] == "load level")
        self.assertLess(moments[0]["resolution"], (hitch[3] - hitch[2]) / 1000)
        entity = next(bar[6] for bar in bars_of(moments[-1]) if bar[4]["name"] == "_entity" and bar[5] == 1)
        self.assertEqual(entity[4]["args"][0][0], "id")


if __name__ == "__main__":
    unittest.main(verbosity=2)
