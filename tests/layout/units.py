"""Rules for the product's units. A unit is x.c with x.h."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from includes import UNRULED, includes_of
from symbols import Object, calls_of

# Comments, strings and characters.
NOT_CODE = re.compile(r"""/\*.*?\*/|//[^\n]*|"(\\.|[^"\\])*"|'(\\.|[^'\\])+'""", re.DOTALL)
TAG = re.compile(r"\b(?:struct|enum|union)\s+(\w+)\s*\{")
TILES = "cli/view/timeline/tiles.c"  # its varints are in a temporary file, and of no record
FIELD_BY_POSITION = re.compile(r"\b(?:get|put)_u?int\b")

# For each unit, the units that it depends on, and one reason for each.
Graph = dict[str, dict[str, str]]


def product_of(files: Mapping[str, str]) -> dict[str, str]:
    others = (*UNRULED, "samples")
    return {path: files[path] for path in sorted(files) if path.split("/")[0] not in others}


def unit_of(path: str) -> str:
    return re.sub(r"\.[ch]$", "", path)


def reachable_from(graph: Graph, start: str) -> set[str]:
    reached: set[str] = set()
    waiting = [start]
    while waiting:
        fresh = graph.get(waiting.pop(), {}).keys() - reached
        reached |= fresh
        waiting += fresh
    return reached


def cycle_faults(files: Mapping[str, str], objects: Sequence[Object]) -> Iterator[str]:
    """One fault for each set of units that depend on each other, by includes or by symbols."""
    edges = sorted(calls_of(objects)) + [
        (path, target, "an include")
        for path, text in product_of(files).items()
        for _, _, target in includes_of(text)
        if target in files
    ]
    graph: Graph = defaultdict(dict)
    for user, used, reason in edges:
        if unit_of(user) != unit_of(used):
            graph[unit_of(user)][unit_of(used)] = reason
    reach = {unit: reachable_from(graph, unit) for unit in graph}
    cycles = {
        tuple(sorted(other for other in reached if unit in reach.get(other, ())))
        for unit, reached in reach.items()
        if unit in reached
    }
    for cycle in sorted(cycles):
        yield f"{cycle[0]}: {len(cycle)} units depend on each other:" + "".join(
            f"\n    {user} -> {used}, by {reason}"
            for user in cycle
            for used, reason in sorted(graph[user].items())
            if used in cycle
        )


def code_of(files: Mapping[str, str]) -> Iterator[tuple[str, str]]:
    for path, text in product_of(files).items():
        yield path, NOT_CODE.sub(" ", text)


def tag_faults(files: Mapping[str, str]) -> Iterator[str]:
    """A tag means one thing in the whole product, so that a search or a debugger finds that."""
    places = defaultdict(list)
    for path, code in code_of(files):
        for tag in set(TAG.findall(code)):
            places[tag].append(path)
    for tag, paths in sorted(places.items()):
        if len(paths) > 1:
            yield f"{', '.join(paths)}: each defines the tag {tag}"


def codec_faults(files: Mapping[str, str]) -> Iterator[str]:
    """Only format/ knows the order of a record's fields."""
    for path, code in code_of(files):
        if not path.startswith(("format/", TILES)) and (found := FIELD_BY_POSITION.search(code)):
            yield f"{path}: {found[0]} takes a field by position: use a definition in format/"
