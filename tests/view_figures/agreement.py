"""Compares the server's answers about a trace with what the commands print as JSON."""

import json
import math
from collections import Counter
from operator import itemgetter
from typing import Any, NamedTuple, Optional
from urllib.parse import urlencode

from running import Address, RunningCase, until

Json = dict[str, Any]
Range = Optional[tuple[int, int]]
ZONE_TABLES = {"cpu_zones": "cpu_zone", "gpu_zones": "gpu_zone", "slices": "slice"}


class Group(NamedTuple):
    first: int
    size: int
    start: int
    end: int
    hitches: int
    frame: int
    frame_start: int
    duration: int
    cause: Optional[int]
    is_hitch: int
    cpu_busy: Optional[int]
    cpu_wait: Optional[int]
    gpu_busy: Optional[int]


def ask(server: Address, question: str, within: Range = None, **parameters: Any) -> Json:
    bounds = dict(zip(("from", "to"), within or ()))
    return dict(server.answer(f"{question}?{urlencode(bounds | parameters)}"))


def complete(server: Address, question: str, within: Range = None, **parameters: Any) -> Json:
    def find() -> Optional[Json]:
        answer = ask(server, question, within, **parameters)
        return answer if answer["isComplete"] else None

    return until(find)


def groups_of(answer: Json) -> list[Group]:
    return [Group(*group) for group in answer["groups"]]


def is_plain(text: str) -> bool:
    """Whether the page shows it as it is."""
    return text.isprintable() and len(text.encode()) < 1000


class Agreement:
    def __init__(self, case: RunningCase, server: Address, trace: str, *options: str) -> None:
        self.case, self.server, self.trace, self.options = case, server, trace, options
        self.printed: dict[tuple[Any, ...], Json] = {}
        self.origin = self.command("stats")["start_ns"] - ask(server, "status")["start"]

    def command(self, name: str, within: Range = None, *more: str) -> Json:
        bounds = ("--from", f"{within[0]}ns", "--to", f"{within[1]}ns") if within else ()
        key = (name, self.trace, "--json", *self.options, *bounds, *more)
        if key not in self.printed:
            self.printed[key] = json.loads(self.case.run_command(*key).stdout)
        return self.printed[key]

    def thirds(self) -> tuple[int, int]:
        """The middle one."""
        status = ask(self.server, "status")
        length = status["end"] - status["start"]
        return status["start"] + length // 3, status["start"] + length * 2 // 3 + 1

    def check_table(self, table: Json, rows: list[Json]) -> None:
        self.case.assertEqual(table["rowCount"], len(rows), table["key"])
        self.case.assertEqual(bool(table["rows"]), bool(rows))
        for cells, row in zip(table["rows"], rows):
            for cell, column in zip(cells, table["columns"]):
                value, where = row.get(column["key"]), (table["key"], column["key"], row)
                if isinstance(cell, list):
                    self.case.assertEqual(cell[1], value, where)
                elif value is None:
                    self.case.assertIn(cell, ("", "-"), where)
                elif is_plain(value):
                    self.case.assertEqual(cell, value, where)

    # ---- Frames ----

    def rows_of(self, series: Json, within: Range = None) -> list[Json]:
        start, end = within or (-math.inf, math.inf)
        rows = [
            row | {"start_ns": row["start_ns"] - self.origin}
            for row in self.command("frames")["frames"]
            if row["pid"] == series["pid"] and (row["series"] == series["name"] or not is_plain(row["series"]))
        ]
        return [row for row in rows if row["start_ns"] < end and
                (row["start_ns"] + row["duration_ns"] > start or row["start_ns"] == start)]

    def check_groups(self, answer: Json, rows: list[Json]) -> None:
        """The groups hold every row once, and each shows its longest."""
        causes = [cause["key"] for cause in answer["causes"]]
        position = 0
        for group in groups_of(answer):
            held = rows[position : position + group.size]
            position += group.size
            longest = max(held, key=itemgetter("duration_ns"))
            self.case.assertEqual(group, Group(
                held[0]["frame"], len(held), held[0]["start_ns"],
                held[-1]["start_ns"] + held[-1]["duration_ns"], sum(row["hitch"] for row in held),
                longest["frame"], longest["start_ns"], longest["duration_ns"], causes.index(longest["cause"]),
                longest["hitch"], longest["cpu_busy_ns"], longest["cpu_wait_ns"], longest["gpu_busy_ns"]))
        self.case.assertEqual(position, len(rows))
        self.case.assertEqual(sum(count for _, count in answer["bins"]), len(rows))

    def check_figures(self, answer: Json, series: Json, within: Range) -> None:
        rows = self.rows_of(series, within)
        self.case.assertEqual("figures" in answer, bool(rows))
        for stats in self.command("stats", within)["frames"]:
            if (stats["pid"], stats["name"]) == (series["pid"], series["name"]):
                self.case.assertEqual(answer["figures"], {
                    "count": stats["count"], "fps": stats["fps"], "low1PercentFps": stats["low_1_percent_fps"],
                    **{key: stats[f"{key}_ns"] for key in ("median", "p95", "p99", "max")},
                    # A command with a range compares frames only with their neighbours within it.
                    "hitches": sum(row["hitch"] for row in rows)})

    def check_hitches(self, series: Json, within: Range) -> None:
        def found(within: Range = None, **place: int) -> Optional[int]:
            frame = complete(self.server, "hitch", within, series=series["id"], **place)["found"]
            return frame["frame"] if frame else None

        rows = self.rows_of(series, within)
        hitches = [row for row in rows if row["hitch"]]
        if hitches:
            self.case.assertEqual(found(within), max(hitches, key=itemgetter("duration_ns"))["frame"])
        all_hitches = [row for row in self.rows_of(series) if row["hitch"]]
        for row in rows[:1] + hitches[:2] + hitches[-1:]:
            later = [each["frame"] for each in all_hitches if each["start_ns"] > row["start_ns"]]
            earlier = [each["frame"] for each in all_hitches if each["start_ns"] < row["start_ns"]]
            self.case.assertEqual(found(after=row["start_ns"]), later[0] if later else None)
            self.case.assertEqual(found(before=row["start_ns"]), earlier[-1] if earlier else None)

    def check_frames(self, within: Range = None) -> Json:
        first = complete(self.server, "frames")
        self.case.assertEqual(sum(series["count"] for series in first["allSeries"]),
                              len(self.command("frames")["frames"]))
        for series in first["allSeries"]:
            rows = self.rows_of(series, within)
            for columns in (1, 7, 4096):
                answer = complete(self.server, "frames", within, series=series["id"], columns=columns)
                self.case.assertLessEqual(len(answer["groups"]), columns)
                if len(rows) <= columns:
                    self.case.assertEqual(len(answer["groups"]), len(rows))
                self.check_groups(answer, rows)
                self.check_figures(answer, series, within)
            self.check_hitches(series, within)
        return first

    # ---- Verdicts ----

    def check_verdict(self, verdict: Json, printed: Json) -> None:
        self.case.assertEqual(
            (verdict["scope"], verdict["frame"], verdict["cause"], verdict["start"], verdict["end"]),
            (printed["scope"], printed["frame"] or 0, printed["cause"],
             printed["start_ns"] - self.origin, printed["end_ns"] - self.origin))
        for key in ("culprit", "reason"):
            if is_plain(printed[key] or ""):
                self.case.assertEqual(verdict[key], printed[key] or "")
        self.case.assertEqual(len(verdict["findings"]), len(printed["findings"]))
        for table in verdict["tables"]:
            self.check_table(table, printed[table["key"]])

    def check_frame(self, series: Json, row: Json) -> Json:
        answer = ask(self.server, "frame", series=series["id"], frame=row["frame"])
        self.check_table(answer["row"], [row])
        self.case.assertEqual((answer["isHitch"], answer["isProvisional"]), (bool(row["hitch"]), False))
        chosen = () if self.options else ("--pid", str(series["pid"]), "--series", series["name"])
        printed = self.command("explain", None, "--frame", str(row["frame"]), *chosen)
        self.check_verdict(answer["verdict"], printed["verdicts"][1])
        self.case.assertEqual(ask(self.server, "frame", series=series["id"], at=row["start_ns"]), answer)
        return answer

    def check_some_frames(self) -> None:
        """The first, the last, the longest and one in the middle."""
        for series in complete(self.server, "frames")["allSeries"]:
            rows = self.rows_of(series)
            longest = max(rows[1:] or rows, key=itemgetter("duration_ns"))
            for row in (rows[0], rows[len(rows) // 2], rows[-1], longest):
                if len(rows) > 1 and row["duration_ns"] and "\\x" not in series["name"]:
                    self.check_frame(series, row)

    def check_summary(self, within: Range = None) -> Json:
        answer, printed = ask(self.server, "summary", within), self.command("explain", within, "--worst", "5")
        verdicts = [answer["verdict"], *answer["worst"]] if "verdict" in answer else []
        self.case.assertEqual(len(verdicts), len(printed["verdicts"]))
        for verdict, expected in zip(verdicts, printed["verdicts"]):
            self.check_verdict(verdict, expected)
        for key in ("endings", "notes"):
            self.case.assertEqual(answer[key]["count"], len(printed[key]))
        for key in ("hitches", "leftovers"):
            self.check_table(answer["tables"][key], printed[key])
        self.check_table(answer["tables"]["losses"], self.command("stats", within)["losses"])
        self.case.assertFalse(answer["isRecent"])
        return answer

    # ---- Tables, zones and stacks ----

    def check_tables(self, within: Range = None) -> Json:
        tables = ask(self.server, "tables", within)["tables"]
        for key, table in tables.items():
            if key != "all_shaders":
                self.check_table(table, self.command("stats", within)[key])
        if not self.options:
            self.check_table(tables["all_shaders"], self.command("shaders", within)["shaders"])
        return dict(tables)

    def check_zones(self, within: Range = None) -> None:
        """Each table's heaviest and lightest row, as `instances` and `search` count it."""
        tables = ask(self.server, "tables", within)["tables"]
        for key in ZONE_TABLES:
            pairs = list(zip(tables[key]["zones"], self.command("stats", within)[key]))
            for zone, row in pairs[:1] + pairs[1:][-1:]:
                answer = ask(self.server, "instances", within, **zone)
                figures = ("total", "min", "median", "p95", "p99", "max")
                self.case.assertEqual([answer["count"], *(answer[name] for name in figures)],
                                      [row["count"], *(row[f"{name}_ns"] for name in figures)], zone)
                lengths = [each["end"] - each["start"] for each in answer["slowest"]]
                self.case.assertEqual((len(lengths), lengths[0]), (min(row["count"], 20), row["max_ns"]))
                self.case.assertEqual(lengths, sorted(lengths, reverse=True))
                if is_plain(row["name"]):
                    text = row["name"][1:].swapcase()
                    matches = ask(self.server, "search", within, text=text, type=zone["type"])["matches"]
                    wanted = [each for each in self.command("stats", within)[key] if text.lower() in each["name"].lower()]
                    self.case.assertEqual(matches["count"], len(wanted))
                    if len(matches["items"]) == len(wanted):
                        self.case.assertIn(zone | {"count": row["count"], "total": row["total_ns"]}, matches["items"])

    def check_flame(self, within: Range = None) -> Json:
        """A function's own samples in the tree are those of `stats`, unless the tree is pruned."""
        answer, stats = ask(self.server, "flame", within), self.command("stats", within)
        counted = {row["name"]: row["count"] for row in stats["events"]}
        self.case.assertEqual(sum(flame["samples"] for flame in answer["flames"]), counted.get("sample", 0))
        for flame in answer["flames"]:
            own: Counter[str] = Counter()
            path: list[str] = []
            for depth, name, _, _, samples, _ in flame["nodes"]:
                path[depth:] = [answer["texts"][name] if depth else ""]
                own[path[depth]] += samples
                own[path[depth - 1]] -= samples if depth else 0
            del own[""]
            expected: Counter[str] = Counter()
            for row in stats["functions"]:
                expected[row["name"]] += row["self_count"] if row["kind"] == flame["kind"] else 0
            if flame["kind"] == "blocked":
                self.case.assertEqual(flame["weight"], sum(row["total_ns"] for row in stats["blocked"]))
            elif not any(node[5] for node in flame["nodes"]):
                self.case.assertEqual(+own, +expected)
        return answer

    def check_all(self) -> None:
        for within in (None, self.thirds()):
            self.check_frames(within)
            self.check_summary(within)
            self.check_tables(within)
            self.check_zones(within)
            self.check_flame(within)
        self.check_some_frames()
