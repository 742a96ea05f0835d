"""Counts and names what a run of CTest did not test. CTest itself shows a program as passed even if
that skipped every one of its cases.

Usage: skipped.py BUILD JUNIT_XML
"""

import json
import re
import subprocess
import sys
import xml.etree.ElementTree as ElementTree
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

WHOLE = "the whole test"
NO_REASON = "no reason given"

CMOCKA_LINE = re.compile(r"\[ *(RUN|OK|FAILED|SKIPPED) *\] (.*)")
UNITTEST_SKIP = re.compile(r"\s*(.*) \.\.\. skipped ['\"](.*)['\"]")
UNITTEST_TOTAL = re.compile(r"(?:OK|FAILED) \(.*skipped=(\d+).*\)")
CMAKE_COMMAND = re.compile(r"(?m)^[ \t]*(\w+)\(((?:[^()]|\((?:[^()]|\([^()]*\))*\))*)\)(.*)")


class Skip(NamedTuple):
    test: str
    case: str
    reason: str


class Command(NamedTuple):
    """A command in a CMakeLists.txt, and the conditions that it stands under."""

    name: str
    words: list[str]
    place: tuple[Path, int]
    conditions: list[str]


def skips_in_output(test: str, output: str) -> Iterator[Skip]:
    """A line "skipped: REASON" explains cmocka's next skip, or else stands for a part of a case."""
    case, reasons, named = "", list[str](), 0
    for line in output.splitlines():
        if line.startswith("skipped: "):
            reasons.append(line.removeprefix("skipped: "))
        elif (match := CMOCKA_LINE.fullmatch(line)) and (match[1] == "RUN" or match[2] == case):
            if match[1] == "SKIPPED":
                yield Skip(test, case, reasons.pop() if reasons else NO_REASON)
            yield from (Skip(test, f"a part of {case or 'it'}", each) for each in reasons)
            case, reasons = match[2] if match[1] == "RUN" else "", []
        elif match := UNITTEST_SKIP.fullmatch(line):
            named += 1
            yield Skip(test, match[1].split(" (")[0], match[2])
        elif match := UNITTEST_TOTAL.fullmatch(line):
            for _ in range(int(match[1]) - named):
                yield Skip(test, "a case", "unittest names it only with verbosity=2")
    yield from (Skip(test, f"a part of {case or 'it'}", each) for each in reasons)


def cmake_commands(path: Path) -> Iterator[Command]:
    text = path.read_text("utf-8")
    branches: list[str] = []
    returns: list[str] = []
    for match in CMAKE_COMMAND.finditer(text):
        name, words = match[1], match[2].split()
        written = " ".join(f"{name}({match[2]}){match[3]}".split())
        if name == "if":
            branches.append(written)
        elif name == "elseif":
            branches[-1] = written
        elif name == "else":
            branches[-1] = f"the else of {branches[-1]}"
        elif name == "endif":
            branches.pop()
        elif name == "return":
            returns += [f"the return under {each}" for each in branches]
        line = text.count("\n", 0, match.start()) + 1
        yield Command(name, words, (path, line), returns + branches)


def cause_of(command: Command, source: Path) -> str:
    place = f"{command.place[0].relative_to(source)}:{command.place[1]}"
    return f"{place}, by {' or '.join(command.conditions) or 'its caller'}"


def registered_tests(build: Path) -> tuple[set[str], set[tuple[Path, int]]]:
    """The names of the build's tests, and the places of the commands that made them."""
    listing = json.loads(subprocess.check_output(["ctest", "--show-only=json-v1"], cwd=build))
    graph = listing["backtraceGraph"]
    places = {
        (Path(graph["files"][node["file"]]).resolve(), node["line"])
        for node in graph["nodes"]
        if "line" in node
    }
    return {test["name"] for test in listing["tests"]}, places


def skips_of(build: Path, junit: Path) -> Iterator[Skip]:
    cache = (build / "CMakeCache.txt").read_text("utf-8")
    source = Path(re.findall(r"(?m)^CMAKE_HOME_DIRECTORY:\w+=(.*)", cache)[0]).resolve()
    lists = sorted([*source.glob("tests/*/CMakeLists.txt"), *source.glob("bench/*/CMakeLists.txt")])
    commands = [command for path in lists for command in cmake_commands(path)]

    results = ElementTree.parse(junit).findall("testcase")
    for result in results:
        test, output = result.get("name", ""), result.findtext("system-out", "")
        found = list(skips_in_output(test, output))
        if result.get("status") == "disabled":
            causes = [each for each in commands if {test, "DISABLED"} <= set(each.words)]
            cause = cause_of(causes[0], source) if causes else "an unknown place"
            yield Skip(test, WHOLE, f"disabled at {cause}")
        elif (skipped := result.find("skipped")) is not None:
            reason = found[-1].reason if found else skipped.get("message", NO_REASON)
            yield Skip(test, WHOLE, reason)
        else:
            yield from found

    names, places = registered_tests(build)
    if len(results) < len(names):  # the user chose some tests, and so asked for no others
        return
    for command in commands:
        if command.name.endswith("add_test") and command.place not in places:
            test = command.words[command.words[0] == "NAME"]
            if test not in names:
                yield Skip(test, WHOLE, f"left out at {cause_of(command, source)}")


def main() -> None:
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    skips = sorted(skips_of(Path(sys.argv[1]), Path(sys.argv[2])))
    print(f"Skipped: {len(skips) or 'nothing'}")
    for skip in skips:
        print(f"  {': '.join(skip)}")


if __name__ == "__main__":
    main()
