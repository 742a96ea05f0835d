"""What a timeline must show, worked out from JSON Lines alone, and the comparison with an answer."""

import bisect
import json
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple, Optional

Json = dict[str, Any]
Row = tuple[str, int, Any]  # its type, pid, and its tid or name; fibers count as one, and so do tracks


class Zone(NamedTuple):
    start: int
    end: int
    name: str
    lane: Optional[int]  # -1 for a mark; None where the server may choose
    slack: int  # how far a window's own fit of the GPU's clock may move it
    event: Json


def place_of(event: Json) -> Optional[tuple[str, Any, Optional[int], str]]:
    """The row's type and owner, the lane and the name."""
    kind, name = event["type"], event.get("name", "")
    thread = ("fiber", None) if "fiber_id" in event else ("thread", event.get("tid"))
    owner = ("track", None) if "track" in event else thread
    if kind in ("cpu_zone", "slice"):
        return *owner, event["depth"] if owner[0] == "thread" else None, name
    if kind in ("instant", "message"):
        return *owner, -1, event.get("severity", name)
    if kind == "lock_wait" and (event.get("holders") or not event["obtained"]):
        return *thread, None, name
    if kind == "sample":
        function = event["stack"][0]["function"] if event.get("stack") else name
        return "samples", event["tid"], *((0, "") if name == "blocked" else (-1, function))
    if kind == "display" and event["outcome"] != "unknown":
        return "display", name, None if event["outcome"] == "shown" else -1, "frame"
    return {
        "gpu_zone": ("queue", event.get("queue"), None, name),
        "frame": ("frames", name, None, "frame"),
        "fiber_run": ("thread", event.get("tid"), None, ""),
        "lock_hold": ("lock", name, None, ""),
    }.get(kind)


def row_of(row: Json) -> Row:
    return row["type"], row["pid"], None if row["type"] in ("fiber", "track") else row.get("tid", row["name"])


def bars_of(answer: Json) -> Iterator[tuple[Json, int, int, int, Json, int, list[Any]]]:
    """Each bar's row, lane, start, end, label, count, and the bar itself."""
    for row in answer["rows"]:
        for lane, bars in enumerate([row.get("marks", []), *row.get("lanes", [])], -1):
            for bar in bars:
                start = answer["from"] + bar[0]
                count = bar[3] if len(bar) > 3 else 1
                yield row, lane, start, start + bar[1], answer["labels"][bar[2]], count, bar


class Expected:
    def __init__(self, lines: Iterable[str], left_out: str = "\0") -> None:
        """The lines lack the zones whose names start with `left_out`."""
        self.left_out = left_out
        self.events = [json.loads(line) for line in lines]
        recorded = [e for e in self.events if e["type"] == "process" and not e["observed"]]
        self.origin = min(process["start_ns"] for process in recorded)
        self.length = max(process["end_ns"] for process in recorded) - self.origin + 1
        self.zones: dict[Row, list[Zone]] = defaultdict(list)
        self.values: dict[Row, list[tuple[int, float]]] = defaultdict(list)
        self.left_cores: dict[Row, int] = {}
        self.last_states: dict[Row, str] = {}
        for event in self.events:
            self.add(event)

    def add(self, event: Json) -> None:
        if event["type"] in ("counter", "memory"):
            value = event["value" if event["type"] == "counter" else "bytes_in_use"]
            row = (event["type"], event["pid"], event["name"])
            self.values[row].append((event["time_ns"] - self.origin, value))
        elif event["type"] == "context_switch":
            self.add_states(event)
        elif place := place_of(event):
            end = event.get("end_ns", event.get("time_ns"))
            start = event.get("displayed_ns", end if place[2] == -1 else event.get("start_ns"))
            if place[0] == "samples" and place[2] == 0:
                start, end = end, end + event["weight"]
            zone = Zone(start - self.origin, end - self.origin, place[3], place[2],
                        2 * event.get("error_ns", 0), event)
            self.zones[place[0], event["pid"], place[1]].append(zone)

    def add_states(self, switch: Json) -> None:
        left = ("state", switch["from_pid"], switch["from_tid"])
        since = self.left_cores.pop(left, None)
        self.left_cores.pop(("state", switch["to_pid"], switch["to_tid"]), None)
        if switch["from_state"] != "unobserved":
            self.left_cores[left] = switch["time_ns"] - self.origin
        elif since is not None:
            end = switch["time_ns"] - self.origin
            self.zones[left].append(Zone(since, end, self.last_states[left], 0, 0, switch))
        for side in ("from", "to"):
            row = ("state", switch[f"{side}_pid"], switch[f"{side}_tid"])
            state = "running" if side == "from" else self.last_states.get(row, "")
            self.last_states[row] = switch["from_state"]
            if f"{side}_since_ns" in switch:
                times = switch[f"{side}_since_ns"] - self.origin, switch["time_ns"] - self.origin
                self.zones[row].append(Zone(*times, state, 0, 0, switch))

    def check(self, answer: Json) -> int:
        """Returns how many zones were bars of their own."""
        singles: dict[Row, list[tuple[int, int, str, int]]] = defaultdict(list)
        runs: dict[Row, list[tuple[int, int, int]]] = defaultdict(list)
        counts: Counter[Row] = Counter()
        ends: dict[tuple[str, int], int] = {}
        for row, lane, start, end, label, count, _ in bars_of(answer):
            assert start >= ends.get((row["key"], lane), start), ("overlap", row["key"], lane, start)
            assert count or answer["isRough"]
            ends[row["key"], lane] = end
            counts[row_of(row)] += count
            if count != 1:
                runs[row_of(row)].append((start, end, lane))
            elif not label["name"].startswith(self.left_out):
                singles[row_of(row)].append((start, end, label["name"], lane))
        found = 0
        for key in {*self.zones, *(k for k in counts if k[0] != "unfinished")}:
            if key in counts or not (answer["rowsLeftOut"] or answer["isRough"]):
                found += self.check_row(answer, key, sorted(singles[key]), runs[key], counts[key])
        for key in () if answer["isRough"] else self.values:
            self.check_values(answer, key)
        pauses = [(e["pid"], e["start_ns"] - self.origin, e["end_ns"] - self.origin) for e in self.events if e["type"] == "pause"]
        assert sorted((p["pid"], p["start"], p["end"]) for p in answer["pauses"]) == sorted(
            pause for pause in pauses if pause[1] < answer["to"] and pause[2] > answer["from"])
        stuck = [e for e in self.events if e["type"] == "unfinished_gpu_zone"]
        if answer["from"] == 0 and answer["to"] >= self.length and not answer["isRough"]:
            assert sum(count for key, count in counts.items() if key[0] == "unfinished") == len(stuck)
        return found

    def check_row(self, answer: Json, key: Row, singles: list[tuple[int, int, str, int]],
                  runs: list[tuple[int, int, int]], count: int) -> int:
        unmatched = set(range(len(singles)))
        sure = 0
        for zone in self.zones.get(key, []):
            if zone.start - zone.slack > answer["to"] or zone.end + zone.slack < answer["from"]:
                continue
            near = range(bisect.bisect_left(singles, (zone.start - zone.slack,)),
                         bisect.bisect_left(singles, (zone.start + zone.slack + 1,)))
            alike = [i for i in near if i in unmatched and abs(singles[i][1] - zone.end) <= zone.slack
                     and zone.name in ("", singles[i][2]) and zone.lane in (None, singles[i][3])]
            is_sure = zone.start + zone.slack < answer["to"] and zone.end - zone.slack > answer["from"]
            sure += is_sure
            if alike:
                unmatched.remove(min(alike, key=lambda i: abs(singles[i][0] - zone.start)))
            elif is_sure and not answer["isRough"]:
                assert zone.end - zone.start - 2 * zone.slack < answer["resolution"], ("missing", zone)
                assert any(start - zone.slack <= zone.start and zone.end <= end + zone.slack
                           and zone.lane in (None, lane) for start, end, lane in runs), ("in no run", zone)
        assert not unmatched, ("made up", key, [singles[i] for i in unmatched][:3])
        assert count >= sure or answer["isRough"], (key, count, sure)
        return len(singles)

    def check_values(self, answer: Json, key: Row) -> None:
        """Each point is the last, least and most of the values from its time to the next point's."""
        values = self.values[key]
        rows = [row for row in answer["rows"] if row_of(row) == key]
        inside = [value for value in values if answer["from"] < value[0] < answer["to"]]
        if values != sorted(values, key=lambda value: value[0]) or not (rows or inside):
            return
        points = rows[0]["points"]
        times = [answer["from"] + point[0] for point in points]
        assert times[0] <= max(answer["from"], values[0][0]), ("no first value", key)
        known = [time for time, _ in values]
        for point, time, until in zip(points, times, times[1:]):
            held = [v for _, v in values[bisect.bisect_left(known, time):bisect.bisect_left(known, until)]]
            if time < until and known.count(time) == 1:
                assert [point[1], *(point[2:] or point[1:] * 2)] == [held[-1], min(held), max(held)], point
        assert not inside or inside[-1][0] - times[-1] <= answer["resolution"], ("no last value", key)
